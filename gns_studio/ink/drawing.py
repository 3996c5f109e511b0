"""What a pen really did."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from gns_studio.errors import InputError
from gns_studio.ink.geometry import Floats, Points, Transform


@dataclass(frozen=True, eq=False)
class Drawing:
    """Pen paths in the order drawn, in their source's own units, with y down."""

    paths: tuple[Points, ...] = ()
    times: tuple[Floats, ...] | None = None
    """Milliseconds at each point of each path, where the source has them."""

    @classmethod
    def from_paths(cls, paths: Sequence[ArrayLike]) -> "Drawing":
        """Check and copy strokes that are each a list of [x, y] points."""
        advice = "Each stroke must be a list of one or more [x, y] points, all finite."
        try:
            arrays = tuple(np.array(path, dtype=np.float64) for path in paths)
        except (TypeError, ValueError) as error:
            raise InputError(advice) from error
        if not all(path.shape[1:] == (2,) and len(path) and np.isfinite(path).all() for path in arrays):
            raise InputError(advice)
        return cls(arrays)

    def transformed(self, transform: Transform) -> "Drawing":
        return Drawing(tuple(map(transform, self.paths)), self.times)
