"""`data`, `train` and `calibrate`."""

from collections.abc import Generator, Iterator
from dataclasses import replace
from itertools import groupby
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from gns_studio.cli.options import (
    PATH,
    NumberRange,
    Option,
    Output,
    data_option,
    json_option,
    load,
    refuse,
    seed_option,
)
from gns_studio.cli.output import LISTENER, print_json, print_line, progress_bar, report
from gns_studio.lab.records import Measurement, Progress, Record, Table
from gns_studio.lab.training.checkpoints import MAX_EPOCHS, SKIPPED
from gns_studio.model.kinds import NETWORKS
from gns_studio.paths import omniglot_cache
from gns_studio.tasks import settings

if TYPE_CHECKING:
    from gns_studio.lab.training.stroke_sets import StrokeSet
    from gns_studio.lab.training.trainer import Epoch

_IN_ITS_PLACE = "gives Omniglot, and --strokes takes its place. Leave out one of them"
_NAMED = 50
"""Of the inputs that are skipped. A folder may hold thousands of images."""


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
    from gns_studio.files.download import ARCHIVES, OFFICIAL_URL, blob_hash, download
    from gns_studio.files.outputs import NameTaken

    targets = {root / Path(name).name: expected for name, expected in ARCHIVES.items()}
    others = [path for path, expected in targets.items() if path.exists() and blob_hash(path.read_bytes()) != expected]
    if others and root.resolve() != omniglot_cache().resolve():  # In our cache, they can only be damaged copies.
        raise NameTaken(others)
    for name, blocks in groupby(download(root, url or OFFICIAL_URL, ARCHIVES), lambda block: block.name):
        with progress_bar(name, None, unit="B", unit_scale=True) as bar:
            for block in blocks:
                bar.total = block.total
                bar.update(block.done - bar.n)
        click.echo(f"Downloaded {name}", err=True)
    print_line(f"Omniglot is in {click.format_filename(root)}, and its hashes are the official ones.")


def _strokes_option(purpose: str) -> Option:
    path = click.Path(exists=True, readable=False, path_type=Path)
    return click.option("--strokes", type=path, metavar="DIR", help=f"{purpose}, in place of Omniglot.")


@click.command()
@data_option
@_strokes_option("A folder of your stroke files, or one file of many drawings, to train on")
@click.option(
    "--out",
    type=PATH,
    metavar="FILE",
    default="gns-trained.safetensors",
    help="Where to keep the best weights.",
)
@click.option("--kind", type=click.Choice(NETWORKS), show_default="gns, or that of --from", help="The prior to train.")
@click.option(
    "--from",
    "origin",
    metavar="NAME|FILE",
    help=f"Start from existing weights: the shipped {', '.join(NETWORKS)}, or a file.",
)
@click.option(
    "--learning-rate",
    type=NumberRange(0, 1, min_open=True),
    show_default="that of the shipped weights, or a sixth of it with --from",
    help="At its peak.",
)
@click.option("--epochs", type=click.IntRange(1, MAX_EPOCHS), default=settings.EPOCHS, help="Passes over the drawings.")
@click.option("--device", default="cpu", help="A torch device, such as cpu, cuda or mps.")
@click.option(
    "--validate",
    metavar="ALPHABET",
    multiple=True,
    show_default="the same as for the shipped weights, or those of --from",
    help="A background alphabet to hold out. Repeat it for more.",
)
@seed_option
@json_option
def train(
    root: Path,
    strokes: Path | None,
    out: Path,
    kind: str | None,
    origin: str | None,
    learning_rate: float | None,
    epochs: int,
    device: str,
    validate: tuple[str, ...],
    seed: int,
    as_json: bool,
) -> None:
    """Train a type prior on Omniglot's background alphabets, or on your own strokes.

    If it is stopped, the same command goes on from the last whole epoch. Losses are in nats per drawing.
    """
    if strokes:
        refuse("validate", because="names alphabets of Omniglot. With --strokes, --seed chooses what is held out")
        refuse("root", because=_IN_ITS_PLACE)
    import torch

    from gns_studio.lab.training import run
    from gns_studio.lab.training.report import training_records
    from gns_studio.lab.training.trainer import Epoch, usable_device
    from gns_studio.tasks.workers.processes import usable_cores

    torch.set_flush_denormal(True)  # The gradients of unused mixture components are denormal, and slow.
    run.check_free(out)
    usable_device(device)
    start = None if origin is None else run.find_start(origin)
    if start and kind not in (None, start.networks.kind):
        raise click.UsageError(f"{start.name} is of the kind {start.networks.kind}, not {kind}. Leave out --kind.")
    trained = start.networks.kind if start else kind or "gns"
    usual = run.default_settings(trained, start)
    chosen = replace(usual, epochs=epochs, seed=seed, learning_rate=learning_rate or usual.learning_rate)
    if live := _pass_records_on():
        torch.set_num_threads(max(min(torch.get_num_threads(), usable_cores() - 1), 1))  # The window needs a core.

    def records() -> Iterator[Record]:
        held_out = validate or (start and start.held_out) or settings.VALIDATION_ALPHABETS
        if strokes:
            drawings = run.own_strokes((yield from _read(strokes)), seed, held_out)
        else:
            yield Progress("Reading Omniglot", 0)
            drawings = run.background(root, held_out)
        for record in training_records(drawings, out, chosen, device, trained, start, live):
            if isinstance(record, Epoch):
                _print_epoch(record, epochs, as_json)
            else:
                yield record

    report(records(), as_json, fields=lambda _: None)
    use = "Next, run `gns-studio calibrate` on them." if trained == "gns" else "Give them to --prior."
    click.echo(f"The best weights are in {click.format_filename(out)}. {use}", err=True)


