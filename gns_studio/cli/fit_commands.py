"""`fit` and its commands."""

from pathlib import Path

import click

from gns_studio.cli.options import PATH, Output, data_option, json_option, load, model_option, seed_option
from gns_studio.cli.output import report


@click.group()
def fit() -> None:
    """Fit a part of the model on the background alphabets, and store it in a weights file."""


@fit.command()
@click.argument("weights", type=Output())
@data_option
@click.option(
    "--strokes", type=PATH, metavar="DIR", multiple=True, help="Stroke files to learn from too. May be repeated."
)
@click.option("--epochs", type=click.IntRange(1), default=22, help="Each shows up to 40,000 inkings of a source.")
@seed_option
@json_option
def proposal(weights: Path, root: Path, strokes: tuple[Path, ...], epochs: int, seed: int, as_json: bool) -> None:
    """Train the policy that draws ink as a person would, which leads the search, and store it in WEIGHTS."""
    import torch

    from gns_studio.lab.fits.proposal import fit_proposal

    torch.set_flush_denormal(True)
    report(fit_proposal(load(weights), root, strokes, weights, epochs, seed), as_json)


@fit.command()
@click.argument("weights", type=Output())
@data_option
@click.option("-n", type=click.IntRange(1), default=1000, help="Pairs of drawings to fit on.")
@seed_option
@json_option
def tokens(weights: Path, root: Path, n: int, seed: int, as_json: bool) -> None:
    """Fit how far two drawings of a character differ, which exemplars follow, and store it in WEIGHTS."""
    from gns_studio.lab.fits.tokens import fit_tokens

    report(fit_tokens(weights, root, n, seed), as_json)


@fit.command()
@click.argument("out", metavar="FILE", type=Output())
@data_option
@click.option("--steps", type=click.IntRange(1), default=2000, help="Episodes to train on.")
@seed_option
@json_option
def embedding(out: Path, root: Path, steps: int, seed: int, as_json: bool) -> None:
    """Train the independent classifier that `evaluate exemplars` uses, and write it to FILE."""
    from gns_studio.lab.embedding import fit_embedding

    report(fit_embedding(out, root, steps, seed), as_json)


@fit.command()
@click.argument("out", metavar="FILE", type=Output())
@data_option
@click.option("--epochs", type=click.IntRange(1), default=2, help="Passes over the training drawings.")
@seed_option
@model_option
@json_option
def alphabets(out: Path, root: Path, epochs: int, seed: int, model: Path | None, as_json: bool) -> None:
    """Train the networks that bend the model's prior towards example characters, and write them to FILE."""
    import torch

    from gns_studio.lab.fits.alphabets import fit_alphabets

    torch.set_flush_denormal(True)
    report(fit_alphabets(load(model), root, out, epochs, seed), as_json)


@fit.command()
@click.argument("weights", type=Output())
@data_option
@click.option("--episodes", type=click.IntRange(1), default=1200, help="Episodes to train on. Each takes 3 MB.")
@seed_option
@json_option
def matching(weights: Path, root: Path, episodes: int, seed: int, as_json: bool) -> None:
    """Fit how classification bends one character onto another and judges the fit, and store it in WEIGHTS."""
    import torch

    from gns_studio.lab.fits.matching import fit_matching

    torch.set_num_threads(1)  # The batches are small, and the result then does not depend on the machine's cores.
    report(fit_matching(weights, root, episodes, seed), as_json)


@fit.command()
@click.argument("out", metavar="FILE", type=Output())
@data_option
@click.option("--epochs", type=click.IntRange(1), default=25, help="Passes over the training drawings.")
@seed_option
@json_option
def bpl(out: Path, root: Path, epochs: int, seed: int, as_json: bool) -> None:
    """Fit the symbolic BPL-style prior, and write it to FILE."""
    import torch

    from gns_studio.lab.fits.symbolic import fit_symbolic
    from gns_studio.tasks.settings import VALIDATION_ALPHABETS

    torch.set_num_threads(1)
    report(fit_symbolic(out, root, VALIDATION_ALPHABETS, epochs, seed), as_json)
