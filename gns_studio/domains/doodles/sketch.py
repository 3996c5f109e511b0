"""A sketch as the prior takes it, and the rules that group its strokes into parts and give each part a parent."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from typing import NamedTuple

import numpy as np
from scipy.spatial.distance import cdist
from skimage.measure import approximate_polygon

from gns_studio.core.geometry import Bitmap, Floats, Frame, Ints, Points, spaced
from gns_studio.core.render import stack
from gns_studio.domains.doodles.canvas import SMALLEST, boxes_of

DOODLE_FRAME = Frame(size=256, extent=224.0, pen=1)
PAGE = -1
"""The parent of a first part."""
OUTLINE = 24
_TOLERANCE, _FINEST = 0.011, 1.0
"""How far simplifying may move a line: a share of the extent of the ink so far, or else so many pixels."""
_TOUCHING = 0.04
"""Strokes touch if they are within this share of the sketch's extent."""
_COVERED = 0.8
"""A part is inside a larger one whose box covers this much of its own."""


class Layout(NamedTuple):
    """The parts of a sketch, in the order drawn."""

    spans: Ints
    """The points of each."""
    names: Ints
    parents: Ints


@dataclass(frozen=True, eq=False)
class Sketch:
    """Strokes in the model's frame, each reduced to its corners and bends."""

    points: Points
    bounds: Ints
    """Stroke i has the points from `bounds[i]` to `bounds[i + 1]`."""

    @classmethod
    def of(cls, paths: Sequence[Points]) -> "Sketch":
        """By Ramer-Douglas-Peucker. No stroke depends on later ones, so an unfinished sketch is like any other."""
        low = np.minimum.accumulate([path.min(0) for path in paths])
        high = np.maximum.accumulate([path.max(0) for path in paths])
        tolerances = np.maximum(_TOLERANCE * (high - low).max(1), _FINEST)
        lines = map(approximate_polygon, paths, tolerances)
        return cls(*stack([line[: 1 if np.ptp(line, axis=0).max() < _FINEST else None] for line in lines]))

    def __len__(self) -> int:
        return len(self.bounds) - 1

    @property
    def lines(self) -> list[Points]:
        return [self.points[first:last] for first, last in pairwise(self.bounds)]

    @cached_property
    def starts(self) -> Bitmap:
        return np.isin(np.arange(len(self.points)), self.bounds)

    @cached_property
    def outlines(self) -> Floats:
        """Evenly spaced points of each stroke: shape (strokes, OUTLINE, 2)."""
        return np.array([spaced(line, OUTLINE) for line in self.lines], np.float32)

    @cached_property
    def _reach(self) -> float:
        return _TOUCHING * max(float(np.ptp(self.points, axis=0).max()), SMALLEST)

    @cached_property
    def gaps(self) -> Floats:
        """[i, j] is how far stroke i is from stroke j, in units of touching. It falls below 0 with more contact."""
        dense, bounds = stack([spaced(line, 2 * OUTLINE) for line in self.lines])
        apart = cdist(self.outlines.reshape(-1, 2), dense) / self._reach
        nearest = np.minimum.reduceat(apart, bounds[:-1], 1).reshape(len(self), OUTLINE, len(self))
        return -np.log(np.exp(-3 * nearest).mean(1) * 4) / 3

    def joins(self, names: Sequence[int] | None) -> Bitmap:
        """Whether each stroke goes on with the part before it: it has the same name, and touches that part.

        Without names, one of its ends must meet an end of the last stroke.
        """
        joins, first, ends = np.zeros(len(self), bool), 0, self.outlines[:, [0, -1]]
        for index in range(1, len(self)):
            if names is None:
                joins[index] = cdist(ends[index], ends[index - 1]).min() < self._reach
            else:
                gap = min(self.gaps[index, first:index].min(), self.gaps[first:index, index].min())
                joins[index] = names[index] == names[index - 1] and gap < 1
            first = first if joins[index] else index
        return joins

    def layout(self, names: Sequence[int], joins: Sequence[bool] | Bitmap) -> Layout:
        """A part hangs on the smallest earlier one that it is inside, or else on that which it touches most or is
        nearest to. One of another name comes before any of its own.
        """
        (firsts,) = np.logical_not(joins).nonzero()
        spans, own = self.bounds[np.column_stack([firsts, [*firsts[1:], len(self)]])], np.take(names, firsts)
        boxes = boxes_of(self.points, np.zeros(len(spans), np.int64), spans)
        low, high, areas = boxes[:, :2] - boxes[:, 2:], boxes[:, :2] + boxes[:, 2:], 4 * boxes[:, 2:].prod(1)
        shared = (np.minimum(high[:, None], high) - np.maximum(low[:, None], low)).clip(0).prod(2)
        inside = (shared > _COVERED * areas[:, None]) & (areas > areas[:, None])
        gaps = np.minimum.reduceat(np.minimum.reduceat(self.gaps, firsts, 0), firsts, 1)
        later = np.triu(np.ones_like(inside))
        parents = np.lexsort((np.where(inside, areas, gaps), ~inside, own[:, None] == own, later))[:, 0]
        return Layout(spans, own, np.array([PAGE, *parents[1:]]))
