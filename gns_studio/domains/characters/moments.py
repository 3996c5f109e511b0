"""The moments of a stroke, one at each control point, and what the networks are told of the pen at each."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from gns_studio.core.compiled import kernel
from gns_studio.core.geometry import FRAME, Bitmap, Floats, Ints, Points, Singles
from gns_studio.core.spline import Stroke

UNIT = 20.0
"""Pixels per unit inside the networks."""
PEN_FEATURES, _TURN_FEATURES, HINTS = 13, 22, 5
"""A moment's features are these three groups in turn. Hints mark the drawings that training borrows, and are else 0."""
FEATURES = PEN_FEATURES + _TURN_FEATURES + HINTS
_CENTRE = FRAME.centre
_OVERHANG = 0.2
"""A spline's ink stops short of an end control point by this share of the offset next to it."""


class Moments(NamedTuple):
    """Each control point of some strokes, in packed order: step by step, and within a step the longest first."""

    owner: Ints
    """The index of its stroke."""
    position: Points
    offset: Points
    """The one that led here; zero at the start of a stroke."""
    following: Points
    features: Singles
    moving: Bitmap
    """False at a stroke's last point."""
    batch_sizes: Ints


def packed(strokes: Sequence[Stroke], hints: Floats | float = 0.0) -> Moments:
    """`hints` has a row for each stroke."""
    counts = np.array([len(stroke.controls) for stroke in strokes])
    controls = np.concatenate([stroke.controls for stroke in strokes], dtype=float)
    firsts, by_length = counts.cumsum() - counts, (-counts).argsort(kind="stable")
    step, rank = (np.arange(counts[by_length[0]])[:, None] < counts[by_length]).nonzero()
    owner = by_length[rank]
    here, moving = firsts[owner] + step, step < counts[owner] - 1
    before, position, after = controls.take(np.array([here - (step > 0), here, here + moving]), axis=0)
    features = _features(controls, here, step)
    features[:, -HINTS:] = hints[owner] if isinstance(hints, np.ndarray) else hints
    return Moments(owner, position, position - before, after - position, features, moving, np.bincount(step))


def latest(begun: Sequence[Sequence[Floats]]) -> tuple[Points, Points, Singles]:
    """The position, offset and features at the last control point so far of each stroke under way."""
    counts, controls = np.array(list(map(len, begun))), np.array([point for each in begun for point in each], float)
    here = counts.cumsum() - 1
    return controls[here], controls[here] - controls[here - (counts > 1)], _features(controls, here, counts - 1)


@kernel
def _features(controls: Points, here: Ints, step: Ints) -> Singles:
    """Of control point `here`, which is number `step` of its stroke. Points of the plane are complex numbers."""
    features = np.zeros((len(here), FEATURES), np.float32)
    for row in range(len(here)):
        at, first = here[row], here[row] - step[row]
        position, start, last = _point(controls, at), _point(controls, first), _point(controls, max(at - 1, first))
        offset, earlier = position - last, last - _point(controls, max(at - 2, first))
        opening = _point(controls, min(first + 1, at)) - start
        closing = (start + _OVERHANG * opening - position) / (1 - _OVERHANG)
        described = _of_pen(position, offset / UNIT, (start - position) / UNIT)
        for column, value in enumerate(described + _of_turn(offset, earlier, opening, closing)):
            features[row, column] = value
    return features


@kernel
def _point(controls: Points, index: int) -> complex:
    return complex(controls[index, 0], controls[index, 1])


@kernel
def _of_pen(position: complex, offset: complex, back: complex) -> tuple[float, ...]:
    """Where the pen is, how it is moving, and how it stands to its stroke's start."""
    size = abs(offset)
    heading = offset / (size + 0.01)
    place = ((position.real - _CENTRE) / UNIT, (position.imag - _CENTRE) / UNIT)
    motion = (offset.real, offset.imag, 2 * heading.real, 2 * heading.imag, math.log(size + 0.05), 0.0 if size else 1.0)
    bearing = back * heading.conjugate()
    return place + motion + (back.real, back.imag, math.exp(-2 * abs(back)), bearing.real, bearing.imag)


@kernel
def _of_turn(offset: complex, earlier: complex, opening: complex, closing: complex) -> tuple[float, ...]:
    """The pen's course as seen along its heading, in pixels. `closing` is the offset that would close a loop.

    A minimal spline's knots are evenly spaced along its curve, so its speed says how far the next point must be.
    """
    size, before = abs(offset), abs(earlier)
    heading, reach = offset / size if size else 0j, size + 2
    along = heading.conjugate() if size else 1 + 0j
    turn, home = along * earlier, along * closing
    velocity = along * ((earlier + offset) / 2 if before else 0.75 * offset)
    speed, axis = abs(velocity), 2 * heading * heading
    bend = along * (offset - earlier) / (speed + 2) if before else 0j
    return (
        _pair(2 * turn / (before + 0.2))
        + _pair(2 * turn / max(reach, before))
        + (math.log((before + 1) / (size + 1)) if before else 0.0, 0.0 if before else 1.0, size / UNIT)
        + _pair(2 * _squashed(home / reach / 2))
        + (math.log((abs(home) + 1) / reach), math.log(abs(opening) / UNIT + 0.05))
        + _pair(axis)
        + _pair(_squashed(8 * heading))
        + _pair(2 * velocity / (speed + 0.5))
        + (2 * math.log((speed + 1) / (size + 1)),)
        + _pair(_squashed(bend))
        + _pair(_squashed(4 * bend))
    )


@kernel
def _pair(point: complex) -> tuple[float, float]:
    return point.real, point.imag


@kernel
def _squashed(point: complex) -> complex:
    return complex(math.tanh(point.real), math.tanh(point.imag))
