"""The ways in which another person's drawing differs, beyond a warp that treats every direction alike.

A move is flat: that of every control point in x, and then in y.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from gns_studio.core.geometry import FRAME, Floats, Points, arc_lengths
from gns_studio.core.spline import Stroke

TOUCH = 6.0
"""Curves this close, in pixels, can share ink: the pen is about 5 px wide."""
_END_REACH = 12.0
"""How far back along its stroke, in pixels, the overshoot of an end is felt."""
LEVEL = 0.25
"""A line within about this many radians of an axis was meant to lie along it."""
_UNSURE = 15.0
"""Pixels of exactly level line that every drawing is taken to have, so that a short tick does not set its tilt."""
_STRAIGHT = 0.04
"""A stroke whose root mean square distance from a line is about this share of its length was meant to be straight."""


class Ways(NamedTuple):
    """Each is a move of one unit, or a row of them."""

    size: Floats
    aspect: Floats
    slant: Floats
    overshoots: Floats
    """Of each free end, along its line."""
    upright: Floats
    """The shears that bring nearly level and nearly plumb lines onto the axes."""
    straight: Floats
    """Brings each nearly straight stroke onto its line."""
    usual: Floats
    """Brings a character to the usual size."""

    @classmethod
    def of(cls, strokes: Sequence[Stroke]) -> "Ways":
        ink = np.concatenate([stroke.curve for stroke in strokes])
        x, y = (np.concatenate([stroke.controls for stroke in strokes]) - ink.mean(0)).T
        across, down = np.concatenate([np.diff(stroke.curve, axis=0) for stroke in strokes]).T
        upright = -np.r_[_tilt(down, across) * y, _tilt(across, down) * x]
        straight = np.concatenate(list(map(_straightening, strokes))).T.ravel()
        size, smallness = np.r_[x, y], np.log(FRAME.extent / max(np.ptp(ink, axis=0).max(), FRAME.extent / 2))
        return cls(size, np.r_[x, -y], np.r_[y, 0 * x], _overshoots(strokes, ink), upright, straight, smallness * size)


def _tilt(along: Floats, aside: Floats) -> float:
    """The mean slope of the steps that run nearly along one axis."""
    angles = np.arctan2(aside * np.where(along < 0, -1, 1), np.abs(along))
    weights = np.hypot(along, aside) * np.exp(-0.5 * (angles / LEVEL) ** 2)
    return float(weights @ angles / (weights.sum() + _UNSURE))


def _straightening(stroke: Stroke) -> Points:
    centre = stroke.curve.mean(0)
    variances, axes = np.linalg.eigh((stroke.curve - centre).T @ (stroke.curve - centre) / len(stroke.curve))
    meant = np.exp(-0.5 * variances[0] / (_STRAIGHT * arc_lengths(stroke.curve)[-1] + 1e-9) ** 2)
    return -meant * np.outer((stroke.controls - centre) @ axes[:, 0], axes[:, 0])


def _overshoots(strokes: Sequence[Stroke], ink: Points) -> Floats:
    firsts, rows = np.cumsum([0, *(len(stroke.controls) for stroke in strokes)]), []
    for stroke, first in zip(strokes, firsts, strict=False):
        for way in (1, -1):
            curve, controls = stroke.curve[::way], stroke.controls[::way]
            along = arc_lengths(curve)
            near = np.linalg.norm(ink - curve[0], axis=1) < TOUCH
            own = np.linalg.norm(curve[along < 2 * TOUCH] - curve[0], axis=1) < TOUCH
            if along[-1] > TOUCH and near.sum() == own.sum():
                outwards, move = curve[0] - curve[np.searchsorted(along, TOUCH)], np.zeros((firsts[-1], 2))
                shares = np.exp(-arc_lengths(controls) / _END_REACH)[::way]
                move[first : first + len(shares)] = np.outer(shares, outwards / TOUCH)
                rows.append(move.T.ravel())
    return np.reshape(rows, (-1, 2 * firsts[-1]))
