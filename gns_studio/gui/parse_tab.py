"""The Parse tab: a canvas, the best parses, and a replay of the chosen one."""

from collections.abc import Callable
from functools import partial

from PySide6.QtCore import QEvent, QSize, Signal
from PySide6.QtGui import QKeySequence
from PySide6.QtWidgets import QButtonGroup, QGridLayout, QHBoxLayout, QVBoxLayout, QWidget

from gns_studio.figures.picture import Picture
from gns_studio.files.examples import example_drawings
from gns_studio.gui import jobs
from gns_studio.gui.canvas import Canvas
from gns_studio.gui.cards import Card
from gns_studio.gui.engine import Engine, Job, Lane, Outcome
from gns_studio.gui.icons import drawing_icon
from gns_studio.gui.replay import Replay
from gns_studio.gui.score_panel import ScorePanel
from gns_studio.gui.widgets import action, button, check_box, label, strokes_text
from gns_studio.ink.drawing import Drawing
from gns_studio.ink.geometry import Floats, Points
from gns_studio.session.sketch import Sketch
from gns_studio.tasks.settings import PARSES

_POOR_FIT = 0.7
_WEIGHT_TIP = "The chance that the character was drawn this way, if one of these parses is right. Click to replay it."
_PLAIN_TIP = "Weigh parses by the model's own posterior, without the constants that calibrate it to people"


