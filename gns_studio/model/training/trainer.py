"""Fit the networks to drawings by maximum likelihood, in a way that survives a kill."""

import copy
import math
from collections.abc import Generator, Iterable, Iterator
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any, Generic, Protocol

import numpy as np
import torch
from torch import Tensor, nn
from torch.optim.swa_utils import get_ema_multi_avg_fn

from gns_studio.core.records import Progress, Work
from gns_studio.errors import InputError, WeightsError
from gns_studio.model import tensor_file
from gns_studio.model.tensor_file import Network, from_torch, to_torch
from gns_studio.model.training.muon import Muon, is_matrix
from gns_studio.settings import EPOCHS

_WARM_UP = 0.02
"""The share of training over which the learning rate rises; it then falls as a cosine."""
_FEWEST_WARM_STEPS = 10
"""Adam's first steps are as large as the rate allows. A short run warms up for these, or a quarter of its own."""
_AVERAGE_OVER = 0.02
"""The share of training that the running average of the weights spans."""
_EXPLOSION = 100
"""A loss this many times the first batch's has diverged."""
FUSED = torch.__version__ >= "2.5"
"""Before that, not every device has the fused optimiser. torch compares its version as numbers."""


class Diverged(InputError):
    """The loss has exploded. Resuming would repeat that."""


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
    muon: bool = False
    """For the weight matrices, in place of AdamW."""
    max_gradient: float = 50.0


class Objective(Protocol[Network]):
    """What `fit_networks` maximises."""

    size: int
    """Examples in an epoch."""

    def identity(self) -> Any:
        """JSON values that differ between objectives whose checkpoints must not be mixed."""

    def networks(self) -> Network:
        """As they are before training."""

    def log_probs(
        self, networks: Network, batch: int, warps: Iterator[float], rng: np.random.Generator
    ) -> Iterator[Tensor]:
        """Of each example in each of an epoch's `ceil(size / batch)` batches. Each batch takes the next of `warps`."""

    def validation_loss(self, networks: Network) -> float: ...


class Descent:
    """The one training loop: AdamW and, if asked for, Muon, at a rate that warms up and then falls as a cosine."""

    def __init__(self, networks: nn.Module, settings: TrainingSettings, steps: int) -> None:
        self._networks, self._settings, self._steps = networks, settings, steps
        learned = [parameter for parameter in networks.parameters() if parameter.requires_grad]
        matrices = [each for each in learned if settings.muon and is_matrix(each)]
        others = [each for each in learned if not (settings.muon and is_matrix(each))]
        self.optimisers: dict[str, torch.optim.Optimizer] = {
            "optimiser": torch.optim.AdamW(others, betas=(0.9, 0.99), weight_decay=settings.weight_decay, fused=FUSED)
        }
        if matrices:
            self.optimisers["muon"] = Muon(matrices, settings.weight_decay)

    def run(self, log_probs: Iterable[Tensor], first: int = 0) -> Iterator[list[float]]:
        """Take a step up each batch's mean, numbered from `first`, and yield the losses of its examples before it."""
        warm_up = max(_WARM_UP, min(_FEWEST_WARM_STEPS / self._steps, 0.25))
        for step, batch in enumerate(log_probs, first):
            progress, losses = (step + 0.5) / self._steps, -batch
            schedule = min(progress / warm_up, (1 + math.cos(math.pi * progress)) / 2)
            self._networks.zero_grad()
            losses.mean().backward()
            nn.utils.clip_grad_norm_(self._networks.parameters(), self._settings.max_gradient)
            for optimiser in self.optimisers.values():
                optimiser.param_groups[0]["lr"] = self._settings.learning_rate * schedule
                optimiser.step()
            yield losses.tolist()


def descend(
    networks: nn.Module, settings: TrainingSettings, steps: int, log_probs: Iterable[Tensor]
) -> Generator[float, None, None]:
    """For a fit that is too short to need a checkpoint. Yields the share that is done."""
    return (done / steps for done, _ in enumerate(Descent(networks, settings, steps).run(log_probs), 1))


@dataclass(frozen=True)
class Batch:
    """Progress within an epoch. Epochs count from 1, and losses are in nats per drawing."""

    epoch: int
    done: int
    total: int
    loss: float


@dataclass(frozen=True)
class Epoch(Generic[Network]):
    epoch: int
    training_loss: float
    validation_loss: float
    best: Network | None
    """The averaged networks, if they validate better than any before them."""
    latest: Network
    """The same, however they validate. Both are on the CPU."""


