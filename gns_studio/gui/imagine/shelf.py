"""A grid that shows one of the session's samples, and the job that makes more."""

from collections.abc import Callable, Generator
from functools import partial
from typing import TYPE_CHECKING

from PySide6.QtCore import Qt, Signal
from PySide6.QtWidgets import QWidget

from gns_studio.gui.engine import Engine, Job, Lane, Workbench, on_failure
from gns_studio.gui.grid import Grid
from gns_studio.gui.widgets import column, label
from gns_studio.session.document import Document, Event, Key
from gns_studio.session.items import SampleKind, Samples

if TYPE_CHECKING:
    from gns_studio.figures.story import Story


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
        self._draft: Samples | None = None
        """The last that was made here. Naming or annotating it makes it another."""
        self.grid, self.note = Grid(f"{noun}s"), label(hint)
        self.note.setWordWrap(True)
        self.note.setAlignment(Qt.AlignmentFlag.AlignCenter)
        self.grid.currentRowChanged.connect(self.changed)
        self.setLayout(column(self.note, (self.grid, 1)))
        document.watch(self._on_event)

    @property
    def chosen(self) -> "Story | None":
        return self.stories[self.grid.currentRow()] if self.grid.currentRow() >= 0 else None

    def fill(
        self, work: Callable[[Workbench], Generator[Samples | None, None, None]], revise: bool, asked: bool = True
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

    def _add(self, revise: bool, item: Samples) -> None:
        untouched = self.item and self._draft and _made(self.item) == _made(self._draft)
        replaced = [self.key] if revise and self.key is not None and untouched else []
        self._draft = item
        self._show(self._document.add("Imagine", [item], replaced, show=self.isVisible())[0])

    def _offer(self, item: Samples) -> None:
        self._draft = item
        self._show(self._document.offer(item, show=self.isVisible()))

    def _on_event(self, event: Event) -> None:
        front = self._document.get(self._document.current)
        if event.reset:
            self.clear()
        if event.shown and isinstance(front, Samples) and front.kind == self.kind:
            if front is not self.item:
                self._engine.cancel(self._lane)
            self._show(self._document.current)
        elif self.key is not None:
            self._show(self.key)

    def _show(self, key: Key | None, message: str = "") -> None:
        item, before = self._document.get(key), self.item
        self.key, self.item = (key, item) if isinstance(item, Samples) else (None, None)
        if self.item is None or before is None or self.item.traces is not before.traces:
            self._show_grid(message)
            self.item_changed.emit()

    def _show_grid(self, message: str) -> None:
        self.note.setText("" if self.item else message or self._hint)
        self.note.setVisible(self.item is None)
        self.stories = []
        if self.item:
            from gns_studio.figures.story import Story  # Slow, but whatever made or read the samples has done it.

            self.stories = [Story(trace, self.item.own) for trace in self.item.traces]
        names = [f"{self.noun} {number + 1}" for number in range(len(self.stories))]
        self.grid.show_cells(names, lambda index: self.stories[index].thumbnail())
