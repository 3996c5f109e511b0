"""The Imagine tab: characters from the type prior, and the choices that made them."""

from functools import partial
from typing import TYPE_CHECKING

from PySide6.QtCore import Qt, Signal
from PySide6.QtWidgets import QDoubleSpinBox, QSlider, QSpinBox, QWidget

from gns_studio.gui.engine import Engine, Job, Lane, Outcome
from gns_studio.gui.imagine import jobs
from gns_studio.gui.imagine.shelf import Shelf
from gns_studio.gui.imagine.step_through import StepThrough
from gns_studio.gui.sketch_pad import SketchPad
from gns_studio.gui.widgets import (
    Tabs,
    action,
    button,
    check_box,
    column,
    described,
    holding,
    label,
    nats_text,
    row,
    strokes_text,
)
from gns_studio.ink.drawing import Drawing
from gns_studio.ink.geometry import Points
from gns_studio.tasks import settings

if TYPE_CHECKING:
    from gns_studio.figures.story import Story
    from gns_studio.model.prior import Type

_TEMPERATURE_TIP = "Low gives tidy, typical characters; 1 is the prior as it was learned; higher is wilder"
_SEED_TIP = "The same seed and temperature always give the same characters"
_ORDER_TIP = "Colour and number the strokes in the grids, or show plain ink"
_BRANCH_TIP = "Keep the choices before this one, and draw the rest again in several ways"
_NO_FUTURES = "Step to any choice and press Branch, or click the large picture to place the next start."
_NO_STROKES = "The model's ways to finish your character will appear here."
_STEP = 0.05
_FUTURES = 24


