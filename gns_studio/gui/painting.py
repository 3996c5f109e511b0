"""Paint strokes with Qt."""

import math
from collections.abc import Collection, Sequence

import numpy as np
from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QImage, QPainter, QPalette, QPen, QPolygonF

from gns_studio.figures.picture import Picture, View, stroke_colour
from gns_studio.ink.geometry import SIZE, Floats, Points, length, points_at

DENSITY = QColor("#7B5CD6")
"""For where a choice could fall or a network looks."""


def blend(palette: QPalette, share: float) -> QColor:
    """A colour this far from the paper's to the text's, so that it suits light and dark alike."""
    return _between(palette.base().color(), palette.text().color(), share)


def on_screen(points: Points, square: QRectF) -> Points:
    """From a picture's coordinates."""
    return points * square.width() + (square.left(), square.top())


def square_in(rect: QRectF) -> QRectF:
    side = min(rect.width(), rect.height())
    return QRectF(rect.center().x() - side / 2, rect.center().y() - side / 2, side, side)


def paint_sheet(painter: QPainter, rect: QRectF, palette: QPalette, chosen: bool = False, lit: bool = False) -> None:
    """The rounded paper that a drawing lies on."""
    painter.setRenderHint(QPainter.RenderHint.Antialiasing)
    painter.setBrush(palette.base())
    painter.setPen(QPen(palette.highlight(), 2) if chosen else QPen(blend(palette, 0.5 if lit else 0.18), 1))
    painter.drawRoundedRect(rect.adjusted(1.5, 1.5, -1.5, -1.5), 7, 7)


def paint_line(painter: QPainter, points: Points, colour: QColor, width: float) -> None:
    """Points and width are in the painter's own units. A line without length is a dot."""
    painter.setPen(QPen(colour, width, c=Qt.PenCapStyle.RoundCap, j=Qt.PenJoinStyle.RoundJoin))
    if np.ptp(points, axis=0).max() < 0.1 * width:
        painter.drawPoint(QPointF(*points[0]))
    else:
        painter.drawPolyline(_polygon(points))


def paint_picture(
    painter: QPainter,
    rect: QRectF,
    picture: Picture,
    palette: QPalette,
    moment: float = math.inf,
    faded: Collection[int] = (),
    ghost: bool = False,
) -> None:
    """The strokes up to `moment`, each with a number at its start and an arrow at its end.

    In a `ghost`, the strokes that are not faded are hollow.
    """
    square = square_in(rect)
    width, radius = 1.4 + square.width() / 80, 4 + square.width() / 55
    for path in picture.ink:
        paint_line(painter, on_screen(path, square), blend(palette, 0.1), 2.6 * width)
    strokes = [on_screen(stroke, square) for stroke in picture.until(moment)]
    colours = [QColor(stroke_colour(index)) for index in range(len(strokes))]
    for index in faded:
        colours[index] = _between(palette.base().color(), colours[index], 0.3)
    for index in sorted(range(len(strokes)), key=lambda index: index not in faded):
        is_dot = length(strokes[index]) < 2 * width
        hollow = ghost and index not in faded
        paint_line(painter, strokes[index], colours[index], (1.7 if is_dot else 1.4 if hollow else 1) * width)
        if hollow:
            paint_line(painter, strokes[index], palette.base().color(), 0.5 * width)
        if not is_dot:
            _paint_arrow(painter, strokes[index], colours[index], 2.9 * width)
    everything = on_screen(np.concatenate([np.empty((0, 2)), *(stroke[::2] for stroke in picture.strokes)]), square)
    taken: list[Points] = []
    for index, stroke in enumerate(strokes):
        taken.append(_free_place(stroke[0], radius + width, everything, taken))
        _paint_number(painter, taken[-1], index, colours[index], radius)


