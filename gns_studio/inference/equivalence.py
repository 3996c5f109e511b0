"""Sort programs into those that a person could not tell apart. The search and the chains pool them alike."""

from collections.abc import Iterable
from typing import TypeAlias

import numpy as np

from gns_studio.core.geometry import length, spaced
from gns_studio.inference.agreement import POINTS, SHORTEST, matches
from gns_studio.inference.graph import Graph, Walk

Signature: TypeAlias = tuple[int, ...]
"""A number for each stroke that counts: 2n for the n-th kind of stroke, and 2n + 1 for its reverse."""


class EquivalenceClasses:
    """A walk is of the first kind whose leader it matches, and otherwise leads a new one. So these are a partition."""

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


def parts_of(signature: Signature) -> Signature:
    """Its kinds of stroke, in no order or direction."""
    return tuple(sorted(kind // 2 for kind in signature))
