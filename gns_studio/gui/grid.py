"""Lists and grids of small characters, from which one can be chosen."""

from collections.abc import Callable, Sequence
from functools import lru_cache, partial

from PySide6.QtCore import QRectF, QSize, Qt
from PySide6.QtGui import QPainter, QResizeEvent
from PySide6.QtWidgets import QListWidget, QStyle, QStyledItemDelegate, QStyleOptionViewItem

from gns_studio.core.geometry import FRAME, Frame
from gns_studio.gui.painting import INK, Screen, paint_sheet, square_of
from gns_studio.gui.widgets import Index, quiet
from gns_studio.model.prior import Type
from gns_studio.plot.marks import draw_ink, draw_picture
from gns_studio.plot.picture import Picture
from gns_studio.plot.scene import in_frame

_CELL = 104
_KEPT = 256
"""Pictures are made as they come into view, and this many are kept."""


class PaperList(QListWidget):
    """Each item is a small sheet of paper, which a subclass paints on."""

    def __init__(self, name: str, side: int) -> None:
        super().__init__()
        self.side = side
        self.setAccessibleName(name)
        self.setUniformItemSizes(True)
        self.setItemDelegate(_Cell(self))
        self.setVerticalScrollMode(QListWidget.ScrollMode.ScrollPerPixel)
        self.setFrameShape(QListWidget.Shape.NoFrame)
        self.viewport().setAutoFillBackground(False)
        self.viewport().setAttribute(Qt.WidgetAttribute.WA_Hover)

    def paint_cell(self, screen: Screen, rect: QRectF, index: int) -> None:
        raise NotImplementedError


class Grid(PaperList):
    def __init__(self, name: str, side: int = _CELL) -> None:
        super().__init__(name, side)
        self._picture: Callable[[int], Picture] = lambda _: Picture(())
        self.shows_order, self._columns = True, 0
        self.setViewMode(QListWidget.ViewMode.IconMode)
        self.setMovement(QListWidget.Movement.Static)
        self.setResizeMode(QListWidget.ResizeMode.Adjust)
        self.setVerticalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOn)

    def show_cells(self, names: Sequence[str], picture: Callable[[int], Picture], chosen: int = 0) -> None:
        """Without a signal."""
        self._picture = lru_cache(_KEPT)(picture)
        with quiet(self):
            self.clear()
            self.addItems(names)
            self.setCurrentRow(chosen)

    def show_types(self, names: Sequence[str], types: Sequence[Type], frame: Frame = FRAME) -> None:
        """Where they lie in the model's frame, with none chosen."""
        self.show_cells(names, lambda index: in_frame(types[index], frame), -1)

    def show_order(self, shown: bool) -> None:
        self.shows_order = shown
        self.viewport().update()

    def set_columns(self, count: int) -> None:
        """With 0, as many as fit. Cells stretch to fill each row."""
        self._columns, width = count, self.viewport().width() - 2
        if self.isWrapping():
            self.side = width // (count or max(width // _CELL, 1))
        self.setGridSize(QSize(self.side, self.side))

    def paint_cell(self, screen: Screen, rect: QRectF, index: int) -> None:
        draw = draw_picture if self.shows_order else partial(draw_ink, colour=INK)
        draw(screen, square_of(rect), self._picture(index))

    def resizeEvent(self, event: QResizeEvent) -> None:
        self.set_columns(self._columns)
        super().resizeEvent(event)


class _Cell(QStyledItemDelegate):
    def __init__(self, owner: PaperList) -> None:
        super().__init__(owner)
        self._list = owner

    def sizeHint(self, option: QStyleOptionViewItem, index: Index) -> QSize:
        return QSize(self._list.side, self._list.side)

    def paint(self, painter: QPainter, option: QStyleOptionViewItem, index: Index) -> None:
        rect, state = QRectF(option.rect).adjusted(1, 1, -1, -1), QStyle.StateFlag
        chosen, lit = (bool(option.state & flag) for flag in (state.State_Selected, state.State_MouseOver))
        painter.save()
        paint_sheet(painter, rect, self._list.palette(), chosen, lit)
        self._list.paint_cell(Screen(painter, self._list.palette()), rect, index.row())
        painter.restore()
