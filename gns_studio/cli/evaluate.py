"""`evaluate` and its experiments."""

from pathlib import Path

import click

from gns_studio.cli.options import data_option, json_option, load, model_option, seed_option
from gns_studio.cli.output import report


@click.group()
def evaluate() -> None:
    """Measure the model and the program."""


@evaluate.command()
@data_option
@click.option("-n", type=click.IntRange(1), default=1000, help="Drawings to parse, chosen at random.")
@click.option("--validation", is_flag=True, help="Use the model's validation alphabets, as tuning must.")
@click.option("--redraw", is_flag=True, help="Ink each drawing from its strokes, as the window does.")
@click.option("--plain", is_flag=True, help="Weigh by the model's own posterior, without calibration.")
@seed_option
@model_option
@json_option
def parsing(
    root: Path,
    n: int,
    validation: bool,
    redraw: bool,
    plain: bool,
    seed: int,
    model: Path | None,
    as_json: bool,
) -> None:
    """Fit, agreement with the drawer and calibration, on the evaluation alphabets."""
    from gns_studio.files.omniglot import Omniglot
    from gns_studio.lab.evaluate_parsing import evaluate_parsing
    from gns_studio.lab.splits import split_background, subset

    data, loaded = Omniglot(root, "background" if validation else "evaluation"), load(model)
    items = split_background(data, loaded.validation_alphabets)[1] if validation else data.drawn_items()
    report(evaluate_parsing(loaded, data, subset(items, n, seed), seed, redraw, plain), as_json)


@evaluate.command()
@data_option
@click.option("-n", type=click.IntRange(1), default=200, help="Evaluation drawings to time, chosen at random.")
@seed_option
@model_option
@json_option
def speed(root: Path, n: int, seed: int, model: Path | None, as_json: bool) -> None:
    """Time parsing and sampling, then open the window and time that."""
    from gns_studio.files.omniglot import Omniglot
    from gns_studio.lab.evaluate_speed import time_engine, time_window
    from gns_studio.lab.splits import subset

    data = Omniglot(root, "evaluation")
    items = subset(data.drawn_items(), n, seed)
    report(time_engine(load(model), [data.image(item) for item in items]), as_json)
    report(time_window(model, [data.drawing(item) for item in items]), as_json)
