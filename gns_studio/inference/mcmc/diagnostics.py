"""Whether a run can be trusted."""

import math
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from gns_studio.inference.mcmc.kinds import MOVES, Move
from gns_studio.inference.mcmc.run import Run
from gns_studio.inference.mcmc.visits import Looks, Visited, Visits
from gns_studio.inference.parse import ParseResult
from gns_studio.inference.skeleton import skeleton_graph
from gns_studio.ink.geometry import Ints

GOOD_RHAT = 1.1
APART = 0.9
"""Chains whose visits to segmentations differ by this much are stuck in different structures."""
_DIFFER = 0.35
_FEWEST_STEPS = 20
_PROGRAMS = 12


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
    """See `Visits.disagreement`. None for a single chain."""
    mixed: bool
    sentence: str
    moves: dict[Move, Tally]
    programs: tuple[Visited, ...]


def diagnosis_of(result: ParseResult, run: Run) -> Diagnosis:
    return diagnose(run, Looks(skeleton_graph(result.image), result.parses))


def diagnose(run: Run, looks: Looks) -> Diagnosis:
    from arviz_stats.base.array import array_stats  # It takes most of a second, and a saved diagnosis needs none of it.

    first = min(run.warm_up + 1, run.length)
    traces = {"log_joint": run.steps["log_joint"][first:].T, "stroke_count": run.stroke_counts()[first:].T}
    # Where no chain moves, the formulas give NaN, 1e16 or a perfect ESS.
    moving = {name: run.length >= _FEWEST_STEPS and bool(np.ptp(trace, axis=1).any()) for name, trace in traces.items()}
    rhat, ess = (
        {name: _finite(measure, trace) if moving[name] else None for name, trace in traces.items()}
        for measure in (array_stats.rhat, array_stats.ess)
    )
    visits = Visits(run, first, looks)
    disagreement = visits.disagreement()
    mixed, sentence = _verdict(run.length, traces["stroke_count"], rhat, ess, disagreement)
    tallies = {move: Tally(*row) for move, row in zip(MOVES, run.outcomes().tolist(), strict=True)}
    return Diagnosis(rhat, ess, disagreement, mixed, sentence, tallies, visits.programs(_PROGRAMS))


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
    constant = not np.ptp(counts, axis=1).any()
    if disagreement >= APART or (constant and np.ptp(counts)):
        return False, "The chains are stuck in different structures, so their visits are not the posterior yet."
    if rhat["log_joint"] is None:
        return False, "No chain has moved since the warm-up, so R-hat is undefined. Lower beta, or allow more moves."
    if (worst := max(value for value in rhat.values() if value is not None)) >= GOOD_RHAT:
        return False, f"The chains need more steps to mix: R-hat is {worst:.2f}, and should be under {GOOD_RHAT}."
    worth = min(value for value in ess.values() if value is not None)
    sentence = f"The chains agree (R-hat under {GOOD_RHAT}), and are worth about {worth:.0f} independent samples."
    if disagreement > _DIFFER:
        sentence += " They still divide their time differently between segmentations, so the shares are rough."
    elif constant:
        sentence += " All hold the same number of strokes throughout, so its R-hat is undefined."
    return True, sentence
