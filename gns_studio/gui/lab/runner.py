"""An experiment or a training run, in a process of its own."""

import shlex
import subprocess
import sys
from collections.abc import Sequence

from PySide6.QtCore import QObject, QTimer, Signal

from gns_studio import api
from gns_studio.core.records import Line, Measurement, Progress
from gns_studio.io.sessions.items import Experiment

_POLL_MS = 50


def typed(arguments: Sequence[str]) -> str:
    """The command for this system's shell."""
    words = ["gns-studio", *arguments]
    return subprocess.list2cmdline(words) if sys.platform == "win32" else shlex.join(words)


class Runner(QObject):
    progressed = Signal(Progress)
    measured = Signal(Measurement)
    charted = Signal(object)
    """A chart or a table."""
    ended = Signal(object, str)
    """The `Experiment` or None, and what went wrong, if anything. A run that is cancelled does not end."""

    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        self._run: api.background.Background | None = None
        self._problem = ""
        self._timer = QTimer(self, interval=_POLL_MS)
        self._timer.timeout.connect(self._read)

    @property
    def running(self) -> bool:
        return self._run is not None

    def start(self, command: str, words: Sequence[str]) -> None:
        self.cancel()
        self._run, self._problem = api.background.Background(command, words), ""
        self._timer.start()

    def cancel(self) -> None:
        self._timer.stop()
        if self._run:
            self._run.cancel()
            self._run = None

    def _read(self) -> None:
        run = self._run
        for news in run.news() if run else ():
            if self._run is not run:
                return
            if isinstance(news, Experiment | api.workers.jobs.Failed):
                self.cancel()
                self.ended.emit(*(news, self._problem) if isinstance(news, Experiment) else (None, news.message))
            elif isinstance(news, Line):
                self._problem = self._problem or news.text * ("error" in news.fields)
            elif isinstance(news, Progress):
                self.progressed.emit(news)
            else:
                (self.measured if isinstance(news, Measurement) else self.charted).emit(news)
