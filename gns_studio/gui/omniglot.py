"""Omniglot for the whole window: one way to download it or to choose its folder, and the offer to do so."""

import os
import threading
from collections import deque
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path

from PySide6.QtCore import QObject, QTimer, Signal
from PySide6.QtWidgets import QWidget

from gns_studio import api
from gns_studio.errors import DataError
from gns_studio.gui import dialogs
from gns_studio.gui.banner import Banner
from gns_studio.gui.dialogs import Role
from gns_studio.gui.preferences import omniglot_folder, remember
from gns_studio.gui.widgets import action, enable_unless
from gns_studio.paths import omniglot_cache

BACKGROUND, EVALUATION = ("images_background", "strokes_background"), ("images_evaluation", "strokes_evaluation")
RUNS = ("all_runs",)
PARTS = (*BACKGROUND, *EVALUATION, *RUNS)
_WHAT = "This needs Omniglot, a data set of handwritten characters"


def lacking(root: Path, parts: Sequence[str] = PARTS) -> list[str]:
    """Each part may be zipped or unpacked."""
    return [part for part in parts if not any(os.path.lexists(root / name) for name in (part, f"{part}.zip"))]


def has_images(root: Path) -> bool:
    return len(lacking(root, (BACKGROUND[0], EVALUATION[0]))) < 2


class OmniglotSource(QObject):
    changed = Signal()
    """It is in another folder, or more of it has come."""
    said = Signal(str)
    """How a download is going."""
    failed = Signal(str)

    def __init__(self, window: QWidget) -> None:
        super().__init__(window)
        self._window = window
        tip = "Fetch the official archives into your cache"
        self.download = action(window, "&Download Omniglot", self._download, tip=tip, short="Download")
        tip = "One with Omniglot's archives, zipped or unpacked"
        self.choose = action(window, "Choose Omniglot's &Folder…", self._choose, tip=tip, short="Choose Folder…")
        self._news: deque[tuple[str, bool | None]] = deque(maxlen=1)
        self._timer = QTimer(self, interval=100)
        self._timer.timeout.connect(self._deliver)

    def when_there(self, then: Callable[[], object]) -> None:
        """Go on at once, or offer to get it. Nothing follows a download: the user has moved on by its end."""
        if has_images(omniglot_folder()):
            then()
            return
        download, choose = (Role.AcceptRole, self.download.trigger), (Role.ActionRole, partial(self._choose, then))
        answers: dialogs.Answers = {"Download": download, "Choose Folder…": choose, "Cancel": dialogs.CANCEL}
        dialogs.ask(self._window, f"{_WHAT}.", f"It is not in {omniglot_folder()}.", answers)

    def _choose(self, then: Callable[[], object] = lambda: None) -> None:
        def use(root: Path) -> None:
            if len(lacking(root)) == len(PARTS):
                dialogs.tell(self._window, f"Omniglot is not in {root}. Look for the folder with {PARTS[0]}.zip.")
            else:
                self._use(root)
                then()

        dialogs.choose_folder(self._window, "Omniglot", use)

    def _use(self, root: Path) -> None:
        remember("omniglot", str(root))
        self.changed.emit()

    def _download(self) -> None:
        enable_unless("It is being downloaded.", self.download)
        self.failed.emit("")
        self.said.emit("Connecting…")
        self._timer.start()
        # A daemon, so that a stalled connection cannot keep the program from ending. Archives are written atomically.
        threading.Thread(target=_fetch, args=(omniglot_cache(), self._news), name="gns-download", daemon=True).start()

    def _deliver(self) -> None:
        if not self._news:
            return
        words, whole = self._news.pop()
        self.said.emit("" if whole is False else words)
        if whole is not None:
            self._timer.stop()
            enable_unless("", self.download)
            self._use(omniglot_cache()) if whole else self.failed.emit(words)


class Offer(Banner):
    """It stands in a view for as long as that lacks the parts that it needs."""

    def __init__(self, source: OmniglotSource, parts: Sequence[str] = PARTS) -> None:
        super().__init__(source.download, source.choose)
        self._parts = parts
        source.said.connect(self._show_news)

    def check(self, needed: bool = True) -> bool:
        """Whether it is shown."""
        root = omniglot_folder()
        missing = lacking(root, self._parts) if needed else []
        what = "it is not in" if len(lacking(root)) == len(PARTS) else f"there is no {' or '.join(missing)} in"
        self.say(f"{_WHAT}, and {what} {root}." if missing else "")
        return bool(missing)

    def say(self, text: str = "") -> None:
        self._problem = without_command(text)
        super().say(self._problem)

    def _show_news(self, news: str) -> None:
        if not self.isHidden():
            self.words.setText(news or self._problem)


def without_command(problem: str) -> str:
    """The library's advice is for a terminal."""
    cause, fetch, _ = problem.partition("Run `gns-studio data`")
    return cause + "File > Omniglot can download it, or choose its folder." * bool(fetch)


def _fetch(folder: Path, news: deque[tuple[str, bool | None]]) -> None:
    try:
        folder.mkdir(parents=True, exist_ok=True)
        for received in api.data.fetching(folder):
            news.append((f"Downloading {received.name}: {received.done / 1e6:.1f} MB", None))
        news.append(("Omniglot has been downloaded.", True))
    except (DataError, OSError) as error:
        news.append((str(error), False))
