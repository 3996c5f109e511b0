"""`classify`."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from itertools import chain, islice, tee
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from gns_studio.cli.batching import open_workers, worker_options
from gns_studio.cli.characters import (
    Found,
    advising_on_pages,
    characters_in,
    characters_on,
    count_of,
    heading,
    origin,
    split_option,
)
from gns_studio.cli.keeping import draw_figure, figure_option, keeping, numbered, session_option
from gns_studio.cli.options import PATH, SCORE, json_option, model_option, plain_option, seed_option
from gns_studio.cli.output import print_json, print_line, progress_bar
from gns_studio.errors import InputError
from gns_studio.figures.products import Product
from gns_studio.figures.words import percent_text
from gns_studio.session import classifying
from gns_studio.session.items import Character, Classification, Provenance, Specimen, as_name
from gns_studio.tasks.settings import Score

if TYPE_CHECKING:
    from gns_studio.inference.matching.results import Glyph, Ranking
    from gns_studio.model.weights import Model
    from gns_studio.tasks.workers import Workers

_ROWS = 5


@click.command()
@click.argument("inputs", metavar="INPUT...", nargs=-1, required=True, type=PATH)
@click.option(
    "--classes", "folder", required=True, type=PATH, metavar="DIR", help="A file or a sub-folder for each class."
)
@click.option(
    "--score",
    type=SCORE,
    default=Score.LEARNED.value,
    help="How to compare. two-way is the score of the GNS paper.",
)
@plain_option
@split_option
@figure_option("Draw the best classes bent onto the query, as PNG, SVG or PDF. Several queries give FILE-1, FILE-2...")
@session_option
@worker_options
@seed_option
@model_option
@json_option
def classify(
    inputs: tuple[Path, ...],
    folder: Path,
    score: str,
    plain: bool,
    split: bool | None,
    figure: Path | None,
    session: Path | None,
    workers: int | None,
    scheduler: str | None,
    seed: int,
    model: Path | None,
    as_json: bool,
) -> None:
    """Rank classes for each character, from one example of each class or from several.

    An INPUT is an image, a file of strokes, or a folder of them. If it is interrupted, the same command resumes.
    """
    from gns_studio.files.classes import classes_in
    from gns_studio.files.inputs import expand
    from gns_studio.tasks.classifying import EXPLAINED, check_classes

    given = [
        replace(example, character=character)
        for example in classifying.examples_in(classes_in(folder))
        for character in characters_on(example.character, split)
    ]
    try:
        check_classes([example.label for example in given])
    except InputError as error:
        raise InputError(f"{error} {folder} must hold a file or a sub-folder for each.") from error
    paths, batch, kept = list(expand(inputs)), [path.absolute() for path in (folder, *inputs)], []
    with open_workers(model, workers, scheduler, plain) as opened, keeping(session) as keep:
        item = Classification(as_name(folder.resolve().name), _parsed(opened, given, seed, batch), (), Score(score))
        item = replace(item, provenance=Provenance.of(opened.model, seed))
        failed = any(example.glyph is None for example in item.examples)
        characters = characters_in(paths, split)
        opening = list(islice(characters, 2))
        queries = _ranked(opened, item, chain(opening, characters), seed, EXPLAINED * bool(figure or session), batch)
        with progress_bar("Classifying", count_of(paths, split), unit=" characters") as bar:
            for number, (found, query) in enumerate(queries, 1):
                failed |= query.ranking is None
                kept += [query] * bool(session)
                fields = origin(*found) | _fields(item, query)
                if figure and query.ranking:
                    path = numbered(figure, number, len(opening) > 1)
                    draw_figure(replace(item, queries=(query,)), Product.RANKING, path)
                    fields["figure"] = str(path)
                if as_json:
                    print_json(fields)
                else:
                    print_line(f"{heading(found[1], found[0])}\n{_table(query)}")
                bar.update()
        keep(replace(item, queries=tuple(kept)))
    if failed:
        raise click.exceptions.Exit(1)


def _parsed(workers: "Workers", given: Sequence[Specimen], seed: int, batch: object) -> tuple[Specimen, ...]:
    """A bad example is left out with a warning, unless its class has no other."""
    from gns_studio.tasks.workers import Failed

    glyphs = workers.map(partial(_glyph, seed), (each.character for each in given), resume=batch)
    examples = []
    with progress_bar("Parsing the classes", len(given), unit=" examples") as bar:
        for each, glyph in zip(given, glyphs, strict=True):
            examples.append(
                classifying.failed(each, glyph.message) if isinstance(glyph, Failed) else replace(each, glyph=glyph)
            )
            bar.update()
    usable = {example.label for example in examples if example.glyph}
    for example in (each for each in examples if each.glyph is None):
        problem = f"{example.character.source}: {example.character.error}"
        if example.label not in usable:
            raise InputError(f"The class {example.label!r} has no example that can be parsed. {problem}")
        click.echo(f"Warning: an example of {example.label!r} is left out. {problem}", err=True)
    return tuple(examples)


def _ranked(
    workers: "Workers", item: Classification, characters: Iterable[Found], seed: int, explained: int, batch: object
) -> Iterator[tuple[Found, Specimen]]:
    from gns_studio.tasks.workers import Failed

    work = partial(_results, [(each.label, each.glyph) for each in item.examples], item.score, seed, explained)
    (sent, waiting), labels = tee(characters), item.labels
    for result, found in zip(workers.map(work, (each for _, each in sent), resume=batch), waiting, strict=True):
        query = classifying.specimen_of(found[1], classifying.truth_of(found[0].source, labels))
        if isinstance(result, Failed):
            yield found, classifying.failed(query, result.message)
        else:
            yield found, replace(query, glyph=result[0], ranking=result[1])


def _glyph(seed: int, model: "Model", character: Character) -> "Glyph":
    with advising_on_pages():
        return classifying.glyph_of(seed, model, character)


def _results(
    examples: Sequence[tuple[str, "Glyph | None"]],
    score: Score,
    seed: int,
    explained: int,
    model: "Model",
    character: Character,
) -> tuple["Glyph", "Ranking"]:
    from gns_studio.inference.search import finish

    glyph = _glyph(seed, model, character)
    return glyph, finish(classifying.ranking(model, examples, glyph, score, explained))


def _fields(item: Classification, query: Specimen) -> dict[str, Any]:
    if query.ranking is None:
        return {"error": query.character.error}
    ranking = [
        {
            "label": match.label,
            "score": match.score,
            "probability": match.probability,
            "example": item.examples[match.example].character.source,
        }
        for match in query.ranking.matches
    ]
    return {"ranking": ranking, "unknown": query.ranking.unknown} | ({"truth": query.label} if query.label else {})


def _table(query: Specimen) -> str:
    if query.ranking is None:
        return f"  Error: {query.character.error}"
    rows = [f"{each.probability:13.1%}{each.score:10.2f}  {as_name(each.label)}" for each in query.ranking.matches]
    doubt = (
        f"  Nothing fits well: the chance that it is of none of the classes is {percent_text(query.ranking.unknown)}."
    )
    return "\n".join(["  probability     score  class", *rows[:_ROWS], *[doubt] * query.ranking.nothing_fits])
