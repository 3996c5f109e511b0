"""How well and how fast chains mix."""

import time
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

import numpy as np

from gns_studio.api.experiments.statistics import failures, median, percentile, rate
from gns_studio.api.workers.pool import Workers
from gns_studio.core.geometry import Bitmap
from gns_studio.core.records import Intervals, Measurement, Plot, Record, Series
from gns_studio.domains.characters.omniglot import held_out, subset
from gns_studio.errors import InputError
from gns_studio.inference.mcmc.chains import SLOW_STEPS, chains_in_steps
from gns_studio.inference.mcmc.diagnostics import APART, GOOD_RHAT, Diagnosis, diagnosis_of, gap_to_weights
from gns_studio.inference.move_kinds import MOVES, ChainSettings, label_of
from gns_studio.inference.parsing import parse_in_steps
from gns_studio.inference.search import finish
from gns_studio.io.pictures.framing import frame_picture
from gns_studio.model.weights import Model

_TIMED_STEPS = 1000
_WORST_RHAT = 1.5
"""Where the plot is cut off, since chains that are stuck apart can have any R-hat."""
_WATCHED = {"log_joint": "log joint", "stroke_count": "stroke count"}


@dataclass(frozen=True, eq=False)
class _Outcome:
    diagnosis: Diagnosis
    seconds: float
    seconds_to_timed_steps: float | None
    bytes_a_step: float
    inside: float


def run(
    workers: Workers,
    data: Path,
    n: int,
    validation: bool,
    chains: int,
    steps: int,
    beta: float | None,
    moves: frozenset[str],
    seed: int,
) -> Iterator[Record]:
    """An image that the parser refuses counts as not mixed.

    Times leave out the search that comes first. They are one thread's processor time, so a run is not charged for
    waiting while other workers have the cores.
    """
    chosen, (omniglot, items) = ChainSettings(chains, seed, beta, moves), held_out(data, workers.model, validation)
    images, work = list(map(omniglot.image, subset(items, n, seed))), partial(_outcome, chosen, steps)
    results = yield from workers.all("Running chains", work, images, slow=chains * steps >= SLOW_STEPS)
    outcomes = [each for each in results if isinstance(each, _Outcome)]
    diagnoses = [each.diagnosis for each in outcomes]
    refused = [False] * (len(images) - len(outcomes))

    yield Measurement("images", f"Images, each with {chosen.chains} chains of {steps} steps", len(images))
    yield from failures(results)
    mixed = [each.mixed for each in diagnoses] + refused
    rows = [rate("mixed", f"Mixed: each R-hat under {GOOD_RHAT}, and the visits agree", mixed)]
    levels, curves = np.linspace(1, _WORST_RHAT, 101), []
    for name, title in _WATCHED.items():
        values = [value for each in diagnoses if (value := each.rhat[name]) is not None]
        label = f"R-hat of the {title} under {GOOD_RHAT} ({len(values)} vary)"
        rows.append(rate(f"rhat_{name}", label, [value < GOOD_RHAT for value in values]))
        if values:
            shares = 100 * np.less_equal.outer(values, levels).mean(0)
            curves.append(Series(title.capitalize(), np.column_stack([levels, shares]), joined=True))
    gaps = [each.disagreement for each in diagnoses if each.disagreement is not None]
    rows.append(rate("stuck_apart", "Stuck in different structures", [gap >= APART for gap in gaps]))
    yield from rows
    yield Intervals(f"Mixing of {chosen.chains} chains of {steps:,} steps", "Images (%)", tuple(rows))
    yield Plot("R-hat, image by image", "R-hat", "Images at or under it (%)", tuple(curves))
    yield median("disagreement", "Visits: widest gap of two chains, median", gaps)
    yield percentile("disagreement_p90", "The same, 90th percentile", gaps, 90)
    for name in ("programs", "parts") if outcomes else ():
        apart = np.mean([gap_to_weights(getattr(each.diagnosis, name), each.inside) for each in outcomes])
        label = f"Visits against the weights of the {name}: total variation, mean"
        yield Measurement(f"gap_{name}", label, float(apart))
    for name, title in _WATCHED.items():
        speeds = [ess / each.seconds for each in outcomes if (ess := each.diagnosis.ess[name]) is not None]
        yield median(f"ess_{name}_per_second", f"Effective samples of the {title}, median", speeds, "/s")
    timed = [each.seconds_to_timed_steps for each in outcomes if each.seconds_to_timed_steps is not None]
    yield median("seconds_1000", f"{chosen.chains} chains of {_TIMED_STEPS} steps, processor time, median", timed, "s")
    yield median("seconds", "The whole run, processor time, median", [each.seconds for each in outcomes], "s")
    sizes = [each.bytes_a_step / 10 for each in outcomes]
    yield median("records", "Records of 100,000 steps, median", sizes, "MB")
    yield Measurement("records_most", "The same, at most", max(sizes, default=None), "MB")
    yield from _acceptance(diagnoses)


def _outcome(chosen: ChainSettings, steps: int, model: Model, image: Bitmap) -> _Outcome | None:
    try:
        result = finish(parse_in_steps(frame_picture(~image), model, seed=chosen.seed))
    except InputError:
        return None
    start, timed = time.thread_time(), None
    for run in chains_in_steps(model, result, chosen, steps):
        if timed is None and run.length >= _TIMED_STEPS:
            timed = time.thread_time() - start
    seconds = max(time.thread_time() - start, time.get_clock_info("thread_time").resolution)
    inside = result.space.share if result.space else 1
    return _Outcome(diagnosis_of(result, run), seconds, timed, run.nbytes / run.steps.size, inside)


def _acceptance(diagnoses: Sequence[Diagnosis]) -> Iterator[Record]:
    both = [sum(bool(tally.accepted and tally.rejected) for tally in each.moves.values()) for each in diagnoses]
    yield median("moves_both_ways", "Kinds of move both accepted and rejected in a run, median", both)
    rows = []
    for move in MOVES:
        accepted = sum(each.moves[move].accepted for each in diagnoses)
        possible = accepted + sum(each.moves[move].rejected for each in diagnoses)
        share = 100 * accepted / possible if possible else None
        yield (row := Measurement(f"acceptance_{move.value}", f"{label_of(move)}: accepted, when possible", share, "%"))
        rows.append(replace(row, label=label_of(move)))
    yield Intervals("Acceptance by move", "Accepted, when possible (%)", tuple(rows), 0.0)
