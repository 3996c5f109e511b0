"""The Parse tab: a canvas, the best parses, and three views of them."""

from functools import partial
from typing import TYPE_CHECKING

from PySide6.QtCore import QEvent, QSize, Signal
from PySide6.QtWidgets import QButtonGroup, QSizePolicy, QStackedWidget, QWidget

from gns_studio.figures.scene import Scene
from gns_studio.files.examples import example_drawings
from gns_studio.gui.cards import Card
from gns_studio.gui.chains.view import ChainsView
from gns_studio.gui.engine import Engine, Job, Lane, Outcome
from gns_studio.gui.icons import drawing_icon
from gns_studio.gui.parse import jobs
from gns_studio.gui.parse.edit_view import EditView
from gns_studio.gui.parse.replay import Replay
from gns_studio.gui.parse.score_panel import ScorePanel
from gns_studio.gui.playhead import Playhead
from gns_studio.gui.sketch_pad import SketchPad
from gns_studio.gui.widgets import (
    Tabs,
    action,
    button,
    check_box,
    column,
    holding,
    label,
    percent_text,
    row,
    strokes_text,
)
from gns_studio.ink.drawing import Drawing
from gns_studio.session.sketch import HandEdit
from gns_studio.tasks.settings import PARSES

if TYPE_CHECKING:
    from gns_studio.model.prior import Type

_POOR_FIT = 0.7
_WEIGHT_TIP = (
    "The chance that the character was drawn this way, if one of these parses is right. "
    "In saying which is the same as yours, dots and very short strokes are left out."
)
_PLAIN_TIP = "Weigh parses by the model's own posterior, without the constants that calibrate it to people"
_SCORE_TIP = "Step through the chosen strokes as the prior would have drawn them, to see which choice surprises it"
_NOTHING = "Draw a character, or try an example, to see it parsed."


