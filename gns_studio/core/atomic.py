"""Write a file so that a kill or a full disk leaves the old one whole."""

import errno
import hashlib
import os
import re
import secrets
import shutil
import socket
import tempfile
import time
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from functools import cache
from pathlib import Path
from typing import BinaryIO, TypeAlias

import psutil

Stamp: TypeAlias = tuple[int, int]
"""A file's time of change and its size, by which we know that someone else has written to it."""

_WAITS = (0.02, 0.1, 0.3, 0.6, 1.0)
"""Seconds between attempts to replace a file."""
_MACHINE = f"{zlib.crc32(socket.gethostname().encode(errors='replace')):08x}"
_PARTIAL = re.compile(rf"\..*\.{_MACHINE}-(?P<process>\d{{1,9}})-[0-9a-f]{{8}}\.partial", re.DOTALL)


@contextmanager
def replacing(path: Path, last_check: Callable[[Path], None] | None = None) -> Iterator[BinaryIO]:
    """Yield a file beside `path`, which takes its place if the block ends without an error.

    As with a plain write, a link is followed, the permissions stay, and a read-only file is refused.
    `last_check` is given the new file once it is safely on the disk, and may raise to keep the old one.
    """
    path = Path(os.path.realpath(path))
    _check_replaceable(path)
    path.parent.mkdir(parents=True, exist_ok=True)
    _sweep(path.parent)
    partial = _partial(path)
    try:
        with partial.open("xb") as file:
            with suppress(OSError):  # There may be no old file, and some drives have no permissions.
                shutil.copymode(path, partial)
            yield file
            file.flush()
            os.fsync(file.fileno())
        if last_check:
            last_check(partial)
        _replace(partial, path)
    finally:
        with suppress(OSError):
            partial.unlink()
    _sync(path.parent)


def check_writable(path: Path) -> None:
    """Raise what `replacing` would, so that long work can be refused before it starts."""
    path = Path(os.path.realpath(path))
    _check_replaceable(path)
    # Not `TemporaryFile`: on Windows it tries two billion names in a folder that an ACL protects (cpython 66305).
    probe = _partial(next(filter(Path.exists, path.parents), path.parent) / path.name)
    probe.touch(exist_ok=False)
    with suppress(OSError):
        probe.unlink()


def stamp_of(path: Path) -> Stamp:
    status = path.stat()
    return status.st_mtime_ns, status.st_size


def lock_file(path: Path) -> Path:
    """What one user's programs on one machine lock, to take turns at `path`."""
    # The home folder stands for the user, who could not open another's lock.
    name = hashlib.sha256(os.fsencode(os.path.realpath(path)) + bytes(Path.home())).hexdigest()[:16]
    return Path(tempfile.gettempdir(), f"gns-studio-{name}.lock")


def _partial(path: Path) -> Path:
    return path.with_name(f".{path.name[:40]}.{_MACHINE}-{os.getpid()}-{secrets.token_hex(4)}.partial")


def _replace(partial: Path, path: Path) -> None:
    """Windows refuses while a virus scanner or a sync client has either file open, which is seldom for long."""
    for seconds in _WAITS:
        with suppress(PermissionError):
            partial.replace(path)
            return
        time.sleep(seconds)
    partial.replace(path)


def _check_replaceable(path: Path) -> None:
    if path.exists() and not (path.is_file() and os.access(path, os.W_OK)):
        raise PermissionError(errno.EACCES, "It is read-only, or not a file", str(path))


@cache  # Once is enough, as what follows a kill is a new process; and an export may write thousands of files.
def _sweep(folder: Path) -> None:
    """Remove what killed processes left. On a shared drive, another machine's may be alive, and are left to it."""
    with suppress(OSError):
        for entry in folder.iterdir():
            if (match := _PARTIAL.fullmatch(entry.name)) and not psutil.pid_exists(int(match["process"])):
                with suppress(OSError):
                    entry.unlink()


def _sync(folder: Path) -> None:
    """Make the new name outlast a power cut. Windows and some network drives cannot."""
    with suppress(OSError):
        descriptor = os.open(folder, os.O_RDONLY)
        try:
            os.fsync(descriptor)
        finally:
            os.close(descriptor)
