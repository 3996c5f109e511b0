"""The Imagine tab: characters from the type prior, and the choices that made them."""

from functools import partial
from typing import TYPE_CHECKING

from PySide6.QtCore import Qt, Signal
from PySide6.QtWidgets import QDoubleSpinBox, QSlider, QSpinBox, QWidget

from gns_studio.figures.products import Focus, Product
from gns_studio.figures.words import nats_text, strokes_text
from gns_studio.gui.canvas import Canvas
from gns_studio.gui.engine import Engine, Lane
from gns_studio.gui.imagine import jobs
from gns_studio.gui.imagine.shelf import Shelf
from gns_studio.gui.imagine.step_through import StepThrough
from gns_studio.gui.imagine.tokens import Tokens
from gns_studio.gui.widgets import Tabs, action, button, check_box, column, described, holding, label, quiet, row
from gns_studio.ink.drawing import Drawing
from gns_studio.ink.geometry import Floats, Points
from gns_studio.session.document import Document, Event, Key
from gns_studio.session.items import Samples
from gns_studio.session.sketch import with_stroke
from gns_studio.tasks import settings

if TYPE_CHECKING:
    from gns_studio.model.prior import Type

_TEMPERATURE_TIP = "Low gives tidy, typical characters; 1 is the prior as it was learned; higher is wilder"
_SEED_TIP = "The same seed and temperature always give the same characters"
_ORDER_TIP = "Colour and number the strokes in the grids, or show plain ink"
_BRANCH_TIP = "Keep the choices before this one, and draw the rest again in several ways"
_NO_CONCEPTS = "New concepts will appear here. Next Seed draws more."
_NO_FUTURES = "Step to any choice and press Branch, or click the large picture to place the next start."
_NO_STROKES = "The model's ways to finish your character will appear here."
_NOT_SCORED = "In the Parse tab, Score Choices replays a character here as if the prior had drawn it."
_INVITATION = "Draw in the frame: size and place matter here"
_STEP = 0.05
_FUTURES = 24


