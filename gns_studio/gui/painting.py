"""Paint with Qt what `plot` draws, on a sheet of paper that shows something or says why it does not."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QImage, QMouseEvent, QPainter, QPainterPath, QPaintEvent, QPalette, QPen, QPolygonF
from PySide6.QtWidgets import QWidget

from gns_studio.core.geometry import Floats, Points
from gns_studio.gui.widgets import Align
from gns_studio.plot.marks import FADED, PAPER, Square, Surface

INK, NOTE = "0.12", "0.38"
"""The greys of plain writing and of remarks."""
_FOOT = Align.AlignBottom | Align.AlignHCenter


@dataclass
class Screen:
    """A painter as the `Surface` that figures are drawn on, in the palette's greys."""

    painter: QPainter
    palette: QPalette
    most_numbered: float = math.inf

    def colour(self, name: str) -> QColor:
        if name.startswith("#"):
            return QColor(f"#{name[7:]}{name[1:7]}")  # Qt puts any opacity first.
        return QColor(Qt.GlobalColor.transparent) if name == "none" else blend(self.palette, 1 - float(name))

    def faded(self, colour: str) -> str:
        return _between(self.palette.base().color(), QColor(colour), FADED).name()

    def lines(self, lines: Sequence[Points], colour: str, width: float, dashed: bool = False) -> None:
        for line in lines:
            paint_line(self.painter, line, self.colour(colour), width, dashed)

    def discs(self, centres: Sequence[Points], radius: float, fill: str, edge: str = "none", width: float = 0) -> None:
        discs = QPainterPath()
        discs.setFillRule(Qt.FillRule.WindingFill)
        for x, y in centres:
            discs.addEllipse(QPointF(x, y), radius, radius)
        self.painter.fillPath(discs, self.colour(fill))
        if width:
            self.painter.strokePath(discs, QPen(self.colour(edge), width))

    def polygon(self, corners: Points, colour: str) -> None:
        self.painter.setPen(Qt.PenStyle.NoPen)
        self.painter.setBrush(self.colour(colour))
        self.painter.drawPolygon(_polygon(corners))

    def boxes(self, boxes: Sequence[Sequence[float]], fill: str) -> None:
        for box in boxes:
            self.painter.fillRect(QRectF(*box), self.colour(fill))

    def tint(self, opacity: Floats, colour: str, square: Square, smooth: bool = False) -> None:
        self.painter.setRenderHint(QPainter.RenderHint.SmoothPixmapTransform, smooth)
        self.painter.drawImage(QRectF(*square, square.side), tinted(opacity, self.colour(colour)))

    def number(self, centre: Points, number: int, size: float) -> None:
        self.painter.save()
        font = self.painter.font()
        font.setPixelSize(round(size))
        font.setBold(True)
        self.painter.setFont(font)
        self.text(
            QRectF(centre[0] - size, centre[1] - size, 2 * size, 2 * size), str(number), Align.AlignCenter, "#FFFFFF"
        )
        self.painter.restore()

    def word(self, centre: Points, word: str, size: float, colour: str) -> None:
        font, letters = self.painter.font(), QPainterPath()
        font.setPixelSize(round(size))
        font.setBold(True)
        letters.addText(0, 0, font, word)
        letters.translate(centre[0] - letters.boundingRect().center().x(), centre[1] + 0.33 * size)
        self.painter.strokePath(letters, QPen(self.colour(PAPER), size / 4, j=Qt.PenJoinStyle.RoundJoin))
        self.painter.fillPath(letters, self.colour(colour))

    def text(self, rect: QRectF, words: str, place: int, colour: str = "0") -> None:
        self.painter.setPen(self.colour(colour))
        self.painter.drawText(rect, place, words)

    def outline(self, rect: QRectF, colour: str, width: float, dashed: bool = False, radius: float = 7) -> None:
        """By default with the round corners of a sheet."""
        self.painter.setBrush(Qt.BrushStyle.NoBrush)
        self.painter.setPen(QPen(self.colour(colour), width, Qt.PenStyle.DashLine if dashed else Qt.PenStyle.SolidLine))
        self.painter.drawRoundedRect(rect, radius, radius)

    def bar(self, left: float, top: float, width: float, share: float) -> None:
        """A thin gauge."""
        self.boxes([(left, top, width, 3)], "0.9")
        self.boxes([(left, top, share * width, 3)], self.palette.highlight().color().name())


