"""`fit` and `fit tokens`."""

from pathlib import Path

import click

from gns_studio.cli.options import PATH, data_option, json_option, seed_option
from gns_studio.cli.output import report


@click.group()
def fit() -> None:
    """Fit a part of the model on the background alphabets, and store it in a weights file."""


@fit.command()
@click.argument("weights", type=PATH)
@data_option
@click.option("-n", type=click.IntRange(1), default=1000, help="Pairs of drawings to fit on.")
@seed_option
@json_option
def tokens(weights: Path, root: Path, n: int, seed: int, as_json: bool) -> None:
    """Fit how far two drawings of a character differ, which exemplars follow, and store it in WEIGHTS."""
    from gns_studio.lab.token_fit import fit_tokens

    report(fit_tokens(weights, root, n, seed), as_json)
