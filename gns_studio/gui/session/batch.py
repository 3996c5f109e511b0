"""Parse the session's waiting characters, whenever the engine has nothing more urgent to do, and on spare cores."""

from collections.abc import Iterator
from functools import partial

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QProgressBar, QWidget

from gns_studio.gui.engine import Engine, Job, Lane, Outcome
from gns_studio.gui.parse import jobs
from gns_studio.gui.session.crew import Crew
from gns_studio.gui.widgets import action, button, described, enable_unless, label, row
from gns_studio.session.document import Document, Event, Key
from gns_studio.session.items import Character, Parsed
from gns_studio.tasks.workers.running import Parcel


class Batch(QWidget):
    """It shows its progress, and hides when it has nothing to do. The character in front is the Parse tab's job."""

    status = Signal(str)

    def __init__(self, document: Document, engine: Engine) -> None:
        super().__init__()
        self._document, self._engine = document, engine
        self._waiting: dict[Key, None] = {}
        self._working: Key | None = None
        self._ready = False
        self._done = 0
        self.crew = Crew(self, self._keep, self._advance)
        self.pause = action(
            self, "Pause &Batch", self._advance, tip="Stop or resume the parsing of waiting characters", short="Pause"
        )
        self.pause.setCheckable(True)
        self.count, self._progress = label(), described(QProgressBar(textVisible=False), "Progress of the batch")
        self._progress.setFixedSize(120, 10)
        stop = button(self.pause)
        stop.setFixedHeight(self.fontMetrics().height() + 4)
        self.setLayout(row(self.count, self._progress, stop))
        self.hide()
        document.watch(self._on_event)

    def start(self, load: Parcel) -> None:
        """There is a model, which `load` gives to a worker process."""
        self.crew.use(load)
        self._ready = True
        self._advance()

    def _on_event(self, event: Event) -> None:
        for key in (*event.removed, *event.added, *event.changed):
            if (character := self._document.character(key)) and character.waiting:
                self._waiting[key] = None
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
            self.crew.stop()
        elif self._ready:
            if self._working is None and (first := next(self._untaken(), None)):
                work, keep = partial(jobs.parse_quietly, first[1]), partial(self._keep, *first)
                self._engine.submit(Lane.BATCH, Job(work, keep, partial(self._on_end, *first)))
                self._working = first[0]
            self.crew.offer(len(self._waiting), self._untaken())
        enable_unless("No characters are waiting." * (key is None and not self.pause.isChecked()), self.pause)
        self.setVisible(key is not None and len(self._waiting) + self._done > 1)
        self.count.setText(f"{len(self._waiting):,} to parse")
        self._progress.setRange(0, self._done + len(self._waiting))
        self._progress.setValue(self._done)

    def _outcome(self) -> str:
        characters = [item for item in self._document.items.values() if isinstance(item, Character)]
        parsed, failed = sum(bool(each.parsed) for each in characters), sum(bool(each.error) for each in characters)
        return f"{parsed:,} of {len(characters):,} parsed." + " The table says why the others failed." * bool(failed)

    def _untaken(self) -> Iterator[tuple[Key, Character]]:
        for key in self._waiting:
            if key not in (self._document.current, self._working) and key not in self.crew.working:
                character = self._document.character(key)
                assert character
                yield key, character

    def _keep(self, key: Key, character: Character, found: Parsed | jobs.Refused) -> None:
        if (now := self._document.character(key)) and now.waiting and now.same_input(character):
            self._document.record(key, **{"parsed": found} if isinstance(found, Parsed) else {"error": found.message})

    def _on_end(self, key: Key, character: Character, outcome: Outcome, message: str) -> None:
        self._working = None
        if outcome is Outcome.FAILED:  # A fault of ours on one character must not stop the others.
            self._keep(key, character, jobs.Refused(message))
        if outcome is not Outcome.CANCELLED:
            self._advance()
