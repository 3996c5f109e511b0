"""A `train` or `calibrate` command under way, and the item of the session that follows it."""

import json
from contextlib import suppress
from importlib.metadata import version
from pathlib import Path

from PySide6.QtCore import QObject, Signal

from gns_studio.api.document import Document, Event, Key
from gns_studio.core.records import Measurement, Plot, Progress, Result
from gns_studio.gui.lab.runner import Runner
from gns_studio.gui.lab.training.form import options_in
from gns_studio.gui.lab.training.words import PROBLEM
from gns_studio.gui.preferences import recall, remember
from gns_studio.io.sessions.items import Experiment, Provenance, as_name
from gns_studio.model.joint import Calibration
from gns_studio.model.training.checkpoints import SKIPPED

PAGE = "training"


class Run(QObject):
    changed = Signal()
    charted = Signal(Experiment)
    """It has something to show, and no item yet. Whoever adds this one sets `key`."""
    ended = Signal(str)
    """With what went wrong, if anything. A run that is stopped does not end."""

    def __init__(self, parent: QObject, document: Document) -> None:
        super().__init__(parent)
        self._document, self.runner = document, Runner(self)
        self.key: Key | None = None
        self.command, self.progress = "", Progress("", 0)
        self._arguments: tuple[str, ...] = ()
        self._results: dict[str, Result] = {}
        self._begun = False
        self.runner.progressed.connect(self._on_progress)
        self.runner.measured.connect(self._on_result)
        self.runner.charted.connect(self._on_result)
        self.runner.ended.connect(self._on_end)
        document.watch(self._on_event)

    @property
    def results(self) -> tuple[Result, ...]:
        return tuple(self._results.values())

    def start(self, command: str, arguments: tuple[str, ...], key: Key | None) -> None:
        """It adds to the results of the item at `key`, if there is one."""
        item = self._document.get(key)
        self.key, self.command, self._arguments, self.progress = key, command, arguments, Progress("Starting", 0)
        self._results = {_name(each): each for each in item.results} if isinstance(item, Experiment) else {}
        for stale in (PROBLEM, SKIPPED, "skipped") if command == "train" else ():
            self._results.pop(stale, None)
        self._begun = command != "train"
        self.runner.start(command, arguments)
        self.changed.emit()

    def stop(self) -> None:
        self.runner.cancel()
        self.changed.emit()

    def _on_progress(self, progress: Progress) -> None:
        self.progress = progress
        self.changed.emit()

    def _on_result(self, result: Result) -> None:
        self._results[_name(result)] = result
        if isinstance(result, Plot) and not self._begun:
            self._begin()
        if self._begun and self.key is not None:
            self._document.record(self.key, results=self.results)
        self.changed.emit()

    def _begin(self) -> None:
        """Until now the checkpoint could refuse these settings, and they must not replace the ones that it needs."""
        self._begun = True
        remember(PAGE, json.dumps(self._arguments))
        if self.key is not None:
            self._document.record(self.key, arguments=self._arguments)
            return
        options = options_in(self._arguments)
        made = Provenance(version("gns-studio"), "", Calibration(), int(options.get("--seed", 0)))
        name = as_name(f"Training {Path(options['--out']).stem}")
        self.charted.emit(Experiment(name, PAGE, self._arguments, self.results, made))

    def _on_end(self, item: object, problem: str) -> None:
        if problem and self.command == "train":
            self._on_result(Measurement(PROBLEM, problem, None))
        self.ended.emit(problem)
        self.changed.emit()

    def _on_event(self, event: Event) -> None:
        """Its checkpoint stays, so nothing but the epoch under way is lost with the item."""
        if event.reset or self.key in event.removed:
            self.key, self._results = None, {}
            self.stop()


def last_arguments() -> list[str]:
    """Of the latest run that began, in any window."""
    with suppress(TypeError, ValueError):
        return list(map(str, json.loads(recall(PAGE, ""))))
    return []


def _name(result: Result) -> str:
    return result.measure if isinstance(result, Measurement) else result.title
