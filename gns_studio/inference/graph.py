"""The skeleton graph of an image, and walks on it."""

from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from typing import TypeAlias

import numpy as np

from gns_studio.core.geometry import Ints, Points, arc_lengths

Walk: TypeAlias = tuple[int, ...]
"""Arcs, each starting at the node where the last one ended."""
Walks: TypeAlias = tuple[Walk, ...]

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

    @cached_property
    def dots(self) -> frozenset[int]:
        """The edges without length."""
        return frozenset(index for index, edge in enumerate(self.edges) if (edge == edge[0]).all())

    def reverse(self, walk: Walk) -> Walk:
        """A dot has no direction, and always goes by its first arc."""
        return (walk[0] & ~1,) if walk[0] // 2 in self.dots else tuple([arc ^ 1 for arc in reversed(walk)])

    def arc(self, arc: int) -> Points:
        return self.edges[arc // 2][:: -1 if arc % 2 else 1]

    def path(self, walk: Walk) -> Points:
        """The line that a pen would take along `walk`, straight across the junctions that it passes."""
        crossings = [False, *(self._crosses(*pair) for pair in pairwise(walk)), False]
        return np.concatenate([self._piece(arc, *ends) for arc, ends in zip(walk, pairwise(crossings), strict=True)])

    @cached_property
    def _pieces(self) -> dict[tuple[int, bool, bool], Points]:
        return {}

    def _piece(self, arc: int, from_junction: bool, to_junction: bool) -> Points:
        """An arc, less its start or its end where that is at a junction which the pen crosses."""
        if (key := (arc, from_junction, to_junction)) not in self._pieces:
            along = arc_lengths(points := self.arc(arc))
            margin = min(_BENT_BY_THINNING, along[-1] / 3)
            keep = (along >= margin * from_junction) & (along <= along[-1] - margin * to_junction)
            self._pieces[key] = points[keep] if keep.any() else points
        return self._pieces[key]

    def _crosses(self, arriving: int, leaving: int) -> bool:
        return bool(self.degrees[leaving] > 2) and leaving != arriving ^ 1
