"""`evaluate samples` and `evaluate novelty`."""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

import click

from gns_studio.cli.experiments import recorded_priors
from gns_studio.cli.options import (
    PATH,
    TEMPERATURE,
    data_option,
    json_option,
    load,
    model_option,
    priors_option,
    seed_option,
    validation_option,
)
from gns_studio.cli.output import report
from gns_studio.model.kinds import PRIORS

if TYPE_CHECKING:
    from gns_studio.lab.makers import People, Sampler

_MOST = 20_000
_temperature_option = click.option(
    "--temperature",
    "temperatures",
    type=TEMPERATURE,
    multiple=True,
    show_default="the shipped priors' best on the validation alphabets",
    help="Sample every prior at this. May be repeated.",
)


@click.command()
@data_option
@click.option(
    "-n",
    type=click.IntRange(10, _MOST),
    default=3000,
    help="Characters of each maker for the classifier to learn from.",
)
@priors_option(tuple(PRIORS))
@_temperature_option
@click.option(
    "--compare", type=PATH, metavar="DIR", help="Judge DIR/MODEL/*.png, and the priors, against DIR/people/*.png."
)
@validation_option
@seed_option
@model_option
@json_option
def samples(
    root: Path,
    n: int,
    priors: tuple[str, ...],
    temperatures: tuple[float, ...],
    compare: Path | None,
    validation: bool,
    seed: int,
    model: Path | None,
    as_json: bool,
) -> None:
    """How often a trained classifier tells each prior's samples from people's drawings. 50% is ideal."""
    from gns_studio.files.comparisons import read_characters
    from gns_studio.lab.embedding import load_embedding
    from gns_studio.lab.experiments.samples import check_makers, compare_samples, evaluate_samples

    if makers := compare and read_characters(compare, n):
        check_makers(makers)
    known, new, chosen = _subjects(root, validation, model, priors, temperatures)
    if makers:
        report(compare_samples(load_embedding(), makers, new, chosen, n, seed), as_json)
    else:
        report(evaluate_samples(load_embedding(), known, new, chosen, n, seed), as_json)


@click.command()
@data_option
@click.option("-n", type=click.IntRange(10, _MOST), default=2000, help="Samples of each prior, and drawings by people.")
@priors_option(("gns",))
@_temperature_option
@validation_option
@seed_option
@model_option
@json_option
def novelty(
    root: Path,
    n: int,
    priors: tuple[str, ...],
    temperatures: tuple[float, ...],
    validation: bool,
    seed: int,
    model: Path | None,
    as_json: bool,
) -> None:
    """How far samples lie from their nearest training drawings, beside people's drawings of new alphabets."""
    from gns_studio.lab.embedding import load_embedding
    from gns_studio.lab.experiments.novelty import evaluate_novelty

    known, new, chosen = _subjects(root, validation, model, priors, temperatures)
    report(evaluate_novelty(load_embedding(), known, new, chosen, n, seed), as_json)


def _subjects(
    root: Path, validation: bool, weights: Path | None, priors: Sequence[str], temperatures: Sequence[float]
) -> tuple["People", "People", list["Sampler"]]:
    from gns_studio.files.omniglot import Omniglot
    from gns_studio.lab.makers import known_and_new, samplers

    model = load(weights)
    chosen = samplers(recorded_priors(priors, model), temperatures)
    evaluation = None if validation else Omniglot(root, "evaluation")
    return *known_and_new(Omniglot(root, "background"), evaluation, model), chosen
