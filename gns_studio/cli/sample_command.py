"""`sample`."""

from itertools import chain
from pathlib import Path

import click

from gns_studio.cli.keeping import draw_figure, figure_option, keeping, session_option
from gns_studio.cli.options import json_option, load, model_option, seed_option
from gns_studio.cli.output import curves, print_json, print_line, progress_bar
from gns_studio.figures.products import MAX_CELLS, Product
from gns_studio.session.items import Provenance, Samples
from gns_studio.tasks import settings

MAX_KEPT = 10_000
"""Concepts in one item of a session. Each brings its whole trace."""


@click.command()
@click.option("-n", type=click.IntRange(1, settings.MAX_CONCEPTS), default=settings.CONCEPTS, help="Concepts to draw.")
@click.option(
    "--temperature",
    type=click.FloatRange(settings.MIN_TEMPERATURE, settings.MAX_TEMPERATURE),
    default=settings.TEMPERATURE,
    help="Lower is tidier; 1 is the prior as it was learned.",
)
@figure_option("Draw the concepts in a grid, as PNG, SVG or PDF.")
@session_option
@seed_option
@model_option
@json_option
def sample(
    n: int, temperature: float, figure: Path | None, session: Path | None, seed: int, model: Path | None, as_json: bool
) -> None:
    """Draw new concepts from the type prior."""
    for option, path, most in (("--figure", figure, MAX_CELLS), ("--session", session, MAX_KEPT)):
        if path and n > most:
            raise click.UsageError(f"{option} takes at most {most:,} concepts. Lower -n.")

    from gns_studio.tasks.concepts import sample_in_steps

    loaded, traces = load(model), []
    concepts = chain.from_iterable(sample_in_steps(loaded, n, temperature, seed))
    with keeping(session) as keep, progress_bar("Sampling", n, unit=" concepts") as bar:
        for number, concept in enumerate(concepts, 1):
            if figure or session:
                traces.append(concept)
            if as_json:
                print_json({"strokes": curves(concept.strokes), "log_prior": concept.log_prior})
            else:
                heading = "concept  strokes  control points  log prior\n" * (number == 1)
                points = sum(len(stroke.controls) for stroke in concept.strokes)
                print_line(f"{heading}{number:7}{len(concept.strokes):9}{points:16}{concept.log_prior:11.1f}")
            bar.update()
        item = Samples(f"Concepts, seed {seed}", "concepts", tuple(traces), Provenance.of(loaded, seed))
        keep(item)
    if figure:
        draw_figure(item, Product.GRID, figure)
