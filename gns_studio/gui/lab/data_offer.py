"""The offer to fetch Omniglot, for as long as any of it is missing."""

from functools import partial
from pathlib import Path

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QFrame

from gns_studio.gui import dialogs
from gns_studio.gui.fetch import Fetch
from gns_studio.gui.widgets import action, button, label, row
from gns_studio.paths import omniglot_cache

_PARTS = ("images_background", "images_evaluation", "strokes_background", "strokes_evaluation", "all_runs")


class DataOffer(QFrame):
    changed = Signal()

    def __init__(self) -> None:
        super().__init__(frameShape=QFrame.Shape.StyledPanel)
        self.words, self._fetch = label(), Fetch(self)
        self.words.setWordWrap(True)
        self.words.setMinimumWidth(1)
        self.download = action(self, "&Download Omniglot", self._download, tip="Fetch its archives into your cache")
        choose = partial(dialogs.choose_folder, self, "Omniglot", self._use)
        self.choose = action(
            self, "Choose Omniglot's &Folder…", choose, tip="One with its archives, zipped or unpacked"
        )
        self.setLayout(row((self.words, 1), button(self.download), button(self.choose), margin=6))
        self._fetch.said.connect(self._say)
        self._fetch.ended.connect(self._on_fetched)

    def check(self, needed: bool) -> None:
        root = dialogs.omniglot_folder()
        lacking = [part for part in _PARTS if not any(root.glob(f"{part}*"))]
        self.setVisible(needed and bool(lacking))
        if self.download.isEnabled():
            what = "it is not in" if len(lacking) == len(_PARTS) else f"there is no {' or '.join(lacking)} in"
            self.words.setText(f"The experiments use Omniglot, and {what} {root}.")

    def _say(self, text: str) -> None:
        self.words.setText(text)
        self.setVisible(bool(text))

    def _download(self) -> None:
        self.download.setEnabled(False)
        self._fetch.start(omniglot_cache())

    def _on_fetched(self, whole: bool) -> None:
        self.download.setEnabled(True)
        if whole:
            self._use(omniglot_cache())

    def _use(self, root: Path) -> None:
        dialogs.preferences().setValue("omniglot", str(root))
        self.changed.emit()
