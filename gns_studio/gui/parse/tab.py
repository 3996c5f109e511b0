"""The Concept tab: one character of the session, its best parses, and the views of them."""

from collections.abc import Generator
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
from PySide6.QtCore import Qt, Signal
from PySide6.QtGui import QAction
from PySide6.QtWidgets import QToolButton, QWidget

from gns_studio import api
from gns_studio.api.document import Document, Event, Key
from gns_studio.api.pages import UNPARSED
from gns_studio.core.framing import Adjustment, Framed
from gns_studio.core.geometry import FRAME
from gns_studio.errors import InputError, SeveralCharacters
from gns_studio.gui import widgets
from gns_studio.gui.chains.view import ChainsView
from gns_studio.gui.engine import Engine, Job, Lane, Workbench, on_failure, once
from gns_studio.gui.omniglot import OmniglotSource
from gns_studio.gui.parse.answers_view import ANOTHER, PARTS, SAME, AnswersView
from gns_studio.gui.parse.browser import Browser
from gns_studio.gui.parse.choices import Choice, Choices
from gns_studio.gui.parse.edit_view import EditView
from gns_studio.gui.parse.exemplars_view import ExemplarsView
from gns_studio.gui.parse.score_panel import ScorePanel
from gns_studio.gui.parse.source_pane import SourcePane
from gns_studio.gui.parse.table_view import TableView
from gns_studio.gui.replay import Replay
from gns_studio.gui.session.side_panel import SidePanel
from gns_studio.gui.transport import Playhead
from gns_studio.gui.widgets import UNPARSED_YET, Tabs, action, button, column, enable_unless, holding, row
from gns_studio.io.sessions.items import Character, HandEdit, Pinned
from gns_studio.model.prior import Type
from gns_studio.plot.picture import Picture
from gns_studio.plot.products import Focus, Product
from gns_studio.plot.scene import ShownParses, shown_parses

_Record = Framed | ShownParses | InputError
_PLAIN_TIP = "Weigh parses by Bayes' rule alone, in every view: no habit, and no calibration to people"
_SCORE_TIP = "Step through the chosen strokes as the prior would have drawn them, to see which choice surprises it"
_PIN_TIP = "Settle on the strokes in view: all else then uses them in place of the best parse"
_NOTHING = (
    "Draw a character, or try an example.",
    "Draw a pig, a duck or a candle.",
)


