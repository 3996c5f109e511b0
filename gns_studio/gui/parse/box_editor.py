"""A picture with boxes on it, which the user can draw, move and resize."""

from collections.abc import Sequence

import numpy as np
from PySide6.QtCore import QPointF, QRectF, Qt, Signal
from PySide6.QtGui import QColor, QImage, QMouseEvent, QPainter, QPainterPath, QPen, QWheelEvent

from gns_studio.core.framing import Box, Preview
from gns_studio.core.geometry import Floats, Transform
from gns_studio.gui.painting import Screen, Sheet, rgb_image
from gns_studio.plot.picture import Picture

_MARGIN, _GRIP, _SMALLEST = 10, 6, 6
"""In pixels of the screen."""
_MAX_ZOOM = 40
_SHADE = QColor(90, 90, 90, 90)
_Cursor = Qt.CursorShape
_CURSORS: dict[tuple[int, ...], Qt.CursorShape] = {
    (): _Cursor.CrossCursor,
    (0, 1, 2, 3): _Cursor.SizeAllCursor,
    **dict.fromkeys([(0,), (2,)], _Cursor.SizeHorCursor),
    **dict.fromkeys([(1,), (3,)], _Cursor.SizeVerCursor),
    **dict.fromkeys([(0, 1), (2, 3)], _Cursor.SizeFDiagCursor),
    **dict.fromkeys([(0, 3), (1, 2)], _Cursor.SizeBDiagCursor),
}
"""By the sides of a `Box` that a drag from there would move."""


