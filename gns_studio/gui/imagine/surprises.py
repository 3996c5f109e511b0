"""A bar for each choice of a trace, as tall as it was surprising."""

from PySide6.QtCore import QRectF, Qt, Signal
from PySide6.QtGui import QColor, QMouseEvent, QPainter

from gns_studio.gui.painting import blend
from gns_studio.gui.sheet import Sheet
from gns_studio.plot.picture import stroke_colour
from gns_studio.plot.story import Story

SURPRISE_TIP = (
    "How much less likely a value was than the model expected its own to be, in nats: "
    "minus its log probability, less the entropy"
)
_FULL_HEIGHT = 5.0
"""In nats, unless some choice was more surprising still."""


class SurpriseStrip(Sheet):
    chosen = Signal(int)

    def __init__(self) -> None:
        super().__init__("Surprise at each choice", smallest=70)
        self.setFixedHeight(70)
        self.setToolTip(f"{SURPRISE_TIP}. Click a bar to go to its choice.")
        self._story: Story | None = None

    def show_step(self, story: Story, step: int) -> None:
        self._story, self._step = story, step
        self.show_message(None)

    def mousePressEvent(self, event: QMouseEvent) -> None:
        if self._story and self.message is None:
            self.chosen.emit(
                int((event.position().x() - self._area.left()) / self._area.width() * len(self._story.strokes))
            )

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        self.mousePressEvent(event)

    @property
    def _area(self) -> QRectF:
        return QRectF(self.rect()).adjusted(10, 6, -10, -7)

    def paint(self, painter: QPainter) -> None:
        assert self._story
        surprises, area = self._story.surprises, self._area
        width, top = area.width() / len(surprises), max(_FULL_HEIGHT, surprises.max())
        painter.fillRect(
            QRectF(area.left() + self._step * width, area.top(), width, area.height()), blend(self.palette(), 0.14)
        )
        for step, (surprise, stroke) in enumerate(zip(surprises, self._story.strokes, strict=True)):
            height = 2 + max(surprise, 0) / top * (area.height() - self.fontMetrics().height() - 2)
            bar = QRectF(area.left() + (step + 0.15) * width, area.bottom() - height, 0.7 * width, height)
            painter.fillRect(bar, QColor(stroke_colour(stroke)))
        self.paint_note(painter, "Surprise at each choice", Qt.AlignmentFlag.AlignTop | Qt.AlignmentFlag.AlignLeft)
