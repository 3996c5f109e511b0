"""A large view in which a character is drawn again, stroke by stroke."""

from PySide6.QtGui import QPainter

from gns_studio.gui.painting import paint_picture
from gns_studio.gui.playhead import Playhead, Timeline
from gns_studio.gui.sheet import Sheet
from gns_studio.plot.picture import PEN_PACE, Picture

_STEP = 0.08


class Replay(Sheet):
    def __init__(self, name: str) -> None:
        super().__init__(name)
        self.picture: Picture | None = None
        self.playhead = Playhead(self)
        self.playhead.changed.connect(self.update)

    def show_picture(self, picture: Picture, title: str) -> None:
        """Show it whole."""
        self.picture, ends = picture, picture.stroke_ends
        self.playhead.load(Timeline.of_strokes(title, ends, _STEP, PEN_PACE), ends[-1])
        self.show_message(None)

    def clear(self, message: str) -> None:
        self.picture = None
        self.playhead.load(None)
        self.show_message(message)

    def paint(self, painter: QPainter) -> None:
        assert self.picture
        paint_picture(painter, self.square, self.picture, self.palette(), self.playhead.position)