class ImagineTab(QWidget):
    sent = Signal(str, object)
    """A name and a `Drawing` for the Parse tab."""
    view_changed = Signal()

    def __init__(self, document: Document, engine: Engine) -> None:
        super().__init__()
        self._document = document
        self.concepts = Shelf(document, engine, "concepts", Lane.IMAGINE, "Concept", _NO_CONCEPTS)
        self.futures = Shelf(document, engine, "futures", Lane.FUTURES, "Future", _NO_FUTURES)
        self.completions = Shelf(document, engine, "completions", Lane.FINISH, "Completion", _NO_STROKES)
        self.scored = Shelf(document, engine, "scored", Lane.SCORE, "Scored character", _NOT_SCORED)
        self._shelves = (self.concepts, self.futures, self.completions, self.scored)
        self.canvas, self.pages, self.steps = Canvas(framed=True), Tabs(), StepThrough()
        self.tokens = Tokens(document, engine)
        self.opening = Drawing()
        """The strokes on the canvas."""
        self.playhead = self.steps.playhead

        self.send = action(self, "&Send to Parse", self._send, "Ctrl+Return", "Parse this character's image")
        self.more = action(self, "&Next Seed", lambda: self.seed.stepUp(), "Ctrl+R", "Draw other characters")
        self.branch = action(self, "&Branch", self._branch_here, "Ctrl+B", _BRANCH_TIP)
        self.surprise = action(self, "&Most Surprising", self.steps.go_to_most_surprising, tip="Go to that choice")
        self.clear = action(self, "&Clear My Strokes", self._clear, tip="Start another character to be finished")
        self.clear.setIconText("Clear")
        self.order = action(self, "Stroke &Order", self._show_order, tip=_ORDER_TIP)
        self.order.setCheckable(True)
        self.order.setChecked(True)
        self.title = label(bold=True)
        self._score = label(tip="Log density of this character under the type prior at temperature 1, in nats")
        self._score.setMinimumWidth(1)
        self._add_settings()
        self._lay_out()

        for shelf in self._shelves:
            shelf.changed.connect(partial(self._on_shelf_changed, shelf))
            shelf.item_changed.connect(partial(self._on_item_changed, shelf))
            shelf.grid.itemClicked.connect(self._play)
            shelf.grid.itemDoubleClicked.connect(self._send)
        self.pages.currentChanged.connect(self._on_page_changed)
        self.steps.stage.clicked.connect(self._branch_here)
        self.canvas.pen_up.connect(self._finish)
        document.watch(self._on_event)
        self._on_item_changed(self.completions)
        self._on_item_changed(self.concepts)

    @property
    def shelf(self) -> Shelf:
        return self._shelves[self.pages.currentIndex()]

    @property
    def key(self) -> Key | None:
        return self.shelf.key

    def in_view(self) -> tuple[Focus, Product]:
        return Focus(concept=max(self.shelf.grid.currentRow(), 0), order=self.order.isChecked()), Product.GRID

    def offer_concepts(self) -> None:
        """So that the tab is not empty: the session's latest, or else a first grid."""
        if self.isVisible() and self.shelf is self.concepts and self.concepts.item is None:
            items = self._document.items
            kept = [key for key, item in items.items() if isinstance(item, Samples) and item.kind == "concepts"]
            if kept:
                self._document.show(max(kept))
            else:
                self._refill(revise=False, asked=False)

    def keep_focus_on_grid(self) -> None:
        """As the tab comes forward Qt passes the focus to the temperature, where Up or Down would replace the grid."""
        if self._slider.hasFocus():
            self.shelf.grid.setFocus()

    def make_again(self) -> None:
        """With the weights that are loaded now."""
        if self.shelf is self.scored and (item := self.scored.item):
            self.score(Drawing(item.own), item.name)
        else:
            self._refill(revise=False)

    def score(self, character: "Drawing | Type", name: str) -> None:
        """Replay it as if the prior had drawn it, and stop at the choice that surprises it most."""
        self.scored.clear("Scoring…")
        self.pages.setCurrentWidget(self.scored)
        self.scored.fill(partial(jobs.score, name, character), revise=False)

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
        self.temperature.valueChanged.connect(lambda: self._refill(revise=True))
        self.seed.valueChanged.connect(lambda: self._refill(revise=False))

    def _lay_out(self) -> None:
        invitation = row(label("Draw the first strokes", bold=True), 1, button(self.clear))
        finish = holding(column(invitation, (self.canvas, 1), (self.completions, 1)))
        pages = {"Concepts": self.concepts, "Futures": self.futures, "Finish Mine": finish, "Scored": self.scored}
        for name, page in pages.items():
            page.setContentsMargins(0, 6, 0, 0)
            self.pages.addTab(page, name)
        left = column(
            row(label("Temperature", _TEMPERATURE_TIP), (self._slider, 1), self.temperature),
            row(label("Seed", _SEED_TIP), self.seed, button(self.more), 1, check_box(self.order)),
            (self.pages, 1),
        )
        heading = row(self.title, (self._score, 1), *map(button, (self.surprise, self.branch, self.send)))
        self.setLayout(row((left, 1), (column(heading, (self.steps, 1), self.tokens), 2), spacing=12, margin=9))

    def _on_event(self, event: Event) -> None:
        if event.shown and isinstance(item := self._document.get(self._document.current), Samples):
            self.pages.setCurrentIndex([shelf.kind for shelf in self._shelves].index(item.kind))

    def _on_page_changed(self) -> None:
        self._show_settings()
        self._show_chosen()
        self.view_changed.emit()

    def _on_item_changed(self, shelf: Shelf) -> None:
        if shelf is self.completions:
            self._show_opening((shelf.item.drawing or Drawing(shelf.item.own)) if shelf.item else Drawing())
        if shelf is self.shelf:
            self._show_settings()
            self._show_chosen()

    def _on_shelf_changed(self, shelf: Shelf) -> None:
        if shelf is self.shelf:
            self._show_chosen()

    def _show_settings(self) -> None:
        sampled = self.shelf is not self.scored
        for control in (self.temperature, self._slider, self.seed, self.more):
            control.setEnabled(sampled)
        if sampled and (item := self.shelf.item):
            with quiet(self.temperature), quiet(self.seed):
                self.temperature.setValue(item.temperature)
                self.seed.setValue(item.provenance.seed)
            self._slider.setValue(round(item.temperature / _STEP))

    def _show_chosen(self) -> None:
        """At the first choice that was drawn, which is where a future parts from the others."""
        shelf, story = self.shelf, self.shelf.chosen
        if story:
            self.title.setText(shelf.noun + f" {shelf.grid.currentRow() + 1}" * (shelf is not self.scored))
            strokes, log_prior = len(story.trace.strokes), story.trace.log_prior
            self._score.setText(f"{strokes_text(strokes)}, log prior {nats_text(log_prior)}")
            self.steps.show_story(story, self.title.text(), story.given)
            if shelf is self.scored:
                self.steps.go_to_most_surprising()
        else:
            self.title.clear()
            self._score.clear()
            self.steps.clear(shelf.note.text())
        self.tokens.show_concept(shelf.key, shelf.grid.currentRow())
        for command in (self.send, self.branch, self.surprise):
            command.setEnabled(story is not None)

    def _play(self) -> None:
        self._show_chosen()
        self.playhead.play()

    def _fill(self, shelf: Shelf, name: str, opening: jobs.Opening, revise: bool, asked: bool = True) -> None:
        usual = settings.CONCEPTS if shelf is self.concepts else _FUTURES
        count = len(opening.traces) if isinstance(opening, Samples) else usual
        work = partial(jobs.imagine, name, shelf.kind, count, self.temperature.value(), self.seed.value(), opening)
        shelf.fill(work, revise, asked)

    def _refill(self, revise: bool, asked: bool = True) -> None:
        """The grid in front, with the settings as they now are."""
        shelf = self.shelf
        if shelf is self.concepts:
            self._fill(shelf, f"Concepts, seed {self.seed.value()}", shelf.item, revise, asked)
        elif shelf is self.completions and self.opening.paths:
            self._fill(shelf, "Completions", self.opening, revise)
        elif shelf is self.futures and shelf.item:
            self._fill(shelf, shelf.item.name, shelf.item, revise)

    def _branch_here(self, start: Points | None = None) -> None:
        if self.steps.story:
            branch = jobs.Branch(self.steps.story, self.steps.step, start)
            how = f"from choice {self.steps.step + 1}" if start is None else "steered"
            name = f"Futures of {self.title.text()}, {how}"
            self.futures.clear("Drawing…")
            self.pages.setCurrentWidget(self.futures)
            self._fill(self.futures, name, branch, revise=False)

    def _finish(self, path: Points, times: Floats) -> None:
        self._show_opening(with_stroke(self.opening, path, times))
        self._refill(revise=True)

    def _clear(self) -> None:
        self.completions.clear()
        self.view_changed.emit()

    def _show_opening(self, drawing: Drawing) -> None:
        self.opening, paths = drawing, drawing.paths
        self.canvas.show_ink(paths, "" if paths else _INVITATION)
        self.clear.setEnabled(bool(paths))

    def _show_order(self) -> None:
        for shelf in self._shelves:
            shelf.grid.show_order(self.order.isChecked())

    def _send(self) -> None:
        if self.steps.story:
            self.sent.emit(self.title.text(), Drawing(self.steps.story.curves))