class ImagineTab(QWidget):
    sent = Signal(object)
    """A `Drawing` for the Parse tab."""
    view_changed = Signal()

    def __init__(self, engine: Engine) -> None:
        super().__init__()
        self._engine = engine
        self._branch: jobs.Branch | None = None
        self._branch_note = ""
        self._scored: tuple[Drawing | Type, str] | None = None
        self.concepts = Shelf(engine, Lane.IMAGINE, "Concept", settings.CONCEPTS, "Loading the model…")
        self.futures = Shelf(engine, Lane.FUTURES, "Future", _FUTURES, _NO_FUTURES)
        self.completions = Shelf(engine, Lane.FINISH, "Completion", _FUTURES, _NO_STROKES)
        self._shelves = (self.concepts, self.futures, self.completions)
        self.pad = SketchPad("Draw the first strokes", "Draw in the frame: size and place matter here", framed=True)
        self.pages, self.steps = Tabs(), StepThrough()
        self.playhead = self.steps.playhead

        self.send = action(self, "&Send to Parse", self._send, "Ctrl+Return", "Parse this character's image")
        self.more = action(self, "&Next Seed", lambda: self.seed.stepUp(), "Ctrl+R", "Draw other characters")
        self.branch = action(self, "&Branch", self._branch_here, "Ctrl+B", _BRANCH_TIP)
        self.surprise = action(self, "&Most Surprising", self.steps.go_to_most_surprising, tip="Go to that choice")
        self.order = action(self, "Stroke &Order", self._show_order, tip=_ORDER_TIP)
        self.order.setCheckable(True)
        self.order.setChecked(True)
        self.title = label(bold=True)
        self._score = label(tip="Log density of this character under the type prior at temperature 1, in nats")
        self._add_settings()
        self._lay_out()

        for shelf in self._shelves:
            shelf.changed.connect(partial(self._on_shelf_changed, shelf))
            shelf.grid.itemClicked.connect(self._play)
            shelf.grid.itemDoubleClicked.connect(self._send)
        self.pages.currentChanged.connect(self._show_chosen)
        self.pages.currentChanged.connect(self.view_changed)
        self.steps.stage.clicked.connect(self._branch_here)
        self.pad.redrawn.connect(self._finish)
        self._show_chosen()

    def imagine(self) -> None:
        """Make everything again, as the settings or the weights have changed."""
        self.concepts.fill(self.temperature.value(), self.seed.value())
        self._fill_futures()
        self._finish()
        if self._scored:
            self.score(*self._scored)

    def score(self, character: "Drawing | Type", title: str) -> None:
        """Replay it as if the prior had drawn it, and stop at the choice that surprises it most."""

        def show(story: "Story") -> None:
            self._show_story(story, title)
            self.steps.go_to_most_surprising()

        self._scored = (character, title)
        self._show_nothing("Scoring…")
        self._engine.submit(Lane.SCORE, Job(partial(jobs.score, character), show, self._on_score_end))

    def _add_settings(self) -> None:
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
            box.valueChanged.connect(self._on_setting_changed)

    def _lay_out(self) -> None:
        finish = holding(column((self.pad, 1), (self.completions, 1)))
        for page, name in ((self.concepts, "New Concepts"), (self.futures, "Futures"), (finish, "Finish My Character")):
            page.setContentsMargins(0, 6, 0, 0)
            self.pages.addTab(page, name)
        left = column(
            row(label("Temperature", _TEMPERATURE_TIP), (self._slider, 1), self.temperature),
            row(label("Seed", _SEED_TIP), self.seed, button(self.more), 1, check_box(self.order)),
            (self.pages, 1),
        )
        heading = row(self.title, (self._score, 1), *map(button, (self.surprise, self.branch, self.send)))
        self.setLayout(row((left, 5), (column(heading, (self.steps, 1)), 9), spacing=12, margin=9))

    def _on_setting_changed(self) -> None:
        self._scored = None
        self.imagine()

    def _on_shelf_changed(self, shelf: Shelf) -> None:
        # New samples do not push aside a character that is being scored. A click does.
        if shelf is self._shelves[self.pages.currentIndex()] and not (self._scored and shelf.grid.currentRow() <= 0):
            self._show_chosen()

    def _show_chosen(self) -> None:
        self._scored = None
        self._engine.cancel(Lane.SCORE)
        shelf = self._shelves[self.pages.currentIndex()]
        if shelf.chosen:
            self._show_story(shelf.chosen, f"{shelf.noun} {shelf.grid.currentRow() + 1}")
        else:
            self._show_nothing(shelf.note.text())

    def _show_story(self, story: "Story", title: str) -> None:
        """At the first choice that was drawn, which is where a future parts from the others."""
        self.title.setText(title)
        self._score.setText(f"{strokes_text(len(story.trace.strokes))}, log prior {nats_text(story.trace.log_prior)}")
        self.steps.show_story(story, title, story.given)
        self._enable()

    def _show_nothing(self, message: str) -> None:
        self.title.clear()
        self._score.clear()
        self.steps.clear(message)
        self._enable()

    def _enable(self) -> None:
        for command in (self.send, self.branch, self.surprise):
            command.setEnabled(self.steps.story is not None)

    def _play(self) -> None:
        self._show_chosen()
        self.playhead.play()

    def _on_score_end(self, outcome: Outcome, message: str) -> None:
        if outcome is Outcome.FAILED:
            self._show_nothing(message)

    def _branch_here(self, start: Points | None = None) -> None:
        if self.steps.story:
            self._branch, self._scored = jobs.Branch(self.steps.story, self.steps.step, start), None
            how = f"from choice {self.steps.step + 1}" if start is None else "with the start that you placed"
            self._branch_note = f"Other futures of {self.title.text()}, {how}"
            self.futures.clear("Drawing…")
            self.pages.setCurrentWidget(self.futures)
            self._fill_futures()

    def _fill_futures(self) -> None:
        if self._branch:
            self.futures.fill(self.temperature.value(), self.seed.value(), self._branch, self._branch_note)

    def _finish(self) -> None:
        if self.pad.sketch.drawing.paths:
            self.completions.fill(self.temperature.value(), self.seed.value(), self.pad.sketch.drawing)
        else:
            self.completions.clear(_NO_STROKES)

    def _show_order(self) -> None:
        for shelf in self._shelves:
            shelf.grid.show_order(self.order.isChecked())

    def _send(self) -> None:
        if self.steps.story:
            self.sent.emit(Drawing(self.steps.story.curves))
