"""`exemplars`."""

import json
from collections.abc import Hashable
from dataclasses import replace
from functools import partial
from hashlib import sha256
from itertools import chain, groupby, islice
from operator import itemgetter
from os import fsencode
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from gns_studio.cli.batching import open_workers, worker_options
from gns_studio.cli.characters import (
    Found,
    characters_in,
    count_of,
    heading,
    identity,
    origin,
    results_of,
    split_option,
    through,
)
from gns_studio.cli.datasets import chosen_pen, dataset, dataset_options
from gns_studio.cli.keeping import draw_figure, figure_option, keeping, numbered, session_option
from gns_studio.cli.options import PATH, json_option, model_option, plain_option, seed_option
from gns_studio.cli.output import made, print_json, print_line, progress_bar
from gns_studio.figures.products import MAX_CELLS, Product
from gns_studio.session.items import Character, Exemplars, Item, Provenance
from gns_studio.tasks import settings

if TYPE_CHECKING:
    from gns_studio.files.datasets import DataSet
    from gns_studio.model.prior import Type
    from gns_studio.model.tokens import Exemplar
    from gns_studio.tasks.exemplar_batches import Drawn
    from gns_studio.tasks.workers import Failed

_COLUMNS = ("name", "source", "exemplar", "parse")


@click.command()
@click.argument("inputs", metavar="INPUT...", nargs=-1, required=True, type=PATH)
@click.option(
    "-n",
    type=click.IntRange(1, settings.MAX_EXEMPLARS),
    default=settings.EXEMPLARS,
    help="Exemplars of each character.",
)
@plain_option
@split_option
@dataset_options
@figure_option("Draw the exemplars in a grid, as PNG, SVG or PDF. Several characters give FILE-1, FILE-2...")
@session_option
@worker_options
@seed_option
@model_option
@json_option
def exemplars(
    inputs: tuple[Path, ...],
    n: int,
    plain: bool,
    split: bool | None,
    variability: float,
    out: Path | None,
    size: int,
    pen: float | None,
    figure: Path | None,
    session: Path | None,
    workers: int | None,
    scheduler: str | None,
    seed: int,
    model: Path | None,
    as_json: bool,
) -> None:
    """Draw new examples of characters, from one example of each.

    An INPUT is an image, a file of strokes, or a folder of them. If it is interrupted, the same command resumes.
    """
    if (figure or session) and n > MAX_CELLS:
        raise click.UsageError(f"--figure and --session take at most {MAX_CELLS:,} exemplars of each. Lower -n.")
    ink, batch = chosen_pen(out, size, pen), [path.resolve() for path in inputs]
    if out and any(map(out.resolve().is_relative_to, batch)):
        raise click.UsageError(
            "--out is inside an INPUT, so its images would be read as inputs. Choose another folder."
        )

    from gns_studio.files.inputs import expand
    from gns_studio.tasks.exemplar_batches import draw_exemplars

    paths, failed = list(expand(inputs)), False
    count = count_of(paths, split)
    which = sha256(b"\0".join(map(fsencode, batch))).hexdigest()
    made_with = {"command": "exemplars", "inputs": which, "split": split, "variability": variability, "seed": seed}
    with (
        open_workers(model, workers, scheduler) as opened,
        keeping(session, _identity) as keep,
        dataset(out, ink, _COLUMNS, n, **made_with, plain=plain, model=opened.model.sha256) as folder,
        progress_bar("Drawing", count and count * n, unit=" exemplars") as bar,
    ):
        characters = characters_in(paths, split)
        opening = list(islice(characters, 2))
        work = partial(results_of, settings.PARSES, seed, plain, None, 0)
        parsed = through(opened, work, chain(opening, characters), batch, slow=False)
        drawn = draw_exemplars(opened, map(_concept, enumerate(parsed, 1)), n, variability, seed, ink, batch)
        for (number, found), parts in groupby(drawn, itemgetter(0)):
            path = figure and numbered(figure, number, len(opening) > 1)
            report = _Report(found, folder, as_json, path, keeps=bool(figure or session))
            for _, part in parts:
                bar.update(report.add(part))
            bar.update(n - report.count)
            character = report.finish(variability, Provenance.of(opened.model, seed))
            failed |= bool(character.error)
            keep(character)
    if failed:
        raise click.exceptions.Exit(1)


def _concept(owner: tuple[int, Found]) -> tuple[tuple[int, Found], list["Type"], list[float]]:
    parsed = owner[1][1].parsed
    parses = parsed.result.parses if parsed else ()
    return owner, [parse.strokes for parse in parses], [parse.weight for parse in parses]


class _Report:
    """Prints and writes one character's exemplars as they come."""

    def __init__(self, found: Found, folder: "DataSet | None", as_json: bool, figure: Path | None, keeps: bool) -> None:
        self._given, self._character = found
        self._folder, self._as_json, self._figure, self._keeps = folder, as_json, figure, keeps
        # A file that fails keeps its label, so that mending it does not rename the classes after it.
        self._label = folder.new_label(self._character.name) if folder else ""
        self._kept: list[Exemplar] = []
        self.count = 0
        if not as_json:
            print_line(heading(self._character, self._given))

    def add(self, part: "list[Drawn] | Failed") -> int:
        """Gives the number of exemplars in `part`."""
        if not isinstance(part, list):
            self._character = replace(self._character, error=part.message)
            return 0
        lines = list(map(self._line, part))
        if any(lines):
            print_line("\n".join(lines))
        if self._keeps:
            self._kept += [drawn.exemplar for drawn in part]
        self.count += len(part)
        return len(part)

    def finish(self, variability: float, provenance: Provenance) -> Character:
        character = self._character
        if character.error:
            if self._as_json:
                print_json(origin(self._given, character) | {"error": character.error})
            else:
                print_line(f"  Error: {character.error}")
            return replace(character, parsed=None)
        if self._folder and not self._as_json:
            print_line(f"  {self.count:,} images in the class {self._label}")
        character = replace(character, exemplars=Exemplars(tuple(self._kept), variability, provenance))
        if self._figure:
            draw_figure(character, Product.EXEMPLARS, self._figure)
        return character

    def _line(self, drawn: "Drawn") -> str:
        strokes, parse = drawn.exemplar.strokes, drawn.exemplar.parse + 1
        fields: dict[str, Any] = {"exemplar": drawn.number, "parse": parse}
        if self._folder:
            values = self._character.name, self._character.source, drawn.number, parse
            fields |= {
                "label": self._label,
                "file": str(self._folder.add(self._label, drawn.number, drawn.png, values)),
            }
        if self._figure:
            fields["figure"] = str(self._figure)
        if self._as_json:
            return json.dumps(origin(self._given, self._character) | fields | made(strokes))
        if self._folder:
            return ""
        return "  exemplar  parse  strokes\n" * (drawn.number == 1) + f"{drawn.number:10}{parse:7}{len(strokes):9}"


def _identity(item: Item) -> Hashable:
    drawn = item.exemplars if isinstance(item, Character) else None
    return identity(item), drawn and (len(drawn.tokens), drawn.variability, drawn.provenance)
