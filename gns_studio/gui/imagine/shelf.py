"""A grid of sampled characters, and the job that fills it."""

from functools import partial
from typing import TYPE_CHECKING

from PySide6.QtCore import Qt, Signal
from PySide6.QtWidgets import QWidget

from gns_studio.gui.engine import Engine, Job, Lane, Outcome
from gns_studio.gui.imagine import jobs
from gns_studio.gui.imagine.grid import ConceptGrid
from gns_studio.gui.widgets import column, label
from gns_studio.ink.drawing import Drawing

if TYPE_CHECKING:
    from gns_studio.figures.story import Story


class Shelf(QWidget):
    changed = Signal()
    """Another character is chosen, or none is."""

    def __init__(self, engine: Engine, lane: Lane, noun: str, count: int, message: str) -> None:
        super().__init__()
        self._engine, self._lane, self._count, self.noun = engine, lane, count, noun
        self.stories: list[Story] = []
        self._stale = False
        self.grid, self.note = ConceptGrid(noun), label()
        self.note.setWordWrap(True)
        self.note.setAlignment(Qt.AlignmentFlag.AlignCenter)
        self.grid.currentRowChanged.connect(self.changed)
        self.setLayout(column(self.note, (self.grid, 1)))
        self.clear(message)

    @property
    def chosen(self) -> "Story | None":
        return self.stories[self.grid.currentRow()] if self.grid.currentRow() >= 0 else None

    def fill(self, temperature: float, seed: int, opening: jobs.Branch | Drawing | None = None, note: str = "") -> None:
        """The old characters stay until the first new ones arrive, so that the grid does not flicker."""
        self._stale = True
        work = partial(jobs.imagine, self._count, temperature, seed, opening)
        self._engine.submit(self._lane, Job(work, partial(self._add, note), self._on_end))

    def clear(self, message: str) -> None:
        self._engine.cancel(self._lane)
        self._empty(message)
        self.changed.emit()

    def _empty(self, note: str) -> None:
        self.grid.blockSignals(True)
        self.grid.clear()
        self.grid.blockSignals(False)
        self.stories.clear()
        self.note.setText(note)
        self.note.setVisible(bool(note))

    def _add(self, note: str, batch: jobs.Batch) -> None:
        if self._stale:
            self._empty(note)
            self._stale = False
        for story, picture in batch:
            self.stories.append(story)
            self.grid.add(picture)
        if self.grid.currentRow() < 0:
            self.grid.setCurrentRow(0)

    def _on_end(self, outcome: Outcome, message: str) -> None:
        if outcome is Outcome.FAILED:
            self.clear(message)
