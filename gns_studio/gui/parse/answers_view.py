"""The first page: the talk's four questions about the character, answered as the pen lifts."""

from collections.abc import Callable, Generator
from functools import partial
from itertools import islice
from typing import Any

from PySide6.QtCore import Signal
from PySide6.QtGui import QAction, QHideEvent, QShowEvent
from PySide6.QtWidgets import QSizePolicy, QWidget

from gns_studio import api
from gns_studio.api.document import Document, Event, Key
from gns_studio.gui.cards import Card
from gns_studio.gui.engine import Engine, Job, Lane, Workbench, on_failure
from gns_studio.gui.widgets import Align, action, button, column, enable_unless, holding, label, plain_tip, row
from gns_studio.io.sessions.items import Character, Classification, Exemplars, Provenance, Samples
from gns_studio.plot import answers
from gns_studio.plot.answers import CELLS, QUESTIONS, Answer
from gns_studio.plot.scene import ShownParses

PARTS, ANOTHER, SAME, INVENTED = range(len(QUESTIONS))
_HOW = ("Watch the Chains", "Watch It Redraw", "See the Comparison", "Step Through It")
_OTHERS = 50
"""The session's latest items, among which a line-up looks for other drawings."""


class AnswersView(QWidget):
    opened = Signal(int, int)
    """A question, and the picture of its answer that was clicked, or -1."""

    def __init__(self, document: Document, engine: Engine) -> None:
        super().__init__()
        self._document, self._engine = document, engine
        self._key: Key | None = None
        self._asked: Character | None = None
        """The character as it was when the last two questions were put."""
        self.exemplars: Exemplars | None = None
        self.lineup: Classification | None = None
        self.inventions: Samples | None = None
        self.commands = [
            action(self, how, partial(self.opened.emit, index, -1), str(index + 1), "How this answer was reached")
            for index, how in enumerate(_HOW)
        ]
        self.rows = [_Row(question, how) for question, how in zip(QUESTIONS, self.commands, strict=True)]
        for index, each in enumerate(self.rows):
            for place, card in enumerate(each.cards):
                card.clicked.connect(partial(self.opened.emit, index, place))
        self.setLayout(column(*((each, 1) for each in self.rows), spacing=8))
        document.watch(self._on_event)

    @property
    def whole(self) -> tuple[Character, list[Answer], list[Provenance]] | None:
        """For a figure, once all four are in view."""
        if not (self.isVisible() and self._asked and self.exemplars and self.lineup and self.inventions):
            return None
        made = [
            *self._asked.provenances,
            self.exemplars.provenance,
            *self.lineup.provenances,
            self.inventions.provenance,
        ]
        return self._document.character(self._key) or self._asked, [each.answer for each in self.rows], made

    def offer(self, key: Key, shown: ShownParses) -> None:
        self.clear("")
        self._key = key
        self._show(PARTS, answers.parts_answer(shown))
        self._refresh()

    def clear(self, message: str) -> None:
        self._key = self.exemplars = None
        self._forget()
        self._show(PARTS, Answer(message))
        self._show(ANOTHER, Answer(""))

    def showEvent(self, event: QShowEvent) -> None:
        self._refresh()

    def hideEvent(self, event: QHideEvent) -> None:
        self._enable()

    def _on_event(self, event: Event) -> None:
        if self._key in event.changed:
            self._refresh()

    def _forget(self) -> None:
        self._engine.cancel(Lane.LINEUP, Lane.INVENT)
        self._asked = self.lineup = self.inventions = None
        for question in (SAME, INVENTED):
            self._show(question, Answer(""))

    def _refresh(self) -> None:
        self._enable()
        if not ((character := self._document.character(self._key)) and character.parsed and self.isVisible()):
            return
        if character.exemplars is not self.exemplars:
            self.exemplars = character.exemplars
            self._show(ANOTHER, answers.another_answer(self.exemplars) if self.exemplars else Answer(""))
        if not (self._asked and self._asked.pinned is character.pinned):
            self._forget()
            self._asked, latest = character, islice(reversed(self._document.keys), _OTHERS)
            others = list(filter(None, map(self._document.character, latest)))
            self._ask(SAME, Lane.LINEUP, lambda bench: api.answers.lineup(character, others, bench.model))
            self._ask(INVENTED, Lane.INVENT, lambda bench: api.answers.inventions(character, bench.model))

    def _ask(self, question: int, lane: Lane, work: Callable[[Workbench], Generator[Any, None, None]]) -> None:
        self._engine.submit(lane, Job(work, self._keep, on_failure(lambda why: self._show(question, Answer(why)))))

    def _keep(self, item: Classification | Samples) -> None:
        if isinstance(item, Samples):
            self.inventions = item
            self._show(INVENTED, answers.invented_answer(item))
        else:
            self.lineup = item
            self._show(SAME, answers.same_answer(item))

    def _show(self, question: int, answer: Answer) -> None:
        self.rows[question].show_answer(answer)
        self._enable()

    def _enable(self) -> None:
        """The keys are single digits, so they work only while this view is in front."""
        hidden = "This is for the Answers view." * (not self.isVisible())
        for each, command in zip(self.rows, self.commands, strict=True):
            enable_unless(hidden or "There is no answer yet." * (not each.answer.cells), command)


class _Row(QWidget):
    def __init__(self, question: str, how: QAction) -> None:
        super().__init__()
        self.answer, self.sentence = Answer(""), label(wrap=True, align=Align.AlignTop)
        self.cards = [Card(f"{question} Picture {index + 1}", "Open this one", (64, 84)) for index in range(CELLS)]
        heading = label(question, bold=True)
        self.sentence.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Preferred)
        words = holding(column(heading, self.sentence, row(button(how), 1), 1, spacing=4))
        words.setMinimumHeight(self.cards[0].minimumHeight())
        words.setFixedWidth(max(map(heading.fontMetrics().horizontalAdvance, QUESTIONS)) + 16)
        self.setLayout(row(words, *((card, 1) for card in self.cards), spacing=5))

    def show_answer(self, answer: Answer) -> None:
        if answer is self.answer or not (answer.sentence or self.answer.sentence):
            return
        self.answer = answer
        self.sentence.setText(f"{answer.sentence} {answer.advice}".strip())
        self.sentence.setToolTip(plain_tip(self.sentence.text()) * bool(answer.sentence))
        for card, cell in zip(self.cards, answer.cells, strict=False):
            card.show_picture(cell.picture, cell.note, cell.weight, cell.plain)
        for card in self.cards[len(answer.cells) :]:
            card.show_picture(None)
