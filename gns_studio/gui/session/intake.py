"""What is opened, dropped or pasted becomes characters of the session."""

from collections.abc import Callable, Generator, Iterable, Sequence
from functools import partial
from pathlib import Path
from typing import TypeAlias

from PySide6.QtCore import QBuffer, QMimeData, QObject, Qt, Signal
from PySide6.QtGui import QDropEvent, QGuiApplication, QImage, QKeySequence
from PySide6.QtWidgets import QWidget

from gns_studio import api
from gns_studio.api.document import Document, Event
from gns_studio.gui import dialogs
from gns_studio.gui.engine import Engine, Job, Lane, Workbench, on_failure
from gns_studio.gui.session.files import Files
from gns_studio.gui.widgets import action
from gns_studio.io.sessions.items import SESSION_SUFFIXES, Character

MAX_CHARACTERS, MAX_PICTURE_BYTES = 20_000, 2 * 10**9
"""Taken in at once. A session keeps its pictures in memory."""
_TOO_MANY = (
    f"The window takes in up to {MAX_CHARACTERS:,} characters or {MAX_PICTURE_BYTES // 10**9} GB of pictures at once, "
    "so it has added only the first {:,}. `gns-studio parse` has no such limit."
)
_REPORT_EVERY = 100
_Reader: TypeAlias = Callable[[], Iterable[Character]]


class Intake(QObject):
    status = Signal(str)
    problem = Signal(str)
    arrived = Signal(object)
    """A list of characters, for the window to place."""

    def __init__(self, window: QWidget, document: Document, engine: Engine, files: Files) -> None:
        super().__init__(window)
        self._window, self._engine, self._files = window, engine, files
        keys = QKeySequence.StandardKey
        self.open = action(window, "&Open…", self._choose_files, keys.Open, "Open a session, images or strokes")
        choose_folder = partial(dialogs.choose_folder, window, "Open Folder", lambda folder: self.take([folder]))
        self.open_folder = action(window, "Open &Folder…", choose_folder, "Ctrl+Shift+O")
        clipboard = QGuiApplication.clipboard()
        self.paste = action(window, "&Paste", lambda: self.take_data(clipboard.mimeData()), keys.Paste)
        document.watch(self._on_event)

    def take(self, paths: Sequence[Path]) -> None:
        """A session among them is opened first, and the rest are added to it."""
        sessions = [path for path in paths if is_session(path)]
        others = [path.absolute() for path in paths if not is_session(path)]
        if len(sessions) > 1:
            self.problem.emit("A window holds one session. Open them one at a time.")
        elif sessions:
            self._files.open(sessions[0], partial(self.take, others))
        elif others:
            self._read(lambda: api.reading.characters_in(others))

    def consider(self, event: QDropEvent) -> None:
        """Always as a copy: told of a move, a file manager would delete the file."""
        data = event.mimeData()
        if data.hasUrls() or data.hasImage() or data.hasText():
            event.setDropAction(Qt.DropAction.CopyAction)
            event.accept()

    def take_data(self, data: QMimeData | None) -> None:
        """Of a drop or of the clipboard. Programs offer several forms, so take the one nearest to the original."""
        if data is None:
            data = QMimeData()
        if paths := [Path(url.toLocalFile()) for url in data.urls() if url.isLocalFile()]:
            self.take(paths)
        elif svg := bytes(data.data("image/svg+xml").data()):
            self._paste(svg.decode(errors="replace"))
        elif data.hasImage():
            self._read(partial(_pasted_image, QImage(data.imageData())))
        elif data.hasUrls():
            self.problem.emit("This is a link. Save what it points to as a file, and open that.")
        elif data.text().strip():
            self._paste(data.text())
        else:
            self.problem.emit("There is no file, image or text to paste.")

    def _choose_files(self) -> None:
        from gns_studio.io.inputs import INPUT_SUFFIXES  # It brings every reader, and the window opens without.

        filters = [
            dialogs.name_filter("Sessions, images and strokes", (*SESSION_SUFFIXES, *INPUT_SUFFIXES)),
            dialogs.name_filter("Sessions", SESSION_SUFFIXES),
            "All files (*)",
        ]
        dialogs.choose_files(self._window, "Open", filters, self.take)

    def _paste(self, text: str) -> None:
        self._read(lambda: api.reading.pasted(text))

    def _read(self, reader: _Reader) -> None:
        on_end = on_failure(self.problem.emit, self.status.emit)
        self._engine.enqueue(Lane.IMPORT, Job(partial(_characters, reader), self._on_record, on_end))

    def _on_record(self, record: int | tuple[list[Character], bool]) -> None:
        if isinstance(record, int):
            self.status.emit(f"Reading… {record:,} characters so far")
            return
        characters, whole = record
        if len(characters) == 1 and characters[0].error:
            self.problem.emit(f"{characters[0].source}: {characters[0].error}")
            return
        self.problem.emit("" if whole else _TOO_MANY.format(len(characters)))
        self.arrived.emit(characters)

    def _on_event(self, event: Event) -> None:
        if event.reset:
            self._engine.cancel(Lane.IMPORT)


def is_session(path: Path) -> bool:
    return path.suffix.lower() in SESSION_SUFFIXES


def _characters(reader: _Reader, bench: Workbench) -> Generator[int | tuple[list[Character], bool] | None, None, None]:
    """Counts as it goes, and at last the characters and whether they are all there were."""
    found: list[Character] = []
    size = 0
    for given in reader():
        size += len(given.picture or b"")
        if len(found) == MAX_CHARACTERS or size > MAX_PICTURE_BYTES:
            yield found, False
            return
        found.append(given)
        yield None if len(found) % _REPORT_EVERY else len(found)
    yield found, True


def _pasted_image(image: QImage) -> Iterable[Character]:
    buffer = QBuffer()
    image.save(buffer, "PNG")  # type: ignore[call-overload]
    return api.reading.pasted(bytes(buffer.data().data()))