class ParseTab(QWidget):
    status = Signal(str)
    view_changed = Signal()
    answer_opened = Signal(object, int)
    """An item for another tab to show, and the picture of it that was clicked, or -1."""
    score_asked = Signal(object, str)
    """A `Drawing`, or strokes in the model's frame, to step through, and its title."""

    def __init__(self, document: Document, engine: Engine, omniglot: OmniglotSource, side: SidePanel) -> None:
        super().__init__()
        self._document, self._engine = document, engine
        self.key: Key | None = None
        self.character: Character | None = None
        self.shown: ShownParses | None = None
        self._nothing = _NOTHING[False]
        self.new = action(self, "New C&haracter", self._start_new, "N", "Start a new character", "New")
        self.source, self.cards = SourcePane(document, engine, (side.undo, side.redo, self.new)), Choices()
        self.plain = action(self, "Plain P&osterior", self.parse, tip=_PLAIN_TIP, checkable=True)
        self.score = action(self, "&Score Choice by Choice", self._score, "Ctrl+T", _SCORE_TIP, "Score Choices")
        self.pin = action(self, "&Pin", self._pin, "P", _PIN_TIP)
        self.answers, self.replay = AnswersView(document, engine), Replay("Replay of the chosen parse")
        self.scores = ScorePanel(row(widgets.check_box(self.plain), 1, button(self.score)))
        self.parts = holding(row((self.replay, 1), self.scores, spacing=8))
        self.chains, self.edit = ChainsView(document, engine), EditView(document, engine, self._start_chains)
        self.exemplars = ExemplarsView(document, engine)
        self.table, self.browser = TableView(document, side.items), Browser(document, engine, omniglot)
        self.views = Tabs("Views of the character")
        self._lay_out()

        self.answers.opened.connect(self._open)
        self.cards.clicked.connect(self._on_card_clicked)
        self.source.canvas.pen_down.connect(self._on_pen_down)
        self.source.picture.split_up.connect(partial(self.views.setCurrentWidget, self.table))
        self.table.activated.connect(lambda: self.views.setCurrentIndex(0))
        self.views.currentChanged.connect(self._on_view_changed)
        document.watch(self._on_event)
        self._show_character()
        self._on_view_changed()

    @property
    def playhead(self) -> Playhead | None:
        if (view := self.views.currentWidget()) is self.answers:
            return None
        return view.playhead if isinstance(view, ChainsView | EditView | ExemplarsView) else self.replay.playhead

    @property
    def shows_loose_edit(self) -> bool:
        return self.views.currentWidget() is self.edit and self._choice_in_view() is None

    def in_view(self) -> tuple[Focus, Product]:
        choice = self._choice_in_view()
        (parts, parse), drawn = (choice.place, choice.program is None) if choice else ((None, None), False)
        figures: dict[QWidget, Product] = {self.chains: Product.TRACES, self.exemplars: Product.EXEMPLARS}
        view = self.views.currentWidget()
        focus = Focus(parse, *self.chains.place, drawn=drawn, exemplars=view is self.exemplars, parts=parts)
        return focus, figures.get(view, Product.PARSE)

    def parse(self) -> None:
        """Earlier parses stay until the new ones are complete."""
        if self.character:
            work = partial(_parse, self.character, self.plain.isChecked())
            self._engine.submit(Lane.PARSE, Job(work, self._on_record, on_failure(self._on_failure)))

    def parse_if_waiting(self) -> None:
        if self.character and self.character.waiting:
            self.parse()

    def show_domain(self, doodles: bool) -> None:
        """Editing strokes and Omniglot are for characters. What is of the other domain gives way to an example."""
        self.source.show_domain(doodles)
        self.views.leave_out(doodles, self.edit, self.browser)
        changed, self._nothing = self._nothing != _NOTHING[doodles], _NOTHING[doodles]
        parsed = self.character and self.character.parsed
        foreign = self._document.is_unasked(self.key) or (parsed and bool(parsed.result.categories) != doodles)
        if changed and self.isVisible() and (self.character is None or foreign):
            self.source.offer_example()
        elif self.shown and self.key is not None:
            self._offer_answers(self.key, self.shown)

    def add_export(self, command: QAction) -> None:
        self._export_button.setDefaultAction(command)

    def make_again(self) -> None:
        """With the weights that are loaded now. It is a new item, so that the two can be compared."""
        if self.character:
            self._document.add("Make Again", [replace(self.character, **UNPARSED)])

    def _lay_out(self) -> None:
        views = {"Answers": self.answers, "Parts": self.parts, "Chains": self.chains, "Exemplars": self.exemplars}
        self.views.add(views | {"Edit": self.edit, "Table": self.table, "Omniglot": self.browser}, top=6)
        self.table.setContentsMargins(0, 0, 0, 0)
        self._pin_button = button(self.pin)
        self._pin_button.setFixedWidth(self.fontMetrics().horizontalAdvance("Unpin") + 20)
        self._export_button = QToolButton()
        self._export_button.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        self.views.setCornerWidget(holding(row(self._pin_button, self._export_button, margin=1)))
        self.setLayout(
            column((row((self.source, 2), (self.views, 5), spacing=12), 5), (self.cards, 2), spacing=8, margin=9)
        )

    def _on_view_changed(self) -> None:
        """The answers and the chains show the parts in their own ways, and the map needs the canvas's room."""
        view = self.views.currentWidget()
        self._pin_button.setHidden(view is self.answers)
        self._export_button.setVisible(view is self.answers)
        self.source.setHidden(view is self.chains)
        self.cards.setHidden(view in (self.answers, self.chains))
        if view is self.chains and self.chains.isAncestorOf(self.focusWidget()):
            self.chains.setFocus()  # Qt has passed the focus to a control, which could take the transport's keys.
        self._name_pin()
        self.view_changed.emit()

    def _open(self, question: int, picture: int) -> None:
        """The view that shows how an answer, or one picture of it, was reached."""
        assert self.shown
        if question == PARTS and picture < 0:
            self.views.setCurrentWidget(self.chains)
        elif question == PARTS:
            self.views.setCurrentWidget(self.parts)
            self.cards.choose_parts(0 if self.shown.result.categories else picture)
        elif question == ANOTHER:
            self.views.setCurrentWidget(self.exemplars)
            self.exemplars.grid.setCurrentRow(max(picture, 0))
            self.exemplars.playhead.play()
        else:
            self.answer_opened.emit(self.answers.lineup if question == SAME else self.answers.inventions, picture)

    def _start_new(self) -> None:
        self.key = None
        self._document.show(None)
        if self.source.isHidden():
            self.views.setCurrentIndex(0)

    def _on_event(self, event: Event) -> None:
        document, key, before = self._document, self.key, self.character
        if event.shown and document.character(document.current):
            self.key = document.current
        now = self.character = document.character(self.key)
        if now is None or before is None or key != self.key:
            self.key = self.key if now else None
            if now is not before:
                self.plain.setChecked(False)
                self._show_character()
        elif not now.same_input(before) or (now.parsed, now.error) != (before.parsed, before.error):
            if not (self.shown and now.parsed is self.shown.parsed):
                self._show_character()
        elif self.shown and now.pinned is not before.pinned:
            self.cards.show_pinned(self.shown.scene, now.pinned)
            self._show_choice()
        elif now.edit is not before.edit:
            self.views.setCurrentWidget(self.edit)  # Undo may have changed it, which must not happen out of sight.
            self.edit.show_latest()

    def _show_character(self) -> None:
        """What was on screen was of another."""
        character, self.shown = self.character, None
        self._engine.cancel(Lane.SHOW, Lane.PARSE, Lane.PIN)
        enable_unless("The canvas is blank already." * (character is None), self.new)
        self.source.show_character(self.key, character)
        self.cards.show_character(character)
        self.scores.show_image(None)
        self.status.emit(character.error if character else "")
        if character is None:
            self._show_nothing(self._nothing)
        elif character.waiting:
            self._show_nothing("Parsing…")
            self.parse()
        else:
            self._show_nothing(character.error and f"{character.source or character.name}\n{character.error}")
            on_end = on_failure(self._show_nothing if character.parsed else lambda _: None)
            self._engine.submit(Lane.SHOW, Job(once(partial(_show, character)), self._on_record, on_end))

    def _show_nothing(self, message: str) -> None:
        self._show_choice()
        for view in (self.answers, self.replay, self.chains, self.exemplars, self.edit):
            view.clear(message)

    def _on_record(self, record: _Record) -> None:
        assert self.character and self.key is not None
        if isinstance(record, ShownParses):
            self._show_parses(record)
        elif isinstance(record, Framed):
            if not self.character.parsed:
                self.scores.show_image(record.image)
                self.source.picture.show_used(record.used or Adjustment())
        elif self.character.parsed:
            self._on_failure(str(record))
        else:
            self._document.record(self.key, error=str(record))
            if isinstance(record, SeveralCharacters) and self.isVisible() and not self.table.isVisible():
                self.source.picture.offer_split()

    def _on_failure(self, message: str) -> None:
        if self.character and self.character.parsed:
            self.plain.setChecked(self.character.parsed.plain)
            self.status.emit(message)
        else:
            self._show_nothing(message)

    def _show_parses(self, shown: ShownParses) -> None:
        assert self.character and self.key is not None
        earlier, self.shown = self.character.parsed, shown
        if earlier is None:
            self._document.record(self.key, parsed=shown.parsed, error="")
        elif earlier is not shown.parsed:
            # Edits, pins and runs hold for as long as the model sees the same, which another version may not.
            same = np.array_equal(earlier.result.image, shown.result.image)
            fields: dict[str, Any] = {"exemplars": None, "pinned": shown.pinned} if same else dict(UNPARSED)
            fields["parsed"] = shown.parsed
            self._document.change(self.key, "Parse Again", **fields)
        self.plain.setChecked(shown.parsed.plain)
        self.scores.show_image(shown.result.image)
        self.source.picture.show_used(shown.parsed.used)
        self.cards.show_parses(shown)
        self.cards.show_pinned(shown.scene, self.character.pinned)
        self._show_choice()
        self.chains.offer(self.key, shown)
        self._offer_answers(self.key, shown)
        self._play()

    def _offer_answers(self, key: Key, shown: ShownParses) -> None:
        self.exemplars.offer(key)
        self.answers.offer(key, shown)

    def _on_pen_down(self) -> None:
        self._engine.cancel(Lane.SHOW, Lane.PARSE, Lane.LINEUP, Lane.INVENT)
        self.chains.clear("Parsing…")
        self.replay.playhead.seek(self.replay.playhead.end)

    def _on_card_clicked(self) -> None:
        if self.cards.isHidden():  # By a key.
            self.views.setCurrentWidget(self.parts)
        self._show_choice()
        if self.edit.isVisible():
            self.edit.start_over()
        self._play()

    def _play(self) -> None:
        if self.replay.isVisible():
            self.replay.playhead.play()

    def _show_choice(self) -> None:
        shown, choice = self.shown, self.cards.chosen
        self.scores.show_scores(choice, self.cards.best, shown.result if shown else None)
        strokes = choice.strokes if choice and choice.program else ()
        curves = tuple(shown.result.to_source(stroke.curve) for stroke in strokes) if shown else ()
        self.source.show_parse(replace(choice.picture if choice else Picture(()), strokes=curves))
        enable_unless(UNPARSED_YET * (choice is None), self.score)
        self._name_pin()
        if choice:
            self.replay.show_picture(choice.picture, choice.title)
        if choice and shown and self.key is not None:
            self.edit.offer(self.key, shown, HandEdit(choice.title, choice.strokes, choice.strokes))

    def _choice_in_view(self) -> Choice | None:
        if self.views.currentWidget() is self.edit and self.edit.edit:
            return self.cards.having(self.edit.edit.strokes)
        return self.cards.chosen

    def _strokes_in_view(self) -> tuple[Type, str]:
        view, choice = self.views.currentWidget(), self.cards.chosen
        if view is self.edit and self.edit.edit:
            return self.edit.edit.strokes, self.edit.title.text()
        if view is self.chains and (state := self.chains.player.state()):
            return state
        return (choice.strokes, choice.title) if choice else ((), "")

    def _score(self) -> None:
        assert self.character
        (strokes, title), choice = self._strokes_in_view(), self.cards.chosen
        drawn = choice and choice.program is None and strokes is choice.strokes
        self.score_asked.emit(self.character.drawing if drawn else strokes, f"{title} of {self.character.name}")

    def _unpins(self) -> bool:
        return self.cards.pinned.isChecked() and self.views.currentWidget() not in (self.edit, self.chains)

    def _name_pin(self) -> None:
        widgets.rename(self.pin, *(("Un&pin", "Go by the best parse again") if self._unpins() else ("&Pin", _PIN_TIP)))
        enable_unless(UNPARSED_YET * (self.shown is None), self.pin)

    def _pin(self) -> None:
        assert self.shown and self.key is not None
        key, parsed, (strokes, origin) = self.key, self.shown.parsed, self._strokes_in_view()

        def keep(pinned: Pinned | None) -> None:
            self._document.change(key, "Pin" if pinned else "Unpin", pinned=pinned, exemplars=None)
            self.status.emit(f"Pinned: {origin}" if pinned else "")

        if self._unpins():
            keep(None)
        elif parse := next((each for each in self.shown.pictures if each.strokes is strokes), None):
            keep(Pinned(origin, parse, parse.terms, parsed.provenance))
        else:
            work = once(lambda bench: api.parsing.pin(parsed, origin, strokes, bench.model))
            self._engine.submit(Lane.PIN, Job(work, keep, on_failure(self.status.emit)))

    def _start_chains(self, strokes: Type) -> None:
        self.chains.start(strokes)
        self.views.setCurrentWidget(self.chains)


def _parse(character: Character, plain: bool, bench: Workbench) -> Generator[_Record | None, None, None]:
    try:
        yield (seen := api.reading.framed(character, bench.model.frame))
        yield shown_parses((yield from api.parsing.parsing_again(character, seen, bench.model, plain)))
    except InputError as refusal:
        yield refusal


def _show(character: Character, bench: Workbench) -> _Record:
    """Lay out the parses that it has. One that was refused is framed again, so that the user can see why."""
    frame = bench.loaded.frame if bench.loaded else FRAME
    return shown_parses(character) if character.parsed else api.reading.framed(character, frame)
