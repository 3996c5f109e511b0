"""Session files: save one so that nothing can be lost, open one, and add to one. No file is held open."""

import io
import os
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from importlib.metadata import version
from pathlib import Path
from typing import TypeAlias

import h5py
import numpy as np

from gns_studio.errors import ChangedOnDisk, GNSError, SessionError
from gns_studio.files.atomic import lock_file, replacing
from gns_studio.session.columns import StoredElsewhere, Tables, read_tables
from gns_studio.session.items import Item
from gns_studio.session.schema import FORMAT, FORMAT_VERSION, SCHEMA
from gns_studio.session.writing import PARTS

Stamp: TypeAlias = tuple[int, int]
"""A file's time of change and its size, by which we know that someone else has written to it."""

_LIBRARY = ("v110", "v110")
"""HDF5 1.10 is the first whose every index has a checksum."""
_PROGRAM_VERSION = version("gns-studio")
_NO_FILE: Stamp = (0, 0)
_RETRIES = 5


@dataclass(frozen=True, eq=False)
class Stored:
    items: tuple[Item, ...]
    shown: int
    """The index of the item that was in front, or -1."""
    stamp: Stamp


def read_session(path: Path) -> Stored:
    from gns_studio.session.reading import MAKERS  # It brings numba and scipy, which saving does without.

    try:
        stamp = _stamp(path)  # First, so that a change while we read is taken for one after it.
        if not path.is_file():
            raise SessionError(f"{path} is not a file.")
        path.open("rb").close()  # HDF5 would not say that it lacks permission.
    except OSError as error:
        raise SessionError(f"{path} cannot be opened: {error.strerror}.") from error
    try:
        if not h5py.is_hdf5(path):
            cause = "it is not an HDF5 file, or its start is damaged" if stamp[1] else "it is empty"
            raise SessionError(f"{path} is not a GNS Studio session: {cause}.")
        with h5py.File(path, locking=False) as file:  # Locks fail on network drives, and we only ever replace a file.
            items = read_tables(file, _format_version(path, file.attrs), SCHEMA, MAKERS)["items"]
            shown = int(file.attrs["shown"])
    except SessionError:
        raise
    except StoredElsewhere as error:
        raise SessionError(
            f"{path} points to other files for {error}, and they are not read. Ask for a copy that GNS Studio saved."
        ) from error
    except MemoryError as error:
        raise SessionError(f"There is not enough memory to open {path}.") from error
    except (OSError, ArithmeticError, LookupError, RuntimeError, TypeError, ValueError, GNSError) as error:
        raise SessionError(f"{path} is damaged ({error}). It has been left as it is; try another copy.") from error
    return Stored(tuple(items), shown if 0 <= shown < len(items) else -1, stamp)


def write_session(path: Path, items: Sequence[Item], shown: int = -1, replaces: Stamp | None = None) -> Stamp:
    """With `replaces`, a file there that has another stamp is left alone, and `ChangedOnDisk` is raised."""
    written = _NO_FILE

    def last_check(finished: Path) -> None:
        nonlocal written
        written = _stamp(finished)  # Once it has its name, another program could change it before we looked.
        if replaces and path.exists() and _stamp(path) != replaces:
            raise ChangedOnDisk(f"{path} has been changed by another program since it was opened.")

    try:
        image = _image(items, shown)
        with replacing(path, last_check) as partial:
            partial.write(image.getbuffer())
    except (OSError, MemoryError) as error:
        cause = "there is not enough memory" if isinstance(error, MemoryError) else error.strerror or error
        raise SessionError(f"{path} could not be saved: {cause}. Any earlier copy is unchanged.") from error
    return written


def add_to_session(path: Path, items: Sequence[Item]) -> None:
    """Create the session if need be. One user's commands on one machine take turns, and any others start again."""
    from filelock import FileLock

    with FileLock(lock_file(path)):
        for _ in range(_RETRIES):
            with suppress(ChangedOnDisk):
                return _add(path, items)
        return _add(path, items)


def _add(path: Path, items: Sequence[Item]) -> None:
    earlier = read_session(path) if os.path.exists(path) else Stored((), -1, _NO_FILE)  # noqa: PTH110 (never raises)
    write_session(path, [*earlier.items, *items], earlier.shown, earlier.stamp)


def _format_version(path: Path, attributes: h5py.AttributeManager) -> int:
    name = attributes["format"] if "format" in attributes else None  # noqa: SIM401 (`get` would hide damage)
    if not isinstance(name, str | bytes) or name not in (FORMAT, FORMAT.encode()):
        raise SessionError(f"{path} is an HDF5 file from another program, and not a GNS Studio session.")
    if (found := int(attributes["format_version"])) > FORMAT_VERSION:
        raise SessionError(
            f"{path} was saved by a newer GNS Studio, in format {found}; this one reads up to format "
            f"{FORMAT_VERSION}. Update GNS Studio to open it."
        )
    if found < 1:
        raise ValueError(f"there is no format {found}")
    return found


def _image(items: Sequence[Item], shown: int) -> io.BytesIO:
    """The file is made in memory, because HDF5 cannot close one on a full disk, and may crash as the program ends."""
    tables, image = Tables(SCHEMA, PARTS), io.BytesIO()
    for item in items:
        tables.append("items", item)
    with h5py.File(image, "w", libver=_LIBRARY) as file:
        file.attrs.update(format=np.bytes_(FORMAT), format_version=FORMAT_VERSION, shown=shown)
        file.attrs["program_version"] = np.bytes_(_PROGRAM_VERSION)
        tables.write(file)
    return image


def _stamp(path: Path) -> Stamp:
    status = path.stat()
    return status.st_mtime_ns, status.st_size
