"""Classify characters from one example of each class, or from several."""

import logging
from collections.abc import Generator, Mapping, Sequence
from dataclasses import replace
from functools import partial
from itertools import islice
from os import PathLike
from pathlib import Path
from typing import Any

from gns_studio.api.display import Streamed
from gns_studio.api.progress import progress_bar
from gns_studio.api.reading import Inputs, Source, advising_on_pages, framed, ink_of
from gns_studio.api.results import Concept, Ranking
from gns_studio.api.specimens import can_rank, failed, specimen_of, truth_of, unparsed, without_results
from gns_studio.api.workers.jobs import Failed
from gns_studio.api.workers.pool import AnyWorkers, Workers, open_workers
from gns_studio.core.geometry import FRAME, Frame
from gns_studio.domains.models import AnyModel
from gns_studio.errors import InputError
from gns_studio.inference.matching.ranking import check_classes, ranking_in_steps
from gns_studio.inference.matching.results import Glyph
from gns_studio.inference.matching.scores import SCORERS
from gns_studio.inference.parsing import best_glyph, first_glyph, parse_in_steps
from gns_studio.inference.search import finish
from gns_studio.io.inputs import classes_among, classes_in
from gns_studio.io.sessions.items import Character, Classification, Provenance, Specimen, as_name
from gns_studio.model.weights import Model
from gns_studio.settings import MAX_EXAMPLES, MAX_SEED, Score, check_range

_RECORD_EVERY = 5
"""Queries ranked between one record and the next."""


@Streamed
def classify(
    query: Source,
    classes: Source,
    *,
    score: str = Score.MODEL.value,
    seed: int = 0,
    model: AnyModel = None,
    plain: bool = False,
    split: bool | None = None,
    workers: AnyWorkers = 1,
) -> Generator[Ranking, None, None]:
    """Rank `classes` for each query. `score` is "model", "learned", "beads", "hausdorff", or the paper's "two-way".

    `classes` is a dict from each name to its examples, a folder with a file or a sub-folder for each class, or a list
    of results, of which those with the same name are one class.
    """
    if score not in list(SCORERS):
        raise InputError(f"The score must be one of {', '.join(SCORERS)}, not {score!r}.")
    check_range("The seed", seed, 0, MAX_SEED)
    folder = Path(classes) if isinstance(classes, str | PathLike) else None
    with open_workers(model, workers) as pool:
        inputs = Inputs(query, split, pool.model.frame)
        given = examples_in(classes_in(folder) if folder else classes, split, pool.model.frame)
        try:
            check_classes([example.label for example in given])
        except InputError as error:
            advice = f" {folder} must hold a file or a sub-folder for each." * bool(folder)
            raise InputError(f"{error}{advice}") from error
        examples = _parsed(pool, given, seed, plain, inputs.key, lenient=bool(folder))
        made = Provenance.of(pool.model.weighing(plain), seed)
        item = Classification(as_name(folder.resolve().name if folder else "Classes"), examples, (), Score(score), made)
        work, labels = partial(_ranked, _glyphs(item), item.score, seed, plain), item.labels
        with progress_bar("Classifying", inputs.count, unit=" characters") as bar:
            for ink, found in pool.beside(work, ((ink, ink.item) for ink in inputs), inputs.key):
                own = specimen_of(ink.item, truth_of(ink.source, labels))
                yield Ranking(
                    item, failed(own, found.message) if isinstance(found, Failed) else replace(own, **found), ink.given
                )
                bar.update()


def examples_in(classes: Source, split: bool | None = None, frame: Frame = FRAME) -> list[Specimen]:
    if not isinstance(classes, Mapping | list | tuple):
        raise InputError("Give the classes as a dict from each name to its examples, a folder or a list of results.")
    examples: list[Specimen] = []
    for label, source in classes.items() if isinstance(classes, Mapping) else [(None, classes)]:
        own = list(islice(Inputs(source, split, frame).results(), MAX_EXAMPLES + 1 - len(examples)))
        examples += [specimen_of(ink_of(each).item, each.name if label is None else label) for each in own]
        if len(examples) > MAX_EXAMPLES:
            raise InputError(f"The classes can have at most {MAX_EXAMPLES:,} examples in all.")
        if label is None and len(names := [each.name for each in own if isinstance(each, Concept)]) > len(set(names)):
            raise InputError("Some of these concepts have the same name. Give the classes as a dict, with a name each.")
        if not own and label is not None:
            raise InputError(f"The class {label!r} has no examples.")
    return examples


