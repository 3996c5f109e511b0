"""The Imagine tab: new concepts from the type prior."""

from functools import partial
from typing import TYPE_CHECKING

from PySide6.QtCore import Qt, Signal
from PySide6.QtWidgets import QDoubleSpinBox, QGridLayout, QHBoxLayout, QSlider, QSpinBox, QWidget

from gns_studio.figures.picture import Picture
from gns_studio.gui import jobs
from gns_studio.gui.concept_grid import ConceptGrid
from gns_studio.gui.engine import Engine, Job, Lane, Outcome
from gns_studio.gui.replay import Replay
from gns_studio.gui.widgets import action, button, check_box, described, label, nats_text, strokes_text
from gns_studio.ink.drawing import Drawing
from gns_studio.tasks import settings

if TYPE_CHECKING:
    from gns_studio.tasks.concepts import Concept

_TEMPERATURE_TIP = "Low gives tidy, typical characters; 1 is the prior as it was learned; higher is wilder"
_SEED_TIP = "The same seed and temperature always give the same concepts"
_ORDER_TIP = "Colour and number the strokes in the grid, or show plain ink"
_STEP = 0.05


class ImagineTab(QWidget):
    sent = Signal(object)
    """A `Drawing` for the Parse tab."""

    def __init__(self, engine: Engine) -> None:
        super().__init__()
        self._engine = engine
        self.concepts: list[Concept] = []
        self._stale = False
        self.grid, self.replay = ConceptGrid(), Replay("Replay of the chosen concept")
        self.grid.currentRowChanged.connect(self._choose)
        self.grid.itemClicked.connect(self.replay.play)
        self.grid.itemActivated.connect(self._send)
        self.send = action(self, "&Send to Parse", self._send, "Ctrl+Return", "Parse this concept's image")
        self.more = action(self, "&New Concepts", lambda: self.seed.stepUp(), "Ctrl+R", "Go on to the next seed")
        self.order = action(self, "Stroke &Order", lambda: self.grid.show_order(self.order.isChecked()), tip=_ORDER_TIP)
        self.order.setCheckable(True)
        self.order.setChecked(True)
        self._title = label(bold=True)
        self._score = label(tip="Log density of this concept under the type prior at temperature 1, in nats")

        self.temperature = described(QDoubleSpinBox(singleStep=_STEP), "Temperature", _TEMPERATURE_TIP)
        self.temperature.setRange(settings.MIN_TEMPERATURE, settings.MAX_TEMPERATURE)
        self._slider = described(QSlider(Qt.Orientation.Horizontal), "Temperature", _TEMPERATURE_TIP)
        self._slider.setPageStep(2)
        self._slider.setRange(round(settings.MIN_TEMPERATURE / _STEP), round(settings.MAX_TEMPERATURE / _STEP))
        self._slider.actionTriggered.connect(lambda: self.temperature.setValue(self._slider.sliderPosition() * _STEP))
        self.temperature.valueChanged.connect(lambda value: self._slider.setValue(round(value / _STEP)))
        self.temperature.setValue(settings.TEMPERATURE)
        self.seed = described(QSpinBox(maximum=settings.MAX_SEED), "Seed", _SEED_TIP)
        self.seed.setWrapping(True)
        for box in (self.temperature, self.seed):
            box.setKeyboardTracking(False)
            box.valueChanged.connect(self.imagine)
        self._lay_out()
        self._show_nothing("Loading the model…")

    def imagine(self) -> None:
        """The old concepts stay until the first new ones arrive, so that the grid does not flicker."""
        self._stale = True
        work = partial(jobs.imagine, settings.CONCEPTS, self.temperature.value(), self.seed.value())
        self._engine.submit(Lane.IMAGINE, Job(work, self._add, self._on_end))

    def _lay_out(self) -> None:
        controls = QHBoxLayout()
        controls.addWidget(label("Temperature", _TEMPERATURE_TIP))
        controls.addWidget(self._slider, 1)
        controls.addWidget(self.temperature)
        controls.addSpacing(16)
        controls.addWidget(label("Seed", _SEED_TIP))
        controls.addWidget(self.seed)
        controls.addWidget(button(self.more))
        controls.addSpacing(16)
        controls.addWidget(check_box(self.order))
        heading = QHBoxLayout()
        heading.addWidget(self._title)
        heading.addWidget(self._score, 1)
        heading.addWidget(button(self.send))
        layout = QGridLayout(self)
        layout.setSpacing(8)
        layout.addLayout(controls, 0, 0)
        layout.addWidget(self.grid, 1, 0)
        layout.addLayout(heading, 0, 1)
        layout.addWidget(self.replay, 1, 1)
        layout.setColumnStretch(0, 7)
        layout.setColumnStretch(1, 5)

    def _add(self, batch: list[tuple["Concept", Picture]]) -> None:
        if self._stale:
            self._show_nothing("")
            self._stale = False
        for concept, picture in batch:
            self.concepts.append(concept)
            self.grid.add(picture)
        if self.grid.currentRow() < 0:
            self.grid.setCurrentRow(0)

    def _on_end(self, outcome: Outcome, message: str) -> None:
        if outcome is Outcome.FAILED:
            self._show_nothing(message)

    def _show_nothing(self, message: str) -> None:
        self.grid.clear()
        self.concepts.clear()
        self.send.setEnabled(False)
        self._title.clear()
        self._score.clear()
        self.replay.show_message(message)

    def _choose(self, row: int) -> None:
        if row >= 0:
            concept = self.concepts[row]
            self.send.setEnabled(True)
            self._title.setText(f"Concept {row + 1}")
            self._score.setText(f"{strokes_text(len(concept.strokes))}, log prior {nats_text(concept.log_prior)}")
            self.replay.show_picture(self.grid.pictures[row], self._title.text())

    def _send(self) -> None:
        self.sent.emit(Drawing([stroke.curve for stroke in self.concepts[self.grid.currentRow()].strokes]))
