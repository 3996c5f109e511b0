"""Download Omniglot behind the window."""

import threading
from collections import deque
from pathlib import Path

from PySide6.QtCore import QObject, QTimer, Signal

from gns_studio.errors import DataError


class Fetch(QObject):
    said = Signal(str)
    ended = Signal(bool)
    """Whether the folder now has all of it."""

    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        self._news: deque[tuple[str, bool | None]] = deque(maxlen=1)
        self._timer = QTimer(self, interval=100)
        self._timer.timeout.connect(self._deliver)

    def start(self, folder: Path) -> None:
        self.said.emit("Connecting…")
        self._timer.start()
        # A daemon, so that a stalled connection cannot keep the program from ending. Archives are written atomically.
        threading.Thread(target=_download, args=(folder, self._news), name="gns-download", daemon=True).start()

    def _deliver(self) -> None:
        if self._news:
            words, whole = self._news.pop()
            self.said.emit(words)
            if whole is not None:
                self._timer.stop()
                self.ended.emit(whole)


def _download(folder: Path, news: deque[tuple[str, bool | None]]) -> None:
    from gns_studio.files import download

    try:
        folder.mkdir(parents=True, exist_ok=True)
        for received in download.download(folder, download.OFFICIAL_URL, download.ARCHIVES):
            news.append((f"Downloading {received.name}: {received.done / 1e6:.1f} MB", None))
        news.append(("", True))
    except (DataError, OSError) as error:
        news.append((str(error), False))
