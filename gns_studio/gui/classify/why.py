"""A class's program bending onto the query, stroke by stroke, and where it fails to fit."""

from functools import partial

import numpy as np

from gns_studio.gui.playhead import Playhead, Timeline
from gns_studio.gui.sheet import Sheet
from gns_studio.inference.matching.results import Fit, Glyph
from gns_studio.plot.scene import Bending

_STROKES_A_SECOND, _STEP = 1.4, 0.1


class Why(Sheet):
    def __init__(self) -> None:
        super().__init__("The class's strokes, bent onto the query")
        self.bending: Bending | None = None
        self.playhead = Playhead(self)
        self.playhead.changed.connect(self._show_moment)

    def show_fit(self, label: str, query: Glyph, fit: Fit) -> None:
        """Show it bent, unless it is in view already."""
        if not (self.bending and self.bending.fit is fit):
            self.bending, ends = Bending(query, fit), np.arange(len(fit.token)) + 1
            self.playhead.load(Timeline.of_strokes(label, ends, _STEP, _STROKES_A_SECOND), ends[-1])

    def clear(self, message: str) -> None:
        self.bending = None
        self.playhead.load(None)
        self.show_message(message)

    def _show_moment(self) -> None:
        if self.bending:
            moment = self.playhead.position
            pink = " Pink is ink that only one of them has." * bool(len(self.bending.misfits(moment)))
            self.show_scene(partial(self.bending.draw, moment=moment), f"Grey is the query.{pink}")
