"""The settings of a new game."""

from PySide6.QtWidgets import QCheckBox, QDoubleSpinBox, QFormLayout, QLineEdit, QSpinBox, QWidget

from gns_studio import settings
from gns_studio.api.games.trials import MAX_TRIALS, TASKS, TURING, Setup
from gns_studio.gui.widgets import described, row
from gns_studio.io.sessions.items import MAX_NAME

_TIPS = {
    "exemplars": "Nine new drawings of one character",
    "alphabet": "Four characters for an alphabet, from ten examples",
    "free": "Four characters, from nothing",
}


class Form(QWidget):
    def __init__(self, game: str) -> None:
        super().__init__()
        self._game = game
        self.player = described(
            QLineEdit(maxLength=MAX_NAME, placeholderText="A name or a code"), "Player", "Goes on every row of the CSV"
        )
        self.trials = described(QSpinBox(minimum=1, maximum=MAX_TRIALS[game]), "Trials", "How many to play")
        self.seed = described(QSpinBox(maximum=settings.MAX_SEED), "Seed", "The same seed gives the same trials")
        self.feedback = described(QCheckBox("After each trial"), "Feedback", "Show the right answer after each trial")
        self.tasks = {
            task: described(QCheckBox(name), name, _TIPS[task]) for task, name in TASKS.items() if game == TURING
        }
        self.temperature = _spin("Temperature", "Of the model's concepts", settings.MIN_TEMPERATURE)
        self.variability = _spin("Variability", "Of the model's exemplars", 0.0)
        self.temperature.setMaximum(settings.MAX_TEMPERATURE)
        self.variability.setMaximum(settings.MAX_VARIABILITY)
        self._fill(Setup(game) if game == TURING else Setup(game, trials=20))

        layout = QFormLayout(self)
        layout.setContentsMargins(0, 0, 0, 0)
        layout.setVerticalSpacing(6)
        self.player.setMaximumWidth(260)
        layout.addRow("Player", self.player)
        numbers: list[QWidget] = [self.trials, self.seed]
        if game == TURING:
            layout.addRow("Tasks", row(*self.tasks.values(), 1, spacing=14))
            numbers += [self.temperature, self.variability]
        for number in numbers:
            number.setFixedWidth(110)
            layout.addRow(number.accessibleName(), number)
        layout.addRow("Feedback", self.feedback)

    def _fill(self, setup: Setup) -> None:
        for task, box in self.tasks.items():
            box.setChecked(task in setup.tasks)
        self.trials.setValue(setup.trials)
        self.seed.setValue(setup.seed)
        self.temperature.setValue(setup.temperature)
        self.variability.setValue(setup.variability)

    def setup(self) -> Setup:
        for number in (self.trials, self.seed, self.temperature, self.variability):
            number.interpretText()
        return Setup(
            self._game,
            self.player.text(),
            self.trials.value(),
            self.seed.value(),
            self.feedback.isChecked(),
            tuple(task for task in TASKS if task not in self.tasks or self.tasks[task].isChecked()),
            self.temperature.value(),
            self.variability.value(),
        )


def _spin(name: str, tip: str, lowest: float) -> QDoubleSpinBox:
    return described(QDoubleSpinBox(minimum=lowest, singleStep=0.05), name, tip)
