"""A line across the top of the window, for what the user should know but need not answer."""

from PySide6.QtCore import Qt
from PySide6.QtGui import QAction
from PySide6.QtWidgets import QFrame, QToolButton

from gns_studio.gui.widgets import button, described, label, row


class Banner(QFrame):
    def __init__(self, *remedies: QAction) -> None:
        """Without a remedy to offer, it can be dismissed."""
        super().__init__(frameShape=QFrame.Shape.StyledPanel)
        self.words, self._remedies = label(wrap=True), remedies
        self.words.setMinimumWidth(1)
        buttons = list(map(button, remedies))
        if not remedies:
            close = described(QToolButton(), "Dismiss", "Hide this message")
            close.setText("Dismiss")
            close.setFocusPolicy(Qt.FocusPolicy.TabFocus)
            close.clicked.connect(self.dismiss)
            buttons.append(close)
        self.setLayout(row((self.words, 1), *buttons, margin=6))
        self.hide()

    def dismiss(self) -> None:
        if not self._remedies:
            self.say()

    def say(self, text: str = "") -> None:
        self.words.setText(text)
        self.setVisible(bool(text))
