"""The main window: a workspace with its menus, which answers Qt's events and closes in order."""

from collections.abc import Sequence
from functools import partial
from pathlib import Path

from PySide6.QtCore import QByteArray, QEvent, QObject
from PySide6.QtGui import QAction, QCloseEvent, QDragEnterEvent, QDropEvent, QKeyEvent, QKeySequence, QMouseEvent

from gns_studio.gui.menus import add_menus
from gns_studio.gui.preferences import recall, remember
from gns_studio.gui.widgets import obstacle_of
from gns_studio.gui.workspace import Workspace

_EXPLAINED_MS = 4000


class MainWindow(Workspace):
    def __init__(self, weights: Path | str | None = None, paths: Sequence[Path] = ()) -> None:
        super().__init__()
        self._closed = False
        add_menus(self)
        self.setAcceptDrops(True)
        self.reset_layout()
        # Qt refuses a state that is damaged, and moves a window from another screen onto this one.
        self.restoreGeometry(recall("geometry", QByteArray()))
        self.panes.restoreState(recall("panes", QByteArray()))
        with self.engine.paused():  # It then takes them by urgency: a session, the model, and the example.
            self.parse_tab.show_domain(weights == "doodles")
            self.parse_tab.source.offer_example()
            self.intake.take(paths)
            self.load(weights)

    def shut_down(self, keep_unsaved: bool = True) -> None:
        """Close without a question. The order matters: nothing may reach a widget once Qt starts to destroy them."""
        if not self._closed:
            self._closed = True
            self._delivery.stop()
            remember("geometry", self.saveGeometry())
            remember("panes", self.panes.saveState())
            self.lab_tab.shut_down()
            self.autosaving.close(keep_unsaved)
            self.close()
            self._feeder.close()
            self.engine.close()
            self.files.writer.close()

    def event(self, event: QEvent) -> bool:
        if event.type() == QEvent.Type.UpdateRequest:
            with self.engine.paused():
                return super().event(event)
        if event.type() == QEvent.Type.Show:
            self.windowHandle().installEventFilter(self)
        return super().event(event)

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        """Say why a click does nothing. A disabled button swallows it, so this watches the native window."""
        if isinstance(event, QMouseEvent) and event.type() == QEvent.Type.MouseButtonPress:
            control = self.childAt(event.position().toPoint())
            while control and not obstacle_of(control):
                control = control.parentWidget()
            if control:
                self.statusBar().showMessage(obstacle_of(control), _EXPLAINED_MS)
        return False

    def keyPressEvent(self, event: QKeyEvent) -> None:
        """Nothing has taken these keys. If they are a disabled command's, say why."""
        for command in self.findChildren(QAction):
            if QKeySequence(event.keyCombination()) in command.shortcuts() and (obstacle := obstacle_of(command)):
                self.statusBar().showMessage(f"{command.iconText()}: {obstacle}", _EXPLAINED_MS)

    def closeEvent(self, event: QCloseEvent) -> None:
        if not self._closed:
            finish = partial(self.files.confirm, partial(self.shut_down, keep_unsaved=False))
            self.lab_tab.confirm(partial(self.exporting.confirm, finish))
        event.setAccepted(self._closed)

    def dragEnterEvent(self, event: QDragEnterEvent) -> None:
        self.intake.consider(event)

    def dropEvent(self, event: QDropEvent) -> None:
        self.intake.consider(event)
        self.intake.take_data(event.mimeData())
