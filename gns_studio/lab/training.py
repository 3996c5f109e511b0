"""Train a type prior on Omniglot's background alphabets and write its weights."""

from collections.abc import Collection, Iterator
from dataclasses import asdict, replace
from pathlib import Path

from gns_studio.errors import InputError
from gns_studio.files.omniglot import Omniglot
from gns_studio.lab.splits import split_background
from gns_studio.lab.trainer import Batch, Epoch, TrainingSettings, fit_networks
from gns_studio.model.gns import GNSPrior
from gns_studio.model.weights import load_model, save_model


def checkpoint_path(out: Path) -> Path:
    return out.with_name(f"{out.name}.checkpoint")


def train(
    root: Path, out: Path, settings: TrainingSettings, validation: Collection[str], device: str
) -> Iterator[Batch | Epoch]:
    """Keep the weights that validate best in `out`. The same call resumes a run that was stopped.

    The junction odds and the calibration are inherited from the shipped weights, and marked so.
    """
    checkpoint = checkpoint_path(out)
    if out.exists() and not checkpoint.exists():
        raise InputError(f"{out} already exists. Choose another --out, or delete it.")
    inherited = load_model()
    data = Omniglot(root, "background")
    training, held_out = ([data.drawing(item) for item in items] for items in split_background(data, validation))
    for record in fit_networks(training, held_out, settings, checkpoint, device):
        if isinstance(record, Epoch) and record.best is not None:
            history = {
                "settings": asdict(settings),
                "training_drawings": len(training),
                "validation_drawings": len(held_out),
                "validation_alphabets": sorted(validation),
                "epoch": record.epoch,
                "validation_loss": record.validation_loss,
            }
            save_model(replace(inherited, prior=GNSPrior(record.best), calibrated=False, history=history), out)
        yield record
    checkpoint.unlink()
