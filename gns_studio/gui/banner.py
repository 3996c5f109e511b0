"""A line across the top of the window, for what the user should know but need not answer."""

from PySide6.QtGui import QAction
from PySide6.QtWidgets import QFrame

from gns_studio.gui.widgets import action, button, label, row


class Banner(QFrame):
    def __init__(self, remedy: QAction | None = None) -> None:
        """Without a remedy to offer, it can be dismissed."""
        super().__init__(frameShape=QFrame.Shape.StyledPanel)
        self.words = label()
        self.words.setWordWrap(True)
        self.words.setMinimumWidth(1)
        self.setLayout(row((self.words, 1), button(remedy or action(self, "Dismiss", self.say)), margin=6))
        self.hide()

    def say(self, text: str = "") -> None:
        self.words.setText(text)
        self.setVisible(bool(text))
