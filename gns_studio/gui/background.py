"""A thread for writing to disk, which must not hold up the engine and is never cancelled."""

from collections import deque
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from typing import Any

from PySide6.QtCore import QObject, QTimer

_POLL_MS = 20


class Background(QObject):
    """Tasks run one at a time, in order. Each one's future is handed to its callback on the window's thread."""

    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        self._thread = ThreadPoolExecutor(1, "gns-files")
        self._pending: deque[tuple[Future[Any], Callable[[Future[Any]], object]]] = deque()
        self._waiting: deque[Callable[[], object]] = deque()
        self._timer = QTimer(self, interval=_POLL_MS)
        self._timer.timeout.connect(self._deliver)

    @property
    def busy(self) -> bool:
        return bool(self._pending)

    def run(self, task: Callable[[], object], then: Callable[[Future[Any]], object] = Future.result) -> None:
        self._pending.append((self._thread.submit(task), then))
        self._timer.start()

    def when_idle(self, then: Callable[[], object]) -> None:
        if self.busy:
            self._waiting.append(then)
        else:
            then()

    def close(self) -> None:
        """Wait for the tasks, and drop their callbacks."""
        self._timer.stop()
        self._pending.clear()
        self._waiting.clear()
        self._thread.shutdown()

    def _deliver(self) -> None:
        while self._pending and self._pending[0][0].done():
            future, then = self._pending.popleft()
            then(future)
        while self._waiting and not self._pending:
            self._waiting.popleft()()
        if not self._pending:
            self._timer.stop()
