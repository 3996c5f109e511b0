"""Whether a run can be trusted: R-hat, ESS, and its visits beside each other and beside the search's weights."""

import math
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from itertools import combinations

import numpy as np
from numpy.typing import NDArray

from gns_studio.core.geometry import Floats, Ints
from gns_studio.core.spline import Stroke
from gns_studio.inference.agreement import EquivalenceClasses, NamedClasses, Signature
from gns_studio.inference.graph import Walk
from gns_studio.inference.mcmc.run import Run, warm_up_of
from gns_studio.inference.parse import Parse, ParseResult

GOOD_RHAT = 1.1
APART, DIFFER = 0.9, 0.3
"""Total variations between the visits of two chains: they are stuck apart, and they do not yet agree."""
_FAVOURED = 0.2
"""The share of one chain's steps above which an entry that is not listed is compared too."""
_FEWEST_STEPS = 20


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
        classes: EquivalenceClasses | NamedClasses,
        by: Callable[[Signature], Signature],
        listed: Sequence[tuple[Parse, float]],
    ) -> None:
        """`listed` has each of the search's entries, as a parse and a weight."""
        self._run, self._listed = run, [(by(classes.of(parse.walks)), parse, weight) for parse, weight in listed]
        self._shares: dict[Signature, Floats] = defaultdict(lambda: np.zeros(run.chains))
        self._best: dict[Signature, tuple[float, int, int]] = {}
        walks = run.strokes["walk"][run.members].tolist()
        for chain in range(run.chains):
            steps, stays = np.unique(run.steps["state"][first:, chain], return_counts=True)
            rows = run.steps[steps, chain][["first", "count", "log_joint"]].tolist()
            for step, share, (start, count, log_joint) in zip(steps.tolist(), stays / stays.sum(), rows, strict=True):
                own = by(classes.of([run.walks[walk] for walk in walks[start : start + count]]))
                self._shares[own][chain] += share
                self._best[own] = max(self._best.get(own, (-np.inf, 0, 0)), (log_joint, step, chain))

    def entries(self, inside: float) -> tuple[Visited, ...]:
        """Those listed, in their order; and then any others that had more visits than the best of them."""
        means = {signature: inside * float(shares.mean()) for signature, shares in self._shares.items()}
        places = {signature: best[1:] for signature, best in self._best.items()}
        listed = [
            Visited(parse.strokes, means.get(signature, 0.0), weight, places.get(signature))
            for signature, parse, weight in self._listed
        ]
        others = [signature for signature in places if means[signature] > max(each.share for each in listed)]
        missed = [
            Visited(tuple(map(self._run.stroke, self._run.state(*places[each]))), means[each], None, places[each])
            for each in sorted(others, key=means.__getitem__, reverse=True)[: len(listed)]
        ]
        return (*listed, *missed)

    def disagreement(self) -> float | None:
        """The most that two chains differ, in total variation over the listed entries and any that one favours."""
        favoured = (signature for signature, shares in self._shares.items() if shares.max() > _FAVOURED)
        compared = dict.fromkeys([*(each[0] for each in self._listed), *favoured])
        table = np.array([self._shares[signature] for signature in compared])
        return max((variation(one, other) for one, other in combinations(table.T, 2)), default=None)


class Whereabouts:
    """Which of a result's ways to cut each chain is in, step by step. One past the last stands for all the others."""

    def __init__(self, result: ParseResult) -> None:
        assert result.space
        self._classes, self._other = result.space.classes(), len(result.parts)
        self._listed = {self._cut(each.orders[0].walks): index for index, each in enumerate(result.parts)}
        self._accepted = bytearray()
        """Those of the proposals, row by row of the run's steps."""

    def of(self, run: Run) -> NDArray[np.int8]:
        """Indexed [step, chain]. Each run that it is given must go on from the last."""
        for accepted, first, count in run.steps.ravel()[len(self._accepted) :][["accepted", "first", "count"]].tolist():
            cut = self._cut(map(run.walk, run.members[first : first + count])) if accepted else None
            self._accepted.append(self._listed.get(cut or (), self._other))
        return np.take_along_axis(np.array(self._accepted, np.int8).reshape(run.steps.shape), run.steps["state"], 0)

    def _cut(self, walks: Iterable[Walk]) -> Signature:
        return self._classes.parts_of(self._classes.of(walks))


def visits_until(result: ParseResult, places: NDArray[np.int8], step: int) -> Floats:
    """Of each of the result's parts, as the diagnosis would give them if the run had stopped at this step."""
    assert result.space
    counted = places[min(warm_up_of(step) + 1, step) : step + 1].ravel()
    return result.space.share * np.bincount(counted, minlength=len(result.parts) + 1)[:-1] / len(counted)


