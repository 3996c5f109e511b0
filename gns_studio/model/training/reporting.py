"""What `train` does for any prior: keep its best weights in a file, and report its losses and samples as it goes."""

from collections.abc import Callable, Iterable, Iterator
from pathlib import Path

import torch

from gns_studio.core.records import Line, Progress, Record, Sheet
from gns_studio.errors import InputError
from gns_studio.model.tensor_file import Network
from gns_studio.model.training.checkpoints import checkpoint_path, loss_plot, losses_so_far
from gns_studio.model.training.trainer import Batch, Diverged, Epoch, Objective, TrainingSettings, fit_networks

_PLOT_EVERY = 20
"""Batches, which is a few seconds."""


def check_free(out: Path) -> None:
    if out.is_dir():
        raise InputError(f"{out} is a folder. Name a file for the weights, such as {out / 'mine.safetensors'}.")
    if out.exists() and not checkpoint_path(out).exists():
        raise InputError(f"{out} already exists. Choose another file for the weights, or delete it.")


def fit_keeping(
    objective: Objective[Network],
    settings: TrainingSettings,
    out: Path,
    device: str,
    save: Callable[[Epoch[Network]], None],
    to_beat: float = float("inf"),
) -> Iterator[Batch | Epoch[Network]]:
    """`save` writes `out` after each epoch that is the best so far. The caller deletes the checkpoint at the end."""
    check_free(out)
    checkpoint, kept = checkpoint_path(out), out.exists()
    if not (kept or losses_so_far(out)):  # Nothing would be lost, so other settings need not be refused.
        checkpoint.unlink(missing_ok=True)
    try:
        for record in fit_networks(objective, settings, checkpoint, device, None if kept else to_beat):
            if isinstance(record, Epoch) and record.best is not None:
                save(record)
            yield record
    except Diverged as error:
        checkpoint.unlink()
        raise Diverged(f"{error} The best weights before that are in {out}." if out.exists() else error) from error
    except torch.cuda.OutOfMemoryError as error:
        raise InputError(f"The device {device!r} ran out of memory. Free some or use cpu, and resume.") from error


def reported(
    records: Iterable[Batch | Epoch[Network]],
    out: Path,
    epochs: int,
    samples: Callable[[Network, str], Sheet],
    start: tuple[Network, float] | None = None,
) -> Iterator[Record]:
    """Each chart replaces the last of its title. None comes unless a step works. `start` has its validation loss."""
    losses, before = losses_so_far(out), start[1] if start else None
    for step, record in enumerate(records):
        if isinstance(record, Epoch):
            losses.append((record.training_loss, record.validation_loss))
            yield from (_line(record, epochs), loss_plot(losses, before))
            yield samples(record.latest, f"After epoch {record.epoch}")
            continue
        if step % _PLOT_EVERY == 0:
            yield loss_plot(losses, before, (record.epoch - 1 + record.done / record.total, record.loss))
        if start and step == 0 and not losses:
            yield samples(start[0], "Before training")
        yield Progress(f"Epoch {record.epoch} of {epochs}", record.done / record.total)


def _line(record: Epoch[Network], epochs: int) -> Line:
    training, validation, best = record.training_loss, record.validation_loss, record.best is not None
    text = f"Epoch {record.epoch} of {epochs}: training loss {training:.2f}, validation loss {validation:.2f}"
    fields = {"epoch": record.epoch, "training_loss": training, "validation_loss": validation, "best": best}
    return Line(fields, text + " (best so far)" * best)
