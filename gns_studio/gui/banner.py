"""A line across the top of the window, for what the user should know but need not answer."""

from PySide6.QtCore import Qt
from PySide6.QtGui import QAction
from PySide6.QtWidgets import QFrame, QToolButton

from gns_studio.gui.widgets import button, described, label, row


class Banner(QFrame):
    def __init__(self, remedy: QAction | None = None) -> None:
        """Without a remedy to offer, it can be dismissed."""
        super().__init__(frameShape=QFrame.Shape.StyledPanel)
        self.words = label()
        self.words.setWordWrap(True)
        self.words.setMinimumWidth(1)
        self._remedy = remedy
        press = button(remedy) if remedy else described(QToolButton(), "Dismiss", "Hide this message")
        if remedy is None:
            press.setText("Dismiss")
            press.setFocusPolicy(Qt.FocusPolicy.TabFocus)
            press.clicked.connect(self.dismiss)
        self.setLayout(row((self.words, 1), press, margin=6))
        self.hide()

    def dismiss(self) -> None:
        if self._remedy is None:
            self.say()

    def say(self, text: str = "") -> None:
        self.words.setText(text)
        self.setVisible(bool(text))
