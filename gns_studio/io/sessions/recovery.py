"""Copies of unsaved work, which outlive a crash."""

import json
import uuid
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from filelock import FileLock

from gns_studio.core.atomic import Stamp, replacing, stamp_of
from gns_studio.io.sessions.items import Item


@dataclass(frozen=True)
class Origin:
    """The file that a session belongs to, as it was when last opened or saved."""

    path: Path
    stamp: Stamp

    @property
    def is_intact(self) -> bool:
        with suppress(OSError):
            return stamp_of(self.path) == self.stamp
        return False


class Autosave:
    """One window's copy. It is locked while the window lives, and the system frees the lock if it dies."""

    def __init__(self, folder: Path, name: str = "") -> None:
        self.path = folder / f"{name or uuid.uuid4().hex}.h5"
        self._note = self.path.with_suffix(".json")
        self._lock = FileLock(self.path.with_suffix(".lock"), blocking=False, thread_local=False)

    @classmethod
    def orphan(cls, folder: Path) -> "Autosave | None":
        """Claim the latest copy that no window holds."""
        found = (cls(folder, path.stem) for path in folder.glob("*.h5"))
        return next(filter(cls.claim, sorted(found, key=lambda copy: copy.written, reverse=True)), None)

    def claim(self) -> bool:
        """False if a window holds it, or it has gone."""
        with suppress(OSError):  # A lock that is held gives a TimeoutError.
            self._lock.acquire()
            if self.path.exists():
                return True
            self.discard()
        return False

    @property
    def written(self) -> float:
        """Seconds since the epoch."""
        with suppress(OSError):  # Its window may have just saved or closed.
            return self.path.stat().st_mtime
        return 0.0

    @property
    def origin(self) -> Origin | None:
        try:
            path, changed, size = json.loads(self._note.read_bytes())
            return Origin(Path(path), (changed, size))
        except (OSError, TypeError, ValueError):  # The work still opens, as a session that has no name.
            return None

    def write(self, items: Sequence[Item], shown: int, origin: Origin | None) -> None:
        from gns_studio.io.sessions.storage import write_session

        self.path.parent.mkdir(parents=True, exist_ok=True, mode=0o700)
        self._lock.acquire()
        write_session(self.path, items, shown)
        with replacing(self._note) as file:
            file.write(json.dumps(origin and [str(origin.path), *origin.stamp]).encode())

    def release(self) -> None:
        """Leave the copy for another launch to offer."""
        self._lock.release(force=True)

    def discard(self) -> None:
        """Also takes what a kill in the middle of a write left behind."""
        for path in self.path.parent.glob(f"*{self.path.stem}*"):
            if path.suffix != ".lock":
                path.unlink(missing_ok=True)
        self.release()
        with suppress(OSError):
            self.path.with_suffix(".lock").unlink()
