"""Run Markov chains over the parses of an image."""

import time
from collections.abc import Generator
from dataclasses import replace
from itertools import cycle, islice

import numpy as np

from gns_studio import settings
from gns_studio.errors import InputError
from gns_studio.inference.graph import Walks
from gns_studio.inference.mcmc.run import Recorder, Run
from gns_studio.inference.mcmc.steps import take_steps
from gns_studio.inference.move_kinds import ChainSettings, State
from gns_studio.inference.own import OwnPosterior
from gns_studio.inference.parse import ParseResult
from gns_studio.inference.parsing import posterior_of, program_of
from gns_studio.inference.posterior import Posterior
from gns_studio.model.prior import Type
from gns_studio.model.weights import Model
from gns_studio.settings import check_range

SLOW_STEPS = 4000
"""Over all chains. A longer run takes seconds, and is worth a process of its own."""
_PAUSE = 0.03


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
    if result.space is None:
        raise InputError("An earlier GNS Studio parsed this, so its chains only replay. Make it again to run more.")
    model = model.weighing(chosen.plain)
    if chosen.beta is not None:
        model = replace(model, calibration=replace(model.calibration, beta=chosen.beta))
    posterior = posterior_of(model, result)
    if not (moves := [move for move in posterior.moves if move in chosen.moves]):
        raise InputError(f"A doodle's strokes stay as they were drawn. Its moves are {', '.join(posterior.moves)}.")
    if earlier:
        programs = [tuple(map(earlier.walk, earlier.state(done, chain))) for chain in range(earlier.chains)]
    else:
        first = [] if start is None else [program_of(posterior, result, start)]
        programs = [*first, *_starts(posterior, result, chosen)][: chosen.chains]
    states = list(map(State, programs, posterior.log_joint(programs)))
    recorder, paused = Recorder(posterior.stroke, states, earlier), time.monotonic()
    yield recorder.run()
    for each in take_steps(posterior, states, moves, chosen.seed, range(done + 1, done + steps + 1)):
        recorder.add(each)
        if time.monotonic() - paused > _PAUSE:
            yield recorder.run()
            paused = time.monotonic()
    yield recorder.run()


def _starts(posterior: Posterior | OwnPosterior, result: ParseResult, chosen: ChainSettings) -> list[Walks]:
    """Far apart, or their agreement would show nothing: each way to cut it, all but the best in a random order."""
    rng = np.random.default_rng(chosen.seed)
    if not isinstance(posterior, Posterior):
        return posterior.starts(result, chosen.chains, rng)
    reverse = posterior.graph.reverse
    best, *others = islice(cycle(parts.orders[0].walks for parts in result.parts), chosen.chains)
    shuffled = ([walks[index] for index in rng.permutation(len(walks))] for walks in others)
    return [best, *(tuple(reverse(walk) if rng.random() < 0.5 else walk for walk in walks) for walks in shuffled)]