def variation(one: Floats, other: Floats) -> float:
    """The total variation between two lists of shares, each with one more for the remainder. It is from 0 to 1."""
    return float(np.abs(one - other).sum() + abs(one.sum() - other.sum())) / 2


@dataclass(frozen=True)
class Tally:
    accepted: int
    rejected: int
    impossible: int

    @property
    def rate(self) -> float | None:
        """An impossible move counts as rejected. None if the move was never tried."""
        tried = self.accepted + self.rejected + self.impossible
        return self.accepted / tried if tried else None


@dataclass(frozen=True, eq=False)
class Diagnosis:
    """All but `moves` leave out the warm-up. `rhat` and `ess` are None where they are undefined."""

    rhat: dict[str, float | None]
    """Rank-normalised and split, for "log_joint" and "stroke_count"."""
    ess: dict[str, float | None]
    """Bulk effective sample size, over all chains, for the same."""
    disagreement: float | None
    """The greater of `Visits.disagreement` by program and by parts. None for a single chain."""
    mixed: bool
    sentence: str
    moves: dict[str, Tally]
    programs: tuple[Visited, ...]
    parts: tuple[Visited, ...]
    """Each opens with the result's own, in their order."""


def gap_to_weights(entries: Sequence[Visited], inside: float) -> float:
    """The total variation between the visits and the search's weights, given that the program is in the space."""
    listed = np.array([(each.share, each.search_weight) for each in entries if each.search_weight is not None])
    return variation(*listed.T / inside)


def diagnosis_of(result: ParseResult, run: Run) -> Diagnosis:
    from arviz_stats.base.array import array_stats  # It takes most of a second, and a saved diagnosis needs none of it.

    first = min(run.warm_up + 1, run.length)
    traces = {"log_joint": run.steps["log_joint"][first:].T, "stroke_count": run.stroke_counts()[first:].T}
    # Where no chain moves, the formulas give NaN, 1e16 or a perfect ESS.
    moving = {name: run.length >= _FEWEST_STEPS and bool(np.ptp(trace, axis=1).any()) for name, trace in traces.items()}
    rhat, ess = (
        {name: _finite(measure, trace) if moving[name] else None for name, trace in traces.items()}
        for measure in (array_stats.rhat, array_stats.ess)
    )
    tallies = {move: Tally(*row) for move, row in zip(run.moves, run.outcomes().tolist(), strict=True)}
    if (space := result.space) is None or run.is_earlier:
        return Diagnosis(rhat, ess, None, False, "An earlier GNS Studio left this run unfinished.", tallies, (), ())
    classes = space.classes()
    visits = (
        Visits(run, first, classes, tuple, [(each, each.weight) for each in result.parses]),
        Visits(run, first, classes, classes.parts_of, [(each.orders[0], each.weight) for each in result.parts]),
    )
    disagreement = max((gap for each in visits if (gap := each.disagreement()) is not None), default=None)
    programs, parts = (each.entries(space.share) for each in visits)
    mixed, sentence = _verdict(run.length, traces["stroke_count"], rhat, ess, disagreement)
    if mixed and max(gap_to_weights(each, space.share) for each in (programs, parts)) > DIFFER:
        sentence += " Their visits differ from the weights: either the search missed something, or the settings differ."
    return Diagnosis(rhat, ess, disagreement, mixed, sentence, tallies, programs, parts)


def _finite(measure: Callable[[np.ndarray], float], trace: np.ndarray) -> float | None:
    with np.errstate(divide="ignore", invalid="ignore"):
        value = float(measure(trace.astype(float)))
    return value if math.isfinite(value) else None


def _verdict(
    steps: int, counts: Ints, rhat: dict[str, float | None], ess: dict[str, float | None], disagreement: float | None
) -> tuple[bool, str]:
    if steps < _FEWEST_STEPS:
        return False, f"Too few steps to judge: R-hat and ESS need at least {_FEWEST_STEPS}."
    if disagreement is None:
        return False, "One chain cannot show that it has mixed. Run two or more to get R-hat."
    if disagreement >= APART or (np.ptp(counts) and not np.ptp(counts, axis=1).any()):
        return False, "The chains are stuck in different structures, so their visits are not the posterior. Run longer."
    if (worst := max((value for value in rhat.values() if value is not None), default=1)) >= GOOD_RHAT:
        return False, f"The chains need more steps to mix: R-hat is {worst:.2f}, and should be under {GOOD_RHAT}."
    if disagreement > DIFFER:
        return False, f"The chains need more steps to mix: the visits of two of them differ by {disagreement:.0%}."
    if (worth := min((value for value in ess.values() if value is not None), default=None)) is None:
        return True, "The chains agree: all hold one answer throughout, so R-hat is undefined."
    return True, f"The chains agree on the programs and the parts, and are worth about {worth:.0f} independent samples."
