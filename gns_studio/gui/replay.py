"""A large view in which a character is drawn again, stroke by stroke."""

import numpy as np
from PySide6.QtCore import QRectF, Qt, QVariantAnimation, Signal
from PySide6.QtGui import QPainter, QPaintEvent
from PySide6.QtWidgets import QWidget

from gns_studio.figures.picture import Picture
from gns_studio.gui.painting import blend, paint_picture, paint_sheet

_SECONDS_PER_VIEW = 0.9
"""How long the pen takes to cross the view at normal speed."""


class Replay(QWidget):
    """The view also keeps the place in its replay, which the transport bar shows and sets."""

    changed = Signal()

    def __init__(self, name: str) -> None:
        super().__init__()
        self.setAccessibleName(name)
        self.setMinimumSize(200, 200)
        self.picture: Picture | None = None
        self.title = ""
        self.moment = 0.0
        self._speed = 1.0
        self._message = ""
        self._animation = QVariantAnimation(self)
        self._animation.valueChanged.connect(self._advance)
        self._animation.finished.connect(self.changed)

    @property
    def duration(self) -> float:
        return float(self.picture.stroke_ends[-1]) if self.picture else 0.0

    @property
    def playing(self) -> bool:
        return self._animation.state() == QVariantAnimation.State.Running

    def show_picture(self, picture: Picture, title: str) -> None:
        """Show it whole."""
        self.picture, self.title = picture, title
        self.seek(self.duration)

    def show_message(self, message: str) -> None:
        self.picture, self.title, self._message = None, "", message
        self.setAccessibleDescription(message)
        self.seek(0)

    def play(self) -> None:
        """From here, or from the start if it is at the end."""
        self.seek(self.moment if self.moment < self.duration else 0)
        if self.picture:
            self._animation.setDuration(round(1000 * _SECONDS_PER_VIEW * (self.duration - self.moment) / self._speed))
            self._animation.setKeyValues([(0.0, self.moment), (1.0, self.duration)])
            self._animation.start()
            self.changed.emit()

    def seek(self, moment: float) -> None:
        """Pause at `moment`."""
        self._animation.stop()
        self._move(moment)

    def step(self, direction: int) -> None:
        """Pause at the end of the next stroke (1) or of the last one (-1)."""
        stops = np.array([0, *(self.picture.stroke_ends if self.picture else ())])
        beyond = stops[direction * (stops - self.moment) > 1e-9]
        self.seek(float(beyond[0 if direction > 0 else -1]) if len(beyond) else self.moment)

    def set_speed(self, speed: float) -> None:
        self._speed = speed
        if self.playing:
            self.play()

    def _advance(self, moment: float) -> None:
        if self.playing:  # A stopped animation also reports values, while it is being set up.
            self._move(moment)

    def _move(self, moment: float) -> None:
        self.moment = float(moment)
        self.update()
        self.changed.emit()

    def paintEvent(self, event: QPaintEvent) -> None:
        sheet = QRectF(self.rect())
        with QPainter(self) as painter:
            paint_sheet(painter, sheet, self.palette())
            if self.picture:
                paint_picture(painter, sheet, self.picture, self.palette(), self.moment)
            else:
                painter.setPen(blend(self.palette(), 0.7))
                flags = Qt.AlignmentFlag.AlignCenter | Qt.TextFlag.TextWordWrap
                painter.drawText(sheet.adjusted(24, 24, -24, -24), flags, self._message)
