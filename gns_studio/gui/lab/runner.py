"""A command in a process of its own. `cli/for_window.py` is the other end."""

import base64
import os
import pickle
import shlex
import subprocess
import sys
from collections.abc import Sequence
from contextlib import suppress

import psutil
from PySide6.QtCore import QObject, QProcess, Signal

from gns_studio.lab.records import Measurement, Progress
from gns_studio.session.items import Experiment

_KEPT_BYTES = 4000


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
        self._process: QProcess | None = None
        self._item: Experiment | None = None
        self._problem, self._printed = "", b""

    @property
    def running(self) -> bool:
        return self._process is not None

    def start(self, arguments: Sequence[str]) -> None:
        self.cancel()
        self._item, self._problem, self._printed = None, "", b""
        process = self._process = QProcess(self)
        process.setStandardInputFile(QProcess.nullDevice())
        process.readyReadStandardOutput.connect(self._read)
        process.readyReadStandardError.connect(self._read)
        process.finished.connect(self._finish)
        process.errorOccurred.connect(self._on_error)
        # -P keeps the user's folder, which may have a random.py, out of the way of imports.
        process.start(sys.executable, ["-P", "-m", "gns_studio.cli.for_window", str(os.getpid()), *arguments])

    def cancel(self) -> None:
        """Its workers go with it. They keep what they have finished, so the same run later takes up from there."""
        if process := self._release():
            if process.processId():
                with suppress(psutil.Error):
                    for child in psutil.Process(process.processId()).children(recursive=True):
                        with suppress(psutil.Error):
                            child.kill()
            process.kill()
            process.waitForFinished()

    def _release(self) -> QProcess | None:
        process, self._process = self._process, None
        if process:
            process.blockSignals(True)
            process.deleteLater()
        return process

    def _read(self) -> None:
        if self._process:
            self._printed = (self._printed + self._process.readAllStandardError().data())[-_KEPT_BYTES:]
        while self._process and self._process.canReadLine():
            news = pickle.loads(base64.b64decode(self._process.readLine().data()))
            if isinstance(news, Experiment):
                self._item = news
            elif isinstance(news, str):
                self._problem = news
            elif isinstance(news, Progress):
                self.progressed.emit(news)
            else:
                (self.measured if isinstance(news, Measurement) else self.charted).emit(news)

    def _on_error(self, error: QProcess.ProcessError) -> None:
        if error == QProcess.ProcessError.FailedToStart and (process := self._release()):
            self.ended.emit(None, f"The run could not be started: {process.errorString()}.")

    def _finish(self, code: int, status: QProcess.ExitStatus) -> None:
        self._read()
        self._release()
        crashed = status == QProcess.ExitStatus.CrashExit
        if self._item or self._problem or not (code or crashed):
            self.ended.emit(self._item, self._problem)
        elif crashed:
            self.ended.emit(None, "The run was stopped from outside, perhaps for want of memory.")
        else:
            last = self._printed.decode(errors="replace").strip().splitlines()[-1:]
            self.ended.emit(None, f"Something went wrong inside GNS Studio ({''.join(last)}). Please report it.")
