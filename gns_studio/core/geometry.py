"""Paths of points, the drawings that they make, and the frames that those lie in."""

from collections.abc import Sequence
from dataclasses import dataclass
from numbers import Real
from typing import TypeAlias

import numpy as np
from numpy.typing import ArrayLike, NDArray

from gns_studio.errors import InputError

Floats: TypeAlias = NDArray[np.float64]
Singles: TypeAlias = NDArray[np.float32]
Ints: TypeAlias = NDArray[np.int64]
Points: TypeAlias = NDArray[np.float64]
"""Shape (n, 2): x and y in pixels."""
Bitmap: TypeAlias = NDArray[np.bool_]
"""Indexed [y, x]; true where there is ink."""


@dataclass(frozen=True)
class Frame:
    """The square image that a model sees, and how ink is put there. It travels with the weights."""

    size: int = 105
    extent: float = 62.0
    """The longer side of a drawing once it is framed, in pixels."""
    pen: int = 2
    """How many times a line is broadened. Each adds about 2 px to its width."""

    def __post_init__(self) -> None:
        if not (0 < self.extent <= self.size <= 1024 and 1 <= self.pen <= 8):
            raise ValueError(f"its frame is impossible: {self}")

    @property
    def holds_objects(self) -> bool:
        """A frame this fine is for things of many parts, some inside others, and not for writing."""
        return self.extent >= 200

    @property
    def centre(self) -> float:
        return (self.size - 1) / 2


FRAME = Frame()
"""That of Lake, Salakhutdinov & Tenenbaum (2015), and of weights and sessions that name no other."""


@dataclass(frozen=True)
class Transform:
    """A map from one frame to another: `scale * point + shift`."""

    scale: float = 1.0
    shift: tuple[float, float] = (0.0, 0.0)

    def __call__(self, points: Points) -> Points:
        return self.scale * np.asarray(points) + self.shift

    def then(self, other: "Transform") -> "Transform":
        x, y = other(np.array(self.shift)).tolist()
        return Transform(self.scale * other.scale, (x, y))

    def inverse(self) -> "Transform":
        return Transform(1 / self.scale, (-self.shift[0] / self.scale, -self.shift[1] / self.scale))


def arc_lengths(path: Points) -> Floats:
    """The distance along `path` to each of its points."""
    steps = path[1:] - path[:-1]
    distances = np.zeros(len(path))
    np.hypot(steps[:, 0], steps[:, 1]).cumsum(out=distances[1:])
    return distances


def length(path: Points) -> float:
    return float(arc_lengths(path)[-1])


def points_at(path: Points, distances: Floats) -> Points:
    """The points at these distances along `path`, held at its ends."""
    return _interpolated(path, arc_lengths(path), distances)


def spaced(path: Points, count: int) -> Points:
    """This many evenly spaced points, from one end of `path` to the other."""
    along = arc_lengths(path)
    return _interpolated(path, along, np.linspace(0, along[-1], count))


def resample(path: Points, spacing: float = 1.0) -> Points:
    """Evenly spaced points about `spacing` apart."""
    return spaced(path, round(length(path) / spacing) + 1)


def _interpolated(path: Points, along: Floats, distances: Floats) -> Points:
    points = np.empty((len(distances), 2))
    for axis in range(2):
        points[:, axis] = np.interp(distances, along, path[:, axis])
    return points


def weighted_quantile(values: ArrayLike, share: float, weights: ArrayLike) -> float:
    """The least value with `share` of the weight at or below it. numpy 1, which Intel Macs need, has none."""
    order = np.argsort(values)
    below = np.take(weights, order).cumsum()
    return float(np.take(values, order)[np.searchsorted(below / below[-1], share)])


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
    pressures: tuple[Floats, ...]
    """From 0 to 1 at each point of each path, if it was drawn in the window with a pen that feels them."""

    def __init__(
        self,
        paths: Sequence[ArrayLike] = (),
        times: Sequence[Floats] | None = None,
        pen_width: float = 0.0,
        in_frame: bool = False,
        controls: Sequence[Points] = (),
        pressures: Sequence[Floats] = (),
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
        object.__setattr__(self, "pressures", tuple(pressures))

    def __repr__(self) -> str:
        return f"<Drawing with strokes of {[len(path) for path in self.paths]} points>"

    def transformed(self, transform: Transform) -> "Drawing":
        paths = [transform(path) for path in self.paths]
        return Drawing(paths, self.times, self.pen_width * transform.scale, pressures=self.pressures)
