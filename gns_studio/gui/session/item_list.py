"""The list of a session's items, each with a thumbnail."""

from collections.abc import Collection
from functools import lru_cache
from itertools import islice

import numpy as np
from PySide6.QtCore import QItemSelectionModel, QRect, QRectF, QSize, Qt
from PySide6.QtGui import QColor, QFocusEvent, QHelpEvent, QImage, QPainter
from PySide6.QtWidgets import QListWidget, QStyle, QStyledItemDelegate, QStyleOptionViewItem, QToolTip, QWidget

from gns_studio.api.document import Document, Event, Key
from gns_studio.core.geometry import Drawing, Points
from gns_studio.core.records import HeatMap, Intervals, Plot, Sheet
from gns_studio.domains.characters.priors.names import PRIORS
from gns_studio.gui.painting import blend, paint_line, paint_sheet, tinted
from gns_studio.gui.widgets import Index, plain_tip, quiet, select_rows
from gns_studio.io.sessions.items import Character, Classification, Experiment, Item, Parsed, Samples
from gns_studio.plot.picture import OUTCOME_COLOURS, View
from gns_studio.plot.words import counted, strokes_text

_ROW, _THUMBNAIL = 46, 40
_SIDE = 2 * _THUMBNAIL
"""Thumbnails are drawn large enough for a screen at double scale."""
_REBUILD = 50
"""When more rows than this come or go at once, it is quicker to make them all again."""
_AXES = [(0, 0), (0, 12), (12, 12)]
_ICONS: dict[type | None, list[list[tuple[int, int]]]] = {
    Intervals: [_AXES, [(3, 2), (8, 2)], [(6, 5), (12, 5)], [(3, 8), (6, 8)]],
    Plot: [_AXES, [(2, 1), (4, 6), (7, 8), (12, 9)]],
    HeatMap: [line for at in range(0, 13, 4) for line in ([(0, at), (12, at)], [(at, 0), (at, 12)])],
    Sheet: [[(x, y), (x + 4, y), (x + 4, y + 4), (x, y + 4), (x, y)] for x in (0, 7) for y in (0, 7)],
    None: [line for at in (0, 5, 10) for line in ([(0, at), (3, at)], [(6, at), (12, at)])],
}
"""An experiment's thumbnail, by the kind of its first chart."""


class ItemList(QListWidget):
    """Row i is `document.keys[i]`."""

    def __init__(self, document: Document) -> None:
        super().__init__()
        self.document = document
        self._keys: list[Key] = []
        self.setAccessibleName("Items of the session")
        self.setUniformItemSizes(True)
        self.setSelectionMode(QListWidget.SelectionMode.ExtendedSelection)
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.setItemDelegate(_Row(self))
        self.currentRowChanged.connect(self._show)
        self.itemClicked.connect(lambda: self._show(self.currentRow()))
        document.watch(self._on_event)

    @property
    def selected(self) -> list[Key]:
        """With nothing selected, commands are for the item in front."""
        rows = [index.row() for index in self.selectedIndexes()] or [self.currentRow()]
        return sorted(self._keys[row] for row in rows if row >= 0)

    def select(self, keys: Collection[Key]) -> None:
        select_rows(self, map(self.document.row, keys))

    def focusInEvent(self, event: QFocusEvent) -> None:
        """Qt would choose the first item if none is, and so leave the view in front."""
        if self.currentRow() >= 0:
            super().focusInEvent(event)

    def _show(self, row: int) -> None:
        if row >= 0 and self._keys[row] != self.document.current:
            self.document.show(self._keys[row])

    def _on_event(self, event: Event) -> None:
        document = self.document
        with quiet(self):
            if len(event.added) + len(event.removed) > _REBUILD:
                self.clear()
                self.addItems([document.items[key].name for key in document.keys])
            else:
                for row in sorted(map(self._keys.index, event.removed), reverse=True):
                    self.takeItem(row)
                for key in sorted(event.added):
                    self.insertItem(document.row(key), document.items[key].name)
            self._keys = document.keys
            for key in filter(document.items.__contains__, event.changed):
                self.item(document.row(key)).setText(document.items[key].name)
                self.update(self.model().index(document.row(key), 0))
            row = -1 if document.current is None else document.row(document.current)
            if row != self.currentRow() or (event.removed and not self.selectionModel().hasSelection()):
                self.setCurrentRow(row, QItemSelectionModel.SelectionFlag.ClearAndSelect)


