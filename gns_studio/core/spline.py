"""Strokes as uniform cubic B-splines, and the smallest spline that follows a pen path."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

from gns_studio import core
from gns_studio.core.geometry import Drawing, Floats, Points, resample

MAX_CONTROLS = 49
TOLERANCE = 0.7
"""Mean squared residual, in px², under which a spline follows its pen path (Feinman & Lake)."""
PATH_TOLERANCE = 0.2
"""The same for a parse's strokes. A minimal spline cannot follow the ink closely."""
_ROUNDING = 5e-7
"""The most that three decimals add to a point's squared error."""


@dataclass(frozen=True, eq=False)
class Stroke:
    """A spline in the model's frame. One control point is a dot, and two are a line."""

    controls: Points

    @cached_property
    def basis(self) -> Floats:
        """Shape (curve points, control points), such that `curve = basis @ controls`."""
        return core.spline_kernels.even_basis(self.controls)

    @cached_property
    def curve(self) -> Points:
        """Points along the stroke in pen order, about 1.5 px apart."""
        return self.basis.dot(self.controls)

    def __repr__(self) -> str:
        (x, y), (to_x, to_y) = self.curve[[0, -1]]
        return f"<Stroke from {x:.0f},{y:.0f} to {to_x:.0f},{to_y:.0f}>"

    def reversed(self) -> "Stroke":
        return Stroke(self.controls[::-1].copy())


def minimal_spline(path: Points, tolerance: float = TOLERANCE) -> Stroke:
    """The least-squares spline with the fewest control points that stays within `tolerance` of `path`."""
    points = resample(path)
    for count in range(1, min(len(points), MAX_CONTROLS) + 1):
        controls, residual = core.spline_kernels.least_squares(points, count)
        if residual < tolerance:
            break
    return Stroke(controls)


def as_type(drawing: Drawing) -> tuple[Stroke, ...]:
    """A drawing in the model's frame, as the prior scores it."""
    return tuple(map(Stroke, drawing.controls) if drawing.controls else map(minimal_spline, drawing.paths))


def spline_of(curve: Points) -> Stroke:
    """The stroke that has this `curve`, to within its rounding; or else the minimal spline."""
    for count in range(1, min(len(curve), MAX_CONTROLS) + 1):
        controls, residual = core.spline_kernels.least_squares(curve, count)
        if residual < _ROUNDING:
            return Stroke(controls)
    return minimal_spline(curve)


def type_of(strokes: Sequence[Stroke]) -> tuple[Stroke, ...]:
    """A parse's finer strokes, as the prior scores them."""
    return tuple(minimal_spline(stroke.curve) for stroke in strokes)