class BoxEditor(Sheet):
    """The wheel zooms. With `many`, a drag on bare paper adds a box; otherwise any drag but an edge's draws the one."""

    edited = Signal()
    picked = Signal(int)

    def __init__(self, name: str, many: bool) -> None:
        super().__init__(name)
        self._many = many
        self.boxes: list[Box] = []
        self.selected = -1
        self._image, self._size = QImage(), np.ones(2)
        self._centre, self._zoom = np.zeros(2), 1.0
        self._parse = Picture(())
        self._drag: tuple[Floats, Box, tuple[int, ...], list[Box]] | None = None
        """Where it began, the box as it was, the sides that move, and all the boxes as they were."""
        self.setMouseTracking(True)

    @property
    def to_screen(self) -> Transform:
        """From the corners of the picture's pixels."""
        room = np.array(self.size().toTuple()) - 2 * _MARGIN
        scale = self._zoom * float((room / self._size).min())
        reach = np.minimum(room / scale, self._size) / 2
        x, y = room / 2 + _MARGIN - scale * self._centre.clip(reach, self._size - reach)
        return Transform(scale, (x, y))

    def show_preview(self, preview: Preview, around: Box | None = None) -> None:
        self._image, self._size = rgb_image(preview.pixels), np.array(preview.size, dtype=float)
        self.look_at(around)
        self.show_message(None)

    def look_at(self, box: Box | None) -> None:
        corners = np.reshape(box or (0, 0, *self._size), (2, 2))
        self._centre = corners.mean(0)
        self._zoom = float(np.clip(self._size.max() / (2.5 * np.ptp(corners, axis=0).max()), 1, _MAX_ZOOM))
        self.update()

    def show_boxes(self, boxes: Sequence[Box], selected: int = 0) -> None:
        self.boxes, self.selected, self._drag = list(boxes), selected, None
        self.update()

    def show_parse(self, parse: Picture) -> None:
        """In the picture's pixels."""
        self._parse = parse
        self.update()

    def paint(self, screen: Screen) -> None:
        painter, whole, highlight = (
            screen.painter,
            self._on_screen((0, 0, *self._size)),
            self.palette().highlight().color(),
        )
        inset = _MARGIN if self._zoom > 1 else _MARGIN - _GRIP  # Unzoomed, handles may reach into the margin.
        painter.setClipRect(self.rect().adjusted(inset, inset, -inset, -inset))
        painter.setRenderHint(QPainter.RenderHint.SmoothPixmapTransform)
        painter.drawImage(whole, self._image)
        for index, stroke in enumerate(self._parse.strokes):
            screen.lines([self.to_screen(stroke + 0.5)], self._parse.colour(index), 2.5)
        if self.boxes and not self._many:
            outside = QPainterPath()
            outside.addRect(whole)
            outside.addRect(self._on_screen(self.boxes[0]))
            painter.fillPath(outside, _SHADE)
        for index, box in enumerate(self.boxes):
            rect = self._on_screen(box)
            painter.setBrush(Qt.BrushStyle.NoBrush)
            painter.setPen(QPen(highlight, 2 if index == self.selected else 1))
            painter.drawRect(rect)
            if index == self.selected:
                for corner in (rect.topLeft(), rect.topRight(), rect.bottomLeft(), rect.bottomRight()):
                    painter.fillRect(QRectF(corner - QPointF(3, 3), corner + QPointF(3, 3)), highlight)
            if self._many:
                tag = QRectF(self.fontMetrics().boundingRect(str(index + 1))).adjusted(0, 1, 6, -1)
                tag.moveBottomLeft(rect.topLeft())
                painter.fillRect(tag, highlight)
                painter.setPen(self.palette().highlightedText().color())
                painter.drawText(tag, Qt.AlignmentFlag.AlignCenter, str(index + 1))

    def mousePressEvent(self, event: QMouseEvent) -> None:
        if event.button() == Qt.MouseButton.LeftButton and self.message is None:
            point, before = self._in_source(event.position()), list(self.boxes)
            index, sides = self._grip(point)
            if not sides:
                x, y = point.clip(0, self._size).round().astype(int).tolist()
                self.boxes = [*self.boxes * self._many, Box(x, y, x, y)]
                index, sides = len(self.boxes) - 1, (2, 3)
            elif self._many:
                self.picked.emit(index)
            self.selected, self._drag = index, (point, self.boxes[index], sides, before)
            self.update()

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        point = self._in_source(event.position())
        if self._drag is None:
            self.setCursor(_CURSORS[self._grip(point)[1]])
            return
        start, box, sides, _ = self._drag
        moved = box + np.tile(point - start, 2) * np.isin(range(4), sides)
        corners = np.sort(moved.reshape(2, 2).clip(0, self._size), axis=0)
        self.boxes[self.selected] = Box(*corners.round().astype(int).ravel().tolist())
        self.update()

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        if self._drag and event.button() == Qt.MouseButton.LeftButton:
            before, rect = self._drag[3], self._on_screen(self.boxes[self.selected])
            self._drag = None
            if min(rect.width(), rect.height()) < _SMALLEST:  # A click, or a slip.
                self.show_boxes(before, min(self.selected, len(before) - 1))
            elif self.boxes != before:
                self.edited.emit()

    def wheelEvent(self, event: QWheelEvent) -> None:
        """The place under the pointer stays there."""
        anchor, middle = self._in_source(event.position()), self._in_source(QRectF(self.rect()).center())
        before, self._zoom = self._zoom, min(max(self._zoom * 1.002 ** event.angleDelta().y(), 1), _MAX_ZOOM)
        self._centre = anchor + (middle - anchor) * before / self._zoom
        self.update()

    def _grip(self, point: Floats) -> tuple[int, tuple[int, ...]]:
        """The box there, the selected one first, and the sides of it that a drag would move."""
        reach = _GRIP / self.to_screen.scale
        for index in sorted(range(len(self.boxes)), key=lambda index: index != self.selected):
            box = np.reshape(self.boxes[index], (2, 2))
            if (point >= box[0] - reach).all() and (point <= box[1] + reach).all():
                gaps = np.abs(box - point)
                sides = [2 * int(gaps[:, axis].argmin()) + axis for axis in (0, 1) if gaps[:, axis].min() <= reach]
                return index, tuple(sorted(sides)) or (0, 1, 2, 3) * self._many
        return -1, ()

    def _in_source(self, position: QPointF) -> Floats:
        return self.to_screen.inverse()(np.array(position.toTuple()))

    def _on_screen(self, box: Sequence[float]) -> QRectF:
        first, second = self.to_screen(np.reshape(box, (2, 2))).tolist()
        return QRectF(QPointF(*first), QPointF(*second))
