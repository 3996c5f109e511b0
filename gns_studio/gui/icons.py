"""Icons, drawn in the palette's colours so that they suit light and dark."""

from collections.abc import Callable, Sequence

import numpy as np
from PySide6.QtCore import Qt
from PySide6.QtGui import QIcon, QPainter, QPalette, QPixmap

from gns_studio.core.geometry import FRAME, Points
from gns_studio.gui.painting import Screen

_SIDE = 64
# Polygons in a 16x16 square.
_CHEVRON: list[tuple[float, float]] = [(10, 2.5), (11.5, 4), (7.5, 8), (11.5, 12), (10, 13.5), (4.5, 8)]
_SYMBOLS: dict[str, list[list[tuple[float, float]]]] = {
    "play": [[(4, 2), (14, 8), (4, 14)]],
    "pause": [[(3, 2), (7, 2), (7, 14), (3, 14)], [(9, 2), (13, 2), (13, 14), (9, 14)]],
    "start": [[(2, 3), (4, 3), (4, 13), (2, 13)], [(13, 3), (4, 8), (13, 13)]],
    "end": [[(12, 3), (14, 3), (14, 13), (12, 13)], [(3, 3), (12, 8), (3, 13)]],
    "backwards": [[(12, 2), (2, 8), (12, 14)]],
    "leap_back": [[(x + shift, y) for x, y in _CHEVRON] for shift in (-3, 3)],
    "leap": [[(16 - x + shift, y) for x, y in _CHEVRON] for shift in (-3, 3)],
    "back": [_CHEVRON],
    "forward": [[(16 - x, y) for x, y in _CHEVRON]],
}


def symbol_icon(name: str, palette: QPalette) -> QIcon:
    def paint(screen: Screen, colour: str) -> None:
        for polygon in _SYMBOLS[name]:
            screen.polygon(np.array(polygon) * _SIDE / 16, colour)

    return _icon(paint, palette)


def drawing_icon(paths: Sequence[Points], palette: QPalette) -> QIcon:
    lines = [(path - FRAME.size / 2) * 1.25 * _SIDE / FRAME.size + _SIDE / 2 for path in paths]
    return _icon(lambda screen, colour: screen.lines(lines, colour, 4.5), palette)


def _icon(paint: Callable[[Screen, str], None], palette: QPalette) -> QIcon:
    pixmap = QPixmap(_SIDE, _SIDE)
    pixmap.fill(Qt.GlobalColor.transparent)
    with QPainter(pixmap) as painter:
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        paint(Screen(painter, palette), palette.color(QPalette.ColorGroup.Active, QPalette.ColorRole.ButtonText).name())
    return QIcon(pixmap)
