"""A grid of small characters, from which one can be chosen."""

from collections.abc import Callable, Sequence
from functools import lru_cache

from PySide6.QtCore import QModelIndex, QPersistentModelIndex, QRectF, QSize, Qt
from PySide6.QtGui import QPainter, QResizeEvent
from PySide6.QtWidgets import QFrame, QListWidget, QStyle, QStyledItemDelegate, QStyleOptionViewItem

from gns_studio.gui.painting import paint_ink, paint_picture, paint_sheet
from gns_studio.gui.widgets import quiet
from gns_studio.plot.picture import Picture

_CELL = 104
_KEPT = 256
"""Pictures are made as they come into view, and this many are kept."""


class Grid(QListWidget):
    def __init__(self, name: str) -> None:
        super().__init__()
        self._picture: Callable[[int], Picture] = lambda _: Picture(())
        self.shows_order = True
        self._columns = 0
        self.setAccessibleName(name)
        self.setUniformItemSizes(True)
        self.setItemDelegate(_Cell(self))
        self.setViewMode(QListWidget.ViewMode.IconMode)
        self.setMovement(QListWidget.Movement.Static)
        self.setResizeMode(QListWidget.ResizeMode.Adjust)
        self.setVerticalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOn)
        self.setVerticalScrollMode(QListWidget.ScrollMode.ScrollPerPixel)
        self.setFrameShape(QFrame.Shape.NoFrame)
        self.viewport().setAutoFillBackground(False)
        self.viewport().setAttribute(Qt.WidgetAttribute.WA_Hover)

    def show_cells(self, names: Sequence[str], picture: Callable[[int], Picture], chosen: int = 0) -> None:
        """Without a signal."""
        self._picture = lru_cache(_KEPT)(picture)
        with quiet(self):
            self.clear()
            self.addItems(names)
            self.setCurrentRow(chosen)

    def show_order(self, shown: bool) -> None:
        self.shows_order = shown
        self.viewport().update()

    def set_columns(self, count: int) -> None:
        """With 0, as many as fit."""
        self._columns = count
        self.setGridSize(QSize(self.cell_side(), self.cell_side()))

    def paint_cell(self, painter: QPainter, rect: QRectF, index: int) -> None:
        (paint_picture if self.shows_order else paint_ink)(painter, rect, self._picture(index), self.palette())

    def cell_side(self) -> int:
        """Cells stretch to fill each row."""
        width = self.viewport().width() - 2
        return width // (self._columns or max(width // _CELL, 1))

    def resizeEvent(self, event: QResizeEvent) -> None:
        self.setGridSize(QSize(self.cell_side(), self.cell_side()))
        super().resizeEvent(event)


class Strip(Grid):
    """One row of plain ink, which scrolls sideways."""

    def __init__(self, name: str, side: int) -> None:
        super().__init__(name)
        self._side, self.shows_order = side, False
        self.setWrapping(False)
        self.setVerticalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.setHorizontalScrollMode(QListWidget.ScrollMode.ScrollPerPixel)
        self.setFixedHeight(side + self.horizontalScrollBar().sizeHint().height())

    def cell_side(self) -> int:
        return self._side


class _Cell(QStyledItemDelegate):
    def __init__(self, grid: Grid) -> None:
        super().__init__(grid)
        self._grid = grid

    def sizeHint(self, option: QStyleOptionViewItem, index: QModelIndex | QPersistentModelIndex) -> QSize:
        return self._grid.gridSize()

    def paint(
        self, painter: QPainter, option: QStyleOptionViewItem, index: QModelIndex | QPersistentModelIndex
    ) -> None:
        rect, state = QRectF(option.rect).adjusted(1, 1, -1, -1), QStyle.StateFlag
        chosen, lit = (bool(option.state & flag) for flag in (state.State_Selected, state.State_MouseOver))
        painter.save()
        paint_sheet(painter, rect, self._grid.palette(), chosen, lit)
        self._grid.paint_cell(painter, rect, index.row())
        painter.restore()
