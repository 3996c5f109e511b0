"""The finished jobs of a batch, kept in the user's cache until the batch is complete."""

import os
import sqlite3
import time
from contextlib import suppress
from pathlib import Path
from typing import Any

from gns_studio.tasks.workers import records

MISSING = object()
_KEPT_SECONDS = 30 * 24 * 3600
_SETUP = """
    PRAGMA locking_mode = EXCLUSIVE;
    PRAGMA journal_mode = WAL;
    PRAGMA synchronous = NORMAL;
    CREATE TABLE IF NOT EXISTS results (job BLOB PRIMARY KEY, result BLOB);
"""
"""An exclusive write-ahead log survives a kill, and needs no shared memory, which a network drive would not have."""


class Journal:
    """It only saves time, so one that is unwritable, full or held by the same command elsewhere keeps nothing."""

    def __init__(self, path: Path) -> None:
        self._path = path
        self._database: sqlite3.Connection | None = None
        with suppress(OSError):
            path.parent.mkdir(parents=True, exist_ok=True, mode=0o700)
            _forget_old(path.parent)
        unclosed = os.path.exists(f"{path}-wal")  # noqa: PTH110 (never raises)
        try:
            self._open()
        except sqlite3.OperationalError:
            pass
        except sqlite3.DatabaseError:  # It is damaged.
            self._remove()
            with suppress(sqlite3.Error):
                self._open()
        self.killed = unclosed and self._database is not None
        """The last process to keep it ended without warning."""

    def get(self, job: bytes) -> Any:
        """The result, or `MISSING`."""
        with suppress(sqlite3.Error, *records.UNREADABLE):
            query = "SELECT result FROM results WHERE job = ?"
            if self._database and (row := self._database.execute(query, (job,)).fetchone()):
                return records.decode(row[0])
        return MISSING

    def put(self, job: bytes, result: object) -> None:
        if self._database:
            with suppress(sqlite3.Error):
                self._database.execute("REPLACE INTO results VALUES (?, ?)", (job, records.encode(result)))

    def close(self, complete: bool) -> None:
        if self._database:
            self._database.close()
            self._database = None
            if complete:
                self._remove()

    def _open(self) -> None:
        database = sqlite3.connect(self._path, timeout=0, isolation_level=None)
        try:
            database.executescript(_SETUP)
        except sqlite3.Error:
            database.close()
            raise
        self._database = database

    def _remove(self) -> None:
        for path in (self._path, Path(f"{self._path}-wal")):
            with suppress(OSError):
                path.unlink()


def _forget_old(folder: Path) -> None:
    for path in folder.glob("*.sqlite*"):
        if path.stat().st_mtime < time.time() - _KEPT_SECONDS:
            path.unlink()