def fit_networks(
    objective: Objective[Network],
    settings: TrainingSettings,
    checkpoint: Path,
    device: str = "cpu",
    to_beat: float | None = None,
) -> Iterator[Batch | Epoch[Network]]:
    """Train, going on from `checkpoint` if it exists.

    An epoch is saved once its record has been taken. Each epoch is seeded by its number, so on a CPU a
    resumed run ends with the same weights as an unbroken one. `to_beat` takes the place of the best loss so far.
    """
    torch.manual_seed(settings.seed)
    batches = math.ceil(objective.size / settings.batch)
    steps = batches * settings.epochs
    run = _Run(objective, settings, steps, usable_device(device))
    if checkpoint.exists():
        run.restore(checkpoint)
    if to_beat is not None:
        run.best_loss = to_beat
    run.save(checkpoint)
    average = get_ema_multi_avg_fn(math.exp(-1 / (_AVERAGE_OVER * steps)))
    warps = np.interp((np.arange(steps) + 0.5) / steps, (0, 1), (settings.first_warp, settings.last_warp))
    limit = math.inf

    for epoch in range(run.epochs_done + 1, settings.epochs + 1):
        rng = np.random.default_rng([settings.seed, epoch])
        torch.manual_seed(int(rng.integers(2**63)))
        total, done, first = 0.0, 0, (epoch - 1) * batches
        log_probs = objective.log_probs(run.networks, settings.batch, map(float, warps[first:]), rng)
        for losses in run.descent.run(log_probs, first):
            _check_loss(mean := sum(losses) / len(losses), limit, epoch, settings)
            if limit == math.inf:
                limit = _EXPLOSION * max(abs(mean), 1)
            average(list(run.averaged.parameters()), list(run.networks.parameters()), 0)
            total, done = total + sum(losses), done + len(losses)
            yield Batch(epoch, done, objective.size, total / done)
        loss = objective.validation_loss(run.averaged)
        _check_loss(loss, math.inf, epoch, settings)
        latest = copy.deepcopy(run.averaged).cpu()
        yield Epoch(epoch, total / done, loss, latest if loss < run.best_loss else None, latest)
        run.curve.append((total / done, loss))
        run.epochs_done, run.best_loss = epoch, min(run.best_loss, loss)
        run.save(checkpoint)


def best_of(records: Iterator[Batch | Epoch[Network]], epochs: int) -> Work[tuple[Network, float]]:
    """Run a fit, for its best networks and their loss. A resumed one that never improves gives its last."""
    best = last = None
    for record in records:
        if isinstance(record, Batch):
            yield Progress("Training", (record.epoch - 1 + record.done / record.total) / epochs)
        else:
            best, last = record if record.best else best, record
    if (kept := best or last) is None:
        raise WeightsError("This run's checkpoint has finished already. Delete it to start again.")
    return kept.latest, kept.validation_loss


class _Run(Generic[Network]):
    """Everything that a checkpoint holds."""

    def __init__(
        self, objective: Objective[Network], settings: TrainingSettings, steps: int, device: torch.device
    ) -> None:
        self.identity: dict[str, Any] = {"settings": asdict(settings), "objective": objective.identity()}
        networks = objective.networks()
        # Copied before they move: a copy made on a GPU scatters an LSTM's weights, which cuDNN wants in one block.
        self.averaged = copy.deepcopy(networks).eval().requires_grad_(False).to(device)
        self.networks = networks.to(device)
        self.descent = Descent(self.networks, settings, steps)
        self.epochs_done = 0
        self.best_loss = math.inf
        self.curve: list[tuple[float, float]] = []

    def save(self, path: Path) -> None:
        tensors = tensor_file.prefixed("networks", from_torch(self.networks.state_dict()))
        tensors |= tensor_file.prefixed("averaged", from_torch(self.averaged.state_dict()))
        for name, optimiser in self.descent.optimisers.items():
            for index, state in optimiser.state_dict()["state"].items():
                tensors |= tensor_file.prefixed(f"{name}.{index}", from_torch(state))
        header = {"identity": self.identity, "epochs_done": self.epochs_done, "best_loss": self.best_loss}
        tensor_file.write(path, tensors, header | {"curve": self.curve})

    def restore(self, path: Path) -> None:
        def state(prefix: str) -> dict[str, Tensor]:
            return to_torch(tensor_file.under(prefix, tensors))

        try:
            tensors, header = tensor_file.read(path)
            if header["identity"] != self.identity:
                raise WeightsError(
                    f"{path} belongs to a run with other settings or data ({self._unlike(header['identity'])}). "
                    "Repeat those to resume it, or choose another file for the weights."
                )
            self.networks.load_state_dict(state("networks"))
            self.averaged.load_state_dict(state("averaged"))
            for name, optimiser in self.descent.optimisers.items():
                saved = optimiser.state_dict()
                indices = saved["param_groups"][0]["params"] if header["epochs_done"] else []
                saved["state"] = {index: state(f"{name}.{index}") for index in indices}
                optimiser.load_state_dict(saved)
            self.epochs_done, self.best_loss = header["epochs_done"], header["best_loss"]
            self.curve = list(header.get("curve", ()))
        except tensor_file.UNREADABLE as error:
            raise WeightsError(f"{path} cannot be resumed ({error}). Delete it to start again.") from error

    def _unlike(self, identity: dict[str, Any]) -> str:
        theirs, ours = identity["settings"], self.identity["settings"]
        named = (name for name in ("epochs", "seed", "learning_rate") if theirs[name] != ours[name])
        listed = ", ".join(f"{name.replace('_', ' ')} {theirs[name]}" for name in named)
        return f"it had {listed}" if listed else "it had other drawings, or began with other networks"


def _check_loss(loss: float, limit: float, epoch: int, settings: TrainingSettings) -> None:
    if not abs(loss) < limit:  # NaN fails every comparison.
        raise Diverged(
            f"Training diverged in epoch {epoch}, where the loss became {loss:.3g}. "
            f"Try a learning rate below {settings.learning_rate:g}."
        )


def usable_device(name: str) -> torch.device:
    try:
        torch.zeros(1, device=name).item()
    except (RuntimeError, AssertionError, ImportError) as error:  # torch asserts that it was built with CUDA.
        cause = str(error).splitlines()[0]
        raise InputError(f"Cannot train on the device {name!r} ({cause}). Try the device cpu.") from error
    return torch.device(name)
