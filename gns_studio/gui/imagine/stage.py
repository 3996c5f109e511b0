"""The large picture of one choice: the character so far, the distribution and the value drawn."""

import numpy as np
from PySide6.QtCore import QPointF, QRectF, Qt, Signal
from PySide6.QtGui import QColor, QMouseEvent, QPainter, QPen

from gns_studio.gui.painting import (
    DENSITY,
    blend,
    on_screen,
    paint_controls,
    paint_frame,
    paint_picture,
    square_in,
    tinted,
)
from gns_studio.gui.sheet import Sheet
from gns_studio.plot.picture import Picture, stroke_colour
from gns_studio.plot.story import Story

_HINT = "Click to steer: the next stroke starts there"


class Stage(Sheet):
    clicked = Signal(object)
    """A point in the model's frame."""

    def __init__(self) -> None:
        super().__init__("The character as far as this choice")
        self.setCursor(Qt.CursorShape.CrossCursor)
        self._story: Story | None = None

    @property
    def square(self) -> QRectF:
        """Clear of the hint beneath it."""
        return square_in(QRectF(self.rect()).adjusted(0, 0, 0, -self.fontMetrics().height()))

    def show_step(self, story: Story, step: int) -> None:
        self._story, self._step = story, step
        density = story.density(step)
        # The square root lets the lesser modes show beside a sharp peak.
        self._density = None if density is None else tinted(0.8 * np.sqrt(density / (density.max() or 1)), DENSITY)
        self.show_message(None)

    def mousePressEvent(self, event: QMouseEvent) -> None:
        if self._story and self.message is None and event.button() == Qt.MouseButton.LeftButton:
            self.clicked.emit(self._story.view.transform.inverse()(self.in_picture(event)))

    def paint(self, painter: QPainter) -> None:
        assert self._story
        story, step, square, palette = self._story, self._step, self.square, self.palette()
        view, choice = story.view, story.trace.choices[step]
        paint_frame(painter, square, view, story.frame, palette)
        paint_picture(painter, square, Picture((), view.scaled(story.curves)), palette)
        if self._density:
            painter.setRenderHint(QPainter.RenderHint.SmoothPixmapTransform)
            painter.drawImage(square, self._density)
        paint_picture(painter, square, Picture(view.scaled(story.so_far(step))), palette)
        if choice.name != "stop":
            controls = on_screen(view.transform(story.controls(step)), square)
            paint_controls(painter, controls, QColor(stroke_colour(story.strokes[step])), palette)
            if choice.name != "end":
                painter.setBrush(Qt.BrushStyle.NoBrush)
                painter.setPen(QPen(blend(palette, 0.95), 2))
                painter.drawEllipse(QPointF(*controls[-1]), 8, 8)
        self.paint_note(painter, _HINT, Qt.AlignmentFlag.AlignBottom | Qt.AlignmentFlag.AlignHCenter)
