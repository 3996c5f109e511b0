"""The token model: how one drawing of a concept differs from another.

A token's control points are the type's, moved by one Gaussian. x and y move independently, with the same covariance.
"""

import math
from collections.abc import Sequence
from dataclasses import astuple, dataclass

import numpy as np
from scipy.linalg import block_diag

from gns_studio.core.geometry import Floats, Frame, arc_lengths
from gns_studio.core.spline import Stroke
from gns_studio.model import invariants

_JITTER = 1e-6
"""In px²: keeps a covariance without noise positive definite."""


@dataclass(frozen=True)
class TokenScales:
    """Standard deviations and reaches, in pixels. The defaults are where a fit starts."""

    translation: float = 8.0
    linear: float = 0.2
    """Of each entry of a linear map about the centre: stretch, rotation and shear. It has no unit."""
    warp: float = 4.0
    """A smooth warp of the plane, which moves points that are close together alike."""
    warp_reach: float = 16.0
    stroke_shift: float = 2.0
    stroke_warp: float = 2.0
    """A smooth warp along each stroke."""
    stroke_reach: float = 16.0
    noise: float = 3.2
    """Of each control point by itself."""

    def __post_init__(self) -> None:
        if not (all(0 <= each < math.inf for each in astuple(self)) and self.warp_reach and self.stroke_reach):
            raise ValueError(f"its token scales are impossible: {self}")

    def covariance(self, strokes: Sequence[Stroke]) -> Floats:
        """Shape (n, n), for the n control points of all the strokes in order."""
        points = np.concatenate([stroke.controls for stroke in strokes])
        along = np.concatenate([arc_lengths(stroke.controls) for stroke in strokes])
        owner = np.repeat(np.arange(len(strokes)), [len(stroke.controls) for stroke in strokes])
        centred = points - np.concatenate([stroke.curve for stroke in strokes]).mean(0)
        apart = ((points[:, None] - points) ** 2).sum(-1)
        own = self.stroke_shift**2 + self.stroke_warp**2 * _nearness((along[:, None] - along) ** 2, self.stroke_reach)
        return (
            self.translation**2
            + self.linear**2 * centred @ centred.T
            + self.warp**2 * _nearness(apart, self.warp_reach)
            + own * (owner[:, None] == owner)
            + self.noise**2 * np.eye(len(points))
        )


class TokenSampler:
    """The tokens of one type: the Gaussian of `scales`, given that its joins and lines hold."""

    def __init__(self, scales: TokenScales, strokes: Sequence[Stroke], frame: Frame) -> None:
        self._controls = np.concatenate([stroke.controls for stroke in strokes])
        self._bounds = np.cumsum([len(stroke.controls) for stroke in strokes])[:-1]
        self._basis = block_diag(*(stroke.basis for stroke in strokes))
        self._room = invariants.room(self._basis @ self._controls, frame.size)
        rigid, held = invariants.rigid_dots(strokes), invariants.held(strokes)
        covariance = rigid @ scales.covariance(strokes) @ rigid.T
        shared = held @ covariance
        covariance -= shared.T @ np.linalg.solve(shared @ held.T + np.eye(len(held)), shared)
        self._root = rigid @ np.linalg.cholesky(covariance + _JITTER * np.eye(len(covariance)))

    def sample(self, rng: np.random.Generator, variability: float) -> tuple[Stroke, ...]:
        """`variability` multiplies the standard deviations, and has no effect on the numbers taken from `rng`."""
        controls = self._controls + variability * (self._root @ rng.standard_normal(self._controls.shape))
        controls = invariants.kept_inside(controls, self._basis @ controls, self._room)
        return tuple(map(Stroke, np.split(controls, self._bounds)))


def _nearness(squared_distance: Floats, reach: float) -> Floats:
    return np.exp(-0.5 * squared_distance / reach**2)
