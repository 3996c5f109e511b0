"""One trace of the prior, choice by choice: the character so far, the surprises, and what the prior has in mind."""

import numpy as np
from PySide6.QtCore import QRectF, Qt, Signal
from PySide6.QtGui import QFontDatabase, QMouseEvent, QPalette
from PySide6.QtWidgets import QGridLayout, QWidget

from gns_studio.gui.painting import Screen, Sheet
from gns_studio.gui.transport import Playhead, Timeline
from gns_studio.gui.widgets import Align, column, described, detail, holding, label, row, value_row
from gns_studio.plot.marks import MUTED
from gns_studio.plot.part_story import shown_choice
from gns_studio.plot.story import FACTS, STRIP, STRIP_MARGIN, ShownChoice, Story, program
from gns_studio.plot.words import NO_VALUE

_CHOICES_A_SECOND = 3.0
_ACTIVE = QPalette.ColorGroup.Active
_SURPRISE_TIP = (
    "How much less likely a value was than the model expected its own to be, in nats: "
    "minus its log probability, less the entropy"
)
_LEGEND = "Violet: where it may go. Grey: still to come."
_PROGRAM_TIP = "C is the canvas, and h any other memory. The lit line makes this choice."
_PANE_TIPS = {
    "Canvas memory": "All that the networks know of earlier strokes: 28 by 28 cells",
    "Attention": "Where the stroke network looks on the canvas as it makes this choice",
    "Memory": "The finished parts, which are all that the networks know of the doodle",
    "Odds": "The likeliest options at this temperature. The one that was taken is in colour",
}
# In the order of `FACTS`.
_TIPS = (
    "Of this value under the prior at temperature 1, in nats. For a point it is a density per px²",
    "The sum of the log probabilities up to here",
    _SURPRISE_TIP,
    "The chance that the stroke ends here: as the prior learned it, and in brackets at the temperature of the draw",
    "The chance that the character on the canvas is finished. The temperature does not change it",
)


class StepThrough(QWidget):
    def __init__(self) -> None:
        super().__init__()
        self.story: Story | None = None
        self.stage, self.surprises, self.mind = _Stage(), _Surprises(), _Mind()
        self.playhead = Playhead(self)
        self.playhead.changed.connect(self._show)
        self.surprises.chosen.connect(self.playhead.seek)
        self.setLayout(row((column((self.stage, 1), detail(self.surprises)), 1), self.mind, spacing=8))

    @property
    def step(self) -> int:
        return round(self.playhead.position)

    def show_story(self, story: Story, title: str, step: int) -> None:
        self.story, count, part = story, len(story.trace.choices), "Part" if story.labels else "Stroke"

        def caption(position: float) -> str:
            return (
                f"{title}: {part.lower()} {story.parts[round(position)] + 1}, choice {round(position) + 1} of {count}"
            )

        starts = np.flatnonzero(np.diff(story.parts, prepend=-1))
        timeline = Timeline(count - 1, np.arange(count), "Choice", starts, part, _CHOICES_A_SECOND, caption)
        self.playhead.load(timeline, step)

    def clear(self, message: str) -> None:
        self.story = None
        self.playhead.load(None)
        self.stage.show_message(message)
        self.surprises.show_message("")
        self.mind.clear()

    def go_to_most_surprising(self) -> None:
        if self.story:
            self.playhead.seek(int(self.story.surprises.argmax()))

    def _show(self) -> None:
        if self.story:
            shown = shown_choice(self.story, self.step)
            for part in (self.stage, self.surprises, self.mind):
                part.show_choice(shown)


class _Stage(Sheet):
    clicked = Signal(object)
    """A point in the model's frame."""

    def __init__(self) -> None:
        super().__init__("The character as far as this choice")
        self.setCursor(Qt.CursorShape.CrossCursor)
        self.setContentsMargins(0, 0, 0, 2 * self.fontMetrics().height())  # For the hint.

    def show_choice(self, shown: ShownChoice) -> None:
        self._view = shown.story.view
        steered = "part goes" if shown.story.labels else "stroke starts"
        self.show_scene(shown.draw_stage, f"{_LEGEND}\nClick to steer: the next {steered} there.")

    def mousePressEvent(self, event: QMouseEvent) -> None:
        if self.message is None and event.button() == Qt.MouseButton.LeftButton:
            self.clicked.emit(self._view.transform.inverse()(self.in_picture(event)))


