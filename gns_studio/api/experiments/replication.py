"""Retrain the three networks on three splits of the background alphabets, with equal budgets."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import product
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TypeVar

import numpy as np
import torch

from gns_studio.api.experiments.statistics import clustered_mean
from gns_studio.api.workers.jobs import Failed
from gns_studio.api.workers.pool import Workers
from gns_studio.core.geometry import Drawing, Floats
from gns_studio.core.records import Intervals, Measurement, Progress, Record, Table
from gns_studio.core.spline import as_type
from gns_studio.domains.characters.omniglot import Omniglot
from gns_studio.domains.characters.priors.names import NETWORKS, PRIORS
from gns_studio.domains.characters.training.objectives import Drawings, new_networks, prior_of
from gns_studio.errors import DataError, WorkerError
from gns_studio.model import tensor_file
from gns_studio.model.tensor_file import from_torch
from gns_studio.model.training.trainer import Epoch, TrainingSettings, fit_networks
from gns_studio.model.weights import Model

SPLITS = 3
PUBLISHED = {"gns": 19.51, "h-lstm": 20.16, "baseline": 19.66}
_WATCHED = 50
"""One training drawing in this many chooses the epoch, so that the held-out ones choose nothing."""
_Result = TypeVar("_Result")
_LEGS = 4
"""Each network is trained in up to this many jobs, so that progress shows and a stop loses little."""


@dataclass(frozen=True, eq=False)
class _Run:
    """One network's training, as it passes from leg to leg."""

    held_out: int
    kind: str
    checkpoint: bytes = b""
    best: bytes = b""
    """The tensors of the networks that have validated best."""


def run(workers: Workers, data: Path, epochs: int, seed: int) -> Iterator[Record]:
    """Each alphabet is held out in one split. Measures are `loss.PRIOR.SPLIT`, `loss.PRIOR` and `excess.PRIOR`."""
    items = (omniglot := Omniglot(data, "background")).drawn_items()
    names = sorted({item.alphabet for item in items})
    if len(names) < SPLITS:
        raise DataError(f"The replication needs {SPLITS} background alphabets or more, and there are {len(names)}.")
    split_of = dict(zip(names, (np.random.default_rng(seed).permutation(len(names)) % SPLITS).tolist(), strict=True))
    splits = [[item for item in items if split_of[item.alphabet] == split] for split in range(SPLITS)]
    drawings = [list(map(omniglot.drawing, split)) for split in splits]
    runs = [_Run(*each) for each in product(range(SPLITS), NETWORKS)]
    legs, stage = np.array_split(np.arange(1, epochs + 1), min(epochs, _LEGS)), f"Training {len(runs)} networks"
    yield Progress(stage, 0)
    for done, leg in enumerate(legs):
        work = partial(_trained, drawings, epochs, seed, int(leg[-1]))
        for index, result in enumerate(_results(workers, work, list(runs))):
            runs[index] = result
            yield Progress(stage, (done + (index + 1) / len(runs)) / len(legs))
    losses: dict[str, list[Floats]] = {kind: [] for kind in NETWORKS}
    for each, loss in zip(runs, _results(workers, partial(_scored, drawings), runs), strict=True):
        losses[each.kind].append(loss)
        label = f"Split {each.held_out + 1}, {PRIORS[each.kind]}"
        yield Measurement(f"loss.{each.kind}.{each.held_out + 1}", label, float(loss.mean()), "nats")
    yield from _summary(losses, [[item.alphabet for item in split] for split in splits])


def _summary(losses: dict[str, list[Floats]], splits: Sequence[Sequence[str]]) -> Iterator[Record]:
    alphabets = [alphabet for split in splits for alphabet in split]
    pooled = {kind: np.concatenate(parts) for kind, parts in losses.items()}
    for kind, loss in pooled.items():
        yield clustered_mean(f"loss.{kind}", f"All splits, {PRIORS[kind]}", loss, alphabets, "nats")
    excesses, published = [], []
    for kind in NETWORKS[1:]:
        label, theirs = f"{PRIORS[kind]} less GNS", PUBLISHED[kind] - PUBLISHED["gns"]
        excesses.append(clustered_mean(f"excess.{kind}", label, pooled[kind] - pooled["gns"], alphabets, "nats"))
        published.append(Measurement(f"published.{kind}", f"Published: {label}", theirs, "nats"))
    yield from (*excesses, *published)
    yield Intervals("Retrained on three splits", "Nats a drawing. Above 0, GNS is better", (*excesses, *published), 0.0)
    rows: list[tuple[str | float, ...]] = []
    for number, split in enumerate(splits):
        means = (float(losses[kind][number].mean()) for kind in NETWORKS)
        rows.append((number + 1, ", ".join(sorted(set(split))), len(split), *means))
    columns = ("split", "held_out", "drawings", *(f"loss.{kind}" for kind in NETWORKS))
    yield Table("Loss on each split", columns, tuple(rows))


def _results(workers: Workers, work: Callable[[Model, _Run], _Result], runs: Sequence[_Run]) -> Iterator[_Result]:
    for result in workers.map(work, runs, resume="replication", slow=True):
        if isinstance(result, Failed):
            raise WorkerError(f"{result.message} Run the command again to resume.")
        yield result


def _trained(splits: Sequence[Sequence[Drawing]], epochs: int, seed: int, until: int, model: Model, run: _Run) -> _Run:
    """The run after epoch `until`, on every split but its held-out one."""
    torch.set_flush_denormal(True)
    training = [drawing for number, split in enumerate(splits) if number != run.held_out for drawing in split]
    settings, best = TrainingSettings(epochs, seed), run.best
    with TemporaryDirectory() as folder:
        checkpoint = Path(folder) / "checkpoint"
        if run.checkpoint:
            checkpoint.write_bytes(run.checkpoint)
        for record in fit_networks(Drawings(run.kind, training, training[::_WATCHED]), settings, checkpoint):
            if record.epoch > until:  # Only now is that epoch in the checkpoint.
                break
            if isinstance(record, Epoch) and record.best:
                best = tensor_file.encode(from_torch(record.best.state_dict()), {})
        return replace(run, checkpoint=checkpoint.read_bytes() if until < epochs else b"", best=best)


def _scored(splits: Sequence[Sequence[Drawing]], model: Model, run: _Run) -> Floats:
    """The loss of each held-out drawing."""
    networks = new_networks(run.kind)
    networks.load_state_dict(tensor_file.to_torch(tensor_file.decode(run.best)[0]))
    return -prior_of(networks.eval()).score([as_type(drawing) for drawing in splits[run.held_out]])
