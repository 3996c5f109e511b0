"""Whether two sets of strokes are the same to the eye, and the classes into which that sorts programs."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import compress
from typing import Literal, TypeAlias

import numpy as np

from gns_studio import core
from gns_studio.core.geometry import Bitmap, Floats, Points, length, spaced
from gns_studio.inference.graph import Graph, Walk

Agreement: TypeAlias = Literal["program", "parts", "count", "none"]
"""The same program; the same parts in another order or direction; as many strokes; or not even that."""
Signature: TypeAlias = tuple[int, ...]
"""A number for each stroke that counts: 2n for the n-th kind of stroke, and 2n + 1 for its reverse."""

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


def parts_of(signature: Signature) -> Signature:
    """Its kinds of stroke, in no order or direction."""
    return tuple(sorted(kind // 2 for kind in signature))


class NamedClasses:
    """For a doodle, where a walk is a stroke's index, category, name, part and parent. No two programs look alike."""

    leaders: Sequence[Walk] = ()

    def of(self, walks: Iterable[Walk]) -> Signature:
        _, categories, names, parts, _ = zip(*walks, strict=True)
        return (categories[0], *names, *parts)

    @staticmethod
    def parts_of(signature: Signature) -> Signature:
        """Its names and grouping, in any category."""
        return signature[1:]


class EquivalenceClasses:
    """The search and the chains both pool programs by these.

    A walk is of the first kind whose leader it matches, and otherwise leads a new one. So these are a partition.
    """

    parts_of = staticmethod(parts_of)

    def __init__(self, graph: Graph, leaders: Iterable[Walk] = ()) -> None:
        self._graph = graph
        self.leaders: list[Walk] = []
        self._outlines = np.zeros((0, POINTS, 2))
        self._kinds: dict[Walk, tuple[int, bool]] = {}
        self.of(leaders)

    def of(self, walks: Iterable[Walk]) -> Signature:
        kinds = [self._kinds.get(walk) or self._sort(walk) for walk in walks]
        return tuple([kind for kind, counts in kinds if counts] or [kind for kind, _ in kinds])

    def _sort(self, walk: Walk) -> tuple[int, bool]:
        forwards = min(walk, self._graph.reverse(walk))
        path = self._graph.path(forwards)
        points = spaced(path, POINTS)
        (alike,) = matches(self._outlines, points).nonzero()
        kind = int(alike[0]) if len(alike) else len(self._outlines)
        if not len(alike):
            self.leaders.append(forwards)
            self._outlines = np.concatenate([self._outlines, [points, points[::-1]]])
        # A dot or a retraced line looks the same in both directions.
        back, counts = kind if matches(points, points[::-1]) else kind ^ 1, length(path) >= SHORTEST
        self._kinds[self._graph.reverse(forwards)], self._kinds[forwards] = (back, counts), (kind, counts)
        return self._kinds[walk]
