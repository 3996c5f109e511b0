"""The skeleton graph of an image, and walks on it."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import TypeAlias

import numpy as np

from gns_studio.ink.geometry import Ints, Points, arc_lengths

Walk: TypeAlias = tuple[int, ...]
"""Arcs, each starting at the node where the last one ended."""

_BENT_BY_THINNING = 3.0
"""How far from a junction, in pixels, the skeleton strays from where the pen went."""


@dataclass(frozen=True, eq=False)
class Graph:
    """Nodes are ends, junctions and corners. Edge e is two arcs: 2e runs along it and 2e + 1 back.

    So `arc ^ 1` is an arc's reverse. A dot is an edge without length, between two nodes of its own.
    """

    edges: tuple[Points, ...]
    """Each runs from its first node's position to its second's."""
    origins: Ints
    """The node that each arc leaves."""

    @cached_property
    def degrees(self) -> Ints:
        """For each arc, how many arcs leave its origin."""
        return np.bincount(self.origins)[self.origins]

    def arc(self, arc: int) -> Points:
        return self.edges[arc // 2][:: -1 if arc % 2 else 1]

    def path(self, walk: Walk) -> Points:
        """The line that a pen would take along `walk`, straight across the junctions that it passes."""
        pieces = []
        for index, arc in enumerate(walk):
            points = self.arc(arc)
            along = arc_lengths(points)
            margin = min(_BENT_BY_THINNING, along[-1] / 3)
            keep = np.ones(len(points), dtype=bool)
            if index > 0 and self._crosses(walk[index - 1], arc):
                keep &= along >= margin
            if index < len(walk) - 1 and self._crosses(arc, walk[index + 1]):
                keep &= along <= along[-1] - margin
            pieces.append(points[keep] if keep.any() else points)
        return np.concatenate(pieces)

    def _crosses(self, arriving: int, leaving: int) -> bool:
        return bool(self.degrees[leaving] > 2) and leaving != arriving ^ 1


def reverse(walk: Sequence[int]) -> Walk:
    return tuple([arc ^ 1 for arc in reversed(walk)])
