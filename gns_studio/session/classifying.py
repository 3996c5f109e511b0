"""Make a classification's examples and queries, and fill in its results. The window and the command line share this."""

from collections.abc import Generator, Iterator, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

from gns_studio.errors import InputError
from gns_studio.session import making
from gns_studio.session.items import Character, Classification, Pinned, Provenance, Specimen
from gns_studio.tasks.settings import MAX_EXAMPLES, Score

if TYPE_CHECKING:
    from gns_studio.inference.matching.results import Glyph, Ranking
    from gns_studio.model.weights import Model

_RECORD_EVERY = 5
"""Queries ranked between one record and the next."""


def specimen_of(character: Character, label: str = "") -> Specimen:
    bare = replace(character, name="", notes="", **making.UNPARSED)
    return Specimen(character.name, replace(bare, pinned=_settled(character), error=character.error), label)


def examples_in(classes: Mapping[str, Sequence[Path]]) -> list[Specimen]:
    from gns_studio.files.inputs import read_file

    examples: list[Specimen] = []
    for label, given in ((name, each) for name in classes for path in classes[name] for each in read_file(path)):
        if len(examples) == MAX_EXAMPLES:
            raise InputError(f"The classes can have at most {MAX_EXAMPLES:,} examples in all.")
        examples.append(specimen_of(making.character_of(given), label))
    return examples


def truth_of(source: str, labels: Sequence[str]) -> str:
    """A query in a folder that is named for a class is taken to be of it."""
    from gns_studio.files.classes import label_of

    folder = label_of(Path(source).parent.name)
    return folder if folder in labels else ""


def glyph_of(seed: int, model: "Model", character: Character) -> "Glyph":
    from gns_studio.inference.matching.results import Glyph
    from gns_studio.tasks.parsing import best_glyph

    if character.error:
        raise InputError(character.error)
    image, pinned = making.frame(character).image, _settled(character)
    return Glyph(image, pinned.program.strokes, pinned.program.log_prior) if pinned else best_glyph(model, image, seed)


def failed(specimen: Specimen, message: str) -> Specimen:
    return replace(specimen, character=replace(specimen.character, error=message))


def ranking(
    model: "Model", examples: Sequence[tuple[str, "Glyph | None"]], query: "Glyph", score: Score, explained: int
) -> Generator[None, None, "Ranking"]:
    """Examples that have no glyph are left out, and still counted in the ranking's indices."""
    from gns_studio.tasks.classifying import ranking_in_steps

    usable = {index: (label, glyph) for index, (label, glyph) in enumerate(examples) if glyph}
    found, places = (yield from ranking_in_steps(model, list(usable.values()), query, score, explained)), list(usable)
    return replace(found, matches=tuple(replace(match, example=places[match.example]) for match in found.matches))


def unranked(queries: Sequence[Specimen]) -> tuple[Specimen, ...]:
    return tuple(replace(query, ranking=None) for query in queries)


def is_complete(item: Classification) -> bool:
    unparsed = any(map(_unparsed, (*item.examples, *item.queries)))
    return not (unparsed or (_can_rank(item) and any(query.glyph and not query.ranking for query in item.queries)))


def without_results(item: Classification) -> Classification:
    examples, queries = (
        tuple(replace(each, glyph=None, ranking=None) for each in part) for part in (item.examples, item.queries)
    )
    return replace(item, examples=examples, queries=queries, provenance=None)


def completing(item: Classification, model: "Model", first: int = -1) -> Iterator[Classification | None]:
    """The item with more and more of its results, the `first` query's soonest; and None wherever it may be paused."""
    from gns_studio.tasks.classifying import EXPLAINED

    made = Provenance.of(model, item.provenance.seed if item.provenance else 0)
    if item.provenance and not item.provenance.same_model(made):
        item = without_results(item)  # One ranking must not rest on two models.
    examples, queries = list(item.examples), list(item.queries)
    for index, example in enumerate(examples):
        examples[index] = _parsed(example, model, made.seed)
        if examples[index] is not example:
            yield None
    item = replace(item, examples=tuple(examples), provenance=made)
    can_rank, glyphs, count = _can_rank(item), [(example.label, example.glyph) for example in examples], 0
    for index in sorted(range(len(queries)), key=lambda index: index != first):
        query = _parsed(queries[index], model, made.seed)
        if query.glyph and can_rank and not query.ranking:
            query = replace(query, ranking=(yield from ranking(model, glyphs, query.glyph, item.score, EXPLAINED)))
        if query is not queries[index]:
            queries[index], count = query, count + 1
            yield replace(item, queries=tuple(queries)) if count % _RECORD_EVERY == 1 else None
    yield replace(item, queries=tuple(queries))


def _settled(character: Character) -> Pinned | None:
    """The parse that it goes by, where parsing its ink afresh would give another."""
    if character.pinned or not (character.parsed and character.parsed.plain):
        return character.pinned
    best = character.parsed.result.parses[0]
    return Pinned("Plain posterior", best, best.terms, character.parsed.provenance)


def _unparsed(specimen: Specimen) -> bool:
    return specimen.glyph is None and not specimen.character.error


def _can_rank(item: Classification) -> bool:
    return len({example.label for example in item.examples if example.glyph}) > 1


def _parsed(specimen: Specimen, model: "Model", seed: int) -> Specimen:
    try:
        return replace(specimen, glyph=glyph_of(seed, model, specimen.character)) if _unparsed(specimen) else specimen
    except InputError as error:
        return failed(specimen, str(error))
