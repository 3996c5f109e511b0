"""The compiled parts of `spline.py`."""

import math

import numpy as np

from gns_studio.core.compiled import kernel
from gns_studio.core.geometry import Floats, Points

CURVE_SPACING = 1.5
_BAND = 4
"""How many control points act on any one point of a curve."""


@kernel
def basis(controls: int, samples: int) -> Floats:
    """Weights of the control points at evenly spaced parameters: shape (samples, controls), rows sum to 1.

    Control point i acts on the parameters from i to i + 4, and the curve runs from 2 to controls + 1.
    """
    weights = np.zeros((samples, controls))
    for row in range(samples):
        position = (controls - 1) * (row / (samples - 1) if samples > 1 else 0.5)
        first, last = max(int(position) - 1, 0), min(int(position) + 3, controls)
        total = 0.0
        for index in range(first, last):
            weights[row, index] = _bump(abs(position - index))
            total += weights[row, index]
        for index in range(first, last):
            weights[row, index] /= total
    return weights


@kernel
def even_basis(controls: Points) -> Floats:
    """With as many samples as a rough measure of the curve's length calls for."""
    count = len(controls)
    rough, total = basis(count, 4 * count), 0.0
    for row in range(1, len(rough)):
        x = y = 0.0
        for index in range(count):
            weight = rough[row, index] - rough[row - 1, index]
            x, y = x + weight * controls[index, 0], y + weight * controls[index, 1]
        total += math.hypot(x, y)
    return basis(count, math.ceil(total / CURVE_SPACING) + 1)


@kernel
def _bump(distance: float) -> float:
    """The cubic B-spline at a distance of up to 2 from its peak."""
    if distance < 1:
        return 2 / 3 - distance**2 + distance**3 / 2
    return (2 - distance) ** 3 / 6


@kernel
def least_squares(path: Points, count: int) -> tuple[Points, float]:
    """The best `count` control points for `path`, and their mean squared residual."""
    weights = basis(count, len(path))
    gram, moments, squares = np.zeros((count, count)), np.zeros((count, 2)), 0.0
    for row in range(len(path)):
        squares += path[row, 0] ** 2 + path[row, 1] ** 2
        for i in range(count):
            if weights[row, i] > 0:
                moments[i, 0] += weights[row, i] * path[row, 0]
                moments[i, 1] += weights[row, i] * path[row, 1]
                for j in range(i, min(i + _BAND, count)):
                    gram[i, j] += weights[row, i] * weights[row, j]
    # Elimination within the band, written out because numba takes nine seconds to compile np.linalg.solve.
    for i in range(count):
        squares -= (moments[i, 0] ** 2 + moments[i, 1] ** 2) / gram[i, i]
        for j in range(i + 1, min(i + _BAND, count)):
            factor = gram[i, j] / gram[i, i]
            for column in range(j, min(i + _BAND, count)):
                gram[j, column] -= factor * gram[i, column]
            for axis in range(2):
                moments[j, axis] -= factor * moments[i, axis]
    for i in range(count - 1, -1, -1):
        for axis in range(2):
            for j in range(i + 1, min(i + _BAND, count)):
                moments[i, axis] -= gram[i, j] * moments[j, axis]
            moments[i, axis] /= gram[i, i]
    return moments, squares / len(path)
