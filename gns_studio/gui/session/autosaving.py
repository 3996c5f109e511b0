"""Keep a copy of unsaved work, and offer it back after a crash."""

import time
from concurrent.futures import Future
from datetime import datetime
from functools import partial

from PySide6.QtCore import QObject, QTimer, Signal
from PySide6.QtWidgets import QWidget

from gns_studio import api
from gns_studio.api.document import Document
from gns_studio.gui import dialogs
from gns_studio.gui.dialogs import Role
from gns_studio.gui.session.files import Files
from gns_studio.gui.widgets import action
from gns_studio.io.sessions.recovery import Autosave
from gns_studio.paths import recovery_folder

_SECONDS = 3.0
_REST = 10
"""A large session waits this many times as long as its last autosave took."""


class Autosaving(QObject):
    problem = Signal(str)

    def __init__(self, window: QWidget, document: Document, files: Files) -> None:
        super().__init__(window)
        self._window, self._document, self._files = window, document, files
        self.copy = Autosave(recovery_folder())
        self._copied: int | None = None
        """The revision in the copy, if there is one."""
        self._warned = False
        self.recover = action(window, "Recover &Unsaved Work…", self._offer_or_say)
        self.timer = QTimer(self, interval=round(1000 * _SECONDS))
        self.timer.timeout.connect(self.save)
        self.timer.start()
        files.changed.connect(self._drop_if_saved)

    def save(self) -> None:
        if self._copied != self._document.revision and not self._files.writer.busy and self._files.unsaved:
            self._write()

    def close(self, keep: bool) -> None:
        """With `keep`, unsaved work is left for the next launch."""
        self.timer.stop()
        if keep and self._files.unsaved:
            self._write()
            self._files.writer.run(self.copy.release)
        else:
            self._files.writer.run(self.copy.discard)

    def offer(self) -> bool:
        """Whether there was anything to offer."""
        if (found := Autosave.orphan(recovery_folder())) is None:
            return False

        def discard() -> None:
            found.discard()
            self.offer()

        def read() -> None:
            found.release()  # Reading may fail or be cancelled, and the copy must then be on offer again.
            self._files.read(found.path, lambda stored: self._files.confirm(partial(self._adopt, found, stored)))

        what = f"changes to {found.origin.path.name}" if found.origin else "an untitled session"
        when = datetime.fromtimestamp(found.written).strftime("%d %B %Y, %H:%M")
        answers = {
            "&Recover": (Role.AcceptRole, read),
            "Discard": (Role.DestructiveRole, discard),
            "&Later": (Role.RejectRole, found.release),
        }
        dialogs.ask(self._window, f"GNS Studio ended without saving {what}.", f"There is a copy from {when}.", answers)
        return True

    def _offer_or_say(self) -> None:
        if not self.offer():
            dialogs.tell(self._window, "There is no unsaved work from an earlier window.")

    def _adopt(self, found: Autosave, stored: "api.sessions.Stored") -> None:
        """The copy becomes this window's own, so it lasts until the work is saved."""
        origin = found.origin
        if found.claim():  # Unless another window has recovered it meanwhile.
            self._files.writer.run(self.copy.discard)
            self.copy = found
        self._copied = -1
        self._files.adopt(stored, origin, unsaved=True)

    def _write(self) -> None:
        self._copied = self._document.revision
        task = partial(self.copy.write, *self._document.snapshot(), self._files.origin)
        self._files.writer.run(task, partial(self._on_written, time.monotonic()))

    def _on_written(self, started: float, written: Future[None]) -> None:
        self.timer.setInterval(round(1000 * max(_SECONDS, _REST * (time.monotonic() - started))))
        if error := written.exception():
            self._copied = -1  # Try again.
            if not self._warned:
                self.problem.emit(f"Autosave is failing, so save your work yourself. {error}")
        self._warned = error is not None

    def _drop_if_saved(self) -> None:
        if self._copied is not None and not self._files.unsaved:
            self._copied = None
            self._files.writer.run(self.copy.discard)
        elif self._copied is not None:
            self._copied = -1  # The copy's note of its file is out of date.
