"""Show strokes from the model's frame on the drawing that was parsed."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property

from gns_studio.figures.picture import Picture, View, in_lanes
from gns_studio.ink.drawing import Drawing
from gns_studio.ink.geometry import Points, Transform


@dataclass(frozen=True, eq=False)
class Scene:
    drawing: Drawing
    to_source: Transform = field(default_factory=Transform)

    @cached_property
    def view(self) -> View:
        return View.around(self.drawing.paths, smallest=8 * self.drawing.pen_width)

    @cached_property
    def ink(self) -> tuple[Points, ...]:
        return self.view.scaled(self.drawing.paths)

    @cached_property
    def to_view(self) -> Transform:
        """From the model's frame to a `Picture`'s coordinates."""
        return self.to_source.then(self.view.transform)

    def picture(self, curves: Sequence[Points]) -> Picture:
        """The passes of a retraced line are moved apart; the ink shows where they really lie."""
        return Picture(tuple(in_lanes(self.to_view(curve)) for curve in curves), self.ink)
