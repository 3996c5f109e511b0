"""New examples of the character, each of which can be replayed."""

from functools import partial

from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import QSpinBox, QWidget

from gns_studio import api
from gns_studio.api.document import Document, Event, Key
from gns_studio.gui.engine import Engine, Job, Lane, on_failure, once
from gns_studio.gui.grid import Grid
from gns_studio.gui.replay import Replay
from gns_studio.gui.widgets import (
    SeedBox,
    Variability,
    action,
    button,
    column,
    described,
    detail,
    holding,
    label,
    quiet,
    row,
)
from gns_studio.io.sessions.items import Exemplars
from gns_studio.plot.picture import Picture
from gns_studio.plot.products import MAX_CELLS
from gns_studio.plot.scene import in_frame, parse_title
from gns_studio.settings import EXEMPLARS


class ExemplarsView(QWidget):
    def __init__(self, document: Document, engine: Engine) -> None:
        super().__init__()
        self._document, self._engine = document, engine
        self._key: Key | None = None
        self.shown: Exemplars | None = None
        self.grid, self.replay = Grid("Exemplars"), Replay("Replay of the chosen exemplar")
        self.grid.show_order(False)
        self.playhead = self.replay.playhead
        self.variability = Variability()
        self.count = described(QSpinBox(minimum=1, maximum=MAX_CELLS, value=EXEMPLARS), "Count", "How many to draw")
        self.count.setKeyboardTracking(False)
        self.seed = SeedBox("The same seed always gives the same exemplars")
        tip = "Draw others, with the next seed"
        self.more = action(self, "More E&xemplars", self.seed.advance, tip=tip, short="More")
        numbers = detail(holding(row(label("Count"), self.count, label("Seed"), self.seed)))
        settings = row((self.variability, 1), numbers, button(self.more))
        self.setLayout(column(settings, (row((self.grid, 1), (self.replay, 1), spacing=8), 1)))
        for box in (self.count, self.seed):
            box.valueChanged.connect(lambda: self._draw(asked=True))
        self.variability.changed.connect(partial(self._draw, asked=True))
        self.grid.currentRowChanged.connect(self._show_chosen)
        self.grid.itemClicked.connect(lambda: self.playhead.play())
        document.watch(self._on_event)

    def offer(self, key: Key) -> None:
        """A parsed character. It gets exemplars now, as the answers show them too."""
        self._key = key
        self._refresh()

    def clear(self, message: str) -> None:
        self._engine.cancel(Lane.EXEMPLARS)
        self._key = self.shown = None
        self.grid.clear()
        self.replay.clear(message)

    def showEvent(self, event: QShowEvent) -> None:
        self._refresh()

    def _on_event(self, event: Event) -> None:
        if self._key in event.changed:
            self._refresh()

    def _refresh(self) -> None:
        character = self._document.character(self._key)
        if character and character.exemplars is None:
            self._draw(asked=False)
        elif character and character.exemplars and character.exemplars is not self.shown and self.isVisible():
            self.shown, count = character.exemplars, len(character.exemplars.tokens)
            with quiet(self.count), quiet(self.seed):
                self.count.setValue(count)
                self.seed.setValue(self.shown.provenance.seed)
            self.variability.show_value(self.shown.variability)
            names = [f"Exemplar {number + 1}" for number in range(count)]
            self.grid.show_cells(names, self._picture, min(max(self.grid.currentRow(), 0), count - 1))
            self._show_chosen()

    def _draw(self, asked: bool) -> None:
        key, character = self._key, self._document.character(self._key)
        if key is None or character is None or character.parsed is None:
            return
        chosen, pinned = (self.count.value(), self.variability.value, self.seed.value()), character.pinned
        work = once(lambda bench: api.exemplars.tokens(character, *chosen, bench.model))

        def keep(drawn: Exemplars) -> None:
            if (now := self._document.character(key)) and (now.parsed, now.pinned) == (character.parsed, pinned):
                self._document.record(key, asked, exemplars=drawn)

        self._engine.submit(Lane.EXEMPLARS, Job(work, keep, on_failure(self.replay.clear)))

    def _picture(self, index: int, lanes: bool = False) -> Picture:
        assert self.shown
        return in_frame(self.shown.tokens[index].strokes, self.shown.provenance.frame, lanes)

    def _show_chosen(self) -> None:
        character, index = self._document.character(self._key), self.grid.currentRow()
        if character and character.parsed and self.shown and index >= 0:
            result, parse = character.parsed.result, self.shown.tokens[index].parse
            origin = "the pinned parse" if character.pinned else parse_title(result, result.parses[parse], True).lower()
            self.replay.show_picture(self._picture(index, lanes=True), f"Exemplar {index + 1}, of {origin}")
