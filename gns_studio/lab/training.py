"""Train a type prior and write its weights."""

from collections.abc import Collection, Iterator
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Any

from gns_studio.errors import InputError
from gns_studio.files.omniglot import Omniglot
from gns_studio.ink.drawing import Drawing
from gns_studio.lab.courses import Drawings, PriorNetworks
from gns_studio.lab.splits import split_background
from gns_studio.lab.trainer import Batch, Epoch, TrainingSettings, fit_networks
from gns_studio.model.gns import GNSPrior
from gns_studio.model.networks import Architecture, Networks
from gns_studio.model.priors import save_recurrent
from gns_studio.model.weights import load_model, save_model

TUNED = {
    "gns": TrainingSettings(),
    "h-lstm": TrainingSettings(architecture=Architecture(summary=128)),
    "baseline": TrainingSettings(architecture=Architecture(hidden=176, layers=2)),
}
"""The settings of the shipped weights. The sizes give each kind about as many parameters."""


@dataclass(frozen=True)
class TrainingData:
    """Drawings in the model's frame."""

    training: list[Drawing]
    validation: list[Drawing]
    history: dict[str, Any]
    """What the weights should say of them."""


def background(root: Path, validation: Collection[str]) -> TrainingData:
    data = Omniglot(root, "background")
    training, held_out = ([data.drawing(item) for item in items] for items in split_background(data, validation))
    return TrainingData(training, held_out, {"validation_alphabets": sorted(validation)})


def checkpoint_path(out: Path) -> Path:
    return out.with_name(f"{out.name}.checkpoint")


def train(
    data: TrainingData,
    out: Path,
    settings: TrainingSettings,
    device: str = "cpu",
    kind: str = "gns",
    start: PriorNetworks | None = None,
) -> Iterator[Batch | Epoch[PriorNetworks]]:
    """Keep the weights that validate best in `out`. The same call resumes a run that was stopped.

    GNS weights inherit all but the prior from the shipped ones, and are marked so.
    """
    checkpoint = checkpoint_path(out)
    if out.exists() and not checkpoint.exists():
        raise InputError(f"{out} already exists. Choose another --out, or delete it.")
    for record in fit_networks(Drawings(kind, data.training, data.validation, start), settings, checkpoint, device):
        if isinstance(record, Epoch) and record.best is not None:
            history = {
                "settings": asdict(settings),
                "training_drawings": len(data.training),
                "validation_drawings": len(data.validation),
                **data.history,
                "epoch": record.epoch,
                "validation_loss": record.validation_loss,
            }
            if isinstance(record.best, Networks):
                save_model(replace(load_model(), prior=GNSPrior(record.best), calibrated=False, history=history), out)
            else:
                save_recurrent(record.best, history, out)
        yield record
    checkpoint.unlink()
