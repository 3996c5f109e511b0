"""Train a type prior, write its weights, and report its losses and samples as it goes."""

import logging
import math
from collections.abc import Collection, Generator, Iterator, Sequence
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np

from gns_studio.core.geometry import Drawing
from gns_studio.core.records import Group, Measurement, Progress, Record, Sheet
from gns_studio.core.spline import as_type
from gns_studio.domains.characters.embedding import inked
from gns_studio.domains.characters.gns import GNSPrior
from gns_studio.domains.characters.networks import Networks
from gns_studio.domains.characters.omniglot import VALIDATION_ALPHABETS, Omniglot, split_background, with_dots
from gns_studio.domains.characters.priors.names import NETWORKS
from gns_studio.domains.characters.priors.recurrent import RecurrentPrior
from gns_studio.domains.characters.training.borrowing import MOST_SOURCES, MOST_STROKES
from gns_studio.domains.characters.training.objectives import Drawings, PriorNetworks, mean_loss, prior_of
from gns_studio.domains.models import checked_model, load_model
from gns_studio.errors import InputError, OptionError
from gns_studio.io.stroke_sets import StrokeSet, fingerprint, read_reporting, read_strokes
from gns_studio.model.tensor_file import Header, Tensors, from_torch
from gns_studio.model.training import checkpoints
from gns_studio.model.training.checkpoints import HELD_OUT, SAMPLES, checkpoint_path
from gns_studio.model.training.reporting import fit_keeping, reported
from gns_studio.model.training.trainer import Batch, Epoch, TrainingSettings
from gns_studio.model.weights import Model, read_weights, save_model, save_weights
from gns_studio.paths import shipped_prior
from gns_studio.settings import TEMPERATURE

TUNED = TrainingSettings(batch=128, learning_rate=4e-3, weight_decay=0.15, first_warp=2.0, last_warp=0.5, muon=True)
"""The settings of the shipped weights."""
_GENTLER = 6
"""Existing weights learn at the tuned rate over this, or they forget more than they gain."""
_FEWEST_DRAWINGS, _MANY = 10, 5000
_SHORTEST_EPOCH = 480
"""Drawings. A smaller set of the user's is repeated, warped afresh, so that a run still has hundreds of steps."""
_log = logging.getLogger(__name__)
_SIDE = 4


@dataclass(frozen=True)
class TrainingData:
    """Drawings in the model's frame."""

    training: list[Drawing]
    validation: list[Drawing]
    history: dict[str, Any]
    """What the weights should say of them."""
    passes: int = 1
    """Over the training drawings in each epoch, from scratch. Existing weights would only learn them by heart."""
    borrowed: Sequence[Sequence[Drawing]] = ()
    """From other sources."""


@dataclass(frozen=True, eq=False)
class Start:
    """Existing weights to go on from."""

    name: str
    networks: PriorNetworks
    sha256: str
    history: dict[str, Any]
    model: Model
    """The parts besides the prior, for GNS weights to inherit."""

    @property
    def held_out(self) -> list[str]:
        """The background alphabets that they never trained on."""
        return self.history.get("validation_alphabets", [])

    def loss_on(self, data: TrainingData) -> float:
        return mean_loss(self.networks, [as_type(drawing) for drawing in data.validation])


def find_start(which: str) -> Start:
    """`which` names shipped weights, or a file."""
    path = shipped_prior(which) if which in NETWORKS else Path(which)
    if not path.is_file():
        raise InputError(f"There are no weights to start from at {path}. Give a file, or {', '.join(NETWORKS)}.")

    def build(tensors: Tensors, header: Header) -> Start:
        model = checked_model(tensors, header) if header["kind"] == Networks.kind else load_model()
        prior = model.prior if header["kind"] == Networks.kind else RecurrentPrior.of(tensors, header)
        if not isinstance(prior, GNSPrior | RecurrentPrior):
            raise InputError(f"{path} is of the domain {prior.domain!r}, which cannot be trained.")
        return Start(path.name, prior.networks, header["sha256"], dict(header["history"]), model)

    return read_weights(path, dict.fromkeys(NETWORKS, build))