class ParseTab(QWidget):
    status = Signal(str)

    def __init__(self, engine: Engine) -> None:
        super().__init__()
        self._engine = engine
        self.sketch = Sketch()
        self.shown: jobs.ShownParses | None = None
        self.canvas, self.replay, self.scores = Canvas(), Replay("Replay of the chosen parse"), ScorePanel()
        self.canvas.pen_down.connect(self._on_pen_down)
        self.canvas.pen_up.connect(self._on_pen_up)
        self.cards = [Card("Your strokes"), *(Card(f"Parse {rank}") for rank in range(1, PARSES + 1))]
        self.cards[0].setText("Yours")
        self.cards[0].setToolTip("The strokes as they were really drawn. The parser sees only the image.")
        self._group = QButtonGroup(self)
        for index, card in enumerate(self.cards):
            self._group.addButton(card, index)
        self._group.idClicked.connect(self._on_card_clicked)

        keys = QKeySequence.StandardKey
        self.undo = action(self, "&Undo", partial(self._edit, self.sketch.undo), keys.Undo)
        self.redo = action(self, "&Redo", partial(self._edit, self.sketch.redo), keys.Redo)
        self.clear = action(self, "&Clear", partial(self._edit, self.sketch.clear), keys.New, "Start a new character")
        self.plain = action(self, "&Plain Posterior", self.parse, tip=_PLAIN_TIP)
        self.plain.setCheckable(True)
        drawings = example_drawings()
        self.examples = {action(self, name, partial(self.open, each)): each for name, each in drawings.items()}
        self._lay_out()
        self._paint_icons()

        self.sketch.replace(next(iter(drawings.values())))
        self._welcome: Drawing | None = self.sketch.drawing
        self._show_drawing()

    def open(self, drawing: Drawing) -> None:
        self._edit(partial(self.sketch.replace, drawing))

    def parse(self) -> None:
        self._engine.cancel(Lane.PARSE)
        if self.sketch.drawing.paths:
            work = partial(jobs.parse, self.sketch.drawing, self.plain.isChecked())
            self._engine.submit(Lane.PARSE, Job(work, self._show_parses, self._on_end))

    def changeEvent(self, event: QEvent) -> None:
        if event.type() == QEvent.Type.PaletteChange:
            self._paint_icons()

    def _paint_icons(self) -> None:
        for command, drawing in self.examples.items():
            command.setIcon(drawing_icon(drawing.paths, self.palette()))

    def _lay_out(self) -> None:
        tools = QHBoxLayout()
        tools.addWidget(label("Draw", bold=True))
        tools.addStretch()
        for command in (self.undo, self.redo, self.clear):
            tools.addWidget(button(command))
        examples = QVBoxLayout()
        for command in self.examples:
            example = button(command)
            example.setAutoRaise(True)
            example.setIconSize(QSize(32, 32))
            examples.addWidget(example)
        examples.addStretch()
        scores = QVBoxLayout()
        scores.addWidget(self.scores, 1)
        scores.addWidget(check_box(self.plain))

        top = QGridLayout()
        top.setSpacing(8)
        top.addWidget(label("Try", "Example characters", bold=True), 0, 0)
        top.addLayout(examples, 1, 0)
        top.addLayout(tools, 0, 1)
        top.addWidget(self.canvas, 1, 1)
        top.addWidget(label("Replay", bold=True), 0, 2)
        top.addWidget(self.replay, 1, 2)
        top.addWidget(label("What the model sees", bold=True), 0, 3)
        top.addLayout(scores, 1, 3)
        for column in (1, 2):
            top.setColumnStretch(column, 1)
        top.setRowStretch(1, 1)
        cards = QHBoxLayout()
        for card in self.cards:
            cards.addWidget(card)
        cards.insertSpacing(1, 12)
        layout = QVBoxLayout(self)
        layout.addLayout(top, 5)
        layout.addSpacing(4)
        layout.addLayout(cards, 2)

    def _on_pen_down(self) -> None:
        self._engine.cancel(Lane.PARSE)
        self.replay.seek(self.replay.duration)
        if self.sketch.drawing is self._welcome:
            self.canvas.show_ink(())

    def _on_pen_up(self, path: Points, times: Floats) -> None:
        self._edit(partial(self.sketch.add_stroke, path, times, start_afresh=self.sketch.drawing is self._welcome))

    def _edit(self, change: Callable[[], None]) -> None:
        change()
        self._welcome = None
        self._show_drawing()
        self.parse()

    def _show_drawing(self) -> None:
        """Show the drawing alone: the parses on screen were of another."""
        drawing = self.sketch.drawing
        self.undo.setEnabled(self.sketch.can_undo)
        self.redo.setEnabled(self.sketch.can_redo)
        self.clear.setEnabled(bool(drawing.paths))
        hint = "This is an example. Draw here to replace it." if drawing is self._welcome else ""
        self.canvas.show_ink(drawing.paths, hint if drawing.paths else "Draw a character here")
        yours = Picture.of(drawing.paths, jobs.view_of(drawing), drawing.paths) if drawing.paths else None
        self.cards[0].show_picture(yours, strokes_text(len(drawing.paths)))
        self._show_nothing("Parsing…" if drawing.paths else "Draw a character, or try an example, to see it parsed.")
        self.status.emit("")

    def _show_nothing(self, message: str) -> None:
        self.shown = None
        for card in self.cards[1:]:
            card.show_picture(None)
        self.cards[1].setChecked(True)
        self.canvas.show_parse(())
        self.scores.show_scores(None)
        self.replay.show_message(message)

    def _show_parses(self, shown: jobs.ShownParses) -> None:
        self._show_nothing("")
        self.shown = shown
        for card, each in zip(self.cards[1:], shown.parses, strict=False):
            note = "\N{CHECK MARK} same as yours" if each.is_yours else strokes_text(len(each.parse.strokes))
            # A draft's weights would leave out the segmentations that are still to come.
            card.setText(_percent(each.parse.weight) if shown.refined else "…")
            card.setToolTip(_WEIGHT_TIP)
            card.show_picture(each.picture, note, each.parse.weight if shown.refined else None)
        self._choose(1)
        if shown.refined:
            self.replay.play()
        self.status.emit(_verdict(shown) if shown.refined else "Refining…")

    def _on_end(self, outcome: Outcome, message: str) -> None:
        if outcome is Outcome.FAILED:
            self._show_nothing(message)
            self.status.emit("")

    def _on_card_clicked(self, index: int) -> None:
        self._choose(index)
        self.replay.play()

    def _choose(self, index: int) -> None:
        """Card 0 is the user's own strokes."""
        if picture := self.cards[index].picture:
            self.replay.show_picture(picture, f"Parse {index}" if index else "Yours")
        self.scores.show_scores(self.shown, index - 1 if index else None)
        self.canvas.show_parse(self.shown.parses[index - 1].on_page if self.shown and index else ())


def _percent(weight: float) -> str:
    return "<1%" if weight < 0.005 else f"{weight:.0%}"


def _verdict(shown: jobs.ShownParses) -> str:
    if shown.parses[0].parse.fit < _POOR_FIT:
        return "No parse fits this ink well: its lines run together. Try a simpler or more open character."
    for rank, each in enumerate(shown.parses, 1):
        if each.is_yours:
            return f"Parse {rank} has the strokes, order and directions that were really drawn."
    return "None of these parses has the strokes, order and directions that were really drawn."
