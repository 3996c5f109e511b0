"""A grid that shows samples of the session, and the job that makes more."""

from collections.abc import Callable, Generator, Sequence
from functools import partial
from itertools import zip_longest

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QSizePolicy, QWidget

from gns_studio.api.document import Document, Event, Key
from gns_studio.domains.characters.priors.names import PRIORS
from gns_studio.gui.engine import Engine, Job, Lane, Workbench, on_failure
from gns_studio.gui.grid import Grid
from gns_studio.gui.widgets import Align, column, label, plain_tip, quiet, row
from gns_studio.io.sessions.items import SampleKind, Samples
from gns_studio.plot.story import Story


class Shelf(QWidget):
    """It shows one item, or several side by side, of which `item` holds the chosen character."""

    changed = Signal()
    """Another character is chosen, or none is."""
    item_changed = Signal()

    def __init__(self, document: Document, engine: Engine, kind: SampleKind, lane: Lane, noun: str, hint: str) -> None:
        super().__init__()
        self._document, self._engine, self._lane, self._hint = document, engine, lane, hint
        self.kind, self.noun = kind, noun
        self.key: Key | None = None
        self.item: Samples | None = None
        self._columns: dict[Key, Samples] = {}
        self.stories: list[Story] = []
        self._drafts: Sequence[Samples] = ()
        """The last that were made here. Naming or annotating one makes it another."""
        self.grid, self.note = Grid(f"{noun}s"), label(hint, wrap=True, align=Align.AlignCenter)
        self.grid.currentRowChanged.connect(self._on_cell)
        self._heading_row = row(spacing=0)
        self.setLayout(column(self.note, self._heading_row, (self.grid, 1)))
        document.watch(self._on_event)

    @property
    def chosen(self) -> Story | None:
        return self.stories[self.grid.currentRow()] if self.grid.currentRow() >= 0 else None

    @property
    def index(self) -> int:
        """Of the chosen trace within `item`, or -1."""
        return self.grid.currentRow() // max(len(self._columns), 1)

    @property
    def title(self) -> str:
        return self.noun + f" {self.index + 1}" * (self.kind != "scored")

    def fill(
        self, work: Callable[[Workbench], Generator[list[Samples] | None, None, None]], revise: bool, asked: bool = True
    ) -> None:
        """The old characters stay until the new ones are all there. With `revise`, those replace a draft."""
        self._engine.submit(self._lane, Job(work, partial(self._add, revise, asked), on_failure(self._on_failure)))

    def clear(self, message: str = "") -> None:
        """The item stays in the session."""
        self._engine.cancel(self._lane)
        self._show(None, message)

    def _on_failure(self, message: str) -> None:
        """The item that was here stays in the session, and the strokes that were given stay on their canvas."""
        self.key, self.item, self._columns = None, None, {}
        self._show_grid(message)
        self.changed.emit()

    def _on_cell(self) -> None:
        if self.chosen:
            before, self.key = self.key, list(self._columns)[self.grid.currentRow() % len(self._columns)]
            self.item = self._samples(self.key)
            if self._document.current == before != self.key:
                self._document.show(self.key)
        self.changed.emit()

    def _samples(self, key: Key | None) -> Samples | None:
        item = self._document.get(key)
        return item if isinstance(item, Samples) else None

    def _beside(self, key: Key, item: Samples) -> dict[Key, Samples]:
        """The items that are shown with this one, itself included."""
        return {key: item}

    def _add(self, revise: bool, asked: bool, items: list[Samples]) -> None:
        drafts, self._drafts = list(map(_made, self._drafts)), items
        if asked:
            replaced = [key for key, item in self._columns.items() if revise and _made(item) in drafts]
            column = next((n for n, item in enumerate(items) if self.item and item.prior == self.item.prior), 0)
            key = self._document.add("Imagine", items, replaced, show=False)[column]
        else:
            key = self._document.offer(*items, show=False)
        self._show(key)
        if self.isVisible():
            self._document.show(key)

    def _on_event(self, event: Event) -> None:
        front = self._document.get(self._document.current)
        if event.reset:
            self.clear()
        if event.shown and isinstance(front, Samples) and front.kind == self.kind:
            if self._document.current not in self._columns:
                self._engine.cancel(self._lane)
            self._show(self._document.current)
        elif self.key is not None:
            self._show(self.key)

    def _show(self, key: Key | None, message: str = "") -> None:
        if key in self._columns and self._samples(key) is None:  # It has been deleted, but another column may be left.
            key = next(filter(self._samples, self._columns), None)
        moved, before, self.item = key != self.key, list(self._columns), self._samples(key)
        self.key, self._columns = (key, self._beside(key, self.item)) if key is not None and self.item else (None, {})
        keys = list(self._columns)
        if renewed := keys != before or not keys:
            self._show_grid(message)
        if renewed or moved:
            if self.key is not None:
                with quiet(self.grid):
                    self.grid.setCurrentRow(self.index * len(keys) + keys.index(self.key))
            self.item_changed.emit()

    def _show_grid(self, message: str) -> None:
        self.note.setText("" if self.item else message or self._hint)
        self.note.setVisible(self.item is None)
        items, rows = self._columns.values(), range(len(self.item.traces) if self.item else 0)
        self.stories = [Story(item.traces[n], item.provenance.frame, item.own) for n in rows for item in items]
        names = [f"{self.noun} {number + 1}" for number in range(len(self.stories))]
        self.grid.show_cells(names, lambda index: self.stories[index].thumbnail())


class Comparison(Shelf):
    """A column for each prior."""

    def __init__(self, document: Document, engine: Engine, hint: str) -> None:
        super().__init__(document, engine, "compared", Lane.COMPARE, "Sample", hint)
        self.headings = [label(bold=True, align=Align.AlignCenter) for _ in range(len(PRIORS) + 1)]
        for heading in self.headings:
            heading.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Preferred)
            self._heading_row.addWidget(heading, 1)
        self._heading_row.addSpacing(self.grid.verticalScrollBar().sizeHint().width())

    @property
    def title(self) -> str:
        return f"{PRIORS.get(self.item.prior, self.item.prior)} {self.index + 1}" if self.item else ""

    def _beside(self, key: Key, item: Samples) -> dict[Key, Samples]:
        """Items that were made together lie together in the list, in the order of their priors."""
        groups: list[dict[Key, Samples]] = []
        last: Samples | None = None
        for each in self._document.keys:
            if (other := self._samples(each)) and other.kind == self.kind:
                if not (last and _settings(last) == _settings(other) and _rank(last) < _rank(other)):
                    groups.append({})
                groups[-1][each] = last = other
        return next(group for group in groups if key in group)

    def _show_grid(self, message: str) -> None:
        names = [PRIORS.get(item.prior, item.prior) for item in self._columns.values()]
        for heading, name in zip_longest(self.headings, names):
            heading.setVisible(name is not None)
            heading.setText(name or "")
            heading.setToolTip(plain_tip(heading.text()))
        self.grid.set_columns(len(names))
        super()._show_grid(message)


def _made(item: Samples) -> tuple[object, ...]:
    return item.name, item.notes, id(item.traces)


def _settings(item: Samples) -> tuple[int, float, int]:
    return item.provenance.seed, item.temperature, len(item.traces)


def _rank(item: Samples) -> int:
    return list(PRIORS).index(item.prior) if item.prior in PRIORS else len(PRIORS)
