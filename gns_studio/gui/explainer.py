"""Tell whoever clicks a disabled control, or presses its keys, why nothing happens."""

from PySide6.QtCore import QEvent, QObject
from PySide6.QtGui import QAction, QKeyEvent, QKeySequence, QMouseEvent
from PySide6.QtWidgets import QMainWindow

from gns_studio.gui.widgets import obstacle_of

_SHOWN_MS = 4000


class Explainer(QObject):
    """It filters the events of the native window, because a disabled button swallows its clicks."""

    def __init__(self, window: QMainWindow) -> None:
        super().__init__(window)
        self._window = window

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if isinstance(event, QMouseEvent) and event.type() == QEvent.Type.MouseButtonPress:
            control = self._window.childAt(event.position().toPoint())
            while control and not obstacle_of(control):
                control = control.parentWidget()
            if control:
                self._window.statusBar().showMessage(obstacle_of(control), _SHOWN_MS)
        return False

    def explain_key(self, event: QKeyEvent) -> None:
        """For one that nothing has taken."""
        keys = QKeySequence(event.keyCombination())
        for command in self._window.findChildren(QAction):
            if keys in command.shortcuts() and (obstacle := obstacle_of(command)):
                self._window.statusBar().showMessage(f"{command.iconText()}: {obstacle}", _SHOWN_MS)
