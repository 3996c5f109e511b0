"""Session files: save one so that nothing can be lost, open one, and add to one. No file is held open."""

import io
import os
from collections import Counter
from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from functools import partial
from importlib.metadata import version
from pathlib import Path
from typing import TypeAlias

import h5py
import numpy as np
from filelock import FileLock

from gns_studio.core.atomic import Stamp, lock_file, replacing, stamp_of
from gns_studio.errors import ChangedOnDisk, GNSError, SessionError
from gns_studio.io.sessions.items import Item
from gns_studio.io.sessions.rows import Rows, Tables
from gns_studio.io.sessions.schema import FORMAT, FORMAT_VERSION

Identity: TypeAlias = Callable[[Item], Hashable]
"""The same for two characters that are one result."""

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


@dataclass(frozen=True, eq=False)
class Opened:
    """A session of which nothing has been read yet but its layout."""

    rows: Rows
    shown: int
    stamp: Stamp

    def items(self, indices: Iterable[int]) -> list[Item]:
        return [self.rows.made("items", index) for index in indices]


def read_session(path: Path) -> Stored:
    with opened(path) as session:
        return Stored(tuple(session.items(range(session.rows.counts["items"]))), session.shown, session.stamp)


@contextmanager
def opened(path: Path) -> Iterator[Opened]:
    """Do nothing but read in the block: what goes wrong in it is taken for damage."""
    try:
        stamp = stamp_of(path)  # First, so that a change while we read is taken for one after it.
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
            rows = Rows(file, _format_version(path, file.attrs))
            shown = int(file.attrs["shown"])
            yield Opened(rows, shown if 0 <= shown < rows.counts["items"] else -1, stamp)
    except SessionError:
        raise
    except MemoryError as error:
        raise SessionError(f"There is not enough memory to open {path}.") from error
    except (OSError, ArithmeticError, LookupError, RuntimeError, TypeError, ValueError, GNSError) as error:
        raise SessionError(f"{path} is damaged ({error}). It has been left as it is; try another copy.") from error


def write_session(path: Path, items: Sequence[Item], shown: int = -1, replaces: Stamp | None = None) -> Stamp:
    """With `replaces`, a file there that has another stamp is left alone, and `ChangedOnDisk` is raised."""
    return _save(path, partial(_image, items, shown), replaces)


def _save(path: Path, contents: Callable[[], io.BytesIO], replaces: Stamp | None) -> Stamp:
    written = _NO_FILE

    def last_check(finished: Path) -> None:
        nonlocal written
        written = stamp_of(finished)  # Once it has its name, another program could change it before we looked.
        if replaces and path.exists() and stamp_of(path) != replaces:
            raise ChangedOnDisk(f"{path} has been changed by another program since it was opened.")

    try:
        image = contents()
        with replacing(path, last_check) as file:
            file.write(image.getbuffer())
    except (OSError, MemoryError) as error:
        cause = "there is not enough memory" if isinstance(error, MemoryError) else error.strerror or error
        raise SessionError(f"{path} could not be saved: {cause}. Any earlier copy is unchanged.") from error
    return written


def add_to_session(path: Path, items: Sequence[Item], identity: Identity | None = None) -> None:
    """Create the session if need be. One user's commands on one machine take turns, and any others start again.

    With `identity`, an item that the session has already is not added again. With nothing to add, nothing is written.
    """
    with FileLock(lock_file(path)):
        for _ in range(_RETRIES):
            with suppress(ChangedOnDisk):
                return _add(path, items, identity)
        return _add(path, items, identity)


def _add(path: Path, items: Sequence[Item], identity: Identity | None) -> None:
    if not os.path.exists(path):  # noqa: PTH110
        write_session(path, items, replaces=_NO_FILE)
        return
    with opened(path) as session:  # It is closed before it is replaced, as Windows needs.
        if not (items := _not_held(session, items, identity) if identity else items):
            return
        image = _image(items, session.shown, session.rows)
    _save(path, lambda: image, session.stamp)


def _not_held(session: Opened, items: Sequence[Item], identity: Identity) -> list[Item]:
    names = {item.name for item in items}
    alike = [row.number for row in session.rows.of("items") if row.character and row.name in names]
    held, new = Counter(map(identity, session.items(alike))), []
    for item in items:
        held[key := identity(item)] -= 1
        if held[key] < 0:
            new.append(item)
    return new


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


def _image(items: Sequence[Item], shown: int, earlier: Rows | None = None) -> io.BytesIO:
    """The file is made in memory, because HDF5 cannot close one on a full disk, and may crash as the program ends."""
    tables, image = Tables(earlier), io.BytesIO()
    for item in items:
        tables.append("items", item)
    with h5py.File(image, "w", libver=_LIBRARY) as file:
        file.attrs.update(format=np.bytes_(FORMAT), format_version=FORMAT_VERSION, shown=shown)
        file.attrs["program_version"] = np.bytes_(_PROGRAM_VERSION)
        tables.write(file)
    return image