def paint_controls(painter: QPainter, points: Points, colour: QColor, palette: QPalette) -> None:
    """A spline's control points, given on screen, and the polygon through them."""
    painter.setPen(QPen(blend(palette, 0.55), 1, Qt.PenStyle.DashLine))
    painter.drawPolyline(_polygon(points))
    painter.setPen(QPen(colour, 1.6))
    painter.setBrush(palette.base())
    for x, y in points.tolist():
        painter.drawEllipse(QPointF(x, y), 4, 4)


def paint_frame(painter: QPainter, square: QRectF, view: View, palette: QPalette) -> None:
    """The edge of the model's frame, in a square that shows `view`."""
    corners = on_screen(view.transform(np.array([[-0.5, -0.5], [SIZE - 0.5, SIZE - 0.5]])), square)
    painter.setPen(QPen(blend(palette, 0.25), 1, Qt.PenStyle.DashLine))
    painter.setBrush(Qt.BrushStyle.NoBrush)
    painter.drawRect(QRectF(QPointF(*corners[0]), QPointF(*corners[1])))


def tinted(opacity: Floats, colour: QColor) -> QImage:
    """An image of one colour, with an opacity from 0 to 1 at [y, x]."""
    pixels = (255 * opacity.clip(0, 1)).astype(np.uint32) << 24 | colour.rgb() & 0xFFFFFF
    height, width = opacity.shape
    return QImage(pixels.tobytes(), width, height, QImage.Format.Format_ARGB32).copy()


def paint_ink(painter: QPainter, rect: QRectF, picture: Picture, palette: QPalette) -> None:
    """The character as plain writing, with nothing to show how it was drawn."""
    square = square_in(rect)
    for stroke in picture.strokes:
        paint_line(painter, on_screen(stroke, square), blend(palette, 0.88), square.width() / 36)


def _paint_arrow(painter: QPainter, stroke: Points, colour: QColor, size: float) -> None:
    behind = points_at(stroke, np.array([length(stroke) - size]))[0]
    heading = np.exp(1j * np.angle((stroke[-1] - behind) @ (1, 1j)))
    corners = stroke[-1] @ (1, 1j) + size * heading * np.array([0.55, -0.5 + 0.52j, -0.5 - 0.52j])
    painter.setPen(Qt.PenStyle.NoPen)
    painter.setBrush(colour)
    painter.drawPolygon(_polygon(np.column_stack([corners.real, corners.imag])))


def _free_place(start: Points, distance: float, lines: Points, taken: Sequence[Points]) -> Points:
    """The place beside `start` that is furthest from the lines and from the numbers already placed."""
    angles = np.radians(np.arange(225, 585, 30))
    places = start + distance * np.column_stack([np.cos(angles), np.sin(angles)])
    clearance = np.abs((places @ (1, 1j))[:, None] - lines @ (1, 1j)).min(1)
    for other in taken:
        clearance = np.minimum(clearance, np.linalg.norm(places - other, axis=-1) - distance)
    return places[np.argmax(clearance.round(1))]


def _paint_number(painter: QPainter, centre: Points, index: int, colour: QColor, radius: float) -> None:
    disc = QRectF(centre[0] - radius, centre[1] - radius, 2 * radius, 2 * radius)
    painter.save()
    painter.setPen(Qt.PenStyle.NoPen)
    painter.setBrush(colour)
    painter.drawEllipse(disc)
    font = painter.font()
    font.setPixelSize(round(radius * (1.4 if index < 9 else 1.1)))
    font.setBold(True)
    painter.setFont(font)
    painter.setPen(Qt.GlobalColor.white)
    painter.drawText(disc, Qt.AlignmentFlag.AlignCenter, str(index + 1))
    painter.restore()


def _between(first: QColor, second: QColor, share: float) -> QColor:
    one, other = np.array([first.getRgbF(), second.getRgbF()])
    return QColor.fromRgbF(*(one + share * (other - one)))


def _polygon(points: Points) -> QPolygonF:
    return QPolygonF([QPointF(x, y) for x, y in points.tolist()])
