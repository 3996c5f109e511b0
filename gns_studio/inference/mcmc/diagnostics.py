"""Whether a run can be trusted."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from gns_studio.core.geometry import Ints
from gns_studio.inference.equivalence import EquivalenceClasses, parts_of
from gns_studio.inference.mcmc.run import Run
from gns_studio.inference.mcmc.visits import Visited, Visits, variation
from gns_studio.inference.parse import ParseResult

GOOD_RHAT = 1.1
APART, DIFFER = 0.9, 0.3
"""Total variations between the visits of two chains: they are stuck apart, and they do not yet agree."""
_FEWEST_STEPS = 20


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
    classes = EquivalenceClasses(space.graph, space.leaders)
    visits = (
        Visits(run, first, classes, tuple, [(each, each.weight) for each in result.parses]),
        Visits(run, first, classes, parts_of, [(each.orders[0], each.weight) for each in result.parts]),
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
        return False, "The chains are stuck in different structures, so their visits are not the posterior yet."
    if (worst := max((value for value in rhat.values() if value is not None), default=1)) >= GOOD_RHAT:
        return False, f"The chains need more steps to mix: R-hat is {worst:.2f}, and should be under {GOOD_RHAT}."
    if disagreement > DIFFER:
        return False, f"The chains need more steps to mix: the visits of two of them differ by {disagreement:.0%}."
    if (worth := min((value for value in ess.values() if value is not None), default=None)) is None:
        return True, "The chains agree: all hold one answer throughout, so R-hat is undefined."
    return True, f"The chains agree on the programs and the parts, and are worth about {worth:.0f} independent samples."
