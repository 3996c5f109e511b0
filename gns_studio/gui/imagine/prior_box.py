"""Choose the prior that Imagine draws from."""

from dataclasses import replace
from pathlib import Path

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QComboBox

from gns_studio import api
from gns_studio.domains.characters.priors.names import PRIORS
from gns_studio.gui import dialogs
from gns_studio.gui.engine import Engine, Job, Lane, on_failure, once
from gns_studio.gui.widgets import action, described, quiet
from gns_studio.model.prior import PriorSource, Type

TIP = (
    "GNS remembers earlier strokes on a canvas, the H-LSTM in an LSTM over strokes, and the Baseline in one LSTM over "
    "all points. The BPL-style prior has no networks"
)
_OPEN_TIP = "Weights from `gns-studio train`, or a Python file that defines a prior. A Python file is run"


class PriorBox(QComboBox):
    chosen = Signal()
    problem = Signal(str)

    def __init__(self, engine: Engine) -> None:
        super().__init__()
        self._engine = engine
        self._files: dict[str, PriorSource] = {}
        described(self, "Prior", TIP)
        self.setSizeAdjustPolicy(QComboBox.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon)
        for name, title in PRIORS.items():
            self.addItem(title, name)
        self.open = action(self, "&Open Prior…", self._choose_file, tip=_OPEN_TIP)
        self.currentIndexChanged.connect(lambda: self.chosen.emit())

    def source(self, name: str | None = None, like: tuple[Type, ...] = ()) -> PriorSource:
        """By default, the one that is chosen."""
        name = name or self.currentData()
        source = self._files.get(name) or PriorSource(name)
        return replace(source, condition=like) if like else source

    def compared(self) -> list[PriorSource]:
        """The shipped ones, and the user's latest."""
        return [self.source(name) for name in (*PRIORS, *list(self._files)[-1:])]

    def show_prior(self, name: str) -> None:
        """Without a signal. A session may name a file that is not open."""
        with quiet(self):
            if self.findData(name) < 0:
                self.addItem(name, name)
            self.setCurrentIndex(self.findData(name))

    def use(self, path: Path) -> None:
        def keep(source: PriorSource) -> None:
            self._files.pop(source.name, None)
            self._files[source.name] = source
            self.show_prior(source.name)
            self.chosen.emit()

        work = once(lambda bench: api.sampling.opened_prior(path.absolute(), bench.model))
        self._engine.enqueue(Lane.EXAMPLES, Job(work, keep, on_failure(self.problem.emit)))

    def _choose_file(self) -> None:
        dialogs.choose_file(self, "Open Prior", ["Weights and Python (*.safetensors *.py)", "All files (*)"], self.use)
