"""Where a run has been, pooled as its result's parses and parts are."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import combinations

import numpy as np

from gns_studio.core.geometry import Floats
from gns_studio.core.spline import Stroke
from gns_studio.inference.equivalence import EquivalenceClasses, Signature
from gns_studio.inference.graph import Walks
from gns_studio.inference.mcmc.run import Run
from gns_studio.inference.parse import Parse

_FAVOURED = 0.2
"""The share of one chain's steps above which an entry that is not listed is compared too."""


@dataclass(frozen=True, eq=False)
class Visited:
    """A program that stands for all that look like it, or for all with its parts."""

    strokes: tuple[Stroke, ...]
    share: float
    """Of all the chains' steps after the warm-up. Like a weight, it leaves room for what is outside the space."""
    search_weight: float | None
    """None unless the search listed it."""
    at: tuple[int, int] | None
    """The step and chain of its best visit; None if it had none."""


class Visits:
    """Of the steps from `first` on, pooled by what `by` makes of their signatures."""

    def __init__(
        self,
        run: Run,
        first: int,
        classes: EquivalenceClasses,
        by: Callable[[Signature], Signature],
        listed: Sequence[tuple[Parse, float]],
    ) -> None:
        """`listed` has each of the search's entries, as a parse and a weight."""

        def signature(walks: Walks) -> Signature:
            return by(classes.of(walks))

        self._run, self._listed = run, [(signature(parse.walks), parse, weight) for parse, weight in listed]
        self._shares: dict[Signature, Floats] = defaultdict(lambda: np.zeros(run.chains))
        self._best: dict[Signature, tuple[float, int, int]] = {}
        walks = run.strokes["walk"][run.members].tolist()
        for chain in range(run.chains):
            steps, stays = np.unique(run.steps["state"][first:, chain], return_counts=True)
            rows = run.steps[steps, chain][["first", "count", "log_joint"]].tolist()
            for step, share, (start, count, log_joint) in zip(steps.tolist(), stays / stays.sum(), rows, strict=True):
                own = signature(tuple([run.walks[walk] for walk in walks[start : start + count]]))
                self._shares[own][chain] += share
                self._best[own] = max(self._best.get(own, (-np.inf, 0, 0)), (log_joint, step, chain))

    def entries(self, inside: float) -> tuple[Visited, ...]:
        """Those listed, in their order; and then any others that had more visits than the best of them."""
        means = {signature: inside * float(shares.mean()) for signature, shares in self._shares.items()}
        listed = [
            Visited(
                parse.strokes,
                means.get(signature, 0.0),
                weight,
                self._best[signature][1:] if signature in self._best else None,
            )
            for signature, parse, weight in self._listed
        ]
        others = [signature for signature in self._best if means[signature] > max(each.share for each in listed)]
        places = {
            signature: self._best[signature][1:]
            for signature in sorted(others, key=means.__getitem__, reverse=True)[: len(listed)]
        }
        missed = (
            Visited(tuple(map(self._run.stroke, self._run.state(*at))), means[signature], None, at)
            for signature, at in places.items()
        )
        return (*listed, *missed)

    def disagreement(self) -> float | None:
        """The most that two chains differ, in total variation over the listed entries and any that one favours."""
        favoured = (signature for signature, shares in self._shares.items() if shares.max() > _FAVOURED)
        table = np.array(
            [self._shares[signature] for signature in dict.fromkeys([*(each[0] for each in self._listed), *favoured])]
        )
        return max((variation(one, other) for one, other in combinations(table.T, 2)), default=None)


def variation(one: Floats, other: Floats) -> float:
    """The total variation between two lists of shares, each with one more for the remainder. It is from 0 to 1."""
    return float(np.abs(one - other).sum() + abs(one.sum() - other.sum())) / 2
