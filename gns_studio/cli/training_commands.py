"""`data`, `train` and `calibrate`."""

from dataclasses import replace
from itertools import groupby
from pathlib import Path

import click

from gns_studio.cli.options import PATH, data_option, json_option, load, seed_option
from gns_studio.cli.output import print_json, print_line, progress_bar, report
from gns_studio.model.kinds import NETWORKS
from gns_studio.paths import omniglot_cache
from gns_studio.tasks import settings


@click.command()
@click.option(
    "--data",
    "root",
    type=PATH,
    metavar="DIR",
    default=omniglot_cache,
    show_default="your cache",
    help="Where to put it.",
)
@click.option("--url", help="A mirror of the official `python` folder, to download from in its place.")
def data(root: Path, url: str | None) -> None:
    """Download Omniglot, for training and evaluation."""
    from gns_studio.files.download import ARCHIVES, OFFICIAL_URL, download

    for name, blocks in groupby(download(root, url or OFFICIAL_URL, ARCHIVES), lambda block: block.name):
        with progress_bar(name, None, unit="B", unit_scale=True) as bar:
            for block in blocks:
                bar.total = block.total
                bar.update(block.done - bar.n)
        click.echo(f"Downloaded {name}", err=True)
    print_line(f"Omniglot is in {click.format_filename(root)}, and its hashes are the official ones.")


@click.command()
@data_option
@click.option(
    "--out",
    type=PATH,
    metavar="FILE",
    default="gns-trained.safetensors",
    help="Where to keep the best weights.",
)
@click.option("--kind", type=click.Choice(NETWORKS), default="gns", help="The prior to train.")
@click.option(
    "--learning-rate",
    type=click.FloatRange(0, 1, min_open=True),
    show_default="that of the shipped weights",
    help="At its peak.",
)
@click.option("--epochs", type=click.IntRange(1), default=settings.EPOCHS, help="Passes over the drawings.")
@click.option("--device", default="cpu", help="A torch device, such as cpu, cuda or mps.")
@click.option(
    "--validate",
    metavar="ALPHABET",
    multiple=True,
    default=settings.VALIDATION_ALPHABETS,
    help="A background alphabet to hold out. Repeat it for more.",
)
@seed_option
@json_option
def train(
    root: Path,
    out: Path,
    kind: str,
    learning_rate: float | None,
    epochs: int,
    device: str,
    validate: tuple[str, ...],
    seed: int,
    as_json: bool,
) -> None:
    """Train a type prior on the background alphabets.

    If it is stopped, the same command goes on from the last whole epoch. Losses are in nats per drawing.
    """
    import torch

    from gns_studio.lab import training
    from gns_studio.lab.trainer import Batch

    torch.set_flush_denormal(True)  # The gradients of unused mixture components are denormal, and slow.
    tuned = training.TUNED[kind]
    chosen = replace(tuned, epochs=epochs, seed=seed, learning_rate=learning_rate or tuned.learning_rate)
    records = training.train(training.background(root, validate), out, chosen, device, kind)
    for epoch, group in groupby(records, lambda record: record.epoch):
        with progress_bar(f"Epoch {epoch} of {epochs}", None, unit=" drawings") as bar:
            for record in group:
                if isinstance(record, Batch):
                    bar.total = record.total
                    bar.set_postfix_str(f"loss {record.loss:.2f}", refresh=False)
                    bar.update(record.done - bar.n)
                elif as_json:
                    losses = {
                        "training_loss": record.training_loss,
                        "validation_loss": record.validation_loss,
                    }
                    print_json({"epoch": epoch, **losses, "best": record.best is not None})
                else:
                    print_line(
                        f"Epoch {epoch} of {epochs}: training loss {record.training_loss:.2f}, "
                        f"validation loss {record.validation_loss:.2f}{' (best so far)' * bool(record.best)}"
                    )
    name = click.format_filename(out)
    use = "Next, run `gns-studio calibrate` on them." if kind == "gns" else "Give them to --prior."
    click.echo(f"The best weights are in {name}. {use}", err=True)


@click.command()
@click.argument("weights", type=PATH)
@data_option
@click.option("-n", type=click.IntRange(1), default=2000, help="Validation drawings to fit on.")
@click.option("--junctions", is_flag=True, help="First fit the junction odds afresh, on the training alphabets.")
@seed_option
@json_option
def calibrate(weights: Path, root: Path, n: int, junctions: bool, seed: int, as_json: bool) -> None:
    """Fit the constants that turn scores into weights, and store them in WEIGHTS."""
    from gns_studio.lab import calibrating

    report(calibrating.calibrate(load(weights), root, weights, n, seed, junctions), as_json)
