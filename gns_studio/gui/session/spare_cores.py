"""Parse beside the engine, on cores that neither it nor the window needs."""

import logging
import threading
from collections import deque
from collections.abc import Callable, Mapping
from concurrent.futures import Future
from typing import Any

from PySide6.QtCore import QObject, QTimer

from gns_studio import api
from gns_studio.api.document import Key
from gns_studio.gui.background import Background
from gns_studio.io.sessions.items import Character

MANY = 30
"""The engine alone would parse fewer than this before workers had repaid their start."""
_MOST_WORKERS = 8
_POLL_MS = 50


class SpareCores(QObject):
    """A thread of its own feeds the workers. All methods are for the window's thread, and only `close` waits."""

    def __init__(self, parent: QObject, keep: Callable[[Key, Character, dict[str, Any]], None]) -> None:
        super().__init__(parent)
        self.model: api.Model | None = None
        self._keep, self._thread = keep, Background(self)
        self._stopped: threading.Event | None = None
        self._found: deque[tuple[Key, Character, dict[str, Any]]] = deque()
        self._timer = QTimer(self, interval=_POLL_MS)
        self._timer.timeout.connect(self._deliver)

    def start(self, waiting: Mapping[Key, Character]) -> None:
        """They begin at the far end, and pass over what the engine has parsed meanwhile."""
        if self._stopped or not (model := self.model) or len(waiting) < MANY:
            return
        if (spare := min(api.workers.executors.usable_cores() - 2, _MOST_WORKERS)) < 1:
            self.model = None
            return
        stopped, found, keys = threading.Event(), self._found, list(waiting)[::-1]

        def feed() -> None:
            jobs = (((key, each), each) for key in keys if (each := waiting.get(key)))
            found.extend(
                (*owner, fields) for owner, fields in api.parsing.beside_the_caller(model, jobs, spare, stopped)
            )

        self._stopped = stopped
        self._thread.run(feed, self._end)
        self._timer.start()

    def stop(self) -> None:
        if self._stopped:
            self._stopped.set()
            self._found = deque()

    def close(self) -> None:
        self.stop()
        self._timer.stop()
        self._thread.close()

    def _deliver(self) -> None:
        while self._found:
            self._keep(*self._found.popleft())

    def _end(self, done: Future[None]) -> None:
        self._deliver()
        self._timer.stop()
        self._stopped = None
        if done.exception():
            logging.getLogger(__name__).error("The engine goes on alone", exc_info=done.exception())
            self.model = None
