"""What the window needs to know of a training run, such as its checkpoint. Nothing slow is imported here."""

import json
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from operator import itemgetter
from pathlib import Path
from typing import Any

import numpy as np

from gns_studio.core.atomic import lock_file
from gns_studio.core.records import Plot, Series
from gns_studio.errors import InputError, WeightsError

LOSSES, SAMPLES, SKIPPED = "Losses", "Samples", "Skipped"
"""The titles of a run's plot, sheet and table."""
HELD_OUT = "validation_drawings"
MAX_EPOCHS = 10_000
FEWEST_TO_CALIBRATE = 50
"""Held-out drawings of the user's own."""


def checkpoint_path(out: Path) -> Path:
    return out.with_name(f"{out.name}.checkpoint")


def losses_so_far(out: Path) -> list[tuple[float, float]]:
    """The training and validation loss of each whole epoch of a stopped run. A damaged checkpoint has none."""
    try:
        return [(float(training), float(validation)) for training, validation in _header(checkpoint_path(out))["curve"]]
    except (LookupError, TypeError, ValueError):
        return []


def kind_in(weights: Path | None) -> str:
    """Empty unless it is a weights file."""
    return str(_header(weights).get("kind", "")) if weights else ""


def domain_in(weights: Path) -> str:
    return str(_header(weights).get("domain", ""))


def check_replaceable(out: Path, kind: str, what: str) -> None:
    if out.exists() and kind_in(out) != kind:
        raise WeightsError(f"{out} is not {what}, and would be replaced. Choose another name.")


def _header(path: Path) -> dict[str, Any]:
    """As `tensor_file.read` gives it, but without torch or the tensors."""
    import safetensors

    with suppress(OSError, safetensors.SafetensorError, TypeError, ValueError):
        if path.is_file():
            with safetensors.safe_open(path, framework="numpy") as file:
                (text,) = (file.metadata() or {}).values()
            return dict(json.loads(text))
    return {}


def loss_plot(
    losses: Sequence[tuple[float, float]], before: float | None = None, now: tuple[float, float] | None = None
) -> Plot:
    """`before` is the validation loss at the start, and `now` a point within the epoch under way."""
    training, validation = ([(float(epoch), each[part]) for epoch, each in enumerate(losses, 1)] for part in (0, 1))
    validation = ([] if before is None else [(0.0, before)]) + validation
    curves = {"Training": training + ([now] if now else []), "Validation": validation}
    curves["Best"] = sorted(validation, key=itemgetter(1))[:1]
    series = (Series(name, np.reshape(each, (-1, 2)), joined=len(each) > 1) for name, each in curves.items())
    return Plot(LOSSES, "Epoch", "Nats a drawing", tuple(series))


@contextmanager
def sole_run(out: Path) -> Iterator[None]:
    """Two runs, such as the window's and the command copied from it, would take each other's checkpoint."""
    from filelock import FileLock, Timeout

    try:
        held = FileLock(lock_file(out), blocking=False).acquire()
    except Timeout as error:
        raise InputError(f"Another run is writing {out}. Stop it, or choose another file.") from error
    with held:
        yield