def default_settings(start: Start | None, data: TrainingData) -> TrainingSettings:
    """The shipped weights' large batches would leave a few drawings too few steps."""
    tuned = TUNED if len(data.training) >= _MANY else TrainingSettings()
    if start is None:
        return tuned
    rate = float(f"{tuned.learning_rate / _GENTLER:.2g}")
    return replace(tuned, learning_rate=rate, first_warp=tuned.last_warp)


def background(root: Path, validation: Collection[str]) -> TrainingData:
    data = Omniglot(root, "background")
    training, held_out = split_background(data, validation)
    dotted = [with_dots(data.drawing(item), data.image(item)) for item in training]
    return TrainingData(dotted, list(map(data.drawing, held_out)), {"validation_alphabets": sorted(validation)})


def borrowing(data: TrainingData, folders: Sequence[Path]) -> Generator[Record, None, TrainingData]:
    sources, about = [], []
    for folder in folders:
        found = yield from read_strokes(folder)
        if not (short := [each for each in found.drawings if len(each.paths) <= MOST_STROKES]):
            raise InputError(f"{folder} has no drawing of up to {MOST_STROKES} strokes to borrow.")
        sources.append(short)
        about.append({"name": found.name, "drawings": len(short)})
    return replace(data, borrowed=sources, history=data.history | {"borrowed": about}) if folders else data


def own_strokes(strokes: StrokeSet, seed: int, alphabets: Collection[str]) -> TrainingData:
    """The background `alphabets` still count as held out, but for any that name a folder trained on."""
    if (count := len(strokes.drawings)) < _FEWEST_DRAWINGS:
        skipped = strokes.skipped
        why = "".join(f" Skipped: {len(skipped):,}, such as {source}: {cause}" for source, cause in skipped[:1])
        raise InputError(f"Training needs at least {_FEWEST_DRAWINGS} drawings, and {strokes.name} has {count}.{why}")
    learned, held, folders = strokes.split(seed)
    seen = {folder for index in learned for folder in strokes.folders[index]}
    history = {
        "validation_alphabets": sorted(set(alphabets) - seen),
        "strokes": {"name": strokes.name, "sha256": fingerprint(strokes.drawings), "validation_folders": folders},
    }
    training, validation = ([strokes.drawings[index] for index in part] for part in (learned, held))
    return TrainingData(training, validation, history, math.ceil(_SHORTEST_EPOCH / len(training)))


def train(
    data: TrainingData,
    out: Path,
    settings: TrainingSettings,
    device: str = "cpu",
    kind: str = "gns",
    start: Start | None = None,
) -> Iterator[Batch | Epoch[PriorNetworks]]:
    """Keep the weights that validate best in `out`. The same call resumes a run that was stopped.

    GNS weights inherit all but the prior from `start` or else the shipped ones, and are marked so. Nothing is written
    that validates worse than `start`.
    """
    with checkpoints.sole_run(out):
        before = start.loss_on(data) if start else math.inf
        learned = data.training * (1 if start else data.passes)
        objective = Drawings(kind, learned, data.validation, start.networks if start else None, data.borrowed)

        def save(epoch: Epoch[PriorNetworks]) -> None:
            _save(epoch.latest, _history(data, settings, epoch, start, before), start, out)

        yield from fit_keeping(objective, settings, out, device, save, before)
        checkpoint_path(out).unlink()
    if not out.exists():
        raise InputError(
            f"No epoch validated better than the weights that it began with ({before:.2f} nats a drawing), so none "
            f"were written. Try a learning rate below {settings.learning_rate:g}, or more drawings."
        )


def _history(
    data: TrainingData, settings: TrainingSettings, epoch: Epoch[PriorNetworks], start: Start | None, before: float
) -> dict[str, Any]:
    history = {
        "settings": asdict(settings),
        "training_drawings": len(data.training),
        "validation_drawings": len(data.validation),
        **data.history,
        "epoch": epoch.epoch,
        "validation_loss": epoch.validation_loss,
    }
    if start:
        history["started_from"] = {"name": start.name, "sha256": start.sha256, "validation_loss": before}
        history["validation_alphabets"] = [name for name in history["validation_alphabets"] if name in start.held_out]
    if history.get("validation_alphabets") == []:
        del history["validation_alphabets"]
    return history


