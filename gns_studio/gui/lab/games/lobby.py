"""What comes before the trials: the settings, and then the instructions while the trials are made."""

from PySide6 import QtWidgets
from PySide6.QtGui import QAction, QShowEvent
from PySide6.QtWidgets import QCheckBox, QDoubleSpinBox, QFormLayout, QLineEdit, QProgressBar, QSpinBox, QWidget

from gns_studio import settings
from gns_studio.api.games.trials import ANOTHER, MAX_TRIALS, TASKS, TURING, Setup
from gns_studio.gui.omniglot import EVALUATION, RUNS, Offer, OmniglotSource
from gns_studio.gui.widgets import Align, button, column, described, enable_unless, label, row
from gns_studio.io.sessions.items import MAX_NAME

_INTRODUCTIONS = {
    TURING: (
        "The visual Turing test of Lake, Salakhutdinov and Tenenbaum (2015). Each trial has two grids of characters: "
        "people drew one, and the model drew the other. Find the machine. The nearer you are to 50%, the better "
        "the model has done.\n\n"
        "People's drawings are from Omniglot alphabets that the model never trained on. They copied real characters "
        "and invented none: in the alphabet task, theirs are other characters of the same alphabet. Every drawing "
        "is centred, scaled, smoothed and inked in the same way."
    ),
    ANOTHER: (
        "One-shot classification. Each trial has one character, and twenty from the same alphabet. Find the one that "
        "is the same character, drawn by someone else. The model answers the very same trials.\n\n"
        "The trials are the official ones of Lake, Salakhutdinov and Tenenbaum (2015). If the data lacks those, they "
        "are drawn at random from alphabets that the model never trained on, which is harder."
    ),
}
_TASK_TIPS = {
    "exemplars": "Nine new drawings of one character",
    "alphabet": "Four characters for an alphabet, from ten examples",
    "free": "Four characters, from nothing",
}
_CONTROLS = {
    TURING: "Each trial has two grids of characters. People drew one, and a machine drew the other.\n"
    "Click the machine's grid, or press F or \N{LEFTWARDS ARROW} for the left one and J or "
    "\N{RIGHTWARDS ARROW} for the right.",
    ANOTHER: "Each trial has a character on the left. Find the same character, drawn by someone else, on the right.\n"
    "Click it, or move to it with the arrow keys and press Enter.",
}
_TIMING = "There is no time limit, but your answers are timed. Esc takes a break."


class Welcome(QWidget):
    def __init__(self, game: str, start: QAction, omniglot: OmniglotSource) -> None:
        super().__init__()
        self._game, turing, go = game, game == TURING, button(start)
        self.offer = Offer(omniglot, EVALUATION[:1] if turing else RUNS)
        self.player = QLineEdit(maxLength=MAX_NAME, placeholderText="A name or a code")
        self.player.setMaximumWidth(260)
        self.tasks = {task: described(QCheckBox(name), name, _TASK_TIPS[task]) for task, name in TASKS.items()}
        for box in self.tasks.values():
            box.setChecked(True)
        self.trials = QSpinBox(minimum=1, maximum=MAX_TRIALS[game], value=Setup.trials if turing else 20)
        self.seed = QSpinBox(maximum=settings.MAX_SEED)
        self.temperature = _spin(settings.MIN_TEMPERATURE, settings.MAX_TEMPERATURE, Setup.temperature)
        self.variability = _spin(0.0, settings.MAX_VARIABILITY, Setup.variability)
        self.feedback = described(QCheckBox("After each trial"), "Feedback", "Show the right answer after each trial")

        form = QFormLayout(verticalSpacing=6)

        def add(number: QWidget, name: str, tip: str) -> None:
            number.setFixedWidth(110)
            form.addRow(name, described(number, name, tip))

        form.addRow("Player", described(self.player, "Player", "Goes on every row of the CSV"))
        if turing:
            form.addRow("Tasks", row(*self.tasks.values(), 1, spacing=14))
        add(self.trials, "Trials", "How many to play")
        add(self.seed, "Seed", "The same seed gives the same trials")
        if turing:
            add(self.temperature, "Temperature", "Of the model's concepts")
            add(self.variability, "Variability", "Of the model's exemplars")
        form.addRow("Feedback", self.feedback)
        go.setMinimumWidth(110)
        self.setLayout(column(self.offer, label(_INTRODUCTIONS[game], wrap=True), form, row(go, 1), 1, spacing=14))
        self.player.returnPressed.connect(start.trigger)
        omniglot.changed.connect(self.offer.check)

    def showEvent(self, event: QShowEvent) -> None:
        self.offer.check()

    def setup(self) -> Setup:
        for number in (self.trials, self.seed, self.temperature, self.variability):
            number.interpretText()
        common = self.player.text(), self.trials.value(), self.seed.value(), self.feedback.isChecked()
        tasks = tuple(task for task, box in self.tasks.items() if box.isChecked())
        return Setup(self._game, *common, tasks, self.temperature.value(), self.variability.value())


class Lobby(QWidget):
    def __init__(self, game: str) -> None:
        super().__init__()
        self.progress = described(QProgressBar(format="Making the trials: %v of %m"), "Trials made")
        self.begin = described(QtWidgets.QPushButton("Begin", autoDefault=True), "Begin")
        self.progress.setFixedWidth(320)
        keeps_room = self.progress.sizePolicy()
        keeps_room.setRetainSizeWhenHidden(True)
        self.progress.setSizePolicy(keeps_room)
        words = label(f"{_CONTROLS[game]}\n\n{_TIMING}", wrap=True, align=Align.AlignCenter)
        self.setLayout(column(2, words, row(1, self.begin, 1), row(1, self.progress, 1), 3, spacing=20))

    def show_ready(self, ready: bool, going_on: bool) -> None:
        self.progress.setVisible(not ready)
        enable_unless("The trials are still being made." * (not ready), self.begin)
        self.begin.setText("Go On" if going_on else "Begin")
        described(self.begin, self.begin.text(), "Show the next trial")
        if ready and self.isVisible():
            self.begin.setFocus()


def _spin(lowest: float, highest: float, value: float) -> QDoubleSpinBox:
    return QDoubleSpinBox(minimum=lowest, maximum=highest, value=value, singleStep=0.05)
