"""The Imagine tab: characters from the type prior, and the choices that made them."""

from collections.abc import Mapping, Sequence
from functools import partial

import numpy as np
from PySide6.QtCore import Signal
from PySide6.QtWidgets import QWidget

from gns_studio import api, settings
from gns_studio.api.document import Document, Event, Key
from gns_studio.api.orders import Branch, Order, sample_name, steered
from gns_studio.api.sketch import with_stroke
from gns_studio.core.geometry import Drawing, Points
from gns_studio.core.parts import labels_of
from gns_studio.domains.characters.priors.names import ALPHABETS, PRIORS
from gns_studio.gui.canvas import Canvas
from gns_studio.gui.engine import Engine, Lane, once
from gns_studio.gui.imagine.alphabet import Examples
from gns_studio.gui.imagine.sampling_bar import PriorBox, SamplingBar
from gns_studio.gui.imagine.shelf import Comparison, Shelf
from gns_studio.gui.imagine.step_through import StepThrough
from gns_studio.gui.omniglot import OmniglotSource
from gns_studio.gui.widgets import Tabs, action, button, column, enable_unless, holding, label, readout, row
from gns_studio.io.examples import example_drawings
from gns_studio.io.sessions.items import Character, Samples
from gns_studio.model.prior import Type
from gns_studio.plot.products import Focus, Product
from gns_studio.plot.words import what_text

_ORDER_TIP = "Show each stroke's place in the order, or its name, in the grids; or else plain ink"
_CLEAR_TIP = "Start another character to be finished"
_BRANCH_TIP = "Keep the choices before this one, and draw the rest again in several ways"
_REDRAW_TIP = "Draw the part at this choice again in several ways, and keep the others"
_NO_CONCEPTS = "New concepts will appear here. Next Seed draws more."
_NOT_COMPARED = "Each prior's samples will appear here, side by side. Next Seed draws more."
_NO_FUTURES = "Step to any choice and press Branch, or click the large picture to place the next start."
_NO_STROKES = "The model's ways to finish your character will appear here."
_NOT_SCORED = "Concept > Score Choice by Choice replays a character here as if the prior had drawn it."
_INVITATION = "Draw in the frame: size and place matter here"
_NO_EXAMPLES = "Give up to ten examples, and new concepts in their style will appear here."
_FIXED_PRIOR = {
    "compared": "This page shows every prior.",
    "alphabet": "Only GNS can follow examples.",
    "futures": "Futures come from the prior of the concept that was branched.",
}
_FEW = 24
"""Characters in any grid but that of concepts."""


