"""Run Markov chains over the parses of a character."""

from collections import deque
from collections.abc import Generator, Sequence
from dataclasses import replace
from itertools import chain, cycle, islice

import numpy as np

from gns_studio.errors import InputError
from gns_studio.inference.graph import Walk, reverse
from gns_studio.inference.mcmc.moves import Proposer
from gns_studio.inference.mcmc.rewrites import Covering, covering_of
from gns_studio.inference.mcmc.run import Recorder, Run
from gns_studio.inference.mcmc.steps import take_steps
from gns_studio.inference.mcmc.target import Strokes, Target
from gns_studio.inference.parse import ParseResult
from gns_studio.inference.walks import segmentations
from gns_studio.model.prior import MAX_STROKES, Type
from gns_studio.model.weights import Model
from gns_studio.tasks import settings
from gns_studio.tasks.scoring import graph_and_odds, walks_of
from gns_studio.tasks.settings import ChainSettings, check_range

_POOL = 200
"""Segmentations that a jump can reach."""
SLOW_STEPS = 1000
"""Over all chains. A longer run takes seconds, and is worth a process of its own."""


def chains_in_steps(
    model: Model,
    result: ParseResult,
    chosen: ChainSettings,
    steps: int,
    start: Type | None = None,
    earlier: Run | None = None,
) -> Generator[Run, None, None]:
    """The run so far, every few tens of milliseconds, until each chain has taken `steps` more steps.

    The first chain starts from `start`, if that is given. To extend `earlier`, give the settings that made it.
    """
    done = earlier.length if earlier else 0
    check_range("The number of steps", steps, 1, settings.MAX_STEPS - done)
    calibration = model.weighing(chosen.plain)
    if chosen.beta is not None:
        calibration = replace(calibration, beta=chosen.beta)
    graph, table = graph_and_odds(model, result)
    target = Target(model.prior, calibration, result.image, graph, table)
    rng = np.random.default_rng(chosen.seed)
    pool = [each.walks for each in segmentations(graph, table, _POOL, rng) if target.allows(each.walks)]
    parses = [parse.walks for parse in result.parses]
    if earlier is None:
        first = [] if start is None else [walks_of(model, result, start)]
        starts = _starts(first + parses, pool, chosen.chains, rng)
        if len(starts[0]) > MAX_STROKES:
            raise InputError(f"On the skeleton, these strokes come to more than {MAX_STROKES}. Start from a parse.")
        strokes = [tuple(map(target.shapes.fitted, walks)) for walks in starts]
    else:
        starts = [list(map(earlier.walk, earlier.state(0, index))) for index in range(earlier.chains)]
        strokes = [_last_strokes(earlier, index, target) for index in range(earlier.chains)]
    states = target.score(strokes, [None] * len(strokes))
    recorder = Recorder(states, earlier)
    yield recorder.run()
    proposer = Proposer(target, pool + list(map(covering_of, starts + parses)), chosen.moves)
    for rounds in take_steps(target, proposer, states, chosen.seed, range(done + 1, done + steps + 1)):
        for each in rounds:
            recorder.add(each)
        yield recorder.run()


def run_chains(model: Model, result: ParseResult, chosen: ChainSettings, steps: int) -> Run:
    return deque(chains_in_steps(model, result, chosen, steps), maxlen=1)[0]


def _starts(
    parses: Sequence[Sequence[Walk]], pool: Sequence[Covering], count: int, rng: np.random.Generator
) -> list[Sequence[Walk]]:
    """Different segmentations, as far as there are any: the parses' own, and then the pool's in random orders."""
    distinct: dict[Covering, Sequence[Walk]] = {}
    for walks in parses:
        distinct.setdefault(covering_of(walks), walks)
    others = chain((covering for covering in pool if covering not in distinct), cycle([*distinct, *pool]))
    shuffled = (
        [
            reverse(covering[index]) if rng.random() < 0.5 else covering[index]
            for index in rng.permutation(len(covering))
        ]
        for covering in others
    )
    return list(islice(chain(distinct.values(), shuffled), count))


def _last_strokes(run: Run, index: int, target: Target) -> Strokes:
    return tuple(target.shapes.place(run.walk(row), run.stroke(row).controls) for row in run.state(run.length, index))
