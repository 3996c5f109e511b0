"""The classes, in the order of the ranking; and the queries, mistakes first."""

from collections import defaultdict
from collections.abc import Sequence
from functools import lru_cache
from pathlib import Path

from PySide6.QtCore import QRectF, Qt, Signal
from PySide6.QtGui import QDragEnterEvent, QDragMoveEvent, QDropEvent
from PySide6.QtWidgets import QListWidgetItem

from gns_studio.gui.grid import Grid, PaperList
from gns_studio.gui.painting import INK, NOTE, Screen
from gns_studio.gui.session.intake import is_session
from gns_studio.gui.widgets import Align, plain_tip, quiet
from gns_studio.inference.matching.results import Match
from gns_studio.io.sessions.items import Classification, Specimen
from gns_studio.plot import scene
from gns_studio.plot.marks import Square, draw_ink
from gns_studio.plot.picture import OUTCOME_COLOURS
from gns_studio.plot.words import counted, percent_text

_ROW, _QUERY = 58, 72
_RIGHT, _WRONG = OUTCOME_COLOURS["accepted"], OUTCOME_COLOURS["rejected"]
thumbnail = lru_cache(maxsize=256)(scene.thumbnail)


class ClassList(PaperList):
    dropped = Signal(object)
    """Paths."""

    def __init__(self) -> None:
        super().__init__("Classes", _ROW)
        self.labels: list[str] = []
        self.members: dict[str, list[Specimen]] = {}
        """The one that fits the query best comes first."""
        self.matches: dict[str, Match] = {}
        self.truth = ""
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.setAcceptDrops(True)

    @property
    def chosen(self) -> str:
        return self.labels[self.currentRow()] if self.currentRow() >= 0 else ""

    def show_classes(self, item: Classification, query: Specimen | None, chosen: str) -> None:
        """The first is chosen if there is no such class."""
        self.members, self.truth = defaultdict(list), query.label if query else ""
        self.matches = {match.label: match for match in query.ranking.matches} if query and query.ranking else {}
        best = {match.example for match in self.matches.values()}
        for index, example in enumerate(item.examples):
            self.members[example.label].insert(0 if index in best else len(item.examples), example)
        self.labels = list(dict.fromkeys([*self.matches, *self.members]))
        with quiet(self):
            self.clear()
            for label in self.labels:
                QListWidgetItem(label, self).setToolTip(plain_tip(self._tip(label)))
            self.setCurrentRow(self.labels.index(chosen) if chosen in self.members else 0)

    def paint_cell(self, screen: Screen, rect: QRectF, index: int) -> None:
        label, words = self.labels[index], rect.adjusted(_ROW + 5, 6, -9, -11)
        members, match = self.members[label], self.matches.get(label)
        draw_ink(screen, Square(rect.left() + 3, rect.top() + 1, _ROW - 4), thumbnail(members[0]), colour=INK)
        unusable = sum(bool(each.character.error) for each in members)
        note = f"{unusable} not parsed" if unusable else counted(len(members), "example") * (len(members) > 1)
        screen.text(words, note, Align.AlignBottom, _WRONG if unusable else NOTE)
        screen.text(words, "true class" * (label == self.truth), Align.AlignBottom | Align.AlignRight, _RIGHT)
        name = self.fontMetrics().elidedText(label, Qt.TextElideMode.ElideMiddle, int(words.width()) - 48)
        screen.text(words, name, Align.AlignLeft)
        if match:
            screen.text(words, percent_text(match.probability), Align.AlignRight)
            screen.bar(words.left(), words.bottom() + 2, words.width(), match.probability)

    def dragEnterEvent(self, event: QDragEnterEvent) -> None:
        self._consider(event)

    def dragMoveEvent(self, event: QDragMoveEvent) -> None:
        self._consider(event)

    def dropEvent(self, event: QDropEvent) -> None:
        if paths := self._consider(event):
            self.dropped.emit(paths)

    def _consider(self, event: QDropEvent) -> list[Path]:
        """What is not for this list goes on to the window."""
        paths = [Path(url.toLocalFile()) for url in event.mimeData().urls() if url.isLocalFile()]
        paths *= not any(map(is_session, paths))
        event.setDropAction(Qt.DropAction.CopyAction)
        event.setAccepted(bool(paths))
        return paths

    def _tip(self, label: str) -> str:
        lines = [f"{each.name}: {each.character.error}" for each in self.members[label] if each.character.error]
        if match := self.matches.get(label):
            lines.append(f"Score {match.score:.2f}. The percentage is its chance, given that one class is right.")
        return "\n".join([label, *lines[-5:], "Double-click to rename."])


class QueryStrip(Grid):
    """One row of plain ink, which scrolls sideways."""

    def __init__(self) -> None:
        super().__init__("Queries", _QUERY)
        self.shows_order = False
        self.setWrapping(False)
        self.setVerticalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.setHorizontalScrollMode(Grid.ScrollMode.ScrollPerPixel)
        self.setFixedHeight(_QUERY + self.horizontalScrollBar().sizeHint().height())
        self.order: list[int] = []
        """The query in each cell."""
        self._queries: Sequence[Specimen] = ()

    def show_queries(self, queries: Sequence[Specimen], chosen: int | None) -> None:
        self._queries, place = queries, self.horizontalScrollBar().value()
        self.order = sorted(range(len(queries)), key=lambda index: not queries[index].mistaken)
        names = [queries[index].name for index in self.order]
        self.show_cells(names, lambda cell: thumbnail(self._queries[self.order[cell]]), -1)
        self.doItemsLayout()
        self.horizontalScrollBar().setValue(place)
        with quiet(self):
            self.setCurrentRow(-1 if chosen is None else self.order.index(chosen))

    def paint_cell(self, screen: Screen, rect: QRectF, index: int) -> None:
        super().paint_cell(screen, rect, index)
        query = self._queries[self.order[index]]
        wrong = query.mistaken or bool(query.character.error)
        if wrong or (query.label and query.ranking):
            mark = "!" if query.character.error else "\N{BALLOT X}" if wrong else "\N{CHECK MARK}"
            screen.text(rect.adjusted(6, 3, -6, -3), mark, Align.AlignRight, _WRONG if wrong else _RIGHT)
