"""The classes, in the order of the ranking; and the queries, mistakes first."""

from collections import defaultdict
from collections.abc import Sequence
from functools import lru_cache
from pathlib import Path

from PySide6.QtCore import QModelIndex, QPersistentModelIndex, QRectF, QSize, Qt, Signal
from PySide6.QtGui import QColor, QDragEnterEvent, QDragMoveEvent, QDropEvent, QPainter
from PySide6.QtWidgets import QListWidget, QListWidgetItem, QStyle, QStyledItemDelegate, QStyleOptionViewItem

from gns_studio.gui.grid import Strip
from gns_studio.gui.painting import blend, paint_ink, paint_sheet
from gns_studio.gui.session.intake import is_session
from gns_studio.gui.widgets import plain_tip, quiet
from gns_studio.inference.matching.results import Match
from gns_studio.io.sessions.items import Classification, Specimen
from gns_studio.plot.picture import OUTCOME_COLOURS, Picture, View
from gns_studio.plot.words import counted, percent_text

_ROW, _QUERY = 58, 72
_RIGHT, _WRONG = QColor(OUTCOME_COLOURS["accepted"]), QColor(OUTCOME_COLOURS["rejected"])
_Align = Qt.AlignmentFlag


@lru_cache(maxsize=256)
def thumbnail(specimen: Specimen) -> Picture:
    """Blank until a picture has been parsed."""
    drawing = specimen.character.drawing
    paths = [stroke.curve for stroke in specimen.glyph.strokes] if specimen.glyph else drawing.paths if drawing else ()
    return Picture(View.around(paths, smallest=16 * bool(specimen.glyph)).scaled(paths) if paths else ())


class ClassList(QListWidget):
    dropped = Signal(object)
    """Paths."""
    renamed = Signal(str, str)

    def __init__(self) -> None:
        super().__init__()
        self.labels: list[str] = []
        self.members: dict[str, list[Specimen]] = {}
        """The one that fits the query best comes first."""
        self.matches: dict[str, Match] = {}
        self.truth = ""
        self.setAccessibleName("Classes")
        self.setItemDelegate(_ClassRow(self))
        self.setUniformItemSizes(True)
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.setVerticalScrollMode(QListWidget.ScrollMode.ScrollPerPixel)
        self.setEditTriggers(QListWidget.EditTrigger.DoubleClicked)
        self.setFrameShape(QListWidget.Shape.NoFrame)
        self.viewport().setAutoFillBackground(False)
        self.setAcceptDrops(True)
        self.itemChanged.connect(self._on_renamed)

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
                row = QListWidgetItem(label, self)
                row.setFlags(row.flags() | Qt.ItemFlag.ItemIsEditable)
                row.setToolTip(plain_tip(self._tip(label)))
            self.setCurrentRow(self.labels.index(chosen) if chosen in self.members else 0)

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

    def _on_renamed(self, row: QListWidgetItem) -> None:
        """The row keeps its name until the new one has been accepted."""
        old, new = self.labels[self.row(row)], row.text()
        with quiet(self):
            row.setText(old)
        self.renamed.emit(old, new)

    def _tip(self, label: str) -> str:
        lines = [f"{each.name}: {each.character.error}" for each in self.members[label] if each.character.error]
        if match := self.matches.get(label):
            lines.append(f"Score {match.score:.2f}. The percentage is its chance, given that one class is right.")
        return "\n".join([label, *lines[-5:], "Double-click to rename."])


class _ClassRow(QStyledItemDelegate):
    def __init__(self, classes: ClassList) -> None:
        super().__init__(classes)
        self._classes = classes

    def sizeHint(self, option: QStyleOptionViewItem, index: QModelIndex | QPersistentModelIndex) -> QSize:
        return QSize(_ROW, _ROW)

    def paint(
        self, painter: QPainter, option: QStyleOptionViewItem, index: QModelIndex | QPersistentModelIndex
    ) -> None:
        classes, palette, rect = self._classes, self._classes.palette(), QRectF(option.rect)
        label = classes.labels[index.row()]
        members, match = classes.members[label], classes.matches.get(label)
        painter.save()
        paint_sheet(painter, rect, palette, bool(option.state & QStyle.StateFlag.State_Selected))
        paint_ink(painter, QRectF(rect.left() + 4, rect.top() + 2, _ROW - 4, _ROW - 4), thumbnail(members[0]), palette)
        words = rect.adjusted(_ROW + 6, 7, -10, -12)
        unusable = sum(bool(each.character.error) for each in members)
        note = f"{unusable} not parsed" if unusable else counted(len(members), "example") * (len(members) > 1)
        painter.setPen(_WRONG if unusable else blend(palette, 0.62))
        painter.drawText(words, _Align.AlignBottom | _Align.AlignLeft, note)
        painter.setPen(_RIGHT)
        painter.drawText(words, _Align.AlignBottom | _Align.AlignRight, "true class" * (label == classes.truth))
        painter.setPen(palette.text().color())
        name = option.fontMetrics.elidedText(label, Qt.TextElideMode.ElideMiddle, int(words.width()) - 48)
        painter.drawText(words, _Align.AlignTop | _Align.AlignLeft, name)
        if match:
            painter.drawText(words, _Align.AlignTop | _Align.AlignRight, percent_text(match.probability))
            bar = QRectF(words.left(), words.bottom() + 2, words.width(), 3)
            painter.fillRect(bar, blend(palette, 0.1))
            painter.fillRect(bar.adjusted(0, 0, (match.probability - 1) * bar.width(), 0), palette.highlight())
        painter.restore()


class QueryStrip(Strip):
    def __init__(self) -> None:
        super().__init__("Queries", _QUERY)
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

    def paint_cell(self, painter: QPainter, rect: QRectF, index: int) -> None:
        super().paint_cell(painter, rect, index)
        query = self._queries[self.order[index]]
        wrong = query.mistaken or bool(query.character.error)
        if wrong or (query.label and query.ranking):
            painter.setPen(_WRONG if wrong else _RIGHT)
            mark = "!" if query.character.error else "\N{BALLOT X}" if wrong else "\N{CHECK MARK}"
            painter.drawText(rect.adjusted(6, 3, -6, -3), _Align.AlignTop | _Align.AlignRight, mark)
