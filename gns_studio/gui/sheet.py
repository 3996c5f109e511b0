"""A sheet of paper that shows something, or says why it does not."""

import numpy as np
from PySide6.QtCore import QRectF, Qt
from PySide6.QtGui import QMouseEvent, QPainter, QPaintEvent
from PySide6.QtWidgets import QWidget

from gns_studio.core.geometry import Points
from gns_studio.gui.painting import blend, paint_sheet, square_in


class Sheet(QWidget):
    """Subclasses paint in `paint`, which is called unless there is a message."""

    def __init__(self, name: str, smallest: int = 200) -> None:
        super().__init__()
        self.setAccessibleName(name)
        self.setMinimumSize(smallest, smallest)
        # A click takes the keys from a spin box, so that Space and the arrows reach the transport bar again.
        self.setFocusPolicy(Qt.FocusPolicy.ClickFocus)
        self.message: str | None = ""

    @property
    def square(self) -> QRectF:
        """Where a picture goes."""
        return square_in(QRectF(self.rect()))

    def show_message(self, message: str | None) -> None:
        self.message = message
        self.setAccessibleDescription(message or "")
        self.update()

    def in_picture(self, event: QMouseEvent) -> Points:
        """The pointer's place, from 0 to 1 across the picture."""
        return np.array((event.position() - self.square.topLeft()).toTuple()) / self.square.width()

    def paint(self, painter: QPainter) -> None:
        raise NotImplementedError

    def paint_note(self, painter: QPainter, text: str, place: Qt.AlignmentFlag) -> None:
        painter.setPen(blend(self.palette(), 0.62))
        painter.drawText(QRectF(self.rect()).adjusted(10, 7, -10, -7), place | Qt.TextFlag.TextWordWrap, text)

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            paint_sheet(painter, QRectF(self.rect()), self.palette())
            if self.message is None:
                self.paint(painter)
            else:
                self.paint_note(painter, self.message, Qt.AlignmentFlag.AlignCenter)
