"""A large view in which something is drawn again, stroke by stroke."""

from functools import partial

import numpy as np

from gns_studio.gui.painting import Sheet
from gns_studio.gui.transport import Playhead, Timeline
from gns_studio.inference.matching.results import Fit, Glyph
from gns_studio.plot.marks import draw_picture
from gns_studio.plot.picture import PEN_PACE, Picture
from gns_studio.plot.scene import Bending

_PEN_STEP, _BEND_STEP, _BENDS_A_SECOND = 0.08, 0.1, 1.4
_NUMBERED = "Each stroke has a colour, and runs from its number to its arrow."
_NAMED = "Each name has a colour. Dashes lead from a part to the one that it hangs on."


class Replay(Sheet):
    """Of a character as its pen moved, or of a class's strokes as they bend onto a query."""

    def __init__(self, name: str) -> None:
        super().__init__(name)
        self.shown: Picture | Bending | None = None
        self.playhead = Playhead(self)
        self.playhead.changed.connect(self._show_moment)

    def show_picture(self, picture: Picture, title: str) -> None:
        """Show it whole."""
        self.shown, ends = picture, picture.stroke_ends
        self.playhead.load(Timeline.of_strokes(title, ends, _PEN_STEP, PEN_PACE), ends[-1])

    def show_fit(self, label: str, query: Glyph, fit: Fit) -> None:
        """Show it bent, unless it is in view already."""
        if not (isinstance(self.shown, Bending) and self.shown.fit is fit):
            self.shown, ends = Bending(query, fit), np.arange(len(fit.token)) + 1
            self.playhead.load(Timeline.of_strokes(label, ends, _BEND_STEP, _BENDS_A_SECOND), ends[-1])

    def clear(self, message: str) -> None:
        self.shown = None
        self.playhead.load(None)
        self.show_message(message)

    def _show_moment(self) -> None:
        moment = self.playhead.position
        if isinstance(self.shown, Picture):
            legend = _NAMED if self.shown.labels else _NUMBERED
            self.show_scene(partial(draw_picture, picture=self.shown, moment=moment), legend)
        elif self.shown:
            pink = " Pink is ink that only one of them has." * bool(len(self.shown.misfits(moment)))
            self.show_scene(
                partial(self.shown.draw, moment=moment),
                f"The class's strokes, in colour, bend onto the grey query.{pink}",
            )
