"""Tokens of the chosen concept, drawn from its own strokes without a parse."""

from functools import partial

from PySide6.QtWidgets import QWidget

from gns_studio import api
from gns_studio.api.document import Document, Key
from gns_studio.core.geometry import FRAME
from gns_studio.gui.engine import Engine, Job, Lane, on_failure, once
from gns_studio.gui.grid import Strip
from gns_studio.gui.widgets import Variability, column, label, plain_tip, row
from gns_studio.io.sessions.items import Exemplars, Samples
from gns_studio.settings import EXEMPLARS

_SIDE = 62
_TITLE = "The same type, drawn again"


class Tokens(QWidget):
    """A grid keeps those of the concept that was chosen last."""

    def __init__(self, document: Document, engine: Engine) -> None:
        super().__init__()
        self._document, self._engine = document, engine
        self._place: tuple[Key, int] | None = None
        self.shown: Exemplars | None = None
        self.strip, self.variability = Strip("Tokens", _SIDE), Variability()
        self.strip.setSelectionMode(Strip.SelectionMode.NoSelection)
        self._title = label(_TITLE)
        self.variability.setFixedWidth(220)
        self.variability.changed.connect(partial(self._draw, asked=True))
        self.setLayout(column(row(self._title, 1, self.variability), self.strip, spacing=2))

    def show_concept(self, key: Key | None, index: int) -> None:
        self._engine.cancel(Lane.TOKENS)
        item = self._document.get(key)
        self._place = (key, index) if key is not None and index >= 0 else None
        kept = item.exemplars if self._place and isinstance(item, Samples) else None
        if kept:
            self.variability.show_value(kept.variability)
        self._show(kept if kept and kept.tokens[0].parse == index else None)
        if self.shown is None:
            self._draw(asked=False)

    def _draw(self, asked: bool) -> None:
        if self._place and isinstance(item := self._document.get(self._place[0]), Samples):
            (key, index), chosen = self._place, (EXEMPLARS, self.variability.value, item.provenance.seed)
            work = once(lambda bench: api.exemplars.tokens(item, index, *chosen, bench.model))

            def keep(drawn: Exemplars) -> None:
                self._show(drawn)
                if key in self._document.items:
                    self._document.record(key, asked, exemplars=drawn)

            self._engine.submit(Lane.TOKENS, Job(work, keep, on_failure(self._on_failure)))

    def _show(self, drawn: Exemplars | None) -> None:
        self.shown, tokens, frame = drawn, drawn.tokens if drawn else (), drawn.provenance.frame if drawn else FRAME
        self._title.setText(_TITLE)
        self._title.setToolTip("Other ways in which the same concept might come out of a hand")
        names = [f"Token {number + 1}" for number in range(len(tokens))]
        self.strip.show_types(names, [token.strokes for token in tokens], frame)

    def _on_failure(self, message: str) -> None:
        self._title.setText("No tokens")
        self._title.setToolTip(plain_tip(message))
