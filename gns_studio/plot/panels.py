"""Draw a picture on a page, as the window paints it."""

import math
from collections.abc import Collection
from typing import NamedTuple

from matplotlib.colors import to_hex, to_rgb

from gns_studio.core.geometry import Points
from gns_studio.errors import InputError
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
from gns_studio.plot.page import MUTED, TEXT, Page
from gns_studio.plot.picture import Picture, stroke_colour
from gns_studio.plot.products import MAX_NUMBERED

CAPTION = 15
"""The size of a caption's type."""
LINE = 21
"""From one line of it to the next."""
_HALF_DIGIT = 0.365
"""Half the height of a digit, as a share of the type's size."""


class Square(NamedTuple):
    x: float
    y: float
    side: float

    def at(self, points: Points) -> Points:
        """From a picture's coordinates."""
        return self.side * points + (self.x, self.y)


def draw_picture(
    page: Page,
    square: Square,
    picture: Picture,
    moment: float = math.inf,
    faded: Collection[int] = (),
    ghost: bool = False,
) -> None:
    """The strokes up to `moment`, each with a number at its start and an arrow at its end.

    In a `ghost`, the strokes that are not faded are hollow.
    """
    if len(picture.strokes) > MAX_NUMBERED:
        raise InputError(f"At most {MAX_NUMBERED} strokes can be numbered, not {len(picture.strokes)}. Use plain ink.")
    width, radius = mark_sizes(square.side)
    page.lines([square.at(path) for path in picture.ink], "0.9", UNDERLAY * width)
    strokes = [square.at(stroke) for stroke in picture.until(moment)]
    colours = [_colour(index, index in faded) for index in range(len(strokes))]
    for index in sorted(range(len(strokes)), key=lambda index: index not in faded):
        stroke, hollow = strokes[index], ghost and index not in faded
        page.lines([stroke], colours[index], line_width(stroke, width, hollow))
        if hollow:
            page.lines([stroke], "white", 0.5 * width)
        if not is_dot(stroke, width):
            page.polygon(arrow_head(stroke, width), colours[index])
    places = number_places([square.at(stroke) for stroke in picture.strokes], radius + width)
    for index, colour in enumerate(colours):
        (x, y), size = places[index], number_size(index, radius)
        page.discs([places[index]], radius, colour)
        page.text(x, y + _HALF_DIGIT * size, str(index + 1), size, "white", ha="center", weight="bold")


def draw_ink(page: Page, square: Square, picture: Picture, moment: float = math.inf) -> None:
    """The character as plain writing, with nothing to show how it was drawn."""
    page.lines([square.at(stroke) for stroke in picture.until(moment)], "black", INK_WIDTH * square.side)


def draw_captions(page: Page, square: Square, *captions: str) -> None:
    """A line each beneath the square, the first darker than the rest."""
    for row, words in enumerate(captions):
        x, y = square.x + square.side / 2, square.y + square.side + 0.8 * CAPTION + row * LINE
        page.text(x, y, words, CAPTION, MUTED if row else TEXT, room=square.side - 8, ha="center")


def _colour(index: int, faded: bool) -> str:
    if not faded:
        return stroke_colour(index)
    red, green, blue = (1 - FADED * (1 - part) for part in to_rgb(stroke_colour(index)))
    return to_hex((red, green, blue))
