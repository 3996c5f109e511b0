"""Samples of several priors side by side. Each column is an item of the session."""

from collections.abc import Sequence

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QBoxLayout, QLabel, QSizePolicy

from gns_studio.api.document import Document, Key
from gns_studio.domains.characters.priors.names import PRIORS
from gns_studio.gui.engine import Engine, Lane
from gns_studio.gui.imagine.shelf import Shelf
from gns_studio.gui.widgets import label, plain_tip, quiet, row
from gns_studio.io.sessions.items import Samples

_HINT = "Each prior's samples will appear here, side by side. Next Seed draws more."
_MOST = len(PRIORS) + 1


class Comparison(Shelf):
    def __init__(self, document: Document, engine: Engine) -> None:
        self._keys: list[Key] = []
        super().__init__(document, engine, "compared", Lane.COMPARE, "Sample", _HINT)
        self.headings = [_heading() for _ in range(_MOST)]
        top = row(*((heading, 1) for heading in self.headings), spacing=0)
        top.addSpacing(self.grid.verticalScrollBar().sizeHint().width())
        layout = self.layout()
        assert isinstance(layout, QBoxLayout)
        layout.insertLayout(1, top)

    @property
    def index(self) -> int:
        return self.grid.currentRow() // max(len(self._keys), 1)

    @property
    def title(self) -> str:
        return f"{PRIORS.get(self.item.prior, self.item.prior)} {self.index + 1}" if self.item else ""

    def _shown(self) -> Sequence[Key]:
        return self._keys

    def _on_cell(self) -> None:
        if self._keys and self.grid.currentRow() >= 0:
            before, self.key = self.key, self._keys[self.grid.currentRow() % len(self._keys)]
            self.item = self._samples(self.key)
            if self._document.current == before != self.key:
                self._document.show(self.key)
        self.changed.emit()

    def _show(self, key: Key | None, message: str = "") -> None:
        if self._samples(key) is None and key in self._keys:  # One column has been deleted.
            key = next((each for each in self._keys if self._samples(each)), None)
        moved, self.item = key != self.key, self._samples(key)
        self.key, keys = key if self.item else None, self._beside(key)
        changed, self._keys = keys != self._keys, keys
        if changed or not keys:
            self._show_grid(message)
        if self.key is not None and (changed or moved):
            with quiet(self.grid):
                self.grid.setCurrentRow(self.index * len(keys) + keys.index(self.key))
        if changed or moved or not keys:
            self.item_changed.emit()

    def _columns(self) -> list[Samples]:
        self._keys = self._keys if self.item else []
        items = list(filter(None, map(self._samples, self._keys)))
        for index, heading in enumerate(self.headings):
            heading.setVisible(index < len(items))
        for heading, item in zip(self.headings, items, strict=False):
            heading.setText(PRIORS.get(item.prior, item.prior))
            heading.setToolTip(plain_tip(heading.text()))
        self.grid.set_columns(len(items))
        return items

    def _beside(self, key: Key | None) -> list[Key]:
        """Items that were made together lie together in the list, in the order of their priors."""
        groups: list[list[Key]] = []
        last: Samples | None = None
        for each in self._document.keys:
            if (item := self._samples(each)) and item.kind == self.kind:
                if not (last and _settings(last) == _settings(item) and _rank(last) < _rank(item)):
                    groups.append([])
                groups[-1].append(each)
                last = item
        return next((group for group in groups if key in group), [])


def _settings(item: Samples) -> tuple[int, float, int]:
    return item.provenance.seed, item.temperature, len(item.traces)


def _rank(item: Samples) -> int:
    return list(PRIORS).index(item.prior) if item.prior in PRIORS else len(PRIORS)


def _heading() -> QLabel:
    heading = label(bold=True)
    heading.setAlignment(Qt.AlignmentFlag.AlignCenter)
    heading.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Preferred)
    return heading
