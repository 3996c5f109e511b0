"""Imagine new concepts, and keep only those that suit an experiment."""

from collections.abc import Generator, Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial
from itertools import count, islice
from pathlib import Path
from typing import TypeAlias, cast

import numpy as np

from gns_studio.api.classifying import glyph_for
from gns_studio.api.display import Streamed
from gns_studio.api.orders import Branch, Opening, Order, sample_name
from gns_studio.api.progress import progress_bar
from gns_studio.api.reading import Inputs, Source, advising_on_pages
from gns_studio.api.results import Concept
from gns_studio.api.sketch import off_page
from gns_studio.api.workers.jobs import Failed
from gns_studio.api.workers.pool import AnyWorkers, open_workers
from gns_studio.api.workers.resume import digest
from gns_studio.core.distances import modified_hausdorff
from gns_studio.core.framing import frame_drawing, placed
from gns_studio.core.geometry import Drawing, Frame, Points
from gns_studio.core.parts import labels_of
from gns_studio.core.spline import type_of
from gns_studio.domains.characters.like import Like, check_examples
from gns_studio.domains.characters.priors.names import ALPHABETS
from gns_studio.domains.models import AnyModel
from gns_studio.domains.priors import AnyPrior, NamedPrior, load_prior, prior_source
from gns_studio.errors import InputError
from gns_studio.inference.agreement import Outline
from gns_studio.inference.parsing import parse_in_steps
from gns_studio.inference.search import finish
from gns_studio.io.sessions.items import Character, Provenance, SampleKind, Samples, as_name
from gns_studio.model import sampling
from gns_studio.model.prior import Choice, Prior, PriorSource, Trace, Type, Until, Value, given_in, is_cut
from gns_studio.model.weights import Model
from gns_studio.plot.products import MAX_CELLS
from gns_studio.settings import CONCEPTS, MAX_LIKE, TEMPERATURE, check_range

_Drawn: TypeAlias = tuple[Type, Trace | float]
"""A concept's strokes, with its whole trace or only its log prior."""
MAX_APART = 1000
"""Concepts that are kept apart. Each is compared with all the others."""
_PATIENCE = 500
"""Candidates in a row that may fail."""


@Streamed
def sample(
    n: int = CONCEPTS,
    *,
    temperature: float = TEMPERATURE,
    seed: int = 0,
    model: AnyModel = None,
    prior: AnyPrior | None = None,
    category: str | None = None,
    like: Source = None,
    condition: object = None,
    given: Drawing | Sequence[Choice] = (),
    strokes: int | None = None,
    apart: float = 0.0,
    inside: bool = False,
    own_parts: bool = False,
    split: bool | None = None,
    traces: bool | None = None,
    workers: AnyWorkers = 1,
) -> Generator[Concept, None, None]:
    """Draw `n` concepts. A lower temperature gives tidier, more typical ones.

    They come from the model's prior, or from another `prior`: its name, its file or an object with a `sample` method.
    Doodles are of a `category`, such as "pig", the blend "pig + duck", or "pig with wings", which is lent a part.
    Characters may follow the style of up to ten others that they should be `like`, and any prior a `condition`
    that it takes. Each opens with what is `given`: an unfinished `Drawing` in the model's frame, or a concept's first
    choices.

    For stimuli, each can have just so many `strokes`, lie `inside` the frame, be at least `apart` pixels from the
    others, and parse into its `own_parts`. `traces` keeps every choice in memory, as it does for up to 1,000 concepts.
    """
    sampling.check_sampling(n, temperature, seed)
    check_range("The least distance", apart, 0.0, 100.0)
    if apart and n > MAX_APART:
        raise InputError(f"At most {MAX_APART:,} concepts can be kept apart.")
    if sum(each is not None for each in (category, like, condition)) > 1:
        raise InputError("Give only one of a category, examples to be like, and a condition.")
    if category is not None and not (isinstance(category, str) and category.strip()):
        raise InputError(f"A category is given in words, and not as {category!r}.")
    whole = n <= MAX_CELLS if traces is None else traces
    with open_workers(model, workers) as pool, progress_bar("Sampling", n, unit=" concepts") as bar:
        examples = () if like is None else examples_in(like, split, pool.model)
        source = replace(
            prior_source(prior or (ALPHABETS if examples else None)), condition=examples or category or condition
        )
        named, selecting = load_prior(source, pool.model), apart or inside or own_parts
        values, own = _opening(given, named)
        item = _samples(sample_name(named.name, seed, examples or category), source, named, pool.model, seed)
        item = replace(item, kind="alphabet" if examples else "concepts", own=own)
        size = sampling.batch_size(_held(named, strokes))
        work = partial(_batch, source, temperature, seed, values, strokes, inside, own_parts, whole)
        # Whole traces are too large to keep for another run, and nothing says what the user's own object would draw.
        resume = None if whole or condition is not None or not named.sha256 else "sample"
        batches = pool.map(work, count(0, size) if selecting else range(0, n, size), resume)
        made_with = {"command": "sample", "n": n, "temperature": temperature, "prior": named.sha256, "seed": seed}
        made_with["demands"] = digest((examples or category or (), values, strokes, apart, inside, own_parts))
        replay = partial(_replayed, source, pool.model, temperature, values)
        for number, (drawn, made) in enumerate(islice(kept_apart(_flat(batches), apart), n), 1):
            name = f"concept{number:0{len(str(n))}}"
            if isinstance(made, Trace):
                yield Concept(item, name, number, drawn, made.log_prior, made.cut, made, made_with)
            else:
                yield Concept(item, name, number, drawn, made, is_cut(drawn), replay, made_with)
            bar.update()


