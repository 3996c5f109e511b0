"""The page that the user draws on, with a mouse, a pen or a finger."""

from collections.abc import Sequence

import numpy as np
from PySide6.QtCore import QElapsedTimer, QEvent, QRectF, Qt, Signal
from PySide6.QtGui import QEventPoint, QInputDevice, QPointerEvent, QSinglePointEvent, QTabletEvent

from gns_studio.api.sketch import PEN_WIDTH
from gns_studio.core.geometry import FRAME, Drawing, Points
from gns_studio.gui.painting import INK, Screen, Sheet, square_of
from gns_studio.gui.widgets import Align
from gns_studio.plot.marks import draw_frame
from gns_studio.plot.picture import Picture, View

_Type = QEvent.Type
_PRESSES = {_Type.MouseButtonPress, _Type.MouseButtonDblClick, _Type.TabletPress, _Type.TouchBegin}
_MOVES = {_Type.MouseMove, _Type.TabletMove, _Type.TouchUpdate}
_RELEASES = {_Type.MouseButtonRelease, _Type.TabletRelease, _Type.TouchEnd, _Type.TouchCancel}


class Canvas(Sheet):
    """Coordinates are those of a page of 105x105 units."""

    pen_down = Signal()
    pen_up = Signal(object)
    """A `Drawing` of the one stroke."""

    def __init__(self, framed: bool = False) -> None:
        """With `framed`, the edge of the page shows: for drawings that are not rescaled, it is the model's frame."""
        super().__init__("Drawing canvas")
        self._framed, self.message = framed, None
        self.setAttribute(Qt.WidgetAttribute.WA_AcceptTouchEvents)
        self.setCursor(Qt.CursorShape.CrossCursor)
        self._paths: Sequence[Points] = ()
        self._parse = Picture(())
        self._hint = ""
        self._stroke: list[tuple[float, ...]] = []
        self._pointer = (0, 0)
        self._clock = QElapsedTimer()
        self.start_clock(0)

    @property
    def page(self) -> QRectF:
        """Where the page lies on screen. Ink may stray beside it, and then still shows in a narrower window."""
        reach = np.abs(np.concatenate([[(0, 0)], *self._paths]) - FRAME.centre).max(0) + 0.5
        side = FRAME.size * min(self.width() / reach[0], self.height() / reach[1]) / 2 - 14 * self._framed
        return QRectF((self.width() - side) / 2, (self.height() - side) / 2, side, side)

    def start_clock(self, milliseconds: float) -> None:
        self._clock.start()
        self._started_at = milliseconds

    def show_ink(self, paths: Sequence[Points], hint: str = "") -> None:
        self._paths, self._parse, self._hint = paths, Picture(()), hint
        self.update()

    def show_parse(self, parse: Picture) -> None:
        """Its strokes are on the page."""
        self._parse = parse
        self.update()

    def event(self, event: QEvent) -> bool:
        if not (isinstance(event, QPointerEvent) and event.type() in _PRESSES | _MOVES | _RELEASES):
            return super().event(event)
        # macOS reports the fingers on a trackpad as touches too, even while they scroll. Its clicks come as a mouse's.
        if isinstance(event, QSinglePointEvent) or event.deviceType() == QInputDevice.DeviceType.TouchScreen:
            self._follow(event)
        event.accept()  # Or a pen or a finger would arrive a second time, as a mouse.
        return True

    def _follow(self, event: QPointerEvent) -> None:
        """One pointer draws at a time, so that a palm or a second finger leaves no ink."""
        device = event.device().systemId()
        # A mouse or a pen reports all its buttons alike, and only the first one draws.
        button = event.button() if isinstance(event, QSinglePointEvent) else Qt.MouseButton.LeftButton
        if event.type() not in _MOVES and button != Qt.MouseButton.LeftButton:
            return
        if not self._stroke:
            if event.type() in _PRESSES:
                self._pointer = (device, event.point(0).id())
                self._add(event.point(0))
                self.pen_down.emit()
            return
        point = next((point for point in event.points() if (device, point.id()) == self._pointer), None)
        if point is not None:
            self._add(point)
        if event.type() == _Type.TouchCancel or (point is not None and point.state() == QEventPoint.State.Released):
            stroke, self._stroke = np.array(self._stroke), []
            feels = isinstance(event, QTabletEvent)
            self.pen_up.emit(Drawing([stroke[:, :2]], [stroke[:, 2]], pressures=[stroke[:, 3]] * feels))

    def _add(self, point: QEventPoint) -> None:
        page, position = self.page, point.position()
        inside = np.clip((position.x(), position.y()), 0, (self.width(), self.height()))
        x, y = ((inside - (page.left(), page.top())) * FRAME.size / page.width() - 0.5).tolist()
        if not self._stroke or self._stroke[-1][:2] != (x, y):
            self._stroke.append((x, y, self._started_at + self._clock.elapsed(), point.pressure()))
            self.update()

    def paint(self, screen: Screen) -> None:
        page, scale = square_of(self.page), self.page.width() / FRAME.size
        if self._framed:
            draw_frame(screen, page, View.of(FRAME), FRAME)
        if not self._stroke:
            self.paint_note(
                screen, self._hint, Align.AlignHCenter | (Align.AlignBottom if self._paths else Align.AlignVCenter)
            )
        under_way = [np.array(self._stroke)[:, :2]] if self._stroke else []
        screen.lines(
            [page.at((path + 0.5) / FRAME.size) for path in (*self._paths, *under_way)], INK, scale * PEN_WIDTH
        )
        for index, stroke in enumerate(() if self._stroke else self._parse.strokes):
            screen.lines([page.at((stroke + 0.5) / FRAME.size)], self._parse.colour(index), 0.55 * scale * PEN_WIDTH)
