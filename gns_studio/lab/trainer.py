"""Fit the networks to drawings by maximum likelihood, in a way that survives a kill."""

import copy
import hashlib
import math
from collections.abc import Iterator, Sequence
from dataclasses import asdict, dataclass, field
from pathlib import Path

import numpy as np
import torch
from torch.optim.swa_utils import get_ema_multi_avg_fn

from gns_studio.errors import InputError, WeightsError
from gns_studio.ink.drawing import Drawing
from gns_studio.ink.geometry import CENTRE
from gns_studio.ink.spline import as_type
from gns_studio.model import tensor_file
from gns_studio.model.networks import Architecture, Networks
from gns_studio.model.prior import Type
from gns_studio.model.scoring import log_priors
from gns_studio.tasks.settings import EPOCHS

_WARM_UP = 0.02
"""The share of training over which the learning rate rises; it then falls as a cosine."""
_AVERAGE_OVER = 0.02
"""The share of training that the running average of the weights spans."""
_MAX_GRADIENT = 50.0
# Standard deviations of a random warp of strength 1: linear map, shift (px) and bend (px per px²).
_LINEAR, _SHIFT, _BEND = 0.07, 2.0, 0.0008


@dataclass(frozen=True)
class TrainingSettings:
    epochs: int = EPOCHS
    seed: int = 0
    batch: int = 48
    learning_rate: float = 6e-3
    weight_decay: float = 0.35
    first_warp: float = 3.0
    last_warp: float = 1.0
    """Each drawing is warped at random, with a strength that goes from the first to the last; 0 is none."""
    architecture: Architecture = field(default_factory=Architecture)


@dataclass(frozen=True)
class Batch:
    """Progress within an epoch. Epochs count from 1, and losses are in nats per drawing."""

    epoch: int
    done: int
    total: int
    loss: float


@dataclass(frozen=True)
class Epoch:
    epoch: int
    training_loss: float
    validation_loss: float
    best: Networks | None
    """The averaged networks, if they validate better than any before them."""


def fit_networks(
    training: Sequence[Drawing],
    validation: Sequence[Drawing],
    settings: TrainingSettings,
    checkpoint: Path,
    device: str = "cpu",
) -> Iterator[Batch | Epoch]:
    """Train on drawings in the model's frame, going on from `checkpoint` if it exists.

    An epoch is saved once its record has been taken. Each epoch is seeded by its number, so on a CPU a
    resumed run ends with the same weights as an unbroken one.
    """
    torch.manual_seed(settings.seed)
    run = _Run(settings, _usable(device), _fingerprint([*training, *validation]))
    if checkpoint.exists():
        run.restore(checkpoint)
    else:
        run.save(checkpoint)
    held_out = [as_type(drawing) for drawing in validation]
    batches = math.ceil(len(training) / settings.batch)
    steps = batches * settings.epochs
    average = get_ema_multi_avg_fn(math.exp(-1 / (_AVERAGE_OVER * steps)))

    for epoch in range(run.epochs_done + 1, settings.epochs + 1):
        rng = np.random.default_rng([settings.seed, epoch])
        torch.manual_seed(int(rng.integers(2**63)))
        total, done = 0.0, 0
        for index, chosen in enumerate(np.array_split(rng.permutation(len(training)), batches)):
            progress = ((epoch - 1) * batches + index + 0.5) / steps
            warp = float(np.interp(progress, (0, 1), (settings.first_warp, settings.last_warp)))
            types = [as_type(_warped(training[i], warp, rng)) for i in chosen]
            total += len(types) * run.descend(types, progress)
            average(list(run.averaged.parameters()), list(run.networks.parameters()), 0)
            done += len(types)
            yield Batch(epoch, done, len(training), total / done)
        loss = mean_loss(run.averaged, held_out)
        best = copy.deepcopy(run.averaged).cpu() if loss < run.best_loss else None
        yield Epoch(epoch, total / done, loss, best)
        run.epochs_done, run.best_loss = epoch, min(run.best_loss, loss)
        run.save(checkpoint)