def examples_in(like: Source, split: bool | None, model: Model) -> tuple[Type, ...]:
    """One that cannot be read is an error, since the concepts would depend on it."""
    inks, examples = list(islice(Inputs(like, split), MAX_LIKE + 1)), []
    check_examples(len(inks))
    for ink in inks:
        try:
            with advising_on_pages():
                examples.append(example_of(ink.item, model))
        except InputError as error:
            raise InputError(f"{ink.source or ink.name}: {error}") from error
    return tuple(examples)


def example_of(character: Character, model: Model) -> Type:
    """Its pinned parse, or else its best."""
    return type_of(glyph_for(0, model, character).strokes)


def imagining(
    orders: Sequence[Order], kind: SampleKind, n: int, temperature: float, seed: int, model: Model
) -> Generator[list[Samples] | None, None, None]:
    """An item for each order, after None wherever the work may be paused. They are the concepts that `sample` gives."""
    items = []
    for name, source, opening in orders:
        named, traces = load_prior(source, model), list[Trace]()
        drawing = opening if isinstance(opening, Drawing) else None
        values, own = _opening(off_page(drawing, named.frame) if drawing else opening, named)
        aimed = isinstance(opening, Branch) and opening.start is not None and not labels_of(opening.trace.strokes)
        for batch in sampling.traces_in_steps(
            sampling.Aimed(named.prior) if aimed else named.prior, n, temperature, seed, values
        ):
            traces += batch
            yield None
        item = _samples(name, source, named, model, seed)
        items.append(replace(item, kind=kind, traces=tuple(traces), own=own, drawing=drawing))
    yield items


def opened_prior(path: Path, model: Model) -> PriorSource:
    """A Python file is run now, so that its errors are met now."""
    load_prior(source := prior_source(path), model)
    return source


def scored(name: str, given: Drawing | Type, source: PriorSource, model: Model) -> Samples:
    """As `score` does, choice by choice. A doodle's named strokes are scored under those names."""
    named, own = load_prior(source, model), tuple[Points, ...]()
    if isinstance(given, Drawing) or not labels_of(given):
        drawing = given if isinstance(given, Drawing) else Drawing([each.curve for each in given], in_frame=True)
        given, own = _given(placed(drawing, named.frame), named)
    elif not hasattr(named.prior, "values_of"):
        raise InputError("Named parts can be scored only by a model of doodles.")
    trace = sampling.replay(named.prior, given)
    return replace(_samples(name, source, named, model, 0), kind="scored", traces=(trace,), own=own)


def _samples(name: str, source: PriorSource, named: NamedPrior, model: Model, seed: int) -> Samples:
    made = replace(Provenance.of(model, seed), weights=named.sha256, frame=named.frame)
    like = cast(tuple[Type, ...], source.condition) if isinstance(named.prior, Like) else ()
    category = source.condition if isinstance(source.condition, str) else ""
    return Samples(as_name(name), "concepts", (), made, prior=source.name, like=like, category=category)


def _given(drawing: Drawing, named: NamedPrior) -> tuple[Type, tuple[Points, ...]]:
    """As the prior takes it, and the paths to show in its place. A doodle's strokes are close enough to show."""
    concept = named.concept_of(drawing)
    return concept, () if labels_of(concept) else drawing.paths