def blend(palette: QPalette, share: float) -> QColor:
    """A colour this far from the paper's to the text's, so that it suits light and dark alike."""
    return _between(palette.base().color(), palette.text().color(), share)


def square_of(rect: QRectF) -> Square:
    """The largest, in its middle."""
    side = min(rect.width(), rect.height())
    return Square(rect.center().x() - side / 2, rect.center().y() - side / 2, side)


def paint_sheet(painter: QPainter, rect: QRectF, palette: QPalette, chosen: bool = False, lit: bool = False) -> None:
    """The rounded paper that a drawing lies on."""
    painter.setRenderHint(QPainter.RenderHint.Antialiasing)
    painter.setBrush(palette.base())
    painter.setPen(QPen(palette.highlight(), 2) if chosen else QPen(blend(palette, 0.5 if lit else 0.18), 1))
    painter.drawRoundedRect(rect.adjusted(1.5, 1.5, -1.5, -1.5), 7, 7)


def paint_line(painter: QPainter, points: Points, colour: QColor, width: float, dashed: bool = False) -> None:
    """Points and width are in the painter's own units. A line without length is a dot."""
    style = Qt.PenStyle.DashLine if dashed else Qt.PenStyle.SolidLine
    painter.setPen(QPen(colour, width, style, Qt.PenCapStyle.RoundCap, Qt.PenJoinStyle.RoundJoin))
    if np.ptp(points, axis=0).max() < 0.1 * width:
        painter.drawPoint(QPointF(*points[0]))
    else:
        painter.drawPolyline(_polygon(points))


def tinted(opacity: Floats, colour: QColor) -> QImage:
    """An image of one colour, with an opacity from 0 to 1 at [y, x]."""
    pixels = (255 * opacity.clip(0, 1)).astype(np.uint32) << 24 | colour.rgb() & 0xFFFFFF
    height, width = opacity.shape
    return QImage(pixels.tobytes(), width, height, QImage.Format.Format_ARGB32).copy()


def rgb_image(pixels: np.ndarray) -> QImage:
    height, width, _ = pixels.shape
    return QImage(pixels.tobytes(), width, height, 3 * width, QImage.Format.Format_RGB888).copy()


def _between(first: QColor, second: QColor, share: float) -> QColor:
    channels = (QColor.redF, QColor.greenF, QColor.blueF, QColor.alphaF)
    return QColor.fromRgbF(*(of(first) + share * (of(second) - of(first)) for of in channels))


def _polygon(points: Points) -> QPolygonF:
    return QPolygonF([QPointF(x, y) for x, y in points.tolist()])


class Sheet(QWidget):
    """Unless it has a message, it shows a scene that `plot` draws, or what a subclass paints."""

    def __init__(self, name: str, smallest: int = 200, tip: str = "") -> None:
        super().__init__(toolTip=tip, accessibleName=name)
        self.setMinimumSize(smallest, smallest)
        # A click takes the keys from a spin box, so that Space and the arrows reach the transport bar again.
        self.setFocusPolicy(Qt.FocusPolicy.ClickFocus)
        self.message: str | None = ""

    @property
    def square(self) -> QRectF:
        """Where a picture goes."""
        square = square_of(QRectF(self.contentsRect()))
        return QRectF(*square, square.side)

    def show_scene(self, draw: Callable[[Surface, Square], None], hint: str = "") -> None:
        self._draw_scene, self._scene_hint = draw, hint
        self.show_message(None)

    def show_message(self, message: str | None) -> None:
        self.message = message
        self.setAccessibleDescription(message or "")
        self.update()

    def in_picture(self, event: QMouseEvent) -> Points:
        """The pointer's place, from 0 to 1 across the picture."""
        return np.array((event.position() - self.square.topLeft()).toTuple()) / self.square.width()

    def paint(self, screen: Screen) -> None:
        self._draw_scene(screen, square_of(self.square))
        self.paint_note(screen, self._scene_hint)

    def paint_note(self, screen: Screen, text: str, place: Align = _FOOT, colour: str = NOTE) -> None:
        screen.text(QRectF(self.rect()).adjusted(10, 7, -10, -7), text, place | Qt.TextFlag.TextWordWrap, colour)

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            paint_sheet(painter, QRectF(self.rect()), self.palette())
            screen = Screen(painter, self.palette())
            self.paint(screen) if self.message is None else self.paint_note(screen, self.message, Align.AlignCenter)
