"""Where a stroke's arrow and number go. Lengths are in the units of the points given."""

from collections.abc import Sequence

import numpy as np

from gns_studio.core.geometry import Points, length, points_at

FADED = 0.3
"""How much of its colour a faded stroke keeps."""
UNDERLAY = 2.6
"""The width of the ink beneath the strokes, in line widths."""
INK_WIDTH = 1 / 36
"""Of plain writing, as a share of its square."""
_ARROW = 2.9
"""In line widths."""
_AROUND = np.exp(1j * np.radians(np.arange(225, 585, 30)))


def mark_sizes(side: float) -> tuple[float, float]:
    """The width of a line and the radius of a number's disc, in a square this many pixels across."""
    return 1.4 + side / 80, 4 + side / 55


def is_dot(stroke: Points, width: float) -> bool:
    return length(stroke) < 2 * width


def line_width(stroke: Points, width: float, hollow: bool) -> float:
    return (1.7 if is_dot(stroke, width) else 1.4 if hollow else 1) * width


def arrow_head(stroke: Points, width: float) -> Points:
    """The corners of a triangle at the end of a line of this width."""
    size = _ARROW * width
    behind = points_at(stroke, np.array([length(stroke) - size]))[0]
    heading = np.exp(1j * np.angle((stroke[-1] - behind) @ (1, 1j)))
    corners = stroke[-1] @ (1, 1j) + size * heading * np.array([0.55, -0.5 + 0.52j, -0.5 - 0.52j])
    return np.column_stack([corners.real, corners.imag])


def number_places(strokes: Sequence[Points], distance: float) -> list[Points]:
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


def number_size(index: int, radius: float) -> float:
    """The size of the type that fills a disc."""
    return radius * (1.4 if index < 9 else 1.1)
