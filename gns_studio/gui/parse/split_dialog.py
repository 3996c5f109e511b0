"""Adjust and name the boxes of a page's characters."""

from collections.abc import Sequence

from PySide6.QtGui import QKeySequence
from PySide6.QtWidgets import QAbstractItemDelegate, QDialogButtonBox, QTableWidget, QTableWidgetItem, QWidget

from gns_studio.api import pages
from gns_studio.core.adjustment import Box, Preview
from gns_studio.gui.dialogs import Button, Dialog
from gns_studio.gui.parse.box_editor import BoxEditor
from gns_studio.gui.widgets import action, button, column, described, enable_unless, label, row
from gns_studio.io.sessions.items import Character
from gns_studio.plot.words import counted

_HELP = "Each box becomes a character. Drag a box or its edges, drag on bare paper to add one, and scroll to zoom."


class SplitDialog(Dialog):
    def __init__(self, parent: QWidget, page: Character, preview: Preview, boxes: Sequence[Box]) -> None:
        super().__init__(parent, "Split into Characters", Button.Cancel)
        self._page = page
        self.editor = BoxEditor("The page and its boxes", many=True)
        self.editor.show_preview(preview)
        self.editor.show_boxes(boxes)
        self.names = described(QTableWidget(0, 1), "Names", "Type to rename the selected box")
        self.names.setHorizontalHeaderLabels(["Name"])
        self.names.horizontalHeader().setStretchLastSection(True)
        self.names.setSelectionMode(QTableWidget.SelectionMode.SingleSelection)
        self.names.setFixedWidth(220)
        self.remove = action(self, "Remove Box", self._remove, QKeySequence.StandardKey.Delete)
        self.confirm = self.buttons.addButton("", QDialogButtonBox.ButtonRole.AcceptRole)
        self.join = action(self, "It Is One Character", self._join, tip="Make one box of them all")
        foot = row(button(self.remove), button(self.join), 1, self.buttons)
        self.setLayout(column(label(_HELP), (row((self.editor, 1), self.names), 1), foot, margin=9))
        self.resize(parent.window().size() * 0.85)

        self.editor.edited.connect(self._list_boxes)
        self.editor.picked.connect(lambda index: self.names.setCurrentCell(index, 0))
        self.names.currentCellChanged.connect(self._on_row_chosen)
        self.names.itemDelegate().closeEditor.connect(self._on_name_typed)
        self._list_boxes()

    def characters(self) -> list[Character]:
        self.names.setCurrentCell(-1, -1)  # This takes in a name that is still being typed.
        names = [self.names.model().index(index, 0).data() for index in range(self.names.rowCount())]
        return pages.split(self._page, self.editor.boxes, names)

    def _list_boxes(self) -> None:
        count, selected = len(self.editor.boxes), self.editor.selected
        for index in range(self.names.rowCount(), count):
            self.names.insertRow(index)
            self.names.setItem(index, 0, QTableWidgetItem(pages.box_name(self._page, index)))
        self.names.setCurrentCell(selected, 0)
        self.confirm.setText(f"Add {counted(count, 'Character')}")
        enable_unless("There are no boxes. Drag on the paper to add one." * (count == 0), self.confirm, self.remove)
        enable_unless("There must be several boxes to join." * (count < 2), self.join)

    def _on_row_chosen(self, index: int) -> None:
        self.editor.selected = index
        self.editor.update()

    def _on_name_typed(self, editor: QWidget, hint: QAbstractItemDelegate.EndEditHint) -> None:
        """Enter goes on to the next box, as in a spreadsheet."""
        if hint == QAbstractItemDelegate.EndEditHint.SubmitModelCache:
            self.names.setCurrentCell(min(self.names.currentRow() + 1, self.names.rowCount() - 1), 0)

    def _join(self) -> None:
        self.names.setRowCount(1)
        self.names.setItem(0, 0, QTableWidgetItem(self._page.name))
        self.editor.show_boxes([pages.joined(self.editor.boxes)])
        self._list_boxes()

    def _remove(self) -> None:
        if (index := self.names.currentRow()) >= 0:
            boxes = self.editor.boxes[:index] + self.editor.boxes[index + 1 :]
            self.names.removeRow(index)
            self.editor.show_boxes(boxes, min(index, len(boxes) - 1))
            self._list_boxes()
