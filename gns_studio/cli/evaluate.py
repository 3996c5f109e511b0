"""`evaluate` and its experiments."""

from pathlib import Path
from typing import TYPE_CHECKING

import click

from gns_studio.cli.batching import open_workers, worker_options
from gns_studio.cli.experiments import Experiments
from gns_studio.cli.options import (
    PATH,
    chain_options,
    data_option,
    held_out,
    json_option,
    load,
    model_option,
    plain_option,
    refuse,
    seed_option,
    validation_option,
)
from gns_studio.cli.output import report
from gns_studio.inference.mcmc.kinds import Move
from gns_studio.tasks.settings import MAX_STEPS, ChainSettings

if TYPE_CHECKING:
    from gns_studio.files.omniglot import Item, Omniglot
    from gns_studio.model.weights import Model


@click.group(cls=Experiments)
def evaluate() -> None:
    """Run an experiment on the model, or measure the program.

    Each prints its measurements, draws them with --figure, and keeps them for the window's Lab with --session.
    """


@evaluate.command()
@data_option
@click.option("-n", type=click.IntRange(1), default=1000, help="Drawings to parse, chosen at random.")
@validation_option
@click.option("--redraw", is_flag=True, help="Ink each drawing from its strokes, as the window does.")
@click.option("--strokes", type=PATH, metavar="DIR", help="Stroke files to parse, in place of Omniglot.")
@click.option(
    "--steadiness", is_flag=True, help="Measure instead whether the best parts outlast small changes of the ink."
)
@click.option("--ablation", is_flag=True, help="Measure instead what each term adds, and how far people agree.")
@plain_option
@worker_options
@seed_option
@model_option
@json_option
def parsing(
    root: Path,
    n: int,
    validation: bool,
    redraw: bool,
    strokes: Path | None,
    steadiness: bool,
    ablation: bool,
    plain: bool,
    workers: int | None,
    scheduler: str | None,
    seed: int,
    model: Path | None,
    as_json: bool,
) -> None:
    """Fit, agreement with the drawer and calibration, on the evaluation alphabets."""
    from gns_studio.inference.search import finish
    from gns_studio.lab.experiments import parsing as experiment
    from gns_studio.lab.experiments.ablation import evaluate_ablation, evaluate_ceiling
    from gns_studio.lab.splits import subset
    from gns_studio.lab.training.stroke_sets import read_strokes

    if strokes:
        refuse("root", "validation", "redraw", "ablation", because="is for Omniglot, and --strokes takes its place")
    if ablation:
        refuse("redraw", "plain", "steadiness", because="does not go with --ablation")
    if steadiness:
        refuse("redraw", "plain", because="does not go with --steadiness")
    with open_workers(model, workers, scheduler) as opened:
        if strokes:
            drawings = subset(finish(read_strokes(strokes)).drawings, n, seed)
            if not drawings:
                raise click.UsageError(f"{strokes} holds no strokes.")
        else:
            data, items = _drawings(root, opened.model, validation, n, seed)
            drawings = list(map(data.drawing, items))
        if steadiness:
            report(experiment.evaluate_steadiness(opened, drawings, seed), as_json)
        elif ablation:
            known, tuning = _drawings(root, opened.model, True, max(n // 2, 1), seed)
            fitted = [(known.image(item), known.drawing(item)) for item in tuning]
            report(
                evaluate_ablation(opened, fitted, list(zip(map(data.image, items), drawings, strict=True)), seed),
                as_json,
            )
            report(evaluate_ceiling(*held_out(root, opened.model, validation)), as_json)
        else:
            images = [None] * len(drawings) if strokes or redraw else list(map(data.image, items))
            report(experiment.evaluate_parsing(opened, list(zip(drawings, images, strict=True)), seed, plain), as_json)
            report(experiment.compare_samples(opened.model, drawings, seed), as_json)


@evaluate.command()
@data_option
@click.option("-n", type=click.IntRange(1), default=20, help="Images to run chains on, chosen at random.")
@validation_option
@chain_options
@worker_options
@seed_option
@model_option
@json_option
def chains(
    root: Path,
    n: int,
    validation: bool,
    chains: int,
    steps: int,
    beta: float | None,
    moves: frozenset[Move],
    workers: int | None,
    scheduler: str | None,
    seed: int,
    model: Path | None,
    as_json: bool,
) -> None:
    """How well and how fast parse chains mix, on the evaluation alphabets."""
    from gns_studio.lab.experiments.chains import evaluate_chains

    chosen = ChainSettings(chains, seed, beta, moves)
    with open_workers(model, workers, scheduler) as opened:
        data, items = _drawings(root, opened.model, validation, n, seed)
        report(evaluate_chains(opened, [data.image(item) for item in items], chosen, steps), as_json)


@evaluate.command()
@data_option
@click.option("-n", type=click.IntRange(1), default=50, help="Evaluation drawings to time, chosen at random.")
@click.option(
    "--long-run",
    type=click.IntRange(1, MAX_STEPS),
    default=100_000,
    help="Steps, over all chains, of the run to scrub.",
)
@seed_option
@model_option
@json_option
def speed(root: Path, n: int, long_run: int, seed: int, model: Path | None, as_json: bool) -> None:
    """Time the engine, its hot paths beside plain torch, start-up and, given a display, the window."""
    from gns_studio.lab.evaluate_speed import time_commands, time_engine, time_window

    loaded = load(model)
    data, items = _drawings(root, loaded, False, n, seed)
    report(time_engine(loaded, [data.image(item) for item in items], seed), as_json)
    report(time_commands(model, data.drawing(items[0])), as_json)
    report(time_window(model, [data.drawing(item) for item in items], long_run), as_json)


@evaluate.command()
@data_option
@click.option("-n", type=click.IntRange(0), default=100, help="Characters to make every kind of picture of.")
@click.option("--kind", "names", multiple=True, help="Only this kind of picture, such as photo. May be repeated.")
@click.option("--pages", type=click.IntRange(0), default=100, help="Pages to split into characters.")
@click.option("--photos", type=click.IntRange(0), default=9, help="12-megapixel photos to time.")
@validation_option
@seed_option
@model_option
@json_option
def pictures(
    root: Path,
    n: int,
    names: tuple[str, ...],
    pages: int,
    photos: int,
    validation: bool,
    seed: int,
    model: Path | None,
    as_json: bool,
) -> None:
    """Whether photos, scans and other pictures give the same strokes as clean ones."""
    from gns_studio.lab.evaluate_pictures import evaluate_pages, evaluate_pictures, time_photos
    from gns_studio.lab.pictures import KINDS

    if not n:
        refuse("names", because="chooses among the pictures that -n 0 leaves out")
        refuse(*["model"] * (not validation), because="parses the pictures that -n 0 leaves out")
    if not (n or pages or photos):
        raise click.UsageError("-n, --pages and --photos are all 0, so there is nothing to measure.")
    known = [kind.name for kind in KINDS]
    if not set(names) <= set(known):
        raise click.BadParameter(f"Choose from {', '.join(known)}.", param_hint="--kind")
    kinds, loaded = [kind for kind in KINDS if kind.name in (names or known)], load(model)
    data, items = _drawings(root, loaded, validation, None, seed)
    if n:
        report(evaluate_pictures(loaded, [data.drawing(item) for item in items[:n]], kinds, seed), as_json)
    if pages:
        report(evaluate_pages(data, items, pages, seed), as_json)
    if photos:
        report(time_photos([data.drawing(item) for item in items[:photos]], seed), as_json)


def _drawings(
    root: Path, model: "Model", validation: bool, n: int | None, seed: int
) -> tuple["Omniglot", list["Item"]]:
    from gns_studio.lab.splits import subset

    data, items = held_out(root, model, validation)
    return data, subset(items, n or len(items), seed)
