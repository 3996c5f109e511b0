"""`parse` and `sample`."""

from dataclasses import asdict
from itertools import chain
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from gns_studio.cli.options import PATH, json_option, load, model_option, seed_option
from gns_studio.cli.output import curves, print_json, print_line, progress_bar
from gns_studio.errors import InputError
from gns_studio.tasks import settings

if TYPE_CHECKING:
    from gns_studio.tasks.parsing import ParseResult


@click.command()
@click.argument("inputs", metavar="INPUT...", nargs=-1, required=True, type=PATH)
@click.option("-k", type=click.IntRange(1, settings.MAX_PARSES), default=settings.PARSES, help="Most parses to give.")
@click.option("--plain", is_flag=True, help="Weigh by the model's own posterior, without calibration.")
@seed_option
@model_option
@json_option
def parse(inputs: tuple[Path, ...], k: int, plain: bool, seed: int, model: Path | None, as_json: bool) -> None:
    """Find the likeliest ways to draw characters.

    An INPUT is an image of one character, or a folder of them.
    """
    from gns_studio.files.images import expand
    from gns_studio.tasks import parsing

    loaded, sources, failed = load(model), list(expand(inputs)), False
    if not (loaded.calibrated or plain):
        click.echo("Warning: this model's calibration is inherited. Run `gns-studio calibrate` on it.", err=True)
    with progress_bar("Parsing", len(sources), unit=" images") as bar:
        for source in sources:
            name = click.format_filename(source)
            try:
                result = parsing.parse(source, k=k, seed=seed, model=loaded, plain=plain)
            except InputError as error:
                failed = True
                fields, table = {"error": str(error)}, f"  Error: {error}"
            else:
                fields, table = _fields(result), _table(result)
            if as_json:
                print_json({"source": str(source), **fields})
            else:
                print_line(f"{name}\n{table}")
            bar.update()
    if failed:
        raise click.exceptions.Exit(1)


@click.command()
@click.option("-n", type=click.IntRange(1, settings.MAX_CONCEPTS), default=settings.CONCEPTS, help="Concepts to draw.")
@click.option(
    "--temperature",
    type=click.FloatRange(settings.MIN_TEMPERATURE, settings.MAX_TEMPERATURE),
    default=settings.TEMPERATURE,
    help="Lower is tidier; 1 is the prior as it was learned.",
)
@seed_option
@model_option
@json_option
def sample(n: int, temperature: float, seed: int, model: Path | None, as_json: bool) -> None:
    """Draw new concepts from the type prior."""
    from gns_studio.tasks.concepts import sample_in_steps

    concepts = chain.from_iterable(sample_in_steps(load(model), n, temperature, seed))
    with progress_bar("Sampling", n, unit=" concepts") as bar:
        for number, concept in enumerate(concepts, 1):
            if as_json:
                print_json({"strokes": curves(concept.strokes), "log_prior": concept.log_prior})
            else:
                heading = "concept  strokes  control points  log prior\n" * (number == 1)
                points = sum(len(stroke.controls) for stroke in concept.strokes)
                print_line(f"{heading}{number:7}{len(concept.strokes):9}{points:16}{concept.log_prior:11.1f}")
            bar.update()


def _fields(result: "ParseResult") -> dict[str, Any]:
    parses = [
        {
            "weight": each.weight,
            "log_prior": each.log_prior,
            "log_likelihood": each.log_likelihood,
            "fit": each.fit,
            "terms": each.terms._asdict(),
            "strokes": curves(each.strokes),
        }
        for each in result.parses
    ]
    return {"parses": parses, "to_source": asdict(result.to_source)}


def _table(result: "ParseResult") -> str:
    rows = ["  weight  log prior  log likelihood   fit  strokes, from x,y to x,y"]
    for each in result.parses:
        ends = "  ".join("{:.0f},{:.0f}>{:.0f},{:.0f}".format(*stroke.curve[[0, -1]].flat) for stroke in each.strokes)
        rows.append(f"{each.weight:8.1%}{each.log_prior:11.1f}{each.log_likelihood:16.1f}{each.fit:6.2f}  {ends}")
    return "\n".join(rows)
