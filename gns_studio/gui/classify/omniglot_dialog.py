"""Choose an official run or an alphabet to classify."""

from collections.abc import Sequence

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QDialog, QDialogButtonBox, QListWidget, QSpinBox, QWidget

from gns_studio.gui.widgets import column, described, enable_unless, label, row

_MOST_EXAMPLES = 19
"""Each character has twenty drawers, and one gives the query."""


class OmniglotDialog(QDialog):
    def __init__(self, parent: QWidget, names: Sequence[str]) -> None:
        super().__init__(parent)
        self.setWindowTitle("Classes from Omniglot")
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self.choices = described(QListWidget(), "Runs and alphabets", "Each comes with one query for each class")
        self.examples = described(QSpinBox(minimum=1, maximum=_MOST_EXAMPLES), "Examples of each class")
        buttons = QDialogButtonBox(QDialogButtonBox.StandardButton.Open | QDialogButtonBox.StandardButton.Cancel)
        self.setLayout(
            column((self.choices, 1), row(label("Examples of each class"), self.examples, 1), buttons, margin=9)
        )
        self.resize(380, 480)
        buttons.accepted.connect(self.accept)
        buttons.rejected.connect(self.reject)
        self.choices.itemDoubleClicked.connect(self.accept)
        self.choices.currentTextChanged.connect(self._on_chosen)
        self.choices.addItems(names)
        self.choices.setCurrentRow(0)

    def _on_chosen(self, name: str) -> None:
        enable_unless("An official run has one example of each class." * name.startswith("Official run"), self.examples)
