"""One trace of the prior, choice by choice."""

import numpy as np
from PySide6.QtWidgets import QWidget

from gns_studio.gui.imagine.mind import MindPanel
from gns_studio.gui.imagine.stage import Stage
from gns_studio.gui.imagine.surprises import SurpriseStrip
from gns_studio.gui.playhead import Playhead, Timeline
from gns_studio.gui.widgets import column, row
from gns_studio.plot.story import Story

_CHOICES_A_SECOND = 3.0


class StepThrough(QWidget):
    def __init__(self) -> None:
        super().__init__()
        self.story: Story | None = None
        self.stage, self.surprises, self.mind = Stage(), SurpriseStrip(), MindPanel()
        self.playhead = Playhead(self)
        self.playhead.changed.connect(self._show)
        self.surprises.chosen.connect(self.playhead.seek)
        self.setLayout(row((column((self.stage, 1), self.surprises), 1), self.mind, spacing=8))

    @property
    def step(self) -> int:
        return round(self.playhead.position)

    def show_story(self, story: Story, title: str, step: int) -> None:
        self.story, count = story, len(story.trace.choices)

        def caption(position: float) -> str:
            return f"{title}: stroke {story.strokes[round(position)] + 1}, choice {round(position) + 1} of {count}"

        starts = np.flatnonzero(np.diff(story.strokes, prepend=-1))
        timeline = Timeline(count - 1, np.arange(count), "Choice", starts, "Stroke", _CHOICES_A_SECOND, caption)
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
            for part in (self.stage, self.surprises, self.mind):
                part.show_step(self.story, self.step)
