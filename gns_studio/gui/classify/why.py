"""A class's program bending onto the query, stroke by stroke, and where it fails to fit."""

import numpy as np
from PySide6.QtCore import QPointF, Qt
from PySide6.QtGui import QColor, QPainter, QPainterPath

from gns_studio.gui.painting import on_screen, paint_picture
from gns_studio.gui.playhead import Playhead, Timeline
from gns_studio.gui.sheet import Sheet
from gns_studio.inference.matching.results import Fit, Glyph
from gns_studio.plot.bending import MISFIT_COLOUR, MISFIT_SIZE, Bending

_STROKES_A_SECOND, _STEP = 1.4, 0.1


class Why(Sheet):
    def __init__(self) -> None:
        super().__init__("The class's strokes, bent onto the query")
        self.bending: Bending | None = None
        self.playhead = Playhead(self)
        self.playhead.changed.connect(self.update)

    def show_fit(self, label: str, query: Glyph, fit: Fit) -> None:
        """Show it bent, unless it is in view already."""
        if self.bending and self.bending.fit is fit:
            return
        self.bending, count = Bending(query, fit), len(fit.token)

        def caption(moment: float) -> str:
            return f"{label}: stroke {max(int(np.ceil(moment)), 1)} of {count}"

        steps, ends = np.arange(0, count, _STEP), np.arange(count + 1)
        self.playhead.load(Timeline(count, steps, "Moment", ends, "Stroke", _STROKES_A_SECOND, caption, True), count)
        self.show_message(None)

    def clear(self, message: str) -> None:
        self.bending = None
        self.playhead.load(None)
        self.show_message(message)

    def paint(self, painter: QPainter) -> None:
        assert self.bending
        square, moment = self.square, self.playhead.position
        misfits = on_screen(self.bending.misfits, square).tolist() if moment == self.playhead.end else []
        colour, radius = QColor(MISFIT_COLOUR), MISFIT_SIZE * square.width()
        colour.setAlphaF(0.3)
        paint_picture(painter, square, self.bending.picture(moment), self.palette())
        marks = QPainterPath()
        marks.setFillRule(Qt.FillRule.WindingFill)
        for x, y in misfits:
            marks.addEllipse(QPointF(x, y), radius, radius)
        painter.fillPath(marks, colour)
        note = "Grey is the query." + " Pink is ink that only one of them has." * bool(misfits)
        self.paint_note(painter, note, Qt.AlignmentFlag.AlignBottom | Qt.AlignmentFlag.AlignHCenter)
