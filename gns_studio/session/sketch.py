"""The character on the canvas and any parse of it edited by hand, with their undo history."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from gns_studio.ink.drawing import Drawing
from gns_studio.ink.geometry import CENTRE, SIZE, Floats, Points, Transform

if TYPE_CHECKING:
    from gns_studio.model.prior import Type

PEN_WIDTH = 1.8
"""The canvas is a page of 105x105 units, whatever its size on screen, and this is its pen."""


@dataclass(frozen=True, eq=False)
class HandEdit:
    """Strokes are in the model's frame."""

    source: str
    """What was edited, such as "Parse 2"."""
    original: "Type"
    strokes: "Type"
    selected: int = 0


class Sketch:
    def __init__(self) -> None:
        self._states: list[tuple[Drawing, HandEdit | None]] = [(Drawing(pen_width=PEN_WIDTH), None)]
        self._current = 0

    @property
    def drawing(self) -> Drawing:
        return self._states[self._current][0]

    @property
    def edit(self) -> HandEdit | None:
        return self._states[self._current][1]

    @property
    def can_undo(self) -> bool:
        return self._current > 0

    @property
    def can_redo(self) -> bool:
        return self._current < len(self._states) - 1

    def add_stroke(self, path: Points, times: Floats, start_afresh: bool = False) -> None:
        """Times are kept while every stroke has them."""
        paths, earlier = (
            ((), ()) if start_afresh or not self.drawing.paths else (self.drawing.paths, self.drawing.times)
        )
        self._push(Drawing((*paths, path), None if earlier is None else (*earlier, times), PEN_WIDTH))

    def replace(self, drawing: Drawing) -> None:
        """Put another character on the page, shrunk about the centre if it would not fit."""
        reach = np.abs(np.concatenate(drawing.paths) - CENTRE).max()
        scale = float(min(1.0, (SIZE / 2 - 2 * PEN_WIDTH) / max(reach, 1.0)))
        fitted = drawing.transformed(Transform(scale, (CENTRE * (1 - scale), CENTRE * (1 - scale))))
        self._push(Drawing(fitted.paths, fitted.times, PEN_WIDTH))

    def clear(self) -> None:
        if self.drawing.paths:
            self._push(Drawing(pen_width=PEN_WIDTH))

    def set_edit(self, edit: HandEdit | None) -> None:
        if edit is not self.edit:
            self._push(self.drawing, edit)

    def undo(self) -> None:
        self._current -= self.can_undo

    def redo(self) -> None:
        self._current += self.can_redo

    def _push(self, drawing: Drawing, edit: HandEdit | None = None) -> None:
        self._current += 1
        self._states[self._current :] = [(drawing, edit)]
