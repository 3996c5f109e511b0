"""A canvas with its undo history and its buttons."""

from collections.abc import Callable
from functools import partial

from PySide6.QtCore import Signal
from PySide6.QtGui import QKeySequence
from PySide6.QtWidgets import QWidget

from gns_studio.gui.canvas import Canvas
from gns_studio.gui.widgets import action, button, column, label, row
from gns_studio.ink.drawing import Drawing
from gns_studio.ink.geometry import Floats, Points
from gns_studio.session.sketch import Sketch


class SketchPad(QWidget):
    redrawn = Signal()
    """The drawing is another."""
    edited = Signal()
    """The drawing is the same, and the parse edited by hand is another."""

    def __init__(self, title: str, invitation: str, framed: bool = False) -> None:
        super().__init__()
        self.sketch, self.canvas = Sketch(), Canvas(framed)
        self._invitation = invitation
        self._example: Drawing | None = None
        keys = QKeySequence.StandardKey
        self.undo = action(self, "&Undo", partial(self.change, self.sketch.undo), keys.Undo)
        self.redo = action(self, "&Redo", partial(self.change, self.sketch.redo), keys.Redo)
        self.clear = action(self, "&Clear", partial(self.change, self.sketch.clear), keys.New, "Start a new character")
        self.commands = [self.undo, self.redo, self.clear]
        self.canvas.pen_down.connect(self._on_pen_down)
        self.canvas.pen_up.connect(self._on_pen_up)
        self.setLayout(column(row(label(title, bold=True), 1, *map(button, self.commands)), (self.canvas, 1)))
        self._show()

    def show_example(self, drawing: Drawing) -> None:
        """The user's first stroke replaces it."""
        self.sketch.replace(drawing)
        self._example = self.sketch.drawing
        self._show()

    def change(self, change: Callable[[], None]) -> None:
        before = self.sketch.drawing
        change()
        if self.sketch.drawing is before:
            self._enable()
            self.edited.emit()
        else:
            self._example = None
            self._show()
            self.redrawn.emit()

    def _on_pen_down(self) -> None:
        if self.sketch.drawing is self._example:
            self.canvas.show_ink(())

    def _on_pen_up(self, path: Points, times: Floats) -> None:
        self.change(partial(self.sketch.add_stroke, path, times, start_afresh=self.sketch.drawing is self._example))

    def _show(self) -> None:
        drawing = self.sketch.drawing
        hint = "This is an example. Draw here to replace it." if drawing is self._example else ""
        self.canvas.show_ink(drawing.paths, hint if drawing.paths else self._invitation)
        self._enable()

    def _enable(self) -> None:
        self.undo.setEnabled(self.sketch.can_undo)
        self.redo.setEnabled(self.sketch.can_redo)
        self.clear.setEnabled(bool(self.sketch.drawing.paths))
