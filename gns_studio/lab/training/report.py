"""A training run as the records of an experiment: its losses, its samples and what it came to."""

from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np

from gns_studio.lab.embedding import inked
from gns_studio.lab.records import Group, Measurement, Progress, Record, Sheet
from gns_studio.lab.training.checkpoints import HELD_OUT, SAMPLES, loss_plot, losses_so_far
from gns_studio.lab.training.courses import PriorNetworks, prior_of
from gns_studio.lab.training.run import Start, TrainingData, find_start, train
from gns_studio.lab.training.trainer import Batch, Epoch, TrainingSettings
from gns_studio.tasks.settings import TEMPERATURE

_SIDE = 4
_PLOT_EVERY = 20
"""Batches, which is a few seconds."""


def training_records(
    data: TrainingData, out: Path, settings: TrainingSettings, device: str, kind: str, start: Start | None, live: bool
) -> Iterator[Record | Epoch[PriorNetworks]]:
    """With `live`, there are charts too, and each replaces the last of its title. None comes unless a step works."""
    yield Measurement("training_drawings", "Drawings to train on", len(data.training))
    yield Measurement(HELD_OUT, _held_out(data), len(data.validation))
    before = start.loss_on(data) if start else None
    if start:
        doubt = ", which may have trained on these" * _has_seen(start, data, settings.seed)
        yield Measurement("starting_loss", f"Validation loss of {start.name}{doubt}", before, "nats")
    losses = losses_so_far(out)
    for step, record in enumerate(train(data, out, settings, device, kind, start)):
        if isinstance(record, Batch):
            share = record.done / record.total
            if live and step % _PLOT_EVERY == 0:
                yield loss_plot(losses, before, (record.epoch - 1 + share, record.loss))
            if live and start and step == 0 and not losses:
                yield _samples(start.networks, "Before training")
            yield Progress(f"Epoch {record.epoch} of {settings.epochs}", share)
            continue
        losses.append((record.training_loss, record.validation_loss))
        yield record
        if live:
            yield loss_plot(losses, before)
            yield _samples(record.latest, f"After epoch {record.epoch}")
    yield from _kept(out, live)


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


def _kept(out: Path, live: bool) -> Iterator[Record]:
    kept = find_start(str(out.absolute()))
    epoch = kept.history["epoch"]
    yield Measurement("epoch", "Best epoch", epoch)
    yield Measurement("validation_loss", "Its validation loss", kept.history["validation_loss"], "nats")
    if live:
        yield _samples(kept.networks, f"After epoch {epoch}, the best")


def _samples(networks: PriorNetworks, when: str) -> Sheet:
    """Always from the same seeds, so that what changes is the networks' doing."""
    traces = prior_of(networks).sample([np.random.default_rng([0, index]) for index in range(_SIDE**2)], TEMPERATURE)
    images = np.array([inked(trace.strokes) for trace in traces])
    return Sheet(SAMPLES, (Group(when, images),), _SIDE)
