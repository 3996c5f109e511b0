"""Parse the session's waiting characters, whenever the engine has nothing more urgent to do, and on spare cores."""

import logging
import threading
from collections.abc import Generator
from functools import partial
from typing import Any

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QProgressBar, QWidget

from gns_studio import api
from gns_studio.api.document import Document, Event, Key
from gns_studio.gui.engine import Engine, Job, Lane, Outcome, Workbench
from gns_studio.gui.widgets import action, button, described, enable_unless, label, row
from gns_studio.io.sessions.items import Character, Parsed

MANY = 30
"""The engine alone would parse fewer than this before workers had repaid their start."""
_MOST_WORKERS = 8


class Batch(QWidget):
    """It shows its progress, and hides when it has nothing to do. The character in front is the Concept tab's job."""

    status = Signal(str)

    def __init__(self, document: Document, engine: Engine, feeder: Engine) -> None:
        """The `feeder` does nothing but wait on worker processes, which would hold up the `engine`."""
        super().__init__()
        self._document, self._engine, self._feeder = document, engine, feeder
        self._waiting: dict[Key, Character] = {}
        self._working: Key | None = None
        self._model: api.Model | None = None
        self._done = 0
        self._alone = False
        """There is no core to spare for workers, or they have failed."""
        tip = "Stop or resume the parsing of waiting characters"
        self.pause = action(self, "Pause &Batch", self._advance, tip=tip, short="Pause", checkable=True)
        self.count, self._progress = label(), described(QProgressBar(textVisible=False), "Progress of the batch")
        self._progress.setFixedSize(120, 10)
        stop = button(self.pause)
        stop.setFixedHeight(self.fontMetrics().height() + 4)
        self.setLayout(row(self.count, self._progress, stop))
        self.hide()
        document.watch(self._on_event)

    def start(self, model: "api.Model") -> None:
        self._feeder.cancel(Lane.BATCH)
        self._model, self._alone = model, False
        self._advance()

    def hold(self, held: bool) -> None:
        self.pause.setChecked(held)
        self._advance()

    def _on_event(self, event: Event) -> None:
        for key in (*event.removed, *event.added, *event.changed):
            if (character := self._document.character(key)) and character.waiting:
                self._waiting[key] = character
            elif key in self._waiting:
                del self._waiting[key]
                self._done += character is not None
        self._advance()

    def _advance(self) -> None:
        key = next((key for key in self._waiting if key != self._document.current), None)
        if self._working is not None and (self.pause.isChecked() or self._working not in self._waiting):
            self._engine.cancel(Lane.BATCH)
        if key is None:
            if self._done > 1:
                self.status.emit(self._outcome())
            self._done = 0
        if key is None or self.pause.isChecked():
            self._feeder.cancel(Lane.BATCH)
        elif self._model:
            if self._working is None:
                work, keep = partial(_parse, self._waiting[key]), partial(self._keep, key, self._waiting[key])
                self._engine.submit(Lane.BATCH, Job(work, keep, partial(self._on_end, key, self._waiting[key])))
                self._working = key
            if len(self._waiting) >= MANY and not (self._feeder.busy or self._alone):
                self._start_workers(self._model)
        enable_unless("No characters are waiting." * (key is None and not self.pause.isChecked()), self.pause)
        self.setVisible(key is not None and len(self._waiting) + self._done > 1)
        self.count.setText(f"{len(self._waiting):,} to parse")
        self._progress.setRange(0, self._done + len(self._waiting))
        self._progress.setValue(self._done)

    def _outcome(self) -> str:
        characters = [item for item in self._document.items.values() if isinstance(item, Character)]
        parsed, failed = sum(bool(each.parsed) for each in characters), sum(bool(each.error) for each in characters)
        return f"{parsed:,} of {len(characters):,} parsed." + " The table says why the others failed." * bool(failed)

    def _keep(self, key: Key, character: Character, found: dict[str, Any]) -> None:
        if (now := self._document.character(key)) and now.waiting and now.same_input(character):
            self._document.record(key, **found)

    def _on_end(self, key: Key, character: Character, outcome: Outcome, message: str) -> None:
        self._working = None
        if outcome is Outcome.FAILED:
            self._keep(key, character, {"error": message})
        if outcome is not Outcome.CANCELLED:
            self._advance()

    def _start_workers(self, model: "api.Model") -> None:
        """They begin at the far end, and pass over what the engine has parsed meanwhile."""
        if (spare := min(api.workers.executors.usable_cores() - 2, _MOST_WORKERS)) < 1:
            self._alone = True
            return
        stopped, waiting = threading.Event(), self._waiting
        pairs = (((key, each), each) for key in list(waiting)[::-1] if (each := waiting.get(key)))

        def on_end(outcome: Outcome, message: str) -> None:
            stopped.set()
            if outcome is Outcome.FAILED:
                logging.getLogger(__name__).error("The engine goes on alone. %s", message)
                self._alone = True

        def work(_: Workbench) -> Generator[tuple[Key, Character, dict[str, Any]], None, None]:
            for (key, character), found in api.parsing.beside_the_caller(model, pairs, spare, stopped):
                yield key, character, found

        self._feeder.submit(Lane.BATCH, Job(work, lambda record: self._keep(*record), on_end))


def _parse(character: Character, bench: Workbench) -> Generator[dict[str, Parsed] | None, None, None]:
    yield {"parsed": (yield from api.parsing.parsing(api.reading.framed(character, bench.model.frame), bench.model))}
