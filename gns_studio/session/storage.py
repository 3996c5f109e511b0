"""Session files: save one so that nothing can be lost, open one, and add to one. No file is held open."""

import hashlib
import io
import os
import tempfile
from collections.abc import Sequence
from dataclasses import dataclass
from importlib.metadata import version
from pathlib import Path
from typing import TypeAlias

import h5py
import numpy as np

from gns_studio.errors import ChangedOnDisk, GNSError, SessionError
from gns_studio.files.atomic import replacing
from gns_studio.session.columns import Tables, read_tables
from gns_studio.session.items import Item
from gns_studio.session.schema import FORMAT, FORMAT_VERSION, SCHEMA
from gns_studio.session.writing import PARTS

Stamp: TypeAlias = tuple[int, int]
"""A file's time of change and its size, by which we know that someone else has written to it."""

_LIBRARY = ("v110", "v110")
"""HDF5 1.10 is the first whose every index has a checksum."""


@dataclass(frozen=True, eq=False)
class Stored:
    items: tuple[Item, ...]
    shown: int
    """The index of the item that was in front, or -1."""
    stamp: Stamp


def read_session(path: Path) -> Stored:
    from gns_studio.session.reading import MAKERS  # It brings numba and scipy, which saving does without.

    try:
        stamp = _stamp(path)
        if not path.is_file():
            raise SessionError(f"{path} is not a file.")
        path.open("rb").close()  # HDF5 would not say that it lacks permission.
    except OSError as error:
        raise SessionError(f"{path} cannot be opened: {error.strerror}.") from error
    try:
        if not h5py.is_hdf5(path):
            raise SessionError(f"{path} is not a GNS Studio session: it is not an HDF5 file, or its start is damaged.")
        with h5py.File(path, locking=False) as file:  # Locks fail on network drives, and we only ever replace a file.
            if "format" not in file.attrs or np.bytes_(file.attrs["format"]) != FORMAT.encode():
                raise SessionError(f"{path} is an HDF5 file from another program, and not a GNS Studio session.")
            if (found := int(file.attrs["format_version"])) > FORMAT_VERSION:
                raise SessionError(
                    f"{path} was saved by a newer GNS Studio, in format {found}; this one reads up to format "
                    f"{FORMAT_VERSION}. Update GNS Studio to open it."
                )
            items, shown = read_tables(file, SCHEMA, MAKERS)["items"], int(file.attrs["shown"])
    except SessionError:
        raise
    except (OSError, LookupError, RuntimeError, TypeError, ValueError, GNSError) as error:
        raise SessionError(f"{path} is damaged ({error}). It has been left as it is; try another copy.") from error
    return Stored(tuple(items), shown if 0 <= shown < len(items) else -1, stamp)


def write_session(path: Path, items: Sequence[Item], shown: int = -1, replaces: Stamp | None = None) -> Stamp:
    """With `replaces`, a file there that has another stamp is left alone, and `ChangedOnDisk` is raised."""
    tables, image = Tables(SCHEMA, PARTS), io.BytesIO()
    for item in items:
        tables.add("items", item)
    # In memory, because HDF5 cannot close a file on a full disk, and may crash as the program ends.
    with h5py.File(image, "w", libver=_LIBRARY) as file:
        file.attrs.update(format=np.bytes_(FORMAT), format_version=FORMAT_VERSION, shown=shown)
        file.attrs["program_version"] = np.bytes_(version("gns-studio"))
        tables.write(file)
    try:
        with replacing(path) as partial:
            partial.write(image.getbuffer())
            if replaces and path.exists() and _stamp(path) != replaces:
                raise ChangedOnDisk(f"{path} has been changed by another program since it was opened.")
        return _stamp(path)
    except OSError as error:
        raise SessionError(f"{path} could not be saved: {error.strerror}. Any earlier copy is unchanged.") from error


def add_to_session(path: Path, items: Sequence[Item]) -> None:
    """Create the session if need be. Commands on one machine that add to the same one take turns."""
    from filelock import FileLock

    name = hashlib.sha256(os.fsencode(path.resolve())).hexdigest()[:16]
    with FileLock(Path(tempfile.gettempdir(), f"gns-studio-{name}.lock"), mode=0o666):
        earlier = read_session(path) if path.exists() else Stored((), -1, (0, 0))
        write_session(path, [*earlier.items, *items], earlier.shown, earlier.stamp)


def _stamp(path: Path) -> Stamp:
    status = path.stat()
    return status.st_mtime_ns, status.st_size