class ParseTab(QWidget):
    status = Signal(str)
    view_changed = Signal()
    score_asked = Signal(object, str)
    """A `Drawing`, or strokes in the model's frame, to step through, and its title."""

    def __init__(self, engine: Engine) -> None:
        super().__init__()
        self._engine = engine
        self.shown: jobs.ShownParses | None = None
        self.pad = SketchPad("Draw", "Draw a character here")
        self.replay, self.scores = Replay("Replay of the chosen parse"), ScorePanel()
        self.chains, self.edit = ChainsView(engine), EditView(engine, self.pad)
        self.views, self._shelves = Tabs(), QStackedWidget()
        self.cards = [Card("Your strokes"), *(Card(f"Parse {rank}") for rank in range(1, PARSES + 1))]
        self.cards[0].setText("Yours")
        self.cards[0].setToolTip("The strokes as they were really drawn. The parser sees only the image.")
        self._group = QButtonGroup(self)
        for index, card in enumerate(self.cards):
            self._group.addButton(card, index)

        self.plain = action(self, "&Plain Posterior", self.parse, tip=_PLAIN_TIP)
        self.plain.setCheckable(True)
        self.score = action(self, "&Score Choice by Choice", self._score, "Ctrl+T", _SCORE_TIP)
        drawings = example_drawings()
        self.examples = {action(self, name, partial(self.open, each)): each for name, each in drawings.items()}
        self._lay_out()
        self._paint_icons()

        self._group.idClicked.connect(self._on_card_clicked)
        self.pad.canvas.pen_down.connect(self._on_pen_down)
        self.pad.redrawn.connect(self.parse)
        self.pad.edited.connect(self._on_edited)
        self.edit.chains_asked.connect(self._start_chains)
        self.views.currentChanged.connect(self._on_view_changed)
        self.pad.show_example(next(iter(drawings.values())))
        self._on_view_changed()

    @property
    def playhead(self) -> Playhead:
        return (self.replay, self.chains, self.edit)[self.views.currentIndex()].playhead

    def open(self, drawing: Drawing) -> None:
        self.pad.change(partial(self.pad.sketch.replace, drawing))

    def parse(self) -> None:
        """Until the parses come, the drawing shows alone: what was on screen was of another."""
        self._engine.cancel(Lane.PARSE)
        drawing = self.pad.sketch.drawing
        self.cards[0].show_picture(
            Scene(drawing).picture(drawing.paths) if drawing.paths else None, strokes_text(len(drawing.paths))
        )
        self._show_nothing("Parsing…" if drawing.paths else _NOTHING)
        self.status.emit("")
        if drawing.paths:
            work = partial(jobs.parse, drawing, self.plain.isChecked())
            self._engine.submit(Lane.PARSE, Job(work, self._show_parses, self._on_end))

    def changeEvent(self, event: QEvent) -> None:
        if event.type() == QEvent.Type.PaletteChange:
            self._paint_icons()

    def _paint_icons(self) -> None:
        for command, drawing in self.examples.items():
            command.setIcon(drawing_icon(drawing.paths, self.palette()))

    def _lay_out(self) -> None:
        examples = [button(command) for command in self.examples]
        for example in examples:
            example.setAutoRaise(True)
            example.setIconSize(QSize(32, 32))
        scores = column((self.scores, 1), row(check_box(self.plain), 1, button(self.score)))
        replay = holding(row((self.replay, 1), scores, spacing=8))
        for view, name in ((replay, "Replay"), (self.chains, "Chains"), (self.edit, "Edit")):
            view.setContentsMargins(0, 6, 0, 0)
            self.views.addTab(view, name)
        self._shelves.addWidget(holding(row(*self.cards)))
        self._shelves.addWidget(self.chains.gallery)
        self._top = row(
            column(label("Try", "Example characters", bold=True), *examples, 1), self.pad, (self.views, 5), spacing=8
        )
        self._whole = column((self._top, 5), (self._shelves, 2), spacing=8, margin=9)
        self.setLayout(self._whole)

    def _on_view_changed(self) -> None:
        """The chains need the room, and have a gallery of their own."""
        chains = self.views.currentWidget() is self.chains
        # A stack is as wide as its widest page, even a hidden one, unless that is told to ask for nothing.
        policy = QSizePolicy.Policy.Preferred if chains else QSizePolicy.Policy.Ignored
        self.chains.setSizePolicy(policy, policy)
        self._top.setStretchFactor(self.pad, 0 if chains else 3)
        self._whole.setStretchFactor(self._top, 7 if chains else 5)
        self._shelves.setCurrentIndex(int(chains))
        self.view_changed.emit()

    def _on_pen_down(self) -> None:
        self._engine.cancel(Lane.PARSE)
        self.chains.clear("Parsing…")
        self.replay.playhead.seek(self.replay.playhead.end)

    def _on_edited(self) -> None:
        """Undo may have changed an edit, which must not happen out of sight."""
        self.views.setCurrentWidget(self.edit)

    def _show_nothing(self, message: str) -> None:
        self.shown = None
        for card in self.cards[1:]:
            card.show_picture(None)
        self.cards[1].setChecked(True)
        self.pad.canvas.show_parse(())
        self.scores.show_scores(None)
        self.score.setEnabled(False)
        for view in (self.replay, self.chains, self.edit):
            view.clear(message)

    def _show_parses(self, shown: jobs.ShownParses) -> None:
        self._show_nothing("Parsing…")
        self.shown, refined = shown, shown.result.refined
        for card, each in zip(self.cards[1:], shown.parses, strict=False):
            note = "\N{CHECK MARK} same as yours" if each.is_yours else strokes_text(len(each.parse.strokes))
            # A draft's weights would leave out the segmentations that are still to come.
            card.setText(percent_text(each.parse.weight) if refined else "…")
            card.setToolTip(_WEIGHT_TIP)
            card.show_picture(each.picture, note, [each.parse.weight] * refined)
        self._choose(1)
        if refined:
            self.chains.offer(shown)
            self._play()
        self.status.emit(_verdict(shown) if refined else "Refining…")

    def _on_end(self, outcome: Outcome, message: str) -> None:
        if outcome is Outcome.FAILED:
            self._show_nothing(message)
            self.status.emit("")

    def _on_card_clicked(self, index: int) -> None:
        self._choose(index)
        if self.edit.isVisible():
            self.edit.start_over()
        self._play()

    def _play(self) -> None:
        if self.replay.isVisible():
            self.replay.playhead.play()

    def _choose(self, index: int) -> None:
        """Card 0 is the user's own strokes."""
        shown, title = self.shown, _title(index)
        if picture := self.cards[index].picture:
            self.replay.show_picture(picture, title)
        self.scores.show_scores(shown, index - 1 if index else None)
        self.score.setEnabled(True)
        self.pad.canvas.show_parse(shown.parses[index - 1].on_page if shown and index else ())
        if shown and shown.result.refined:
            strokes = shown.parses[index - 1].parse.strokes if index else shown.yours
            self.edit.offer(shown, HandEdit(title, strokes, strokes))

    def _score(self) -> None:
        index, edit = self._group.checkedId(), self.edit.edit
        if edit and self.edit.isVisible():
            self.score_asked.emit(edit.strokes, self.edit.title.text())
        elif self.shown and index:
            self.score_asked.emit(self.shown.parses[index - 1].parse.strokes, _title(index))
        else:
            self.score_asked.emit(self.pad.sketch.drawing, _title(0))

    def _start_chains(self, strokes: "Type") -> None:
        self.chains.start(strokes)
        self.views.setCurrentWidget(self.chains)


def _title(card: int) -> str:
    return f"Parse {card}" if card else "Your strokes"


def _verdict(shown: jobs.ShownParses) -> str:
    if shown.parses[0].parse.fit < _POOR_FIT:
        return "No parse fits this ink well: its lines run together. Try a simpler or more open character."
    for rank, each in enumerate(shown.parses, 1):
        if each.is_yours:
            return f"Parse {rank} has the strokes, order and directions that were really drawn."
    return "None of these parses has the strokes, order and directions that were really drawn."
