"""Worker processes that parse beside the engine, on cores that neither it nor the window needs."""

import logging
from collections.abc import Callable, Iterable
from concurrent.futures import Future
from itertools import islice
from typing import Any

from PySide6.QtCore import QObject, QTimer

from gns_studio.errors import WorkerError
from gns_studio.gui.background import Background
from gns_studio.gui.parse.jobs import Refused
from gns_studio.session import parse_job
from gns_studio.session.document import Key
from gns_studio.session.items import Character, Parsed
from gns_studio.tasks.workers.processes import Processes, usable_cores
from gns_studio.tasks.workers.running import DEADLY, Died, Failed, Parcel

MANY = 30
"""The engine alone would parse fewer than this before workers had repaid their start."""
_MOST_WORKERS = 8
_POLL_MS = 50


class Crew(QObject):
    """All methods are for the window's thread, and only `close` waits."""

    def __init__(
        self, parent: QObject, keep: Callable[[Key, Character, Parsed | Refused], None], freed: Callable[[], None]
    ) -> None:
        """`freed` is called when there may be room for more."""
        super().__init__(parent)
        self._keep, self._freed = keep, freed
        self._load: Parcel | None = None
        self._pool: Processes | None = None
        self._work = Parcel.of(parse_job.parse_character)
        self.working: dict[Key, tuple[Character, Future[Any]]] = {}
        self._suspects: set[Key] = set()
        self._stopping = Background(self)
        self._timer = QTimer(self, interval=_POLL_MS)
        self._timer.timeout.connect(self._collect)

    def use(self, load: Parcel | None) -> None:
        """Take another model, or with None, leave the work to the engine."""
        self.stop()
        self._load = load

    def offer(self, waiting: int, characters: Iterable[tuple[Key, Character]]) -> None:
        """Take as many as there is room for. None is taken before a worker is ready, so none waits for one."""
        if self._pool is None and self._load and waiting >= MANY:
            if (spare := min(usable_cores() - 2, _MOST_WORKERS)) < 1:
                self._load = None
                return
            self._pool = Processes(self._load, spare)
            self._timer.start()
        if self._pool and self._pool.prepare(waiting):
            for key, character in islice(characters, 2 * self._pool.size() - len(self.working)):
                self.working[key] = character, self._pool.submit(self._work, character)

    def stop(self) -> None:
        self._timer.stop()
        self.working.clear()
        self._suspects.clear()
        if self._pool:
            self._stopping.run(self._pool.close)
            self._pool = None

    def close(self) -> None:
        self.use(None)
        self._stopping.close()

    def _collect(self) -> None:
        # Keeping a result calls back into this object, which may stop it.
        while (key := next((key for key, (_, future) in self.working.items() if future.done()), None)) is not None:
            character, future = self.working[key]
            try:
                result = future.result()
            except Died as death:
                if key not in self._suspects and self._pool:
                    self._suspects.add(key)  # It stays ours, because on the engine it could end the window.
                    self.working[key] = character, self._pool.submit(self._work, character)
                    continue
                result = Failed(DEADLY.format(death))
            except WorkerError:
                logging.getLogger(__name__).exception("The engine goes on alone")
                self.use(None)
                break
            del self.working[key]
            self._keep(key, character, Refused(result.message) if isinstance(result, Failed) else result)
        self._freed()
