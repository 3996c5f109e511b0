"""Parse characters, and weigh parses that were made by hand."""

import logging
import threading
from collections.abc import Callable, Generator, Iterable, Iterator
from dataclasses import replace
from functools import partial
from typing import Any, TypeVar

from gns_studio.api.display import Streamed
from gns_studio.api.pages import UNPARSED
from gns_studio.api.parse_results import Ink, Parses
from gns_studio.api.progress import progress_bar
from gns_studio.api.reading import Inputs, Source, advising_on_pages, framed
from gns_studio.api.workers.jobs import Failed
from gns_studio.api.workers.pool import AnyWorkers, Workers, open_workers
from gns_studio.core.framing import Adjustment, Framed
from gns_studio.core.parts import labels_of
from gns_studio.domains.models import AnyModel
from gns_studio.errors import InputError
from gns_studio.inference.parsing import parse_in_steps, weigh
from gns_studio.inference.search import finish
from gns_studio.io.sessions.items import Character, Parsed, Pinned, Provenance
from gns_studio.model.prior import Type
from gns_studio.model.weights import Model
from gns_studio.settings import MAX_PARSES, MAX_SEED, PARSES, check_range

_Owner = TypeVar("_Owner")


@Streamed
def parse(
    source: Source,
    *,
    k: int = PARSES,
    seed: int = 0,
    model: AnyModel = None,
    plain: bool = False,
    split: bool | None = None,
    workers: AnyWorkers = 1,
) -> Generator[Parses, None, None]:
    """Find up to `k` visibly different ways to draw each character, and as many ways to cut it into parts.

    Of a character only the ink is used, never the stroke order. A doodle's strokes are named as they were drawn.
    With `plain`, the weights are by Bayes' rule alone.
    """
    with open_workers(model, workers) as pool:
        inputs = Inputs(source, split, pool.model.frame)
        inks = (replace(ink, item=replace(ink.item, **UNPARSED)) if ink.item.parsed else ink for ink in inputs)
        for ink, found in each_of(pool, "Parsing", parser(pool.model, k, seed, plain), inputs, inks):
            yield Parses(found, ink.given)


def parser(model: Model, k: int, seed: int, plain: bool) -> "partial[dict[str, Any]]":
    check_range("k", k, 1, MAX_PARSES)
    check_range("The seed", seed, 0, MAX_SEED)
    if not (model.calibrated or plain):
        logging.getLogger(__name__).warning("This model's calibration is inherited. Run `gns-studio calibrate` on it.")
    return partial(parse_of, k, seed, plain)


def parse_of(k: int, seed: int, plain: bool, model: Model, character: Character) -> dict[str, Any]:
    """The fields that parsing changes. A parse that it has from this model stands, and so does any pinned one."""
    if character.error:
        raise InputError(character.error)
    if (own := character.parsed) and own.plain >= plain and own.provenance.same_model(Provenance.of(model)):
        return {}
    with advising_on_pages():
        return UNPARSED | {"parsed": finish(parsing(framed(character, model.frame), model, k, seed, plain))}


def each_of(
    pool: Workers,
    stage: str,
    work: Callable[[Model, Character], dict[str, Any]],
    inputs: Inputs,
    inks: Iterable[Ink] | None = None,
    slow: bool = False,
) -> Iterator[tuple[Ink, Character]]:
    """Each character, with the fields that `work` gives or else its error. Its picture need not come back."""
    with progress_bar(stage, inputs.count, unit=" characters") as bar:
        for ink, found in pool.beside(work, ((ink, ink.item) for ink in inks or inputs), inputs.key, slow):
            yield ink, replace(ink.item, **{"error": found.message} if isinstance(found, Failed) else found)
            bar.update()


def beside_the_caller(
    model: Model, pairs: Iterable[tuple[_Owner, Character]], workers: int, stopped: threading.Event
) -> Iterator[tuple[_Owner, dict[str, Any]]]:
    """The fields that parsing gives each, all from other processes. Those end soon after `stopped` is set."""
    with Workers(model, workers, stopped) as pool:
        for owner, found in pool.beside(_parsed, pairs, None):
            yield owner, {"error": found.message} if isinstance(found, Failed) else {"parsed": found}


def _parsed(model: Model, character: Character) -> Parsed:
    return finish(parsing(framed(character, model.frame), model))


def parsing(
    seen: Framed, model: Model, k: int = PARSES, seed: int = 0, plain: bool = False
) -> Generator[None, None, Parsed]:
    """It yields wherever the work may be paused or dropped."""
    result = yield from parse_in_steps(seen, model, k, seed, plain)
    return Parsed(result, k, plain, Provenance.of(model, seed), seen.used or Adjustment())


def parsing_again(character: Character, seen: Framed, model: Model, plain: bool) -> Generator[None, None, Character]:
    """With the count and the seed of any earlier parses, and with any pinned parse weighed afresh."""
    k, seed = (character.parsed.k, character.parsed.provenance.seed) if character.parsed else (PARSES, 0)
    parsed, old = (yield from parsing(seen, model, k, seed, plain)), character.pinned
    if old and bool(labels_of(old.program.strokes)) != bool(parsed.result.categories):  # It is of another domain.
        old = None
    return replace(character, parsed=parsed, pinned=old and pin(parsed, old.origin, old.program.strokes, model))


def pin(parsed: Parsed, origin: str, strokes: Type, model: Model) -> Pinned:
    """Any strokes, weighed in the posterior of `parsed`."""
    program, terms = weigh(model, parsed.result, strokes, parsed.plain)
    return Pinned(origin, program, terms, Provenance.of(model, parsed.provenance.seed))