class _Row(QStyledItemDelegate):
    def __init__(self, items: ItemList) -> None:
        super().__init__(items)
        self._items = items

    def sizeHint(self, option: QStyleOptionViewItem, index: Index) -> QSize:
        return QSize(_ROW, _ROW)

    def helpEvent(self, event: QHelpEvent, view: QWidget, option: QStyleOptionViewItem, index: Index) -> bool:
        """The row may be too narrow for the name."""
        QToolTip.showText(event.globalPos(), plain_tip(index.data()) if index.isValid() else "", view)
        return True

    def paint(self, painter: QPainter, option: QStyleOptionViewItem, index: Index) -> None:
        document, palette, metrics = self._items.document, self._items.palette(), option.fontMetrics
        item = document.items[document.keys[index.row()]]
        chosen = bool(option.state & QStyle.StateFlag.State_Selected)
        painter.save()
        if chosen:
            painter.fillRect(option.rect, palette.highlight())
        square = QRectF(option.rect.left() + 3, option.rect.top() + 3, _THUMBNAIL, _THUMBNAIL)
        paint_sheet(painter, square.adjusted(-1, -1, 1, 1), palette)
        painter.setRenderHint(QPainter.RenderHint.SmoothPixmapTransform)
        subject = (item.drawing if item.picture is None else item.parsed) if isinstance(item, Character) else item
        if subject:
            painter.drawImage(square, _thumbnail(subject, blend(palette, 0.88).rgb()))
        failed = isinstance(item, Character) and item.error
        colours = (palette.text().color(), QColor(OUTCOME_COLOURS["rejected"]) if failed else blend(palette, 0.62))
        line = QRect(option.rect.left() + _ROW + 3, 0, option.rect.width() - _ROW - 5, metrics.height())
        line.moveBottom(option.rect.center().y())
        for text, colour in zip((item.name, _summary(item)), colours, strict=True):
            painter.setPen(palette.highlightedText().color() if chosen else colour)
            painter.drawText(line, 0, metrics.elidedText(text, Qt.TextElideMode.ElideMiddle, line.width()))
            line.translate(0, line.height())
        painter.restore()


def _summary(item: Item) -> str:
    if isinstance(item, Classification):
        return counted(len(item.labels), "class")
    if isinstance(item, Experiment):
        return "experiment"
    if isinstance(item, Samples):
        if item.kind == "scored":
            return "choice by choice"
        named = item.prior not in ("gns", "alphabets") and item.kind != "compared"
        return counted(len(item.traces), "concept") + f", {PRIORS.get(item.prior, item.prior)}" * named
    if item.program is None:
        return "not parsed" if item.error else "waiting"
    notes = ["pinned"] * bool(item.pinned) + [counted(len(item.runs), "run")] * bool(item.runs)
    return ", ".join([strokes_text(len(item.drawing.paths)) if item.drawing else "a picture", *notes])


def _first_four(item: Samples | Classification) -> list[tuple[Points, ...]]:
    if isinstance(item, Samples):
        found = (trace.strokes for trace in item.traces)
    else:
        found = (example.glyph.strokes for example in item.examples if example.glyph)
    return [tuple(stroke.curve for stroke in strokes) for strokes in islice(found, 4)]


@lru_cache(maxsize=64)
def _thumbnail(subject: Samples | Classification | Experiment | Drawing | Parsed, rgb: int) -> QImage:
    if isinstance(subject, Parsed):
        from PIL import Image, ImageFilter

        bold = Image.fromarray(subject.result.image).convert("L").filter(ImageFilter.MaxFilter(3))
        return tinted(np.asarray(bold.resize((_SIDE, _SIDE))) / 255, QColor(rgb))
    if isinstance(subject, Experiment):
        cells = [tuple(np.array(line, float) for line in _ICONS[next(map(type, subject.charts), None)])]
    else:
        cells = [subject.paths] if isinstance(subject, Drawing) else _first_four(subject)
    across = 1 if len(cells) == 1 else 2
    image = QImage(_SIDE, _SIDE, QImage.Format.Format_ARGB32_Premultiplied)
    image.fill(0)
    with QPainter(image) as painter:
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        for index, paths in enumerate(cells):
            for path in View.around(paths, smallest=1e-9).scaled(paths):
                paint_line(painter, (path + divmod(index, across)[::-1]) * _SIDE / across, QColor(rgb), 4.5 - across)
    return image
