"""`sample`."""

from itertools import chain
from pathlib import Path

import click

from gns_studio.cli.options import json_option, load, model_option, seed_option
from gns_studio.cli.output import curves, print_json, print_line, progress_bar
from gns_studio.tasks import settings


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