@torch.no_grad()
def mean_loss(networks: Networks, types: Sequence[Type]) -> float:
    chunk = 64
    scores = [log_priors(networks, types[start : start + chunk]) for start in range(0, len(types), chunk)]
    return -float(torch.cat(scores).mean())


class _Run:
    """Everything that a checkpoint holds."""

    def __init__(self, settings: TrainingSettings, device: torch.device, data: str) -> None:
        self.settings = settings
        self.identity = {"settings": asdict(settings), "data": data}
        self.networks = Networks(settings.architecture).to(device)
        self.averaged = copy.deepcopy(self.networks).eval().requires_grad_(False)
        self.optimiser = torch.optim.AdamW(
            self.networks.parameters(), betas=(0.9, 0.99), weight_decay=settings.weight_decay, fused=True
        )
        self.epochs_done = 0
        self.best_loss = math.inf

    def descend(self, types: Sequence[Type], progress: float) -> float:
        """Take one step, `progress` of the way through training, and return the loss before it."""
        schedule = min(progress / _WARM_UP, (1 + math.cos(math.pi * progress)) / 2)
        self.optimiser.param_groups[0]["lr"] = self.settings.learning_rate * schedule
        loss = -log_priors(self.networks, types).mean()
        self.optimiser.zero_grad()
        loss.backward()
        torch.nn.utils.clip_grad_norm_(self.networks.parameters(), _MAX_GRADIENT)
        self.optimiser.step()
        return loss.item()

    def save(self, path: Path) -> None:
        tensors = tensor_file.prefixed("networks", self.networks.state_dict())
        tensors |= tensor_file.prefixed("averaged", self.averaged.state_dict())
        for index, state in self.optimiser.state_dict()["state"].items():
            tensors |= tensor_file.prefixed(f"optimiser.{index}", state)
        header = {"identity": self.identity, "epochs_done": self.epochs_done, "best_loss": self.best_loss}
        tensor_file.write(path, tensors, header)

    def restore(self, path: Path) -> None:
        try:
            tensors, header = tensor_file.read(path)
            if header["identity"] != self.identity:
                raise WeightsError(
                    f"{path} belongs to a run with other settings or data. "
                    "Repeat those to resume it, or delete it to start again."
                )
            self.networks.load_state_dict(tensor_file.under("networks", tensors))
            self.averaged.load_state_dict(tensor_file.under("averaged", tensors))
            saved = self.optimiser.state_dict()
            indices = saved["param_groups"][0]["params"] if header["epochs_done"] else []
            saved["state"] = {index: tensor_file.under(f"optimiser.{index}", tensors) for index in indices}
            self.optimiser.load_state_dict(saved)
            self.epochs_done, self.best_loss = header["epochs_done"], header["best_loss"]
        except tensor_file.UNREADABLE as error:
            raise WeightsError(f"{path} cannot be resumed ({error}). Delete it to start again.") from error


def _warped(drawing: Drawing, strength: float, rng: np.random.Generator) -> Drawing:
    """Warp the pen's paths, not the splines, so that the number of control points varies as well."""
    linear = strength * rng.normal(0, _LINEAR, (2, 2))
    shift = strength * rng.normal(0, _SHIFT, 2)
    bend = strength * rng.normal(0, _BEND, (3, 2))
    centred = (path - CENTRE for path in drawing.paths)
    return Drawing(
        tuple(xy + xy @ linear + (xy[:, [0, 0, 1]] * xy[:, [0, 1, 1]]) @ bend + shift + CENTRE for xy in centred)
    )


def _fingerprint(drawings: Sequence[Drawing]) -> str:
    digest = hashlib.sha256()
    for drawing in drawings:
        digest.update(np.concatenate(drawing.paths).tobytes())
    return digest.hexdigest()


def _usable(name: str) -> torch.device:
    try:
        torch.zeros(1, device=name).item()
    except (RuntimeError, AssertionError, ImportError) as error:  # torch asserts that it was built with CUDA.
        cause = str(error).splitlines()[0]
        raise InputError(f"Cannot train on the device {name!r} ({cause}). Try --device cpu.") from error
    return torch.device(name)
