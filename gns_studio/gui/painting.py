"""Paint strokes with Qt."""

import math
from collections.abc import Collection

import numpy as np
from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QImage, QPainter, QPalette, QPen, QPolygonF

from gns_studio.core.geometry import Floats, Frame, Points
from gns_studio.plot.marks import (
    FADED,
    INK_WIDTH,
    UNDERLAY,
    arrow_head,
    is_dot,
    line_width,
    mark_sizes,
    number_places,
    number_size,
)
from gns_studio.plot.picture import DENSITY_COLOUR, Picture, View, stroke_colour

DENSITY = QColor(DENSITY_COLOUR)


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
    width, radius = mark_sizes(square.width())
    for path in picture.ink:
        paint_line(painter, on_screen(path, square), blend(palette, 0.1), UNDERLAY * width)
    strokes = [on_screen(stroke, square) for stroke in picture.until(moment)]
    colours = [QColor(stroke_colour(index)) for index in range(len(strokes))]
    for index in faded:
        colours[index] = _between(palette.base().color(), colours[index], FADED)
    for index in sorted(range(len(strokes)), key=lambda index: index not in faded):
        hollow = ghost and index not in faded
        paint_line(painter, strokes[index], colours[index], line_width(strokes[index], width, hollow))
        if hollow:
            paint_line(painter, strokes[index], palette.base().color(), 0.5 * width)
        if not is_dot(strokes[index], width):
            painter.setPen(Qt.PenStyle.NoPen)
            painter.setBrush(colours[index])
            painter.drawPolygon(_polygon(arrow_head(strokes[index], width)))
    places = number_places([on_screen(stroke, square) for stroke in picture.strokes], radius + width)
    for index, colour in enumerate(colours):
        _paint_number(painter, places[index], index, colour, radius)


def paint_controls(painter: QPainter, points: Points, colour: QColor, palette: QPalette) -> None:
    """A spline's control points, given on screen, and the polygon through them."""
    painter.setPen(QPen(blend(palette, 0.55), 1, Qt.PenStyle.DashLine))
    painter.drawPolyline(_polygon(points))
    painter.setPen(QPen(colour, 1.6))
    painter.setBrush(palette.base())
    for x, y in points.tolist():
        painter.drawEllipse(QPointF(x, y), 4, 4)


def paint_frame(painter: QPainter, square: QRectF, view: View, frame: Frame, palette: QPalette) -> None:
    """The edge of the model's frame, in a square that shows `view`."""
    corners = on_screen(view.transform(np.array([[0, 0], [frame.size] * 2]) - 0.5), square)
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
        paint_line(painter, on_screen(stroke, square), blend(palette, 0.88), INK_WIDTH * square.width())


def _paint_number(painter: QPainter, centre: Points, index: int, colour: QColor, radius: float) -> None:
    disc = QRectF(centre[0] - radius, centre[1] - radius, 2 * radius, 2 * radius)
    painter.save()
    painter.setPen(Qt.PenStyle.NoPen)
    painter.setBrush(colour)
    painter.drawEllipse(disc)
    font = painter.font()
    font.setPixelSize(round(number_size(index, radius)))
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
