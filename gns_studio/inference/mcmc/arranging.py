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
        self._kept = [walk for walk in before if undirected(walk) in covering]
        self._new = sorted(set(covering) - set(map(undirected, before)))
        arcs = [arc for walk in before for arc in walk]
        self._arcs = set(arcs)
        self._times = {arc // 2: time for time, arc in enumerate(arcs)}

    def sample(self, rng: np.random.Generator) -> list[Walk]:
        order = list(self._kept)
        for walk in self._new:
            directed = walk if rng.random() < self._forwards(walk) else reverse(walk)
            order.insert(pick(self._places(order, walk), rng), directed)
        return order

    def log_prob(self, after: Sequence[Walk]) -> float:
        """Only one run of choices gives `after`."""
        ranks = {undirected(walk): rank for rank, walk in enumerate(after)}
        order, total = list(self._kept), 0.0
        for walk in self._new:
            place = sum(ranks[undirected(other)] < ranks[walk] for other in order)
            if walk != reverse(walk):
                total += math.log(self._forwards(walk) if walk in after else 1 - self._forwards(walk))
            odds = self._places(order, walk)
            total += math.log(odds[place] / sum(odds))
            order.insert(place, walk)
        return total

    def _forwards(self, walk: Walk) -> float:
        agreement = sum((arc in self._arcs) - (arc ^ 1 in self._arcs) for arc in walk) / len(walk)
        return 1 / (1 + math.exp(-_KEEP_DIRECTION * agreement))

    def _places(self, order: Sequence[Walk], walk: Walk) -> list[float]:
        """The odds of each place in `order`."""
        time = self._time(walk)
        overtaken = accumulate((1 if self._time(other) > time else -1 for other in order), initial=0)
        return [_OVERTAKING**count for count in overtaken]

    def _time(self, walk: Walk) -> float:
        return sum(self._times[arc // 2] for arc in walk) / len(walk)


def pick(odds: Sequence[float], rng: np.random.Generator) -> int:
    """An index, in proportion to `odds`."""
    totals = list(accumulate(odds))
    return bisect(totals, rng.random() * totals[-1])
