"""Draw strokes on any surface: a page of matplotlib's, or a widget of the window."""

import math
from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple, Protocol

import numpy as np

from gns_studio.core.geometry import Floats, Frame, Points, length, points_at
from gns_studio.errors import InputError
from gns_studio.plot.picture import Picture, View, stroke_colour

TEXT, MUTED, RULE, PAPER = "0.1", "0.4", "0.8", "1"
FADED = 0.3
"""How much of its colour a faded stroke keeps."""
_UNDERLAY, _ARROW = 2.6, 2.9
"""The width of the ink beneath the strokes, and the size of an arrow, in line widths."""
_INK_WIDTH, _FINE_INK_WIDTH = 1 / 36, 1 / 64
"""Of plain writing and of a plain doodle, as a share of its square."""
_LEAST_NAMED = 110
"""The side of the smallest square in which a doodle's parts are named."""
_LETTER = 0.62
"""About the width of a bold letter, over its size."""
_AROUND = np.exp(1j * np.radians(np.arange(225, 585, 30)))


class Square(NamedTuple):
    x: float
    y: float
    side: float

    def at(self, points: Points) -> Points:
        """From a picture's coordinates."""
        return self.side * points + (self.x, self.y)


class Surface(Protocol):
    """What is drawn later lies on top. A colour is "#rrggbb[aa]", "none", or a grey from "0" (text) to "1" (paper)."""

    most_numbered: float
    """Strokes of one character."""

    def faded(self, colour: str) -> str: ...

    def lines(self, lines: Sequence[Points], colour: str, width: float, dashed: bool = False) -> None:
        """A line without length is a dot."""

    def discs(self, centres: Sequence[Points], radius: float, fill: str, edge: str = "none", width: float = 0) -> None:
        """Where they overlap, the fill is laid only once."""

    def polygon(self, corners: Points, colour: str) -> None: ...

    def boxes(self, boxes: Sequence[Sequence[float]], fill: str) -> None:
        """Each is left, top, width and height."""

    def tint(self, opacity: Floats, colour: str, square: Square, smooth: bool = False) -> None:
        """One colour, with an opacity from 0 to 1 at [y, x]."""

    def number(self, centre: Points, number: int, size: float) -> None:
        """In bold white type."""

    def word(self, centre: Points, word: str, size: float, colour: str) -> None:
        """In bold, on a rim of the paper's colour."""


def draw_picture(surface: Surface, square: Square, picture: Picture, moment: float = math.inf) -> None:
    """The strokes up to `moment`, each with a number at its start and an arrow at its end."""
    if picture.labels:
        _draw_parts(surface, square, picture, moment)
        return
    if (count := len(picture.strokes)) > surface.most_numbered:
        raise InputError(f"At most {surface.most_numbered} strokes can be numbered, not {count}. Use plain ink.")
    width, radius = 1.4 + square.side / 80, 4 + square.side / 55
    surface.lines([square.at(path) for path in picture.ink], "0.9", _UNDERLAY * width)
    strokes, faded = [square.at(stroke) for stroke in picture.until(moment)], picture.faded
    colours = [surface.faded(stroke_colour(n)) if n in faded else stroke_colour(n) for n in range(len(strokes))]
    for index in sorted(range(len(strokes)), key=lambda index: index not in faded):
        stroke, hollow = strokes[index], picture.hollow and index not in faded
        is_dot = length(stroke) < 2 * width
        surface.lines([stroke], colours[index], (1.7 if is_dot else 1.4 if hollow else 1) * width)
        if hollow:
            surface.lines([stroke], PAPER, 0.5 * width)
        if not is_dot:
            surface.polygon(_arrow_head(stroke, width), colours[index])
    places = _number_places([square.at(stroke) for stroke in picture.strokes], radius + width)
    for number, (place, colour) in enumerate(zip(places, colours, strict=False), 1):
        surface.discs([place], radius, colour)
        surface.number(place, number, radius * (1.4 if number < 10 else 1.1))


def draw_ink(surface: Surface, square: Square, picture: Picture, moment: float = math.inf, colour: str = "0") -> None:
    """The character as plain writing, with nothing to show how it was drawn."""
    width = square.side * (_FINE_INK_WIDTH if picture.labels else _INK_WIDTH)
    surface.lines([square.at(stroke) for stroke in picture.until(moment)], colour, width)


def draw_controls(surface: Surface, points: Points, colour: str) -> None:
    """A spline's control points, and the polygon through them."""
    surface.lines([points], MUTED, 1, dashed=True)
    surface.discs(list(points), 4, PAPER, colour, 1.6)


def draw_frame(surface: Surface, square: Square, view: View, frame: Frame) -> None:
    """The edge of the model's frame, in a square that shows `view`."""
    corners = frame.size * np.array([(0, 0), (1, 0), (1, 1), (0, 1), (0, 0)]) - 0.5
    surface.lines([square.at(view.transform(corners))], RULE, 1, dashed=True)


