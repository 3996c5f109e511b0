"""Run Markov chains over the parses of characters."""

from collections.abc import Callable, Collection, Generator, Iterator
from dataclasses import replace
from functools import partial
from multiprocessing import parent_process
from typing import Any

from gns_studio.api.display import Streamed
from gns_studio.api.parse_results import Chains
from gns_studio.api.parsing import each_of, parser
from gns_studio.api.progress import progress_bar
from gns_studio.api.reading import Inputs, Source
from gns_studio.api.workers.pool import AnyWorkers, open_workers
from gns_studio.domains.models import AnyModel
from gns_studio.errors import InputError
from gns_studio.inference.mcmc.chains import SLOW_STEPS, chains_in_steps
from gns_studio.inference.mcmc.diagnostics import Diagnosis, diagnosis_of
from gns_studio.inference.move_kinds import MOVES, ChainSettings, Move
from gns_studio.io.sessions.items import ChainRun, Character, Parsed, Provenance
from gns_studio.model.prior import Type
from gns_studio.model.weights import Model
from gns_studio.settings import CHAINS, MAX_STEPS, PARSES, STEPS, check_range


@Streamed
def chains(
    source: Source,
    *,
    chains: int = CHAINS,
    steps: int = STEPS,
    beta: float | None = None,
    moves: Collection[str] = MOVES,
    k: int = PARSES,
    seed: int = 0,
    model: AnyModel = None,
    plain: bool = False,
    split: bool | None = None,
    workers: AnyWorkers = 1,
) -> Generator[Chains, None, None]:
    """Run Metropolis-Hastings chains over each character's parses. Given one parse, the first chain starts there.

    `beta` is the power of the image likelihood, and by default the calibration's. `moves` names those to use.
    """
    check_range("The number of steps", steps, 1, MAX_STEPS)
    if unknown := set(moves) - set(MOVES):
        raise InputError(f"There is no move {min(unknown)!r}. Choose from {', '.join(MOVES)}.")
    chosen = ChainSettings(chains, seed, beta, frozenset(map(Move, moves)), plain)
    with open_workers(model, workers) as pool:
        inputs = Inputs(source, split, pool.model.frame)
        work = partial(_with_run, parser(pool.model, k, seed, plain), chosen, steps)
        for ink, found in each_of(pool, "Characters", work, inputs, slow=chains * steps >= SLOW_STEPS):
            yield Chains(found, ink.given)


def running(
    parsed: Parsed, model: Model, chosen: ChainSettings, steps: int, start: Type = (), earlier: ChainRun | None = None
) -> Iterator[ChainRun]:
    """The run so far, every few tens of milliseconds. To extend `earlier`, give the settings that made it."""
    made = Provenance.of(model, chosen.seed)
    if earlier and not earlier.provenance.same_model(made):
        raise InputError("This run was made with other weights, so these cannot extend it. Press Run for a new one.")
    for run in chains_in_steps(model, parsed.result, chosen, steps, start or None, earlier.run if earlier else None):
        yield ChainRun(run, None, chosen, start, made)


def diagnosed(parsed: Parsed, run: ChainRun) -> Diagnosis:
    return run.diagnosis or diagnosis_of(parsed.result, run.run)


def _with_run(
    parse: Callable[..., dict[str, Any]], chosen: ChainSettings, steps: int, model: Model, character: Character
) -> dict[str, Any]:
    character = replace(character, **(changed := parse(model, character)))
    assert character.parsed
    start = character.pinned.program.strokes if character.pinned else ()
    with progress_bar("Chains", steps, unit=" steps", disable=parent_process() is not None) as bar:
        for latest in running(character.parsed, model, replace(chosen, plain=character.parsed.plain), steps, start):
            bar.update(latest.run.length - bar.n)
    return changed | {"runs": (*character.runs, replace(latest, diagnosis=diagnosed(character.parsed, latest)))}