def classes_at(paths: Sequence[Path]) -> list[Specimen]:
    return examples_in(classes_among(paths))


def glyph_for(seed: int, model: Model, character: Character) -> Glyph:
    """By its pinned parse, or else by its best: the one that it has from this model, or one that is found now."""
    if character.error:
        raise InputError(character.error)
    parsed, pinned = character.parsed, character.pinned
    is_own = parsed and parsed.result.space and parsed.provenance.weights == model.sha256
    if pinned and parsed and (is_own or (model.uses_skeletons and not parsed.result.categories)):
        image = parsed.result.image if is_own else framed(character, model.frame).image
        return Glyph(image, pinned.program.strokes, pinned.program.log_prior)
    if parsed and is_own and (parsed.plain or parsed.provenance.calibration == model.calibration):
        return first_glyph(model, parsed.result)
    model, seen = model.weighing(bool(parsed and parsed.plain)), framed(character, model.frame)
    if model.uses_skeletons:
        return best_glyph(model, seen.image, seed)
    return first_glyph(model, finish(parse_in_steps(seen, model, 1, seed)))


def completing(item: Classification, model: Model, first: int = -1) -> Generator[Classification | None, None, None]:
    """The item with more and more of its results, the `first` query's soonest; and None wherever it may be paused."""

    def with_glyph(each: Specimen) -> Specimen:
        try:
            return replace(each, glyph=glyph_for(made.seed, model, each.character)) if unparsed(each) else each
        except InputError as error:
            return failed(each, str(error))

    made = Provenance.of(model, item.provenance.seed if item.provenance else 0)
    if item.provenance and not item.provenance.same_model(made):
        item = without_results(item)  # One ranking must not rest on two models.
    examples, queries, count = [], list(item.queries), 0
    for example in item.examples:
        examples.append(with_glyph(example))
        yield from [None] * unparsed(example)
    item = replace(item, examples=tuple(examples), provenance=made)
    glyphs = _glyphs(item) if can_rank(item) else []
    for index in sorted(range(len(queries)), key=lambda index: index != first):
        query = with_glyph(queries[index])
        if query.glyph and glyphs and not query.ranking:
            query = replace(query, ranking=(yield from ranking_in_steps(model, glyphs, query.glyph, item.score)))
        if query is not queries[index]:
            queries[index], count = query, count + 1
            yield replace(item, queries=tuple(queries)) if count % _RECORD_EVERY == 1 else None
    yield replace(item, queries=tuple(queries))


def _parsed(
    pool: Workers, given: Sequence[Specimen], seed: int, plain: bool, resume: object, lenient: bool
) -> tuple[Specimen, ...]:
    """If `lenient`, a bad example is left out with a warning, unless its class has no other."""
    glyphs, examples = pool.beside(partial(_glyph, seed, plain), ((each, each.character) for each in given), resume), []
    for each, glyph in progress_bar("Parsing the classes", len(given), iterable=glyphs, unit=" examples"):
        examples.append(failed(each, glyph.message) if isinstance(glyph, Failed) else replace(each, glyph=glyph))
    usable = {example.label for example in examples if example.glyph}
    for example in (each for each in examples if each.glyph is None):
        problem = ": ".join(filter(None, (example.character.source, example.character.error)))
        if not (lenient and example.label in usable):
            raise InputError(f"The class {example.label!r} has an example that cannot be parsed. {problem}")
        logging.getLogger(__name__).warning("An example of %r is left out. %s", example.label, problem)
    return tuple(examples)


def _glyphs(item: Classification) -> list[tuple[str, Glyph | None]]:
    return [(example.label, example.glyph) for example in item.examples]


def _glyph(seed: int, plain: bool, model: Model, character: Character) -> Glyph:
    with advising_on_pages():
        return glyph_for(seed, model.weighing(plain), character)


def _ranked(
    glyphs: Sequence[tuple[str, Glyph | None]], score: Score, seed: int, plain: bool, model: Model, query: Character
) -> dict[str, Any]:
    glyph = _glyph(seed, plain, model, query)
    return {"glyph": glyph, "ranking": finish(ranking_in_steps(model, glyphs, glyph, score))}
