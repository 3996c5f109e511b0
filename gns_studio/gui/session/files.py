"""The session's file and its autosaved copy, and the questions that keep work from being lost."""

import time
from collections.abc import Callable
from concurrent.futures import Future
from datetime import datetime
from functools import partial
from pathlib import Path

import numpy as np
from PySide6.QtCore import QObject, QTimer, Signal
from PySide6.QtGui import QKeySequence
from PySide6.QtWidgets import QMenu, QWidget

from gns_studio import api
from gns_studio.api.document import Document
from gns_studio.core.atomic import Stamp
from gns_studio.core.spline import Stroke
from gns_studio.errors import ChangedOnDisk
from gns_studio.gui import dialogs
from gns_studio.gui.background import Background
from gns_studio.gui.dialogs import Role
from gns_studio.gui.engine import Engine, Job, Lane, on_failure, once
from gns_studio.gui.preferences import recall, remember
from gns_studio.gui.widgets import action, enable_unless
from gns_studio.io.sessions.items import SESSION_SUFFIXES
from gns_studio.io.sessions.recovery import Autosave, Origin
from gns_studio.paths import recovery_folder

UNTITLED = "Untitled"
_RECENT = 10
_SECONDS = 3.0
_REST = 10
"""A large session waits this many times as long as its last autosave took."""


class Files(QObject):
    changed = Signal()
    """The file, or whether there is unsaved work, may be another."""
    status = Signal(str)
    failed = Signal()
    """A save has."""

    def __init__(self, window: QWidget, document: Document, engine: Engine) -> None:
        super().__init__(window)
        self._window, self._document, self._engine = window, document, engine
        self.origin: Origin | None = None
        self._saved_revision = 0
        self.writer = Background(self)
        keys = QKeySequence.StandardKey
        self.new = action(window, "&New Session", partial(self.confirm, self._start_afresh), keys.New)
        self.save = action(window, "&Save", self.save_then, keys.Save)
        self.save_as = action(window, "Save &As…", self._choose_target, "Ctrl+Shift+S")
        self.recent = QMenu("Open &Recent", window)
        self.recent.aboutToShow.connect(self._list_recent)

    @property
    def unsaved(self) -> bool:
        """Also when the file has been deleted or changed from outside, as the window may hold the only good copy."""
        return self._document.revision != self._saved_revision or not (self.origin is None or self.origin.is_intact)

    @property
    def name(self) -> str:
        return self.origin.path.name if self.origin else UNTITLED

    def confirm(self, then: Callable[[], object]) -> None:
        """Go on once the work is saved, or the user has let it go."""

        def ask() -> None:
            if self._document.revision != self._saved_revision:
                words = f"Save the changes to {self.name}?", "Otherwise they are lost."
            else:
                lost = f"{self.name} has been changed, moved or deleted by another program."
                words = f"{lost} Save this window's copy?", "Otherwise it is lost."
            save, discard = (Role.AcceptRole, partial(self.save_then, then)), (Role.DestructiveRole, then)
            dialogs.ask(self._window, *words, {"&Save": save, "Discard": discard, "Cancel": dialogs.CANCEL})

        self.writer.when_idle(lambda: ask() if self.unsaved else then())

    def open(self, path: Path, then: Callable[[], object] = lambda: None) -> None:
        """The file is read before any question is asked, so a bad one costs nothing."""
        path = path.absolute()

        def adopt(stored: "api.sessions.Stored", before: Origin | None) -> None:
            if self.origin is before or not (self.origin and self.origin.path.resolve() == path.resolve()):
                self.adopt(stored, Origin(path, stored.stamp))  # Unless the answer was to save over this very file.
            then()

        self.read(path, lambda stored: self.confirm(partial(adopt, stored, self.origin)))

    def read(self, path: Path, then: Callable[["api.sessions.Stored"], object]) -> None:
        on_end = on_failure(partial(dialogs.tell, self._window), self.status.emit)
        self._engine.submit(Lane.OPEN, Job(once(lambda _: _read(path)), then, on_end))
        self.status.emit(f"Opening {path.name}…")

    def adopt(self, stored: "api.sessions.Stored", origin: Origin | None, unsaved: bool = False) -> None:
        self._become(origin, self._document.revision - unsaved)
        self._document.reset(stored.items, stored.shown)

    def save_then(self, then: Callable[[], object] | None = None) -> None:
        def save() -> None:
            if self.origin:
                self._write(self.origin.path, self.origin.stamp, then)
            else:
                self._choose_target(then)

        self.writer.when_idle(save)  # A save that is under way will change the stamp.

    def _start_afresh(self) -> None:
        self._become(None, self._document.revision)
        self._document.reset()

    def _become(self, origin: Origin | None, saved_revision: int) -> None:
        self.origin, self._saved_revision = origin, saved_revision
        if origin:
            remember("recent", list(dict.fromkeys([str(origin.path), *_recent()]))[:_RECENT])
        self.changed.emit()

    def _choose_target(self, then: Callable[[], object] | None = None) -> None:
        name = self.origin.path.stem if self.origin else UNTITLED
        write = partial(self._write, replaces=None, then=then)
        dialogs.choose_target(self._window, "Save Session", name, SESSION_SUFFIXES, write)

    def _write(self, path: Path, replaces: Stamp | None, then: Callable[[], object] | None) -> None:
        revision, edits = self._document.revision, self._document.edits

        def written(stamp: Future[Stamp]) -> None:
            if error := stamp.exception():
                self.status.emit("")
                self.failed.emit()
                self._explain(error, path, then)
                return
            self._become(Origin(path, stamp.result()), revision)
            self.status.emit(f"Saved {path.name}")
            if then and edits == self._document.edits:
                then()
            elif then:
                self.confirm(then)

        self.status.emit(f"Saving {path.name}…")
        items, shown = self._document.snapshot()
        self.writer.run(lambda: api.sessions.write_session(path, items, shown, replaces), written)

    def _explain(self, error: BaseException, path: Path, then: Callable[[], object] | None) -> None:
        save_as: dialogs.Answer = (Role.AcceptRole, partial(self._choose_target, then))
        answers = {"Save &As…": save_as, "Cancel": dialogs.CANCEL}
        detail = "Your work is still here."
        if isinstance(error, ChangedOnDisk):
            answers["Replace"] = (Role.DestructiveRole, partial(self._write, path, None, then))
            detail = "Replacing it loses those changes."
        dialogs.ask(self._window, str(error) or repr(error), detail, answers)

    def _list_recent(self) -> None:
        self.recent.clear()
        for path in _recent():
            self.recent.addAction(path.replace("&", "&&"), partial(self.open, Path(path)))
        if self.recent.isEmpty():
            enable_unless("Sessions that you open or save are listed here.", self.recent.addAction("No sessions yet"))


def _recent() -> list[str]:
    return recall("recent", [])


def _read(path: Path) -> "api.sessions.Stored":
    stored = api.sessions.read_session(path)
    _ = Stroke(np.eye(2)).curve  # So that the window's thread does not wait for this kernel.
    return stored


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
