"""A training run as the records of an experiment: its losses, its samples and what it came to."""

import logging
from collections.abc import Generator, Iterator, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from gns_studio.core.progress import Progress
from gns_studio.core.records import Group, Line, Measurement, Record, Sheet, Table
from gns_studio.domains.characters.embedding import inked
from gns_studio.domains.characters.splits import VALIDATION_ALPHABETS
from gns_studio.domains.characters.training.objectives import PriorNetworks, prior_of
from gns_studio.domains.characters.training.prior import (
    Start,
    TrainingData,
    background,
    check_free,
    default_settings,
    find_start,
    own_strokes,
    train,
)
from gns_studio.domains.characters.training.stroke_sets import StrokeSet, read_strokes
from gns_studio.errors import OptionError
from gns_studio.model.training.checkpoints import HELD_OUT, SAMPLES, SKIPPED, loss_plot, losses_so_far
from gns_studio.model.training.trainer import Epoch, usable_device
from gns_studio.settings import TEMPERATURE

_log = logging.getLogger(__name__)
_SIDE = 4
_NAMED = 50
"""Of the inputs that are skipped. A folder may hold thousands of images."""
_PLOT_EVERY = 20
"""Batches, which is a few seconds."""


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
    seed: int,
) -> Iterator[Record]:
    """Each chart replaces the last of its title. None comes unless a step works."""
    check_free(out)
    usable_device(device)
    start = None if origin is None else find_start(origin)
    if start and kind not in (None, start.networks.kind):
        raise OptionError(f"{start.name} is of the kind {start.networks.kind}, not {kind}. Leave out --kind.")
    kind = start.networks.kind if start else kind or "gns"
    usual, alphabets = default_settings(kind, start), validate or (start and start.held_out) or VALIDATION_ALPHABETS
    settings = replace(usual, epochs=epochs, seed=seed, learning_rate=learning_rate or usual.learning_rate)
    yield Progress("Reading the drawings", 0)
    drawings = own_strokes((yield from _read(strokes)), seed, alphabets) if strokes else background(data, alphabets)
    yield Measurement("training_drawings", "Drawings to train on", len(drawings.training))
    yield Measurement(HELD_OUT, _held_out(drawings), len(drawings.validation))
    before = start.loss_on(drawings) if start else None
    if start:
        doubt = ", which may have trained on these" * _has_seen(start, drawings, seed)
        yield Measurement("starting_loss", f"Validation loss of {start.name}{doubt}", before, "nats")
    losses = losses_so_far(out)
    for step, record in enumerate(train(drawings, out, settings, device, kind, start)):
        if isinstance(record, Epoch):
            losses.append((record.training_loss, record.validation_loss))
            yield from (_line(record, epochs), loss_plot(losses, before))
            yield _samples(record.latest, f"After epoch {record.epoch}")
            continue
        if step % _PLOT_EVERY == 0:
            yield loss_plot(losses, before, (record.epoch - 1 + record.done / record.total, record.loss))
        if start and step == 0 and not losses:
            yield _samples(start.networks, "Before training")
        yield Progress(f"Epoch {record.epoch} of {epochs}", record.done / record.total)
    kept = find_start(str(out.absolute()))
    yield Measurement("epoch", "Best epoch", kept.history["epoch"])
    yield Measurement("validation_loss", "Its validation loss", kept.history["validation_loss"], "nats")
    yield _samples(kept.networks, f"After epoch {kept.history['epoch']}, the best")
    use = "Next, run `gns-studio calibrate` on them." if kind == "gns" else "Give them to --prior."
    _log.info("The best weights are in %s. %s", out, use)


def _read(root: Path) -> Generator[Record, None, StrokeSet]:
    found = yield from read_strokes(root)
    for source, cause in found.skipped[:_NAMED]:
        _log.info("Skipped %s: %s", source, cause)
    if len(found.skipped) > _NAMED:
        _log.info("Skipped %s more.", f"{len(found.skipped) - _NAMED:,}")
    if found.skipped:
        yield Table(SKIPPED, ("source", "cause"), tuple(found.skipped[:_NAMED]))
        yield Measurement("skipped", "Files or drawings skipped", len(found.skipped))
    return found


def _line(record: Epoch[PriorNetworks], epochs: int) -> Line:
    training, validation, best = record.training_loss, record.validation_loss, record.best is not None
    text = f"Epoch {record.epoch} of {epochs}: training loss {training:.2f}, validation loss {validation:.2f}"
    fields = {"epoch": record.epoch, "training_loss": training, "validation_loss": validation, "best": best}
    return Line(fields, text + " (best so far)" * best)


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
