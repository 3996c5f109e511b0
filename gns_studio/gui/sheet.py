"""A sheet of paper that shows something, or says why it does not."""

from collections.abc import Callable

import numpy as np
from PySide6.QtCore import QRectF, Qt
from PySide6.QtGui import QMouseEvent, QPainter, QPaintEvent
from PySide6.QtWidgets import QWidget

from gns_studio.core.geometry import Points
from gns_studio.gui.painting import NOTE, Screen, paint_sheet, square_of
from gns_studio.gui.widgets import Align
from gns_studio.plot.marks import Square, Surface

_FOOT = Align.AlignBottom | Align.AlignHCenter


class Sheet(QWidget):
    """Unless it has a message, it shows a scene that `plot` draws, or what a subclass paints."""

    def __init__(self, name: str, smallest: int = 200, tip: str = "") -> None:
        super().__init__(toolTip=tip, accessibleName=name)
        self.setMinimumSize(smallest, smallest)
        # A click takes the keys from a spin box, so that Space and the arrows reach the transport bar again.
        self.setFocusPolicy(Qt.FocusPolicy.ClickFocus)
        self.message: str | None = ""

    @property
    def square(self) -> QRectF:
        """Where a picture goes."""
        square = square_of(QRectF(self.contentsRect()))
        return QRectF(*square, square.side)

    def show_scene(self, draw: Callable[[Surface, Square], None], hint: str = "") -> None:
        self._draw_scene, self._scene_hint = draw, hint
        self.show_message(None)

    def show_message(self, message: str | None) -> None:
        self.message = message
        self.setAccessibleDescription(message or "")
        self.update()

    def in_picture(self, event: QMouseEvent) -> Points:
        """The pointer's place, from 0 to 1 across the picture."""
        return np.array((event.position() - self.square.topLeft()).toTuple()) / self.square.width()

    def paint(self, screen: Screen) -> None:
        self._draw_scene(screen, square_of(self.square))
        self.paint_note(screen, self._scene_hint)

    def paint_note(self, screen: Screen, text: str, place: Align = _FOOT, colour: str = NOTE) -> None:
        screen.text(QRectF(self.rect()).adjusted(10, 7, -10, -7), text, place | Qt.TextFlag.TextWordWrap, colour)

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            paint_sheet(painter, QRectF(self.rect()), self.palette())
            screen = Screen(painter, self.palette())
            self.paint(screen) if self.message is None else self.paint_note(screen, self.message, Align.AlignCenter)
