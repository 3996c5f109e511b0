"""Frames, and polylines in them. x runs right and y down, with pixel centres at integers."""

from dataclasses import dataclass
from typing import TypeAlias

import numpy as np
from numpy.typing import ArrayLike, NDArray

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