def _save(networks: PriorNetworks, history: dict[str, Any], start: Start | None, out: Path) -> None:
    if isinstance(networks, Networks):
        model = start.model if start else load_model()
        save_model(replace(model, prior=GNSPrior.of(networks), calibrated=False, history=history), out)
    else:
        save_weights(
            out, networks.kind, from_torch(networks.state_dict()), architecture=asdict(networks.sizes), history=history
        )


def run(
    data: Path,
    strokes: Path | None,
    out: Path,
    kind: str | None,
    origin: str | None,
    learning_rate: float | None,
    epochs: int,
    device: str,
    validate: Sequence[str],
    borrow: Sequence[Path],
    seed: int,
) -> Iterator[Record]:
    start = None if origin is None else find_start(origin)
    if start and kind not in (None, start.networks.kind):
        raise OptionError(f"{start.name} is of the kind {start.networks.kind}, not {kind}. Leave out --kind.")
    kind = start.networks.kind if start else kind or "gns"
    if len(borrow) > MOST_SOURCES:
        raise OptionError(f"--borrow takes up to {MOST_SOURCES} sources. Put some of them in one folder.")
    alphabets = validate or (start and start.held_out) or VALIDATION_ALPHABETS
    yield Progress("Reading the drawings", 0)
    drawings = (
        own_strokes((yield from read_reporting(strokes)), seed, alphabets) if strokes else background(data, alphabets)
    )
    drawings = yield from borrowing(drawings, borrow)
    usual = default_settings(start, drawings)
    settings = replace(usual, epochs=epochs, seed=seed, learning_rate=learning_rate or usual.learning_rate)
    yield Measurement("training_drawings", "Drawings to train on", len(drawings.training))
    yield Measurement(HELD_OUT, _held_out(drawings), len(drawings.validation))
    before = start.loss_on(drawings) if start else math.inf
    if start:
        doubt = ", which may have trained on these" * _has_seen(start, drawings, seed)
        yield Measurement("starting_loss", f"Validation loss of {start.name}{doubt}", before, "nats")
    records = train(drawings, out, settings, device, kind, start)
    yield from reported(records, out, epochs, _samples, (start.networks, before) if start else None)
    kept = find_start(str(out.absolute()))
    yield Measurement("epoch", "Best epoch", kept.history["epoch"])
    yield Measurement("validation_loss", "Its validation loss", kept.history["validation_loss"], "nats")
    yield _samples(kept.networks, f"After epoch {kept.history['epoch']}, the best")
    use = "Next, run `gns-studio calibrate` on them." if kind == "gns" else "Give them to --prior."
    _log.info("The best weights are in %s. %s", out, use)


def _has_seen(start: Start, data: TrainingData, seed: int) -> bool:
    """Whether its history gives reason to think that it trained on the validation drawings."""
    if "strokes" not in data.history:
        return not set(data.history["validation_alphabets"]) <= set(start.held_out)
    earlier, now = start.history.get("strokes", {}), data.history["strokes"]
    same_split = earlier.get("sha256") == now["sha256"] and start.history["settings"]["seed"] == seed
    return not same_split and any(earlier.get(key) == now[key] for key in ("name", "sha256"))


def _held_out(data: TrainingData) -> str:
    if "strokes" not in data.history:
        return f"Drawings to validate on, in {_counted(data.history['validation_alphabets'], 'alphabet')}"
    folders = data.history["strokes"]["validation_folders"]
    return "Drawings to validate on, " + (f"in {_counted(folders, 'sub-folder')}" if folders else "chosen at random")


def _counted(things: Sequence[object], word: str) -> str:
    return f"{len(things)} {word}{'s' * (len(things) != 1)}"


def _samples(networks: PriorNetworks, when: str) -> Sheet:
    """Always from the same seeds, so that what changes is the networks' doing."""
    traces = prior_of(networks).sample([np.random.default_rng([0, index]) for index in range(_SIDE**2)], TEMPERATURE)
    images = np.array([inked(trace.strokes) for trace in traces])
    return Sheet(SAMPLES, (Group(when, images),), _SIDE)
