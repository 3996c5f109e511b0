"""A parse with handles: click a stroke to select it, and drag its control points."""

import numpy as np
from PySide6.QtCore import Qt, Signal
from PySide6.QtGui import QMouseEvent

from gns_studio.core.geometry import Points
from gns_studio.gui.painting import Screen, square_of
from gns_studio.gui.sheet import Sheet
from gns_studio.model.prior import Type
from gns_studio.plot.marks import draw_controls, draw_picture
from gns_studio.plot.picture import Picture, View, stroke_colour
from gns_studio.plot.scene import Scene

_GRAB = 7
"""How near to a handle a press takes it, in screen pixels."""
_REACH = 0.41
"""Of a handle from the middle, as a share of the square. The hint lies beyond."""
_HINT = "Click a stroke to select it and mark a place. Drag its control points."


class StrokeEditor(Sheet):
    marked = Signal()
    dragged = Signal(int, object)
    """A control point of the selected stroke, and its new place in the model's frame."""
    dropped = Signal()

    def __init__(self) -> None:
        super().__init__("The parse being edited")
        self.strokes: Type = ()
        self.selected = 0
        self._share = 0.5
        self._held: int | None = None

    @property
    def place(self) -> int:
        """The marked row of the selected stroke's curve."""
        return round(self._share * (len(self.strokes[self.selected].curve) - 1))

    def show_strokes(self, scene: Scene, strokes: Type, selected: int) -> None:
        if selected != self.selected:
            self._share = 0.5
        self.strokes, self.selected = strokes, selected
        if self._held is None:
            # A line's control points lie well beyond its ends, and every handle must be within reach.
            reach = np.abs(scene.to_view(np.concatenate([stroke.controls for stroke in strokes])) - 0.5).max()
            view = View(0.5, 0.5, max(1.0, reach / _REACH))
            self._to_view, self._ink = scene.to_view.then(view.transform), view.scaled(scene.ink)
        self.show_message(None)

    def on_screen(self, points: Points) -> Points:
        """From the model's frame."""
        return square_of(self.square).at(self._to_view(points))

    def mousePressEvent(self, event: QMouseEvent) -> None:
        if self.message is not None or event.button() != Qt.MouseButton.LeftButton:
            return

        def distances(points: Points) -> np.ndarray:
            return np.linalg.norm(self.on_screen(points) - event.position().toTuple(), axis=1)

        to_handles = distances(self.strokes[self.selected].controls)
        if to_handles.min() <= _GRAB:
            self._held = int(to_handles.argmin())
        else:
            self.selected = int(np.argmin([distances(stroke.curve).min() for stroke in self.strokes]))
        curve = self.strokes[self.selected].curve
        self._share = int(distances(curve).argmin()) / max(len(curve) - 1, 1)
        self.update()
        self.marked.emit()

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        if self._held is not None and self.message is None:
            self.dragged.emit(self._held, self._to_view.inverse()(self.in_picture(event).clip(0, 1)))

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        if self._held is not None:
            self._held = None
            self.dropped.emit()

    def let_go(self) -> None:
        """The strokes have changed under the pointer."""
        self._held = None

    def paint(self, screen: Screen) -> None:
        stroke = self.strokes[self.selected]
        others = [index for index in range(len(self.strokes)) if index != self.selected]
        picture = Picture(tuple(self._to_view(each.curve) for each in self.strokes), self._ink, faded=others)
        draw_picture(screen, square_of(self.square), picture)
        draw_controls(screen, self.on_screen(stroke.controls), stroke_colour(self.selected))
        around = np.clip(self.place + np.arange(-1, 2), 0, len(stroke.curve) - 1)
        before, mark, after = self.on_screen(stroke.curve[around])
        heading = np.arctan2(*(after - before)[::-1])
        across = 12 * np.array([-np.sin(heading), np.cos(heading)])
        screen.lines([np.array([mark - across, mark + across])], "0.05", 2)
        self.paint_note(screen, _HINT)
