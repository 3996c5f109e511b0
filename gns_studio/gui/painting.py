"""Paint strokes with Qt."""

import math
from collections.abc import Sequence

import numpy as np
from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QPainter, QPalette, QPen, QPolygonF

from gns_studio.figures.picture import Picture, stroke_colour
from gns_studio.ink.geometry import Points, length, points_at


def blend(palette: QPalette, share: float) -> QColor:
    """A colour this far from the paper's to the text's, so that it suits light and dark alike."""
    paper, text = (np.array(brush.color().getRgbF()) for brush in (palette.base(), palette.text()))
    return QColor.fromRgbF(*(paper + share * (text - paper)))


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
    painter: QPainter, rect: QRectF, picture: Picture, palette: QPalette, moment: float = math.inf
) -> None:
    """The strokes up to `moment`, each with a number at its start and an arrow at its end."""
    square = square_in(rect)
    side, corner = square.width(), np.array([square.left(), square.top()])
    width = 1.4 + side / 80
    for path in picture.ink:
        paint_line(painter, path * side + corner, blend(palette, 0.1), 2.6 * width)
    strokes = [stroke * side + corner for stroke in picture.until(moment)]
    for index, stroke in enumerate(strokes):
        colour, is_dot = QColor(stroke_colour(index)), length(stroke) < 2 * width
        paint_line(painter, stroke, colour, 1.7 * width if is_dot else width)
        if not is_dot:
            _paint_arrow(painter, stroke, colour, 2.9 * width)
    radius = 4 + side / 55
    everything = np.concatenate(picture.strokes) * side + corner
    taken: list[Points] = []
    for index in range(len(strokes)):
        taken.append(_free_place(picture.strokes[index][0] * side + corner, radius + width, everything, taken))
        _paint_number(painter, taken[-1], index, radius)


def paint_ink(painter: QPainter, rect: QRectF, picture: Picture, palette: QPalette) -> None:
    """The character as plain writing, with nothing to show how it was drawn."""
    square = square_in(rect)
    for stroke in picture.strokes:
        points = stroke * square.width() + (square.left(), square.top())
        paint_line(painter, points, blend(palette, 0.88), square.width() / 36)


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
    clearance = np.linalg.norm(places[:, None] - lines, axis=-1).min(1)
    for other in taken:
        clearance = np.minimum(clearance, np.linalg.norm(places - other, axis=-1) - distance)
    return places[np.argmax(clearance.round(1))]


def _paint_number(painter: QPainter, centre: Points, index: int, radius: float) -> None:
    colour = QColor(stroke_colour(index))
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


def _polygon(points: Points) -> QPolygonF:
    return QPolygonF([QPointF(x, y) for x, y in points.tolist()])
