"""The choice of model: a shipped one, or the user's file."""

from functools import partial
from pathlib import Path

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QComboBox

from gns_studio.gui.widgets import action, described
from gns_studio.paths import MODELS

_DEFAULT = "characters"


class ModelBox(QComboBox):
    chosen = Signal(object)
    """A name or a path."""

    def __init__(self) -> None:
        super().__init__()
        described(self, "Model", "What you draw, and what every tab answers with")
        self.setSizeAdjustPolicy(QComboBox.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon)
        self.setMinimumContentsLength(len(_DEFAULT))
        self._models: list[Path | str] = list(MODELS)
        self.addItems([name.capitalize() for name in MODELS])
        self.commands = [action(self, f"&{name.capitalize()}", partial(self.chosen.emit, name)) for name in MODELS]
        self.activated.connect(lambda index: self.chosen.emit(self._models[index]))

    def show_model(self, model: Path | str | None) -> None:
        if (model := model or _DEFAULT) not in self._models:
            self._models.append(model)
            self.addItem(Path(model).name)
        self.setCurrentIndex(self._models.index(model))
