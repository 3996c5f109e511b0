"""The posterior as a map: a tile for each way to cut the character, on which the chains walk."""

from collections.abc import Sequence
from functools import lru_cache

import numpy as np
from PySide6.QtCore import QRectF, Qt, Signal
from PySide6.QtGui import QMouseEvent, QPainter, QPixmap

from gns_studio.core.geometry import Floats
from gns_studio.gui.painting import NOTE, Screen, Sheet, square_of
from gns_studio.gui.widgets import Align
from gns_studio.plot.marks import PAPER, TEXT, Square, draw_picture
from gns_studio.plot.picture import Picture, chain_colour
from gns_studio.plot.words import percent_text

LEGEND = (
    "A tile is one way to cut it, as large as its weight. Dots are the chains, and the ringed one is followed. "
    "Their visits tint a tile, and fill it when they reach its weight."
)
_LEAST = 0.02
"""A lighter way joins the others, whose tile is at least this large."""
_DOT, _LEAST_PICTURE = 6, 44


class PosteriorMap(Sheet):
    chosen = Signal(object)
    """The indices of a tile's ways. One past the last stands for those that are not listed."""

    def __init__(self) -> None:
        super().__init__("Map of the posterior", tip="Click a tile to go to a chain's next visit there")
        self.weights = self.visits = np.zeros(0)
        self.places: Sequence[int] = ()

    def show_ways(self, ways: Sequence[tuple[Picture, float]]) -> None:
        self._pictures, weights = [picture for picture, _ in ways], _with_rest([weight for _, weight in ways])
        large = [index for index in range(len(ways)) if weights[index] >= _LEAST]
        self.groups = [*([index] for index in large), [index for index in range(len(weights)) if index not in large]]
        self.weights, self._drawn = self._pooled(weights), lru_cache(2 * len(self.groups))(self._draw)

    def show_visits(self, visits: Sequence[float] | Floats, places: Sequence[int] = (), followed: int = 0) -> None:
        """Each way's share of the visits, and the way that each chain is in."""
        self.visits, self.places, self._followed = self._pooled(_with_rest(visits)), places, followed
        self.show_message(None)

    @property
    def tiles(self) -> list[QRectF]:
        areas = np.maximum(self.weights, _LEAST)
        order = np.argsort(-areas, kind="stable")
        tiles = _tiled(QRectF(self.rect()).adjusted(4, 4, -4, -4), areas[order])
        return [tiles[index] for index in order.argsort()]

    def mousePressEvent(self, event: QMouseEvent) -> None:
        for group, tile in zip(self.groups, self.tiles, strict=True) if self.message is None else ():
            if tile.contains(event.position()):
                self.chosen.emit(group)

    def paint(self, screen: Screen) -> None:
        line, tint = self.fontMetrics().height(), self.palette().highlight().color().name() + "38"
        for group, whole, weight, visits in zip(self.groups, self.tiles, self.weights, self.visits, strict=True):
            tile, is_rest = whole.adjusted(2, 2, -2, -2), group is self.groups[-1]
            filled = tile.height() * min(visits / max(weight, 1e-9), 1)
            screen.boxes([(tile.left(), tile.bottom() - filled, tile.width(), filled)], tint)
            screen.outline(tile, "0.7", 1, radius=0)
            words = ["Other ways"] * is_rest + [f"weight {percent_text(weight)}", f"visits {percent_text(visits)}"]
            one_line, inner = self.fontMetrics().horizontalAdvance, tile.adjusted(5, 2, -5, -2)
            words = [", ".join(words)] if one_line(", ".join(words)) < inner.width() else words
            if max(map(one_line, words)) < inner.width() and len(words) * line < inner.height():
                screen.text(inner, "\n".join(words), Align.AlignBottom | Align.AlignRight, NOTE if is_rest else TEXT)
                inner.adjust(0, 0, 0, -len(words) * line)
            if not is_rest and square_of(inner).side > _LEAST_PICTURE:
                square, look = square_of(inner), (self.devicePixelRatioF(), self.palette().cacheKey())
                screen.painter.drawPixmap(round(square.x), round(square.y), self._drawn(group[0], square.side, *look))
            here, across = [n for n, way in enumerate(self.places) if way in group], max(int(tile.width()) // 18, 1)
            for index, chain in enumerate(here):
                centre = np.add(tile.topLeft().toTuple(), 18 * np.array(divmod(index, across)[::-1]) + 11)
                screen.discs([centre], _DOT, chain_colour(chain), PAPER, 1)
                screen.discs([centre] * (chain == self._followed), _DOT + 2.5, "none", TEXT, 1.5)

    def _draw(self, way: int, side: float, ratio: float, palette_key: int) -> QPixmap:
        """These are kept, since painting them at every step would take most of the chains' time."""
        pixmap = QPixmap(round(side * ratio), round(side * ratio))
        pixmap.setDevicePixelRatio(ratio)
        pixmap.fill(Qt.GlobalColor.transparent)
        with QPainter(pixmap) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            draw_picture(Screen(painter, self.palette()), Square(0, 0, side), self._pictures[way])
        return pixmap

    def _pooled(self, shares: Floats) -> Floats:
        return np.array([shares[group].sum() for group in self.groups])


def _tiled(room: QRectF, areas: Floats) -> list[QRectF]:
    """The longer side is cut where that comes nearest to halving the areas."""
    if len(areas) == 1:
        return [room]
    shares = areas.cumsum()[:-1] / areas.sum()
    cut, first, second = int(np.abs(shares - 0.5).argmin()), QRectF(room), QRectF(room)
    if room.width() > room.height():
        first.setWidth(shares[cut] * room.width())
        second.setLeft(first.right())
    else:
        first.setHeight(shares[cut] * room.height())
        second.setTop(first.bottom())
    return _tiled(first, areas[: cut + 1]) + _tiled(second, areas[cut + 1 :])


def _with_rest(shares: Sequence[float] | Floats) -> Floats:
    return np.append(shares, max(1 - sum(shares), 0))
