"""Where a run has been: its states, grouped into programs and segmentations that look alike."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import combinations
from typing import TypeAlias

import numpy as np

from gns_studio.inference.agreement import SHORTEST, Outline, matches
from gns_studio.inference.graph import Graph, Walk, reverse
from gns_studio.inference.mcmc.run import Run
from gns_studio.inference.parse import Parse
from gns_studio.ink.geometry import Floats, length
from gns_studio.ink.spline import Stroke

_Look: TypeAlias = tuple[int, ...]
"""A number for each stroke that counts: 2n for the n-th kind of stroke, and 2n + 1 for its reverse."""


@dataclass(frozen=True, eq=False)
class Visited:
    """A program, standing for all that look like it."""

    strokes: tuple[Stroke, ...]
    share: float
    """Of all the chains' steps after the warm-up."""
    search_weight: float | None
    """None unless the search offered it."""
    at: tuple[int, int] | None
    """The step and chain of its best visit; None if it had none."""


class Looks:
    """Sorts walks into kinds by the rule that parses are compared with. The first of a kind defines it."""

    def __init__(self, graph: Graph, parses: Sequence[Parse]) -> None:
        self._graph = graph
        self._outlines: list[Floats] = []
        self._kinds: dict[Walk, tuple[int, bool]] = {}
        self.searched: dict[_Look, list[Parse]] = defaultdict(list)
        for parse in parses:
            self.searched[self.of(parse.walks)].append(parse)

    def of(self, walks: Sequence[Walk]) -> _Look:
        kinds = [self._kinds.get(walk) or self._sort(walk) for walk in walks]
        return tuple(kind for kind, counts in kinds if counts) or tuple(kind for kind, _ in kinds)

    def _sort(self, walk: Walk) -> tuple[int, bool]:
        path = self._graph.path(walk)
        (points,) = Outline.of([path]).points
        alike = np.flatnonzero(matches(np.reshape(self._outlines, (-1, *points.shape)), points))
        kind = int(alike[0]) if len(alike) else len(self._outlines)
        if not len(alike):
            self._outlines += [points, points[::-1]]
        # A dot or a retraced line looks the same in both directions.
        back = kind if matches(points, points[::-1]) else kind ^ 1
        counts = length(path) >= SHORTEST
        self._kinds[reverse(walk)], self._kinds[walk] = (back, counts), (kind, counts)
        return kind, counts


class Visits:
    """Of the steps from `first` on."""

    def __init__(self, run: Run, first: int, looks: Looks) -> None:
        self._run, self._looks = run, looks
        self._shares: dict[_Look, list[float]] = defaultdict(lambda: [0.0] * run.chains)
        self._best: dict[_Look, tuple[float, int, int]] = {}
        walks = run.strokes["walk"][run.members]
        for chain in range(run.chains):
            steps, stays = np.unique(run.steps["state"][first:, chain], return_counts=True)
            rows = run.steps[steps, chain][["first", "count", "log_joint"]].tolist()
            for step, share, (start, count, log_joint) in zip(steps.tolist(), stays / stays.sum(), rows, strict=True):
                look = looks.of([run.walks[walk] for walk in walks[start : start + count].tolist()])
                self._shares[look][chain] += share
                self._best[look] = max(self._best.get(look, (-np.inf, 0, 0)), (log_joint, step, chain))

    def programs(self, count: int) -> tuple[Visited, ...]:
        """The `count` most visited, and then any others that the search offered."""
        ranked = sorted(self._best, key=lambda look: -sum(self._shares[look]))
        shown = dict.fromkeys([*ranked[:count], *self._looks.searched])
        return tuple(sorted(map(self._visited, shown), key=lambda each: -each.share))

    def disagreement(self) -> float | None:
        """The most that two chains differ in their visits to segmentations: total variation, from 0 to 1."""
        shares: dict[_Look, Floats] = defaultdict(lambda: np.zeros(self._run.chains))
        for look, own in self._shares.items():
            shares[tuple(sorted(kind // 2 for kind in look))] += own
        pairs = combinations(np.array(list(shares.values())).T, 2)
        return max((float(np.abs(one - other).sum() / 2) for one, other in pairs), default=None)

    def _visited(self, look: _Look) -> Visited:
        parses = self._looks.searched.get(look, [])
        weight = sum(parse.weight for parse in parses) if parses else None
        if look not in self._best:
            return Visited(parses[0].concept, 0.0, weight, None)
        _, step, chain = self._best[look]
        strokes = tuple(map(self._run.stroke, self._run.state(step, chain)))
        return Visited(strokes, float(np.mean(self._shares[look])), weight, (step, chain))
