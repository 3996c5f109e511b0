"""A classification's examples and queries, before and between its results. Nothing slow is imported here."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from gns_studio.io.names import label_of
from gns_studio.io.sessions.items import Character, Classification, Specimen


def specimen_of(character: Character, label: str = "") -> Specimen:
    return Specimen(character.name, replace(character, name="", notes="", edit=None, runs=(), exemplars=None), label)


def truth_of(source: str, labels: Sequence[str]) -> str:
    """A query in a folder that is named for a class is taken to be of it."""
    folder = label_of(Path(source).parent.name)
    return folder if folder in labels else ""


def failed(specimen: Specimen, message: str) -> Specimen:
    return replace(specimen, character=replace(specimen.character, error=message))


def unranked(queries: Sequence[Specimen]) -> tuple[Specimen, ...]:
    return tuple(replace(query, ranking=None) for query in queries)


def is_complete(item: Classification) -> bool:
    unranked = can_rank(item) and any(query.glyph and not query.ranking for query in item.queries)
    return not (unranked or any(map(unparsed, (*item.examples, *item.queries))))


def without_results(item: Classification) -> Classification:
    examples, queries = (
        tuple(replace(each, glyph=None, ranking=None) for each in part) for part in (item.examples, item.queries)
    )
    return replace(item, examples=examples, queries=queries, provenance=None)


def unparsed(specimen: Specimen) -> bool:
    return specimen.glyph is None and not specimen.character.error


def can_rank(item: Classification) -> bool:
    return len({example.label for example in item.examples if example.glyph}) > 1
