"""The session's file: new, open, save, and the questions that keep work from being lost."""

from collections.abc import Callable
from concurrent.futures import Future
from functools import partial
from pathlib import Path

import numpy as np
from PySide6.QtCore import QObject, Signal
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
from gns_studio.io.sessions.recovery import Origin

UNTITLED = "Untitled"
_RECENT = 10


class Files(QObject):
    changed = Signal()
    """The file, or whether there is unsaved work, may be another."""
    status = Signal(str)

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