class _Surprises(Sheet):
    chosen = Signal(int)

    def __init__(self) -> None:
        super().__init__("Surprise at each choice", STRIP, f"{_SURPRISE_TIP}. Click a bar to go to its choice.")
        self.setFixedHeight(STRIP)

    def show_choice(self, shown: ShownChoice) -> None:
        self._shown = shown
        self.show_message(None)

    def mousePressEvent(self, event: QMouseEvent) -> None:
        if self.message is None:
            share = (event.position().x() - STRIP_MARGIN) / (self.width() - 2 * STRIP_MARGIN)
            self.chosen.emit(int(share * len(self._shown.story.surprises)))

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        self.mousePressEvent(event)

    def paint(self, screen: Screen) -> None:
        self._shown.draw_surprises(screen, 0, 0, self.width())
        self.paint_note(screen, self.accessibleName(), Align.AlignLeft)


class _Mind(QWidget):
    """The line of the program that makes a choice, its odds, and the memory and attention behind it."""

    def __init__(self) -> None:
        super().__init__()
        self.program = _ProgramText()
        self.headline = label(tip="This choice, and its value in pixels of the model's frame", bold=True)
        grid = QGridLayout()
        grid.setVerticalSpacing(1)
        grid.setContentsMargins(0, 0, 0, 0)
        self.facts = {name: value_row(grid, name, tip)[0] for name, tip in zip(FACTS, _TIPS, strict=True)}
        self.memory, self.attention = (Sheet(title, 60, _PANE_TIPS[title]) for title in ShownChoice.titles)
        maps = row()
        self._panes = {each: label(each.accessibleName()) for each in (self.memory, self.attention)}
        for each, title in self._panes.items():
            each.setContentsMargins(5, 5, 5, 5)
            each.setMaximumHeight(self.program.minimumWidth() // 2 - 3)
            maps.addLayout(column(title, (each, 100), 1, spacing=2))
        self.setLayout(column(self.program, self.headline, detail(holding(grid)), (maps, 100), 1, spacing=5))
        self.setFixedWidth(self.program.minimumWidth())

    def clear(self) -> None:
        self.headline.setText(NO_VALUE)
        self.program.light("")
        for cell in self.facts.values():
            cell.setText(NO_VALUE)
        self.memory.show_message("")
        self.attention.show_message("")

    def show_choice(self, shown: ShownChoice) -> None:
        choice, story = shown.choice, shown.story
        self.program.light(choice.name, story)
        self.headline.setText(shown.headline)
        for name, text in shown.facts.items():
            self.facts[name].setText(text)
        draws = (shown.draw_memory, shown.draw_attention)
        for (pane, heading), title, absent, draw in zip(
            self._panes.items(), shown.titles, shown.absent, draws, strict=True
        ):
            heading.setText(title)
            described(pane, title, _PANE_TIPS[title])
            pane.show_message(absent) if absent else pane.show_scene(draw)


class _ProgramText(Sheet):
    def __init__(self) -> None:
        super().__init__("The prior's program", tip=_PROGRAM_TIP)
        font = QFontDatabase.systemFont(QFontDatabase.SystemFont.FixedFont)
        font.setPointSizeF(self.font().pointSizeF())
        self.setFont(font)
        self.light("")
        self._line = self.fontMetrics().height() + 1
        self.setMinimumWidth(max(self.fontMetrics().horizontalAdvance(text) for _, text in self.lines) + 28)
        self.setFixedHeight(len(self.lines) * self._line + 16)

    def light(self, name: str, story: Story | None = None) -> None:
        self.lit, self.lines = name, program(story)
        self.show_message(None)

    def paint(self, screen: Screen) -> None:
        for index, (name, text) in enumerate(self.lines):
            line, colour = QRectF(6, 8 + index * self._line, self.width() - 12, self._line), "0" if name else MUTED
            if self.lit in name:
                screen.painter.fillRect(line, self.palette().color(_ACTIVE, QPalette.ColorRole.Highlight))
                colour = self.palette().color(_ACTIVE, QPalette.ColorRole.HighlightedText).name()
            screen.text(line.adjusted(6, 0, 0, 0), text, Align.AlignVCenter, colour)