@click.command()
@click.argument("weights", type=Output())
@data_option
@_strokes_option("Your stroke files, to fit on those that training held out")
@click.option("-n", type=click.IntRange(1), default=1000, help="Validation drawings to fit on.")
@seed_option
@json_option
def calibrate(weights: Path, root: Path, strokes: Path | None, n: int, seed: int, as_json: bool) -> None:
    """Fit the constants that turn scores into weights, and store them in WEIGHTS."""
    if strokes:
        refuse("root", because=_IN_ITS_PLACE)
    from gns_studio.lab.fits import calibrating

    _pass_records_on()
    if strokes:
        report(calibrating.calibrate_on_strokes(load(weights), strokes, weights, n, seed), as_json)
    else:
        report(calibrating.calibrate(load(weights), root, weights, n, seed), as_json)


def _pass_records_on() -> bool:
    """To the context's `obj`, which the window sets. Says whether there is one."""
    context = click.get_current_context()
    context.meta[LISTENER] = context.obj
    return context.obj is not None


def _read(root: Path) -> Generator[Record, None, "StrokeSet"]:
    from gns_studio.lab.training.stroke_sets import read_strokes

    found = yield from read_strokes(root)
    for source, cause in found.skipped[:_NAMED]:
        click.echo(f"Skipped {source}: {cause}", err=True)
    if len(found.skipped) > _NAMED:
        click.echo(f"Skipped {len(found.skipped) - _NAMED:,} more.", err=True)
    if found.skipped:
        yield Table(SKIPPED, ("source", "cause"), tuple(map(tuple, found.skipped[:_NAMED])))
        yield Measurement("skipped", "Files or drawings skipped", len(found.skipped))
    return found


def _print_epoch(record: "Epoch[Any]", epochs: int, as_json: bool) -> None:
    best = record.best is not None
    if as_json:
        losses = {"training_loss": record.training_loss, "validation_loss": record.validation_loss}
        print_json({"epoch": record.epoch, **losses, "best": best})
    else:
        print_line(
            f"Epoch {record.epoch} of {epochs}: training loss {record.training_loss:.2f}, "
            f"validation loss {record.validation_loss:.2f}{' (best so far)' * best}"
        )
