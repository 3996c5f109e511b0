"""A study in one call: what the model makes of each participant's drawing of each item."""

import logging
from collections.abc import Callable, Generator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from gns_studio.api.display import Rows, Streamed, delegated
from gns_studio.api.parse_results import Ink, Parses
from gns_studio.api.parsing import parser
from gns_studio.api.progress import progress_bar
from gns_studio.api.reading import Inputs, Source
from gns_studio.api.scoring import drawn_type
from gns_studio.api.workers.jobs import Failed
from gns_studio.api.workers.pool import AnyWorkers, open_workers
from gns_studio.domains.models import AnyModel
from gns_studio.domains.priors import AnyPrior, load_prior, prior_source
from gns_studio.io.inputs import OFTEN_NOTES, inputs_below
from gns_studio.io.names import label_of
from gns_studio.io.sessions.items import Character
from gns_studio.model import sampling
from gns_studio.model.prior import PriorSource
from gns_studio.model.weights import Model
from gns_studio.settings import PARSES

COLUMNS = (
    *("participant", "item", "strokes", "log_prior", "surprisals", "weight", "agreement", "ambiguity"),
    *("trial", "name", "source", "error"),
)


@dataclass(frozen=True, eq=False, repr=False)
class Observation(Parses):
    """A `participant`'s drawing of a `stimulus`, with its parses.

    Its row has `participant`, `item`, `strokes` (the real count), `log_prior` (of the real strokes), `surprisals`,
    `weight`, `agreement`, `ambiguity`, `trial` (other labels), `name`, `source` and `error`. Each stroke's surprisal
    is its share of minus the log prior, in nats, with the choice to stop or go on after it. The weight is the real
    program's, or None if it is outside the space of programs.
    """

    surprisals: tuple[float, ...] = ()

    participant, stimulus, trial = delegated("item", "participant stimulus trial")

    def rows(self) -> Rows:
        own = (len(self.surprisals), -sum(self.surprisals), list(self.surprisals)) if self.surprisals else (None,) * 3
        found = (None,) * 3 if self.error else (self.drawn and self.drawn.weight, self.agreement, self.ambiguity)
        cells = (self.participant, self.stimulus, *own, *found, self.trial, self.name, self.source, self.error)
        return [dict(zip(COLUMNS, cells, strict=True))]


@Streamed
def study(
    source: Source,
    *,
    prior: AnyPrior | None = None,
    seed: int = 0,
    model: AnyModel = None,
    plain: bool = False,
    workers: AnyWorkers = 1,
) -> Generator[Observation, None, None]:
    """Parse and score a folder of participants' pen strokes. `rows()` then has a row for each drawing.

    A table's columns, or JSON's keys, name the participant and the item. Otherwise the participant is the sub-folder,
    the file if it holds many drawings, or the key of a dict. `prior` gives the log prior and the surprisals.
    """
    if isinstance(source, Mapping):
        for who, own in source.items():
            rows = study.each(own, prior=prior, seed=seed, model=model, plain=plain, workers=workers)
            yield from (replace(each, item=replace(each.item, participant=str(who))) for each in rows)
        return
    inputs = Inputs(source)
    texts = (each for root in inputs.paths for each in root.rglob("[!.]*") if each.suffix.lower() in OFTEN_NOTES)
    for path in (each for each in sorted(texts) if not any(inputs_below(each))):
        logging.getLogger(__name__).warning("%s has no strokes, and has no row.", path)
    with open_workers(model, workers) as pool, progress_bar("Drawings", inputs.count) as bar:
        chosen = prior_source(prior)
        work = partial(_observed, parser(pool.model, PARSES, seed, plain), chosen)
        resume = inputs.key if load_prior(chosen, pool.model).sha256 else None
        for ink, found in pool.beside(work, ((ink, ink.item) for ink in inputs), resume):
            fields, surprisals = ({"error": found.message}, ()) if isinstance(found, Failed) else found
            who, what, trial = _labels(ink, inputs.paths)
            item = replace(ink.item, participant=who, stimulus=what, trial=trial, **fields)
            yield Observation(item, ink.given, surprisals)
            bar.update()


def _labels(ink: Ink, folders: Sequence[Path]) -> tuple[str, str, str]:
    """The participant, the item and the trial. What the file does not say, its place does."""
    if (given := ink.given) is None:
        return ink.item.participant, ink.item.stimulus or ink.name, ink.item.trial
    path = Path(given.source)
    root = next((above for above in path.parents if above.resolve() in folders), path.parent)
    inner = path.relative_to(root).parts[:-1] or [
        path.stem if given.line else root.resolve().name * (len(folders) != 1)
    ]
    item = given.word or ((given.trial or ink.name) if given.line else label_of(path.stem))
    return given.participant or label_of(inner[0]), item, given.trial or label_of(" ".join(inner[1:]))


def _observed(
    parse: Callable[..., dict[str, Any]], prior: PriorSource, model: Model, character: Character
) -> tuple[dict[str, Any], tuple[float, ...]]:
    """A picture has no real strokes, and so no surprisals."""
    named, fields = load_prior(prior, model), parse(model, character)
    if character.drawing is None:
        return fields, ()
    trace = sampling.replay(named.prior, drawn_type(character, named))
    return fields, tuple(np.bincount(trace.owners, [-choice.log_prob for choice in trace.choices]).tolist())
