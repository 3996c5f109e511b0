"""Paint a trial: what is given, and the options to choose from."""

import math
from collections.abc import Mapping, Sequence

from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QPainter, QPaintEvent
from PySide6.QtWidgets import QWidget

from gns_studio.core.geometry import FRAME, Bitmap
from gns_studio.gui.painting import Screen, blend, paint_sheet, tinted
from gns_studio.plot.picture import OUTCOME_COLOURS

COLUMNS = 5
"""Of many options, and of many given characters."""
_ROWS, _WIDTH = 4, 7
"""In cells, what every layout fits in. A character is then the same size in all the tasks."""
_GAP, _PAD = 14, 4
_LARGEST = 1.5 * FRAME.size


class Board(QWidget):
    def __init__(self, name: str) -> None:
        super().__init__(accessibleName=name)
        self.setMinimumSize(420, 280)
        self.present()

    def present(
        self,
        given: Sequence[Bitmap] = (),
        options: Sequence[Bitmap] = (),
        captions: Sequence[str] = (),
        marks: Mapping[int, bool] | None = None,
    ) -> None:
        """Each option is a stack of images, for a square grid. Those with `marks` are framed as right or wrong."""
        self.given, self.options, self.captions, self.marks = given, options, captions, marks or {}
        self.lit: int | None = None
        self.update()

    def places(self) -> tuple[QRectF, list[QRectF]]:
        """The given characters' sheet, and each option's. A few options go below it, and many beside it."""
        cell, count, caption = self._cell(), len(self.options), self.fontMetrics().height() + _PAD
        side = cell * math.ceil(math.sqrt(max(map(len, self.options), default=1))) + 2 * _PAD
        rows = math.ceil(len(self.given) / COLUMNS)
        given = QRectF(0, 0, cell * min(len(self.given), COLUMNS) + 2 * _PAD, cell * rows + 2 * _PAD if rows else 0)
        if count > COLUMNS:
            options = [QRectF(at % COLUMNS * side, at // COLUMNS * side, side, side) for at in range(count)]
            given.moveCenter(QPointF(-side, options[-1].bottom() / 2))
            whole = given.united(QRectF(0, 0, COLUMNS * side, options[-1].bottom()))
        else:
            step = side + 3 * _GAP
            options = [QRectF(at * step, 0, side, side) for at in range(count)]
            whole = QRectF(0, 0, count * step - 3 * _GAP, side + caption)
            given.moveBottomLeft(QPointF(whole.center().x() - given.width() / 2, -_GAP if rows else 0))
            whole = whole.united(given)
        shift = QRectF(self.rect()).center() - whole.center()
        return given.translated(shift), [each.translated(shift) for each in options]

    def option_at(self, point: QPointF) -> int | None:
        return next((index for index, place in enumerate(self.places()[1]) if place.contains(point)), None)

    def paintEvent(self, event: QPaintEvent) -> None:
        given, options = self.places()
        with QPainter(self) as painter:
            painter.setRenderHint(QPainter.RenderHint.SmoothPixmapTransform)
            if len(self.given):
                self._paint_grid(painter, given, self.given, lit=False)
            for index, (place, images) in enumerate(zip(options, self.options, strict=True)):
                self._paint_grid(painter, place, list(images), index == self.lit)
            for index, right in self.marks.items():
                colour = OUTCOME_COLOURS["accepted" if right else "rejected"]
                Screen(painter, self.palette()).outline(options[index].adjusted(2, 2, -2, -2), colour, 3, not right)
            painter.setPen(self.palette().windowText().color())
            for place, caption in zip(options, self.captions, strict=False):
                below = QRectF(place.bottomLeft(), place.size()).adjusted(-1.5 * _GAP, _PAD, 1.5 * _GAP, 0)
                painter.drawText(below, Qt.AlignmentFlag.AlignHCenter, caption)

    def _cell(self) -> int:
        spare = max(4 * _PAD + _GAP + self.fontMetrics().height() + _PAD, 2 * _PAD * _ROWS)
        return int(min((self.height() - spare) / _ROWS, self.width() / _WIDTH - 2 * _PAD, _LARGEST))

    def _paint_grid(self, painter: QPainter, place: QRectF, images: Sequence[Bitmap], lit: bool) -> None:
        """Cells start on whole pixels, so that the two sides are sampled alike."""
        cell = self._cell()
        paint_sheet(painter, place, self.palette(), chosen=lit)
        columns, corner = round((place.width() - 2 * _PAD) / cell), place.topLeft().toPoint()
        for index, image in enumerate(images):
            x, y = corner.x() + _PAD + index % columns * cell, corner.y() + _PAD + index // columns * cell
            painter.drawImage(QRectF(x, y, cell, cell), tinted(image.astype(float), blend(self.palette(), 0.88)))
