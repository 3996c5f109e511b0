"""Retrain the three networks on three splits of the background alphabets, with equal budgets."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial
from itertools import product
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import torch

from gns_studio.errors import DataError, WorkerError
from gns_studio.files.omniglot import Omniglot
from gns_studio.ink.drawing import Drawing
from gns_studio.ink.geometry import Floats
from gns_studio.ink.spline import as_type
from gns_studio.lab.clusters import clustered_mean
from gns_studio.lab.experiments.likelihood import excess_over
from gns_studio.lab.records import Intervals, Measurement, Progress, Record, Table
from gns_studio.lab.training.courses import Drawings
from gns_studio.lab.training.run import TUNED
from gns_studio.lab.training.trainer import Epoch, fit_networks
from gns_studio.model.gns import GNSPrior
from gns_studio.model.kinds import NETWORKS, PRIORS
from gns_studio.model.networks import Networks
from gns_studio.model.recurrent_prior import RecurrentPrior
from gns_studio.model.weights import Model
from gns_studio.tasks.workers import Failed, Workers

SPLITS = 3
PUBLISHED = {"gns": 19.51, "h-lstm": 20.16, "baseline": 19.66}
_RATES = {"gns": 12e-3, "h-lstm": 12e-3, "baseline": 6e-3}
"""The best of three learning rates for each, in runs of four epochs."""
_WATCHED = 50
"""One training drawing in this many chooses the epoch, so that the held-out ones choose nothing."""


def evaluate_replication(workers: Workers, data: Omniglot, epochs: int, seed: int) -> Iterator[Record]:
    """Each alphabet is held out in one split. Measures are `loss.PRIOR.SPLIT`, `loss.PRIOR` and `excess.PRIOR`."""
    items = data.drawn_items()
    names = sorted({item.alphabet for item in items})
    if len(names) < SPLITS:
        raise DataError(f"The replication needs {SPLITS} background alphabets or more, and there are {len(names)}.")
    split_of = dict(zip(names, (np.random.default_rng(seed).permutation(len(names)) % SPLITS).tolist(), strict=True))
    splits = [[item for item in items if split_of[item.alphabet] == split] for split in range(SPLITS)]
    work = partial(_retrained, [list(map(data.drawing, split)) for split in splits], epochs, seed)
    jobs, stage = list(product(range(SPLITS), NETWORKS)), f"Training {SPLITS * len(NETWORKS)} networks"
    losses: dict[str, list[Floats]] = {kind: [] for kind in NETWORKS}
    yield Progress(stage, 0)
    results = workers.map(work, jobs, resume="replication", slow=True)
    for done, ((split, kind), loss) in enumerate(zip(jobs, results, strict=True), 1):
        if isinstance(loss, Failed):
            raise WorkerError(f"{loss.message} Run the command again to resume.")
        losses[kind].append(loss)
        yield Measurement(f"loss.{kind}.{split + 1}", f"Split {split + 1}, {PRIORS[kind]}", float(loss.mean()), "nats")
        yield Progress(stage, done / len(jobs))
    yield from _summary(losses, [[item.alphabet for item in split] for split in splits])


def _summary(losses: dict[str, list[Floats]], splits: Sequence[Sequence[str]]) -> Iterator[Record]:
    alphabets = [alphabet for split in splits for alphabet in split]
    pooled = {kind: np.concatenate(parts) for kind, parts in losses.items()}
    for kind, loss in pooled.items():
        yield clustered_mean(f"loss.{kind}", f"All splits, {PRIORS[kind]}", loss, alphabets, "nats")
    others = {(kind, PRIORS[kind]): pooled[kind] for kind in NETWORKS[1:]}
    excesses = list(excess_over(PRIORS["gns"], pooled["gns"], others, alphabets))
    published = [
        Measurement(f"published.{kind}", f"Published: {title} less GNS", PUBLISHED[kind] - PUBLISHED["gns"], "nats")
        for kind, title in others
    ]
    yield from (*excesses, *published)
    yield Intervals("Retrained on three splits", "Nats a drawing. Above 0, GNS is better", (*excesses, *published), 0.0)
    rows: Iterator[tuple[str | float, ...]] = (
        (
            number + 1,
            ", ".join(sorted(set(split))),
            len(split),
            *(float(losses[kind][number].mean()) for kind in NETWORKS),
        )
        for number, split in enumerate(splits)
    )
    yield Table("Loss on each split", ("split", "held_out", "drawings", *NETWORKS), tuple(rows))


def _retrained(
    splits: Sequence[Sequence[Drawing]], epochs: int, seed: int, model: Model, job: tuple[int, str]
) -> Floats:
    """The loss of each drawing of one split, by networks that learned from the others."""
    held_out, kind = job
    torch.set_flush_denormal(True)
    training = [drawing for number, split in enumerate(splits) if number != held_out for drawing in split]
    course, settings = (
        Drawings(kind, training, training[::_WATCHED]),
        replace(TUNED[kind], epochs=epochs, seed=seed, learning_rate=_RATES[kind]),
    )
    with TemporaryDirectory() as folder:
        records = fit_networks(course, settings, Path(folder) / "checkpoint")
        *_, best = (record.best for record in records if isinstance(record, Epoch) and record.best)
    prior = GNSPrior(best) if isinstance(best, Networks) else RecurrentPrior(best)
    return -prior.score([as_type(drawing) for drawing in splits[held_out]])