def _draw_parts(surface: Surface, square: Square, picture: Picture, moment: float) -> None:
    """A colour for each name. Where there is room, the names, and a link from each part to its parent."""
    width, size = 1.2 + square.side / 110, min(7.5 + square.side / 50, 14)
    surface.lines([square.at(path) for path in picture.ink], "0.9", _UNDERLAY * width)
    strokes, parts = [square.at(stroke) for stroke in picture.until(moment)], defaultdict(list)
    colours = [
        surface.faded(picture.colour(n)) if n in picture.faded else picture.colour(n) for n in range(len(strokes))
    ]
    for index in sorted(range(len(strokes)), key=lambda index: index not in picture.faded):
        surface.lines([strokes[index]], colours[index], (1.5 if length(strokes[index]) < 2 * width else 1) * width)
    if square.side < _LEAST_NAMED:
        return
    for index in range(len(strokes)):
        parts[picture.labels[index]].append(index)
    inks = [np.concatenate([strokes[index] for index in own]) @ (1, 1j) for own in parts.values()]
    for (label, own), ink in zip(parts.items(), inks, strict=True):
        if picture.linked and label.parent is not None and square.side >= 2 * _LEAST_NAMED:
            link = _points(np.array([_middle(inks[label.parent]), _middle(ink)]))
            surface.lines([link], "0.55", 1, dashed=True)
            surface.discs([link[1]], 0.9 * width, colours[own[0]], PAPER, 1)
    # One word for each name, beside the largest part that has it and is not beside the point.
    by_size = sorted(zip(parts.values(), inks, strict=True), key=lambda each: len(each[1]))
    shown = {picture.labels[own[0]].name: (own[0], ink) for own, ink in by_size if not set(own) <= set(picture.faded)}
    taken = [np.concatenate([np.zeros(0), *(ink[:: len(ink) // 150 + 1] for ink in inks)])]
    for name, (index, ink) in shown.items():
        half = complex(_LETTER * size * len(name) / 2, size / 2)
        place = _word_place(ink, half, taken, square)
        taken.append(place + np.linspace(-half.real, half.real, 40) + 1j * half.imag * np.resize([-1, 1], 40))
        surface.word(_points(np.array([place]))[0], name, size, picture.colour(index))


def _word_place(ink: np.ndarray, half: complex, taken: list[np.ndarray], square: Square) -> complex:
    """Beside the `ink` and inside the square, on as little as can be of what is `taken`. Points are complex."""
    ring = (half.real + 3) * _AROUND.real + 1j * (half.imag + 4) * _AROUND.imag
    around = (ink[:: len(ink) // 8 + 1, None] + np.append(1.1 * ring, 1.6 * ring)).ravel()
    x = around.real.clip(square.x + half.real, square.x + square.side - half.real)
    places = x + 1j * around.imag.clip(square.y + half.imag, square.y + square.side - half.imag)
    apart = places[:, None] - np.concatenate(taken)
    covered = ((np.abs(apart.real) < half.real + 2) & (np.abs(apart.imag) < half.imag + 2)).sum(1)
    nearest = np.abs(places[:, None] - ink[:: len(ink) // 50 + 1]).min(1)
    return complex(places[np.argmin(covered + (nearest - np.abs(apart).min(1)) / 4 + nearest / 20)])


def _middle(points: np.ndarray) -> complex:
    return complex(points.real.min() + points.real.max(), points.imag.min() + points.imag.max()) / 2


def _points(places: np.ndarray) -> Points:
    return np.column_stack([places.real, places.imag])


def _arrow_head(stroke: Points, width: float) -> Points:
    """The corners of a triangle at the end of a line of this width."""
    size = _ARROW * width
    behind = points_at(stroke, np.array([length(stroke) - size]))[0]
    heading = np.exp(1j * np.angle((stroke[-1] - behind) @ (1, 1j)))
    return _points(stroke[-1] @ (1, 1j) + size * heading * np.array([0.55, -0.5 + 0.52j, -0.5 - 0.52j]))


def _number_places(strokes: Sequence[Points], distance: float) -> list[Points]:
    """For each stroke, the place beside its start that is furthest from the lines and from the earlier numbers."""
    lines = np.concatenate([np.empty((0, 2)), *(stroke[::2] for stroke in strokes)]) @ (1, 1j)
    taken: list[complex] = []
    for stroke in strokes:
        places = stroke[0] @ (1, 1j) + distance * _AROUND
        clearance = np.abs(places[:, None] - lines).min(1)
        for other in taken:
            clearance = np.minimum(clearance, np.abs(places - other) - distance)
        taken.append(places[np.argmax(clearance.round(1))])
    return [np.array([place.real, place.imag]) for place in taken]
