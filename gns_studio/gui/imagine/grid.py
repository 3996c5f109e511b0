"""A grid of small characters, from which one can be chosen."""

from functools import lru_cache
from typing import TYPE_CHECKING

from PySide6.QtCore import QModelIndex, QPersistentModelIndex, QRectF, QSize, Qt
from PySide6.QtGui import QPainter, QResizeEvent
from PySide6.QtWidgets import QFrame, QListWidget, QStyle, QStyledItemDelegate, QStyleOptionViewItem

from gns_studio.figures.picture import Picture
from gns_studio.gui.painting import paint_ink, paint_picture, paint_sheet
from gns_studio.gui.widgets import quiet
from gns_studio.session.items import Samples

if TYPE_CHECKING:
    from gns_studio.figures.story import Story

_CELL = 104


class ConceptGrid(QListWidget):
    def __init__(self, noun: str) -> None:
        super().__init__()
        self._noun = noun
        self.stories: list[Story] = []
        self.shows_order = True
        self.setAccessibleName(f"{noun}s")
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

    def show_samples(self, samples: Samples | None) -> None:
        """The first is chosen, without a signal."""
        self.stories = []
        if samples:
            from gns_studio.figures.story import Story  # Slow, but whatever made or read the samples has done it.

            self.stories = [Story(trace, samples.own) for trace in samples.traces]
        with quiet(self):
            self.clear()
            self.addItems([f"{self._noun} {number + 1}" for number in range(len(self.stories))])
            self.setCurrentRow(0)

    def show_order(self, shown: bool) -> None:
        self.shows_order = shown
        self.viewport().update()

    def resizeEvent(self, event: QResizeEvent) -> None:
        """Stretch the cells to fill each row."""
        width = self.viewport().width() - 2
        side = width // max(width // _CELL, 1)
        self.setGridSize(QSize(side, side))
        super().resizeEvent(event)


class _Cell(QStyledItemDelegate):
    def __init__(self, grid: ConceptGrid) -> None:
        super().__init__(grid)
        self._grid = grid

    def sizeHint(self, option: QStyleOptionViewItem, index: QModelIndex | QPersistentModelIndex) -> QSize:
        return self._grid.gridSize()

    def paint(
        self, painter: QPainter, option: QStyleOptionViewItem, index: QModelIndex | QPersistentModelIndex
    ) -> None:
        rect, palette, state = (
            QRectF(option.rect).adjusted(1, 1, -1, -1),
            self._grid.palette(),
            QStyle.StateFlag,
        )
        painter.save()
        chosen, lit = (bool(option.state & flag) for flag in (state.State_Selected, state.State_MouseOver))
        paint_sheet(painter, rect, palette, chosen, lit)
        paint = paint_picture if self._grid.shows_order else paint_ink
        paint(painter, rect, _thumbnail(self._grid.stories[index.row()]), palette)
        painter.restore()


@lru_cache(maxsize=256)
def _thumbnail(story: "Story") -> Picture:
    return story.thumbnail()
