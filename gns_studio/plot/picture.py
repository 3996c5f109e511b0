"""A character laid out for display, free of any toolkit."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from gns_studio.core.geometry import Floats, Frame, Points, Transform, arc_lengths, length, points_at, resample
from gns_studio.core.parts import Label

# From the colour-blind-safe sets of Okabe & Ito and of Paul Tol: those that show on both white and dark grey.
STROKE_COLOURS = ("#1F83C4", "#E8690B", "#009E73", "#CC79A7", "#E0AA00", "#56B4E9", "#AA4499", "#999933")
# Not the hues of the first strokes, so that a chain is not taken for a stroke.
_CHAIN_COLOURS = ("#7B5CD6", "#EE3377", "#33BBEE", "#999933", "#44AA99", "#CC3311", "#888888", "#DDCC77")
OUTCOME_COLOURS = {"accepted": "#009E73", "rejected": "#E8690B", "impossible": "#B8B8B8"}
DENSITY_COLOUR = "#7B5CD6"
"""For where a choice could fall or a network looks."""
PEN_PACE = 1.1
"""Views crossed in a second of a replay at normal speed."""

_PEN_LIFT = 0.15
"""The pause between strokes in a replay, as the share of the view that the pen could have crossed in it."""
_LANE = 0.014
"""How far a retraced line is moved aside, as a share of the view."""
_MAX_LANE_POINTS = 1000
_EASE = np.hanning(31) / np.hanning(31).sum()


def stroke_colour(index: int) -> str:
    return STROKE_COLOURS[index % len(STROKE_COLOURS)]


def chain_colour(index: int) -> str:
    return _CHAIN_COLOURS[index % len(_CHAIN_COLOURS)]


@dataclass(frozen=True)
class View:
    """A square of the plane."""

    x: float
    y: float
    side: float

    @classmethod
    def of(cls, frame: Frame) -> "View":
        return cls(frame.centre, frame.centre, frame.size)

    @classmethod
    def around(cls, paths: Sequence[Points], smallest: float) -> "View":
        """With room for the numbers and arrows at the ends of the strokes."""
        points = np.concatenate(paths)
        x, y = (points.min(0) + points.max(0)) / 2
        return cls(x, y, max(1.4 * np.ptp(points, axis=0).max(), smallest) or 1.0)

    @property
    def transform(self) -> Transform:
        """To coordinates that run from 0 to 1 across the view."""
        return Transform(1 / self.side, (0.5 - self.x / self.side, 0.5 - self.y / self.side))

    def scaled(self, paths: Sequence[Points]) -> tuple[Points, ...]:
        return tuple(map(self.transform, paths))


@dataclass(frozen=True, eq=False)
class Picture:
    """Strokes in order, over the ink that they explain. Coordinates run from 0 to 1 across the view."""

    strokes: tuple[Points, ...]
    ink: tuple[Points, ...] = ()
    faded: Collection[int] = ()
    """The strokes that are beside the point."""
    hollow: bool = False
    """The other strokes are only proposed."""
    labels: Sequence[Label] = ()
    """A doodle's, for each stroke. It is then shown by its parts, and not by its order."""
    names: Sequence[str] = ()
    """Those that get the first colours, so that a name has one colour in pictures that are seen together."""
    linked: bool = True
    """Each part is joined to its parent."""

    def colour(self, stroke: int) -> str:
        if not self.labels:
            return stroke_colour(stroke)
        names = list(dict.fromkeys([*self.names, *(each.name for each in self.labels)]))
        return stroke_colour(names.index(self.labels[stroke].name))

    @cached_property
    def stroke_ends(self) -> Floats:
        """The moment at which each stroke is complete. A pen crosses the view in one unit of time."""
        return np.cumsum([_PEN_LIFT + length(stroke) for stroke in self.strokes])

    def until(self, moment: float) -> list[Points]:
        """The strokes as far as the pen has got."""
        drawn = []
        for stroke, end in zip(self.strokes, self.stroke_ends, strict=True):
            if moment >= end:
                drawn.append(stroke)
                continue
            along = arc_lengths(stroke)
            if (reached := along[-1] - (end - moment)) >= 0:
                drawn.append(np.vstack([stroke[along < reached], points_at(stroke, np.array([reached]))]))
            break
        return drawn


def in_lanes(stroke: Points) -> Points:
    """Where a stroke goes back over itself, move each pass to its own right, so that both can be seen."""
    points = resample(stroke, _LANE / 2)
    if not len(_EASE) <= len(points) <= _MAX_LANE_POINTS:
        return stroke
    places = points @ (1, 1j)
    ahead = np.minimum(np.arange(len(places)) + 3, len(places) - 1)
    headings = np.exp(1j * np.angle(places[ahead] - places[np.maximum(ahead - 6, 0)]))
    opposed = (headings[:, None] * headings.conj()).real < -0.9
    retraced = (opposed & (np.abs(places[:, None] - places) < 1.5 * _LANE)).any(1)
    # Smoothed and squared, the few such points at the tip of a V come to next to nothing.
    share = np.convolve(np.pad(retraced, len(_EASE) // 2, mode="edge"), _EASE, mode="valid") ** 2
    if share.max() < 0.05:
        return stroke  # It has fewer points to paint.
    moved = places + _LANE * share * 1j * headings
    return np.column_stack([moved.real, moved.imag])
