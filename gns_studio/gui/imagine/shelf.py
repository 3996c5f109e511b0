"""A grid that shows one of the session's samples, and the job that makes more."""

from collections.abc import Callable, Generator, Sequence
from functools import partial

from PySide6.QtCore import Qt, Signal
from PySide6.QtWidgets import QWidget

from gns_studio.api.document import Document, Event, Key
from gns_studio.gui.engine import Engine, Job, Lane, Workbench, on_failure
from gns_studio.gui.grid import Grid
from gns_studio.gui.widgets import column, label
from gns_studio.io.sessions.items import SampleKind, Samples
from gns_studio.plot.story import Story


def _made(item: Samples) -> tuple[object, ...]:
    return item.name, item.notes, id(item.traces)


class Shelf(QWidget):
    changed = Signal()
    """Another character is chosen, or none is."""
    item_changed = Signal()

    def __init__(self, document: Document, engine: Engine, kind: SampleKind, lane: Lane, noun: str, hint: str) -> None:
        super().__init__()
        self._document, self._engine, self._lane, self._hint = document, engine, lane, hint
        self.kind, self.noun = kind, noun
        self.key: Key | None = None
        self.item: Samples | None = None
        self.stories: list[Story] = []
        self._drafts: Sequence[Samples] = ()
        """The last that were made here. Naming or annotating one makes it another."""
        self.grid, self.note = Grid(f"{noun}s"), label(hint)
        self.note.setWordWrap(True)
        self.note.setAlignment(Qt.AlignmentFlag.AlignCenter)
        self.grid.currentRowChanged.connect(self._on_cell)
        self.setLayout(column(self.note, (self.grid, 1)))
        document.watch(self._on_event)

    @property
    def chosen(self) -> Story | None:
        return self.stories[self.grid.currentRow()] if self.grid.currentRow() >= 0 else None

    @property
    def index(self) -> int:
        """Of the chosen trace within `item`, or -1."""
        return self.grid.currentRow()

    @property
    def title(self) -> str:
        return self.noun + f" {self.index + 1}" * (self.kind != "scored")

    def fill(
        self, work: Callable[[Workbench], Generator[list[Samples] | None, None, None]], revise: bool, asked: bool = True
    ) -> None:
        """The old characters stay until the new ones are all there. With `revise`, those replace a draft."""
        keep = partial(self._add, revise) if asked else self._offer
        self._engine.submit(self._lane, Job(work, keep, on_failure(self._on_failure)))

    def clear(self, message: str = "") -> None:
        """The item stays in the session."""
        self._engine.cancel(self._lane)
        self._show(None, message)

    def _on_failure(self, message: str) -> None:
        """The item that was here stays in the session, and the strokes that were given stay on their canvas."""
        self.key = self.item = None
        self._show_grid(message)
        self.changed.emit()

    def _on_cell(self) -> None:
        self.changed.emit()

    def _samples(self, key: Key | None) -> Samples | None:
        item = self._document.get(key)
        return item if isinstance(item, Samples) else None

    def _shown(self) -> Sequence[Key]:
        return () if self.key is None else (self.key,)

    def _columns(self) -> list[Samples]:
        """The items whose traces take turns in the grid."""
        return [self.item] if self.item else []

    def _add(self, revise: bool, items: list[Samples]) -> None:
        drafts = list(map(_made, self._drafts)) if revise else []
        replaced = [key for key in self._shown() if (item := self._samples(key)) and _made(item) in drafts]
        column = next((index for index, item in enumerate(items) if self.item and item.prior == self.item.prior), 0)
        self._drafts = items
        self._bring_forward(self._document.add("Imagine", items, replaced, show=False)[column])

    def _offer(self, items: list[Samples]) -> None:
        self._drafts = items
        first, *_ = [self._document.offer(item, show=False) for item in items]
        self._bring_forward(first)

    def _bring_forward(self, key: Key) -> None:
        self._show(key)
        if self.isVisible():
            self._document.show(key)

    def _on_event(self, event: Event) -> None:
        front = self._document.get(self._document.current)
        if event.reset:
            self.clear()
        if event.shown and isinstance(front, Samples) and front.kind == self.kind:
            if self._document.current not in self._shown():
                self._engine.cancel(self._lane)
            self._show(self._document.current)
        elif self.key is not None:
            self._show(self.key)

    def _show(self, key: Key | None, message: str = "") -> None:
        before, self.item = self.item, self._samples(key)
        self.key = key if self.item else None
        if self.item is None or before is None or self.item.traces is not before.traces:
            self._show_grid(message)
            self.item_changed.emit()

    def _show_grid(self, message: str) -> None:
        self.note.setText("" if self.item else message or self._hint)
        self.note.setVisible(self.item is None)
        self.stories = []
        if items := self._columns():
            self.stories = [
                Story(each.traces[n], each.provenance.frame, each.own)
                for n in range(len(items[0].traces))
                for each in items
            ]
        names = [f"{self.noun} {number + 1}" for number in range(len(self.stories))]
        self.grid.show_cells(names, lambda index: self.stories[index].thumbnail())