class ImagineTab(QWidget):
    sent = Signal(str, object, object)
    """A name, a `Drawing` and its frame, for the Concept tab."""
    view_changed = Signal()
    problem = Signal(str)

    def __init__(self, document: Document, engine: Engine, omniglot: OmniglotSource) -> None:
        super().__init__()
        self._document = document
        self.concepts = Shelf(document, engine, "concepts", Lane.IMAGINE, "Concept", _NO_CONCEPTS)
        self.futures = Shelf(document, engine, "futures", Lane.FUTURES, "Future", _NO_FUTURES)
        self.completions = Shelf(document, engine, "completions", Lane.FINISH, "Completion", _NO_STROKES)
        self.scored = Shelf(document, engine, "scored", Lane.SCORE, "Scored character", _NOT_SCORED)
        self.compared, self.examples = Comparison(document, engine, _NOT_COMPARED), Examples(document, engine, omniglot)
        self.alphabet = Shelf(document, engine, "alphabet", Lane.LIKE, "New concept", _NO_EXAMPLES)
        self._shelves = (self.concepts, self.compared, self.alphabet, self.futures, self.completions, self.scored)
        self.canvas, self.pages, self.steps = Canvas(framed=True), Tabs("Pages of Imagine"), StepThrough()
        self.opening = Drawing()
        """The strokes on the canvas."""
        self.playhead = self.steps.playhead

        self.send = action(self, "Open as Concep&t", self._send, "Ctrl+Return", "Ask the four questions of this one")
        self.branch = action(self, "&Branch", self._branch_here, "Ctrl+B", _BRANCH_TIP)
        self.redraw = action(self, "Re&draw Part", partial(self._branch_here, None, True), "Ctrl+D", _REDRAW_TIP)
        self.surprise = action(self, "&Most Surprising", self.steps.go_to_most_surprising, tip="Go to that choice")
        self.clear = action(self, "&Clear My Strokes", self._clear, tip=_CLEAR_TIP, short="Clear")
        self.order = action(self, "C&olours", self._show_order, tip=_ORDER_TIP, checkable=True)
        self.order.setChecked(True)
        self.title = label(bold=True)
        self._what = readout()
        self.prior = PriorBox(engine)
        self._bar = SamplingBar(self.prior, self.order)
        self.temperature, self.seed, self.more = self._bar.temperature, self._bar.seed, self._bar.more
        self.category, self._redraw_button = self._bar.category, button(self.redraw)
        self._lay_out()

        self.temperature.valueChanged.connect(lambda: self._refill(revise=True))
        self.seed.valueChanged.connect(lambda: self._refill(revise=False))
        self.prior.chosen.connect(self._on_prior_chosen)
        self.category.chosen.connect(lambda: self._refill(revise=False))
        self.examples.edited.connect(self._on_examples_edited)
        for part in (self.prior, self.examples):
            part.problem.connect(self.problem)
        for shelf in self._shelves:
            shelf.changed.connect(partial(self._on_shelf_changed, shelf))
            shelf.item_changed.connect(partial(self._on_item_changed, shelf))
            shelf.grid.itemClicked.connect(self._play)
            shelf.grid.itemDoubleClicked.connect(self._send)
        self.pages.currentChanged.connect(self._on_page_changed)
        self.steps.stage.clicked.connect(self._branch_here)
        self.canvas.pen_up.connect(self._finish)
        document.watch(self._on_event)
        self.show_domain({})
        self._show_pages()
        self._on_item_changed(self.completions)
        self._on_item_changed(self.concepts)

    @property
    def shelf(self) -> Shelf:
        return self._shelves[self.pages.currentIndex()]

    @property
    def key(self) -> Key | None:
        return self.shelf.key

    def in_view(self) -> tuple[Focus, Product]:
        return Focus(concept=max(self.shelf.index, 0), order=self.order.isChecked()), Product.GRID

    def show_domain(self, categories: Mapping[str, Sequence[str]]) -> None:
        """Those of a model of doodles, or none. A grid of the other domain leaves the view, but not the session."""
        self._doodles = bool(categories)
        self._bar.show_domain(categories)
        self._redraw_button.setVisible(self._doodles)
        self.pages.leave_out(self._doodles, self.compared, self._alphabet_page)
        for shelf in self._shelves:
            if (
                shelf.item
                and not self._suits(shelf.item)
                and not (shelf.key == self._document.current and self._kept(shelf))
            ):
                shelf.clear()
        self._show_settings()

    def _kept(self, shelf: Shelf) -> bool:
        return not self._document.is_unasked(shelf.key)

    def _suits(self, item: Samples) -> bool:
        return bool(labels_of(item.traces[0].strokes)) == self._doodles

    def offer_concepts(self) -> None:
        """So that the tab is not empty: the session's latest, or else a first grid."""
        shelf, items = self.shelf, self._document.items
        if not self.isVisible() or shelf.item or shelf not in (self.concepts, self.compared, self.alphabet):
            return
        grids = {key: item for key, item in items.items() if isinstance(item, Samples)}
        if kept := [key for key, item in grids.items() if item.kind == shelf.kind and self._suits(item)]:
            self._document.show(max(kept))
        elif shelf is not self.alphabet:
            self._refill(revise=False, asked=False)
        elif not self.examples.like:
            self.examples.offer([Character(name, drawing=each) for name, each in example_drawings().items()])

    def play(self, index: int) -> None:
        self.shelf.grid.setCurrentRow(max(index, 0))
        self._play()

    def show_alphabet(self) -> None:
        self.pages.setCurrentIndex(self._shelves.index(self.alphabet))

    def keep_focus_on_grid(self) -> None:
        """As the tab comes forward Qt passes the focus to a setting, where Up or Down would replace the grid."""
        if self._bar.isAncestorOf(self.focusWidget()):
            self.shelf.grid.setFocus()

    def make_again(self) -> None:
        """With the weights that are loaded now."""
        self._refill(revise=False)

    def score(self, character: Drawing | Type, name: str) -> None:
        """Replay it as if the prior had drawn it, and stop at the choice that surprises it most."""
        self.scored.clear("Scoring…")
        self.pages.setCurrentWidget(self.scored)
        self._score_choices(name, character)

    def _score_choices(self, name: str, drawing: Drawing | Type) -> None:
        source = self.prior.source()
        self.scored.fill(once(lambda bench: [api.sampling.scored(name, drawing, source, bench.model)]), revise=False)

    def _lay_out(self) -> None:
        invitation = row(label("Draw the first strokes", bold=True), 1, button(self.clear))
        finish = holding(column(invitation, (self.canvas, 1), (self.completions, 1)))
        self._alphabet_page = holding(column(self.examples, (self.alphabet, 1)))
        pages = {
            "Concepts": self.concepts,
            "Compare": self.compared,
            "Alphabet": self._alphabet_page,
            "Futures": self.futures,
            "Finish Mine": finish,
            "Scored": self.scored,
        }
        self.pages.add(pages, top=6)
        self.pages.setUsesScrollButtons(False)
        left = column(self._bar, (self.pages, 1))
        commands = (button(self.surprise), self._redraw_button, button(self.branch), button(self.send))
        heading = row(self.title, (self._what, 1), *commands)
        self.setLayout(row((left, 1), (column(heading, (self.steps, 1)), 2), spacing=12, margin=9))

    def _on_event(self, event: Event) -> None:
        if event.shown and isinstance(item := self._document.get(self._document.current), Samples):
            self.pages.setCurrentIndex([shelf.kind for shelf in self._shelves].index(item.kind))

    def _on_page_changed(self) -> None:
        self._show_pages()
        self._show_settings()
        self._show_chosen()
        if self.isVisible():  # Or the tab in front would bring its own item back.
            self.view_changed.emit()

    def _show_pages(self) -> None:
        """These two have no tab until something has been sent to them."""
        for shelf in (self.futures, self.scored):
            self.pages.leave_out(shelf is not self.shelf and shelf.item is None, shelf)

    def _on_item_changed(self, shelf: Shelf) -> None:
        if shelf is self.completions:
            self._show_opening((shelf.item.drawing or Drawing(shelf.item.own)) if shelf.item else Drawing())
        if shelf is self.alphabet:
            self.examples.show_examples(shelf.item.like if shelf.item else (), self._document.is_unasked(shelf.key))
        if shelf is self.shelf:
            self._show_settings()
            self._show_chosen()

    def _on_shelf_changed(self, shelf: Shelf) -> None:
        if shelf is self.shelf:
            self._show_chosen()

    def _show_settings(self) -> None:
        shelf = self.shelf
        self._bar.show_settings(shelf.item, shelf is not self.scored, _FIXED_PRIOR.get(shelf.kind, ""))

    def _on_prior_chosen(self) -> None:
        if self.shelf in (self.alphabet, self.futures):  # It has been opened from its file.
            name = self.prior.currentData()
            self.pages.setCurrentWidget(self.concepts)
            self.prior.show_prior(name)
        self._refill(revise=False)

    def _on_examples_edited(self) -> None:
        if self.examples.like:
            self._refill(revise=True, asked=not self.examples.offered, shelf=self.alphabet)
        else:
            self.alphabet.clear()
            self._document.show(None)

    def _show_chosen(self) -> None:
        """At the first choice that was drawn, where a future parts from the others; or after a steered stroke."""
        shelf, story = self.shelf, self.shelf.chosen
        if story:
            self.title.setText(shelf.title)
            self._what.setText("Cut off at " * story.trace.cut + what_text(story.trace.strokes))
            click = shelf is self.futures and shelf.item and steered(shelf.item)
            end = np.searchsorted(story.strokes, story.strokes[click.step], "right") - 1 if click else story.given
            self.steps.show_story(story, self.title.text(), int(end))
            if shelf is self.scored:
                self.steps.go_to_most_surprising()
        else:
            self.title.clear()
            self._what.clear()
            self.steps.clear(shelf.note.text())
        enable_unless("No character is chosen in Imagine." * (story is None), self.send, self.branch, self.surprise)
        enable_unless("No doodle is chosen in Imagine." * (not (story and story.labels)), self.redraw)

    def _play(self) -> None:
        self._show_chosen()
        self.playhead.play()

    def _fill(self, shelf: Shelf, orders: list[Order], revise: bool, asked: bool = True) -> None:
        usual, opening = settings.CONCEPTS if shelf is self.concepts else _FEW, orders[0].opening
        count = len(opening.traces) if isinstance(opening, Samples) else usual
        chosen = (shelf.kind, count, self.temperature.value(), self.seed.value())
        shelf.fill(lambda bench: api.sampling.imagining(orders, *chosen, bench.model), revise, asked)

    def _refill(self, revise: bool, asked: bool = True, shelf: Shelf | None = None) -> None:
        """By default the grid in front, with the settings as they now are."""
        shelf = shelf or self.shelf
        if shelf is self.scored and shelf.item:
            item = shelf.item
            self._score_choices(item.name, Drawing(item.own, in_frame=True) if item.own else item.traces[0].strokes)
        elif orders := self._orders(shelf):
            self._fill(shelf, orders, revise, asked)

    def _orders(self, shelf: Shelf) -> list[Order]:
        item, seed, source = (
            shelf.item,
            self.seed.value(),
            self.prior.source(None, self.category.category * self._doodles),
        )
        if shelf is self.concepts:
            return [Order(sample_name(source.name, seed, source.condition), source, item)]
        if shelf is self.compared:
            sources = self.prior.compared()
            return [Order(f"{PRIORS.get(each.name, each.name)} compared, seed {seed}", each) for each in sources]
        if shelf is self.alphabet and (like := self.examples.like):
            return [Order(sample_name(ALPHABETS, seed, True), self.prior.source(ALPHABETS, like))]
        if shelf is self.completions and self.opening.paths:
            return [Order("Completions", source, self.opening)]
        if shelf is self.futures and item:
            return [Order(item.name, self.prior.source(item.prior, item.like or item.category), steered(item) or item)]
        return []

    def _branch_here(self, start: Points | None = None, redraw: bool = False) -> None:
        if self.steps.story and (item := self.shelf.item):
            branch = Branch(self.steps.story.trace, self.steps.story.own, self.steps.step, start, redraw)
            how = "redrawn" if redraw else f"from choice {self.steps.step + 1}" if start is None else "steered"
            name = f"Futures of {self.title.text()}, {how}"
            self.futures.clear("Drawing…")
            self.pages.setCurrentWidget(self.futures)
            self._fill(
                self.futures,
                [Order(name, self.prior.source(item.prior, item.like or item.category), branch)],
                revise=False,
            )

    def _finish(self, stroke: Drawing) -> None:
        self._show_opening(with_stroke(self.opening, stroke))
        self._refill(revise=True)

    def _clear(self) -> None:
        self.completions.clear()
        self.view_changed.emit()

    def _show_opening(self, drawing: Drawing) -> None:
        self.opening, paths = drawing, drawing.paths
        self.canvas.show_ink(paths, "" if paths else _INVITATION)
        enable_unless("Nothing is drawn on the Finish Mine page." * (not paths), self.clear)

    def _show_order(self) -> None:
        for shelf in self._shelves:
            shelf.grid.show_order(self.order.isChecked())

    def _send(self) -> None:
        if self.steps.story:
            self.sent.emit(self.title.text(), Drawing(self.steps.story.curves), self.steps.story.frame)