def _opening(given: Opening | Sequence[Choice], named: NamedPrior) -> tuple[list[Value], tuple[Points, ...]]:
    """The values that every sample opens with, and the user's own paths among them."""
    if isinstance(given, Drawing):
        concept, own = _given(given, named)
        return sampling.finishing(named.prior, concept), own
    if isinstance(given, Samples):
        return given_in(given.traces[0].choices), given.own
    if not isinstance(given, Branch | Sequence | None):
        raise InputError("Give `given` a Drawing, or the first of a concept's `choices`.")
    if isinstance(given, sampling.Redrawing):
        return given_in(given), ()
    if not isinstance(given, Branch):
        return [choice.value for choice in given or ()], ()
    trace, step, start = given.trace, given.step, given.start
    if given.redraw:
        return given_in(sampling.without(trace, labels_of(trace.strokes)[trace.owners[step]].part)), ()
    values = sampling.branching(trace, step) if start is None else sampling.steering(trace, step, start)
    finished = sum(choice.name == "end" and bool(choice.value) for choice in trace.choices[: len(values)])
    return values, given.own[:finished]


def _held(named: NamedPrior, strokes: int | None) -> Prior:
    return named.prior if strokes is None else sampling.WithStrokes(named.prior, strokes)


def _batch(
    source: PriorSource,
    temperature: float,
    seed: int,
    values: Sequence[Value],
    strokes: int | None,
    inside: bool,
    own_parts: bool,
    whole: bool,
    model: Model,
    first: int,
) -> list[_Drawn | None]:
    named = load_prior(source, model)

    def suits(drawn: Type) -> bool:
        return (not inside or is_inside(drawn, named.frame)) and (not own_parts or has_own_parts(drawn, model))

    traces = sampling.batch_at(_held(named, strokes), temperature, seed, values, first)
    return [(each.strokes, each if whole else each.log_prior) if suits(each.strokes) else None for each in traces]


def _flat(batches: Iterable[list[_Drawn | None] | Failed]) -> Iterator[_Drawn | None]:
    for batch in batches:
        if isinstance(batch, Failed):  # To go on would leave a gap in the numbering.
            raise InputError(batch.message)
        yield from batch


def _replayed(source: PriorSource, model: Model, temperature: float, given: Sequence[Value], strokes: Type) -> Trace:
    opening = next((index for index, each in enumerate(given) if isinstance(each, Until)), len(given))
    choices = enumerate(sampling.replay(load_prior(source, model).prior, strokes).choices)
    return Trace(strokes, tuple(replace(each, given=index < opening) for index, each in choices), temperature)


def is_inside(strokes: Type, frame: Frame) -> bool:
    """Its ink does not reach the edge."""
    return all(np.abs(stroke.curve - frame.centre).max() <= frame.centre - frame.pen - 1 for stroke in strokes)


def has_own_parts(strokes: Type, model: Model) -> bool:
    """The best parts that `parse` finds in its image are the strokes that drew it."""
    seen = frame_drawing(Drawing([stroke.curve for stroke in strokes], in_frame=True), model.frame)
    with suppress(InputError):
        best = finish(parse_in_steps(seen, model)).parts[0].orders[0]
        if labels_of(strokes):
            return [each[1:3] for each in labels_of(best.strokes)] == [each[1:3] for each in labels_of(strokes)]
        return len(best.strokes) == len(strokes) and best.outline.same_strokes(Outline.of(seen.drawn))
    return False


def kept_apart(candidates: Iterable[_Drawn | None], least: float) -> Iterator[_Drawn]:
    """Each at least this far from all before it: in pixels, by the modified Hausdorff distance with centres together.

    None stands for a candidate that has failed already.
    """
    kept: list[Points] = []
    count = failures = 0
    for candidate in candidates:
        if candidate and least:
            points = np.concatenate([stroke.curve for stroke in candidate[0]])
            if all(modified_hausdorff(points - points.mean(0), other) >= least for other in kept):
                kept.append(points - points.mean(0))
            else:
                candidate = None
        count, failures = (count + 1, 0) if candidate else (count, failures + 1)
        if candidate:
            yield candidate
        elif failures == _PATIENCE:
            raise InputError(f"After {count:,} concepts, {_PATIENCE} in a row did not meet the demands. Ask for less.")
