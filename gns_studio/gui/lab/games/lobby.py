"""What comes before the trials: the settings, and then the instructions while the trials are made."""

from PySide6.QtCore import Qt
from PySide6.QtGui import QAction, QShowEvent
from PySide6.QtWidgets import QLabel, QProgressBar, QPushButton, QWidget

from gns_studio.api.games.trials import ANOTHER
from gns_studio.gui.lab.games.form import Form
from gns_studio.gui.lab.games.words import CONTROLS, INTRODUCTIONS, TIMING
from gns_studio.gui.omniglot import (
    EVALUATION,
    RUNS,
    Offer,
    OmniglotSource,
)
from gns_studio.gui.widgets import button, column, described, enable_unless, label, row


def paragraph(text: str) -> QLabel:
    words = label(text)
    words.setWordWrap(True)
    return words


class Welcome(QWidget):
    def __init__(self, game: str, start: QAction, omniglot: OmniglotSource) -> None:
        super().__init__()
        self.form, self.offer = Form(game), Offer(omniglot, RUNS if game == ANOTHER else EVALUATION[:1])
        go = button(start)
        go.setMinimumWidth(110)
        self.setLayout(column(self.offer, paragraph(INTRODUCTIONS[game]), self.form, row(go, 1), 1, spacing=14))
        self.form.player.returnPressed.connect(start.trigger)
        omniglot.changed.connect(self.offer.check)

    def showEvent(self, event: QShowEvent) -> None:
        self.offer.check()


class Lobby(QWidget):
    def __init__(self, game: str) -> None:
        super().__init__()
        self.progress = described(QProgressBar(format="Making the trials: %v of %m"), "Trials made")
        self.begin = described(QPushButton("Begin", autoDefault=True), "Begin")
        self.progress.setFixedWidth(320)
        keeps_room = self.progress.sizePolicy()
        keeps_room.setRetainSizeWhenHidden(True)
        self.progress.setSizePolicy(keeps_room)
        words = paragraph(f"{CONTROLS[game]}\n\n{TIMING}")
        words.setAlignment(Qt.AlignmentFlag.AlignCenter)
        self.setLayout(column(2, words, row(1, self.begin, 1), row(1, self.progress, 1), 3, spacing=20))

    def show_progress(self, made: int, wanted: int) -> None:
        self.progress.setMaximum(wanted)
        self.progress.setValue(made)

    def show_ready(self, ready: bool, going_on: bool) -> None:
        self.progress.setVisible(not ready)
        enable_unless("The trials are still being made." * (not ready), self.begin)
        self.begin.setText("Go On" if going_on else "Begin")
        described(self.begin, self.begin.text(), "Show the next trial")
        if ready and self.isVisible():
            self.begin.setFocus()
