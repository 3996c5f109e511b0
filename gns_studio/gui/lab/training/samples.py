"""What the networks imagine so far."""

import math

from PySide6.QtCore import QRectF
from PySide6.QtGui import QPainter

from gns_studio.core import records
from gns_studio.gui.painting import blend, tinted
from gns_studio.gui.sheet import Sheet

_NONE_YET = "Samples appear here after each epoch."


class Samples(Sheet):
    def __init__(self) -> None:
        super().__init__("Samples", smallest=160)
        self.setToolTip("Always drawn with the same random numbers, so what changes is what the networks have learned")
        self.show_sheet(None)

    def show_sheet(self, sheet: records.Sheet | None) -> None:
        self.sheet = sheet if sheet and sheet.groups and len(sheet.groups[0].images) else None
        self.show_message(None if self.sheet else _NONE_YET)

    def paint(self, painter: QPainter) -> None:
        assert self.sheet
        images = self.sheet.groups[0].images
        square, columns = self.square.adjusted(6, 6, -6, -6), math.ceil(math.sqrt(len(images)))
        side = square.width() / columns
        painter.setRenderHint(QPainter.RenderHint.SmoothPixmapTransform)
        for index, image in enumerate(images):
            cell = QRectF(square.left() + index % columns * side, square.top() + index // columns * side, side, side)
            painter.drawImage(cell, tinted(image.astype(float), blend(self.palette(), 0.88)))
