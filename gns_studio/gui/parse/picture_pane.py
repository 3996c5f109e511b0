"""A character's picture, with the controls for when we read it wrongly, or it holds several."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from typing import Any

from PySide6.QtCore import Signal
from PySide6.QtGui import QKeySequence
from PySide6.QtWidgets import QAbstractItemDelegate, QDialogButtonBox, QTableWidget, QTableWidgetItem, QWidget

from gns_studio import api
from gns_studio.api import pages
from gns_studio.api.document import Document, Key
from gns_studio.api.pages import UNPARSED, split
from gns_studio.core.framing import Adjustment, Box, Preview
from gns_studio.gui import dialogs, widgets
from gns_studio.gui.dialogs import Button, Dialog
from gns_studio.gui.engine import Engine, Job, Lane, on_failure, once
from gns_studio.gui.parse.box_editor import BoxEditor
from gns_studio.gui.widgets import action, button, check_box, column, enable_unless, label, quiet, row, slider
from gns_studio.io.sessions.items import Character
from gns_studio.plot.words import counted

_THRESHOLD_TIP = "How far from the paper's tone to the ink's a pixel must be to count as ink"
_RESET_TIP = "Guess the threshold and polarity again. If they are guesses already, drop the crop"
_SPLIT_TIP = "Make an item of each character"
_TICKS = 100
_HELP = "Each box becomes a character. Drag a box or its edges, drag on bare paper to add one, and scroll to zoom."


class PicturePane(QWidget):
    split_up = Signal()

    def __init__(self, document: Document, engine: Engine) -> None:
        super().__init__()
        self._document, self._engine = document, engine
        self._key: Key | None = None
        self._picture: bytes | None = None
        self._preview: Preview | None = None
        self._used = Adjustment()
        self.editor = BoxEditor("The picture", many=False)
        self.editor.setToolTip("Drag to crop, and scroll to zoom")
        self.threshold = slider("Threshold", _THRESHOLD_TIP, 1, _TICKS - 1)
        self.threshold.setTracking(False)
        self.invert = action(self, "&Invert", self._invert, tip="The ink is lighter than the paper", checkable=True)
        self.reset = action(self, "&Reset Picture", self._reset, tip=_RESET_TIP, short="Reset")
        self.split = action(self, "Split into C&haracters…", self.offer_split, tip=_SPLIT_TIP, short="Split…")
        self.commands = [self.invert, self.reset, self.split]
        controls = row(check_box(self.invert), 1, button(self.reset), button(self.split))
        self.setLayout(column((self.editor, 1), row(label("Threshold", _THRESHOLD_TIP), (self.threshold, 1)), controls))
        self.editor.edited.connect(self._crop)
        self.threshold.valueChanged.connect(lambda value: self._adjust("Threshold", threshold=value / _TICKS))

    def show_character(self, key: Key | None, character: Character | None) -> None:
        moved, self._key = key != self._key, key
        picture = character.picture if character else None
        enable_unless("This is for a character that came as a picture." * (picture is None), *self.commands)
        self._engine.cancel(Lane.SPLIT)
        if character is None or picture is None:
            return
        chosen = {name: value for name, value in vars(character.adjustment).items() if value is not None}
        self.show_used(replace(Adjustment() if moved else self._used, **chosen))  # Old guesses stay until new ones.
        enable_unless("Nothing has been adjusted." * (character.adjustment == Adjustment()), self.reset)
        if picture is not self._picture:
            self._picture, self._preview = picture, None
            self.editor.show_message("Reading…")
            work = once(lambda _: api.reading.preview(picture))
            self._engine.submit(Lane.PREVIEW, Job(work, self._show_preview, on_failure(self.editor.show_message)))
        elif moved:
            self.editor.look_at(character.adjustment.crop)

    def show_used(self, used: Adjustment) -> None:
        self._used = used
        self.editor.show_boxes([used.crop] if used.crop else [])
        self.invert.setChecked(bool(used.invert))
        with quiet(self.threshold):
            self.threshold.setValue(round(_TICKS * (0.5 if used.threshold is None else used.threshold)))

    def offer_split(self) -> None:
        key, page = self._key, self._document.character(self._key)

        def ask(boxes: list[Box]) -> None:
            assert key is not None and page and self._preview
            dialog = SplitDialog(self, page, self._preview, boxes)
            dialog.accepted.connect(lambda: self._split(key, dialog.characters()))
            dialog.open()

        if page and page.picture is not None:
            work = once(lambda _: api.reading.boxes_on(page))
            self._engine.submit(Lane.SPLIT, Job(work, ask, on_failure(partial(dialogs.tell, self))))

    def _split(self, key: Key, characters: list[Character]) -> None:
        self._document.add("Split", characters, instead_of={key} & self._document.items.keys())
        self.split_up.emit()

    def _show_preview(self, preview: Preview) -> None:
        character, self._preview = self._document.character(self._key), preview
        self.editor.show_preview(preview, character.adjustment.crop if character else None)

    def _crop(self) -> None:
        box, page = self.editor.boxes[0], self._document.character(self._key)
        if self._key is not None and page and page.drawing and page.error:  # The other characters' strokes must go.
            (one,) = split(page, [box], [page.name])
            ink: dict[str, Any] = {"picture": one.picture, "adjustment": one.adjustment, "drawing": one.drawing}
            self._document.change(self._key, "Crop", **ink, **UNPARSED)
        else:
            self._adjust("Crop", crop=box)

    def _invert(self) -> None:
        self._adjust("Invert", invert=self.invert.isChecked())

    def _reset(self) -> None:
        """The crop goes last, as it may be what picks this character from its page."""
        if character := self._document.character(self._key):
            crop = character.adjustment.crop
            fresh = Adjustment() if character.adjustment == Adjustment(crop) else Adjustment(crop)
            self._adjust("Reset Picture", **vars(fresh))

    def _adjust(self, what: str, **fields: Any) -> None:
        if self._key is not None and (character := self._document.character(self._key)):
            self._document.change(self._key, what, adjustment=replace(character.adjustment, **fields), **UNPARSED)


class SplitDialog(Dialog):
    def __init__(self, parent: QWidget, page: Character, preview: Preview, boxes: Sequence[Box]) -> None:
        super().__init__(parent, "Split into Characters", Button.Cancel)
        self._page = page
        self.editor = BoxEditor("The page and its boxes", many=True)
        self.editor.show_preview(preview)
        self.editor.show_boxes(boxes)
        self.names = widgets.described(QTableWidget(0, 1), "Names", "Type to rename the selected box")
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
