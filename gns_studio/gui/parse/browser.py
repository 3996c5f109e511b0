"""Browse Omniglot by alphabet, character and drawer."""

from collections.abc import Sequence
from contextlib import suppress
from typing import Any

from PySide6.QtCore import QSize, Qt
from PySide6.QtGui import QIcon, QPixmap, QShowEvent
from PySide6.QtWidgets import QListWidget, QListWidgetItem, QStackedWidget

from gns_studio import api
from gns_studio.api.document import Document
from gns_studio.errors import DataError
from gns_studio.gui.engine import Engine, Job, Lane, on_failure
from gns_studio.gui.omniglot import Offer, OmniglotSource, has_images
from gns_studio.gui.preferences import omniglot_folder
from gns_studio.gui.widgets import Align, button, column, combo, holding, label, quiet, row
from gns_studio.io.sessions.items import Character

_SPLITS = ("background", "evaluation")
_CELL = 52


class Browser(QStackedWidget):
    def __init__(self, document: Document, engine: Engine, omniglot: OmniglotSource) -> None:
        super().__init__()
        self._document, self._engine = document, engine
        self._alphabets: list[api.data.Alphabet] = []
        self.alphabet = combo("Alphabet", shortest=1)
        self.alphabet.setMaxVisibleItems(25)
        self.characters, self.drawers = _grid("Characters"), _grid("Drawers")
        self.note, self.problem = (
            label(text, wrap=True, align=Align.AlignCenter) for text in ("Reading Omniglot…", "")
        )
        self.problem.hide()
        self.offer = Offer(omniglot)
        self.addWidget(holding(column(1, self.note, self.offer, 1)))
        grids = [column(label(grid.accessibleName(), bold=True), grid) for grid in (self.characters, self.drawers)]
        top = row(label("Alphabet", bold=True), (self.alphabet, 1), button(omniglot.choose))
        self.addWidget(holding(column(top, (row((grids[0], 6), (grids[1], 5)), 1), self.problem)))

        self.alphabet.currentIndexChanged.connect(self._show_characters)
        self.characters.currentRowChanged.connect(self._show_drawers)
        for grid in (self.characters, self.drawers):
            grid.itemClicked.connect(self._parse)
            grid.itemActivated.connect(self._parse)
        omniglot.changed.connect(self._open)

    def showEvent(self, event: QShowEvent) -> None:
        if not self._alphabets:
            self._open()

    def _open(self) -> None:
        def show(alphabets: list["api.data.Alphabet"]) -> None:
            self._alphabets = alphabets
            with quiet(self.alphabet):
                self.alphabet.clear()
                self.alphabet.addItems([each.title for each in alphabets])
            self._show_characters()
            self.setCurrentIndex(1)

        def refuse(problem: str) -> None:
            self.note.hide()
            self.offer.say(problem)

        self._engine.cancel(Lane.BROWSE)
        self._alphabets, root = [], omniglot_folder()
        self.setCurrentIndex(0)
        self.note.setHidden(missing := self.offer.check(not has_images(root)))
        if self.isVisible() and not missing:
            job = Job(lambda _: api.data.alphabets_in(root, _SPLITS), show, on_failure(refuse))
            self._engine.submit(Lane.BROWSE, job)

    def _show_characters(self) -> None:
        characters = self._alphabets[self.alphabet.currentIndex()].characters
        self._fill(self.characters, [(drawings[0], f"Character {drawings[0].character}") for drawings in characters])
        self._show_drawers()

    def _show_drawers(self) -> None:
        drawings = self._alphabets[self.alphabet.currentIndex()].characters[self.characters.currentRow()]
        self._fill(self.drawers, [(item, f"Drawer {item.drawer}") for item in drawings], self.drawers.currentRow())

    def _fill(self, grid: QListWidget, cells: Sequence[tuple[Any, str]], chosen: int = 0) -> None:
        data = self._alphabets[self.alphabet.currentIndex()].data
        with quiet(grid):
            grid.clear()
            for item, name in cells:
                cell, image = QListWidgetItem(grid), QPixmap()
                cell.setToolTip(name)
                cell.setData(Qt.ItemDataRole.AccessibleTextRole, name)
                cell.setSizeHint(grid.gridSize())
                with suppress(DataError):  # A click on it says what is wrong.
                    image.loadFromData(data.png(item))
                cell.setIcon(QIcon(image))
            grid.setCurrentRow(min(max(chosen, 0), len(cells) - 1))

    def _parse(self) -> None:
        alphabet = self._alphabets[self.alphabet.currentIndex()]
        item = alphabet.characters[self.characters.currentRow()][self.drawers.currentRow()]
        self.problem.hide()
        for key, other in self._document.items.items():
            if isinstance(other, Character) and other.source == alphabet.source(item):
                self._document.show(key)
                return
        try:
            self._document.add("Add", [alphabet.character(item, strokes=True)])
        except DataError as error:
            self.problem.setText(str(error))
            self.problem.show()


def _grid(name: str) -> QListWidget:
    grid = QListWidget()
    grid.setAccessibleName(name)
    grid.setViewMode(QListWidget.ViewMode.IconMode)
    grid.setMovement(QListWidget.Movement.Static)
    grid.setResizeMode(QListWidget.ResizeMode.Adjust)
    grid.setIconSize(QSize(_CELL - 4, _CELL - 4))
    grid.setGridSize(QSize(_CELL, _CELL))
    return grid
