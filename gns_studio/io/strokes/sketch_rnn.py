"""sketch-rnn's `.npz`: arrays of rows that hold an offset from the last point, and then what the pen does next."""

import math
import pickle
import zipfile
import zlib
from collections.abc import Iterator
from functools import partial
from typing import IO, Any

import numpy as np

from gns_studio.core.geometry import Drawing
from gns_studio.errors import InputError
from gns_studio.io.strokes.checks import Input, check_counts, checked_drawing

MAX_UNPACKED_BYTES = 500_000_000
_FORM = "rows of dx, dy and a pen flag of 0 or 1 (stroke-3), or of dx, dy and three such flags (stroke-5)"
_DAMAGE = (zipfile.BadZipFile, zlib.error, pickle.UnpicklingError, EOFError, MemoryError, RuntimeError, OverflowError)


def sketches(file: IO[bytes]) -> Iterator[Input]:
    """Those of every array, such as train, valid and test."""
    try:
        with zipfile.ZipFile(file) as archive:
            members = [each for each in archive.infolist() if each.filename.endswith(".npy")]
            if sum(each.file_size for each in members) > MAX_UNPACKED_BYTES:
                raise InputError(f"This unpacks to more than {MAX_UNPACKED_BYTES // 10**6} MB. Save fewer sketches.")
            for member in members:
                with archive.open(member) as stored:
                    arrays = _arrays(stored, member.file_size)
                for number, rows in enumerate(arrays, 1):
                    name = member.filename.removesuffix(".npy") + f" {number}" * (len(arrays) > 1)
                    yield Input.of(partial(_drawing, rows), name=name * (len(arrays) > 1 or len(members) > 1))
    except (*_DAMAGE, AttributeError, LookupError, TypeError, ValueError) as error:
        raise InputError(f"This cannot be read as sketch-rnn's arrays ({error}).") from error


def _arrays(stored: IO[bytes], size: int) -> Any:
    """A sequence of sketches. Arrays of other things, such as labels or a mean, have none."""
    formats = np.lib.format
    read_header = formats.read_array_header_1_0 if formats.read_magic(stored)[0] == 1 else formats.read_array_header_2_0
    shape, _, kind = read_header(stored)
    if kind.hasobject:
        shape, cells = _Inert(stored, encoding="latin1").load().state[1::3]
        return [np.reshape(cells, shape).astype(float)] if len(shape) == 2 else list(map(_unpickled, cells))
    if len(shape) not in (2, 3) or kind.kind not in "iuf" or not 0 < math.prod(shape) * kind.itemsize <= size:
        return []
    stored.seek(0)
    return formats.read_array(stored, allow_pickle=False).reshape(-1, *shape[-2:])


class _Stub:
    """Stands for an array or a dtype in a pickle, and only keeps what it is told."""

    def __init__(self, *arguments: Any) -> None:
        self.arguments = arguments

    def __setstate__(self, state: Any) -> None:
        self.state = state


class _Inert(pickle.Unpickler):
    """numpy pickles an array of sketches of different lengths. No class or function that the file names is used."""

    def find_class(self, module: str, name: str) -> type[_Stub]:
        if module.partition(".")[0] != "numpy" or name not in ("_reconstruct", "ndarray", "dtype"):
            raise pickle.UnpicklingError(f"it has pickled {module[:40]}.{name[:40]}, which is never run")
        return _Stub


def _unpickled(cell: object) -> np.ndarray:
    if not isinstance(cell, _Stub):
        return np.array(cell, float)
    _, shape, kind, fortran, data = cell.state
    raw = data.encode("latin1") if isinstance(data, str) else data  # Python 2's bytes come as text.
    return np.frombuffer(raw, kind.state[1] + kind.arguments[0]).reshape(shape, order="F" if fortran else "C")


def _drawing(rows: np.ndarray) -> Drawing:
    if rows.ndim != 2 or rows.shape[1] not in (3, 5) or not np.isin(rows[:, 2:], (0, 1)).all():
        raise InputError(f"A sketch must be {_FORM}.")
    check_counts(1, len(rows))
    is_padding = ~rows[:, :4].any(1) if rows.shape[1] == 5 else ~rows.any(1)
    rows = rows[: len(np.trim_zeros(np.atleast_1d(~is_padding), "b"))].astype(float)
    lifts = rows[:-1, 3:].any(1) if rows.shape[1] == 5 else rows[:-1, 2]
    return checked_drawing(np.split(rows[:, :2].cumsum(0), np.flatnonzero(lifts) + 1) if len(rows) else [])
