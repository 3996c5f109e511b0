"""Give new walks a direction and a place in the order, favouring those that their ink had before."""

import math
from bisect import bisect
from collections.abc import Sequence
from itertools import accumulate

import numpy as np

from gns_studio.inference.graph import Walk, reverse
from gns_studio.inference.mcmc.rewrites import Covering, undirected

_KEEP_DIRECTION = 1.0
"""The log odds of drawing a new walk as all its ink was drawn before."""
_OVERTAKING = math.exp(-1.0)
"""The factor on a place's odds for each stroke that it would put on the other side."""


class Arranger:
    """Walks that stay keep their order and direction. New ones are put in one at a time, in the covering's order."""

    def __init__(self, before: Sequence[Walk], covering: Covering) -> None:
        arcs = [arc for walk in before for arc in walk]
        edge_times = {arc // 2: time for time, arc in enumerate(arcs)}
        self._times = {walk: sum([edge_times[arc // 2] for arc in walk]) / len(walk) for walk in covering}
        """When each walk's ink was drawn before, on average."""
        old, drawn = list(map(undirected, before)), set(arcs)
        self._kept = {key: walk for key, walk in zip(old, before, strict=True) if key in self._times}
        self._forwards = {walk: _forwards(walk, drawn) for walk in covering if walk not in self._kept}

    def sample(self, rng: np.random.Generator) -> list[Walk]:
        order, directed = list(self._kept), dict(self._kept)
        for walk, chance in self._forwards.items():
            directed[walk] = walk if rng.random() < chance else reverse(walk)
            order.insert(pick(self._places(order, walk), rng), walk)
        return [directed[walk] for walk in order]

    def log_prob(self, after: Sequence[Walk]) -> float:
        """Only one run of choices gives `after`."""
        ranks = {undirected(walk): rank for rank, walk in enumerate(after)}
        order, total = list(self._kept), 0.0
        for walk, chance in self._forwards.items():
            place = bisect(order, ranks[walk], key=ranks.__getitem__)
            if walk != reverse(walk):
                total += math.log(chance if after[ranks[walk]] == walk else 1 - chance)
            odds = self._places(order, walk)
            total += math.log(odds[place] / sum(odds))
            order.insert(place, walk)
        return total

    def _places(self, order: Sequence[Walk], walk: Walk) -> list[float]:
        """The odds of each place in `order`."""
        time, odds = self._times[walk], [1.0]
        for other in order:
            odds.append(odds[-1] * _OVERTAKING if self._times[other] > time else odds[-1] / _OVERTAKING)
        return odds


def _forwards(walk: Walk, drawn: set[int]) -> float:
    """The chance of drawing `walk` as it is listed, given the arcs that were `drawn` before."""
    agreement = sum([(arc in drawn) - (arc ^ 1 in drawn) for arc in walk]) / len(walk)
    return 1 / (1 + math.exp(-_KEEP_DIRECTION * agreement))


def pick(odds: Sequence[float], rng: np.random.Generator) -> int:
    """An index, in proportion to `odds`."""
    totals = list(accumulate(odds))
    return bisect(totals, rng.random() * totals[-1])
