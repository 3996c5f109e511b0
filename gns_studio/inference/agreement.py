"""Whether two sets of strokes are the same, to the eye."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import compress
from typing import Literal, TypeAlias

import numpy as np

from gns_studio import core
from gns_studio.core.geometry import Bitmap, Floats, Points, length, spaced

Agreement: TypeAlias = Literal["program", "parts", "count", "none"]
"""The same program; the same parts in another order or direction; as many strokes; or not even that."""

SHORTEST = 10.0
"""Shorter strokes are left out of a comparison, unless there are no others."""
WITHIN = 6.0
"""Two strokes match if their points lie this close on average, in pixels."""
POINTS = 20


@dataclass(frozen=True, eq=False)
class Outline:
    """Strokes in the model's frame, made ready to compare."""

    points: Floats
    """Shape (strokes, 20, 2), evenly spaced along each stroke."""

    @classmethod
    def of(cls, curves: Sequence[Points]) -> "Outline":
        return cls(np.array([spaced(curve, POINTS) for curve in compress(curves, counted(curves))]))

    def same_program(self, other: "Outline") -> bool:
        """The strokes match in order and direction."""
        return len(self.points) == len(other.points) and bool(matches(self.points, other.points).all())

    def agreement(self, other: "Outline") -> Agreement:
        if len(self.points) != len(other.points):
            return "none"
        return "program" if self.same_program(other) else "parts" if self.same_strokes(other) else "count"

    def same_strokes(self, other: "Outline") -> bool:
        """The strokes match one to one, in any order and direction."""
        if len(self.points) != len(other.points):
            return False
        mine = self.points[:, None]
        alike = matches(mine, other.points) | matches(mine, other.points[:, ::-1])
        return core.distances.can_pair(alike)


def counted(curves: Sequence[Points]) -> list[bool]:
    """Which strokes take part in a comparison."""
    long = [length(curve) >= SHORTEST for curve in curves]
    return long if any(long) else [True] * len(curves)


def overlap(first: Bitmap, second: Bitmap) -> float:
    """Intersection over union of two images' ink."""
    return float((first & second).sum() / max((first | second).sum(), 1))


def matches(first: Floats, second: Floats) -> Bitmap:
    """Whether strokes, as rows of `Outline.points`, lie along each other in the same direction."""
    apart = first - second
    return np.hypot(apart[..., 0], apart[..., 1]).sum(-1) <= WITHIN * apart.shape[-2]
