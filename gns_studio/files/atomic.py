"""Write a file so that a kill or a full disk leaves the old one whole."""

import errno
import hashlib
import os
import re
import secrets
import shutil
import socket
import tempfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from functools import cache
from pathlib import Path
from typing import BinaryIO

import psutil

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
    partial = path.with_name(f".{path.name[:40]}.{_MACHINE}-{os.getpid()}-{secrets.token_hex(4)}.partial")
    try:
        with partial.open("xb") as file:
            with suppress(OSError):  # There may be no old file, and some drives have no permissions.
                shutil.copymode(path, partial)
            yield file
            file.flush()
            os.fsync(file.fileno())
        if last_check:
            last_check(partial)
        partial.replace(path)
    finally:
        with suppress(OSError):
            partial.unlink()
    _sync(path.parent)


def check_writable(path: Path) -> None:
    """Raise what `replacing` would, so that long work can be refused before it starts."""
    path = Path(os.path.realpath(path))
    _check_replaceable(path)
    tempfile.TemporaryFile(dir=next(filter(Path.exists, path.parents), path.parent)).close()


def lock_file(path: Path) -> Path:
    """What one user's programs on one machine lock, to take turns at `path`."""
    # The home folder stands for the user, who could not open another's lock.
    name = hashlib.sha256(os.fsencode(os.path.realpath(path)) + bytes(Path.home())).hexdigest()[:16]
    return Path(tempfile.gettempdir(), f"gns-studio-{name}.lock")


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
