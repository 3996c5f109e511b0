"""What a pen really did."""

from collections.abc import Sequence
from dataclasses import dataclass
from numbers import Real

import numpy as np
from numpy.typing import ArrayLike

from gns_studio.core.geometry import Floats, Points, Transform
from gns_studio.errors import InputError


@dataclass(frozen=True, eq=False, init=False)
class Drawing:
    """Pen paths in the order drawn, each a list of [x, y] points in the source's own units, with y down."""

    paths: tuple[Points, ...]
    times: tuple[Floats, ...] | None
    """Milliseconds at each point of each path, where the source has them."""
    pen_width: float
    """In the source's units; 0 where it is not known."""
    in_frame: bool
    """The model made it, so it lies in the model's frame and is not centred or scaled."""
    controls: tuple[Points, ...]
    """Of a concept's splines, one for each path. No fit to the paths would give them back."""

    def __init__(
        self,
        paths: Sequence[ArrayLike] = (),
        times: Sequence[Floats] | None = None,
        pen_width: float = 0.0,
        in_frame: bool = False,
        controls: Sequence[Points] = (),
    ) -> None:
        advice = "Each stroke must be a list of one or more [x, y] points, all finite."
        try:
            arrays = tuple(np.asarray(path, dtype=np.float64) for path in paths)
        except (TypeError, ValueError) as error:
            raise InputError(advice) from error
        if not all(path.shape[1:] == (2,) and len(path) and np.isfinite(path).all() for path in arrays):
            raise InputError(advice)
        if times is not None and not isinstance(times, Sequence | np.ndarray):
            raise InputError("The times must be a list, with a list of milliseconds for each stroke.")
        if not (isinstance(pen_width, Real) and 0 <= float(pen_width) < np.inf):
            raise InputError(f"The pen's width must be a number, 0 or more, not {pen_width!r}.")
        object.__setattr__(self, "paths", arrays)
        object.__setattr__(self, "times", None if times is None else tuple(times))
        object.__setattr__(self, "pen_width", pen_width)
        object.__setattr__(self, "in_frame", in_frame)
        object.__setattr__(self, "controls", tuple(controls))

    def __repr__(self) -> str:
        return f"<Drawing with strokes of {[len(path) for path in self.paths]} points>"

    def transformed(self, transform: Transform) -> "Drawing":
        return Drawing([transform(path) for path in self.paths], self.times, self.pen_width * transform.scale)
