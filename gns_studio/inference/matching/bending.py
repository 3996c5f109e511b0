"""The kernels of a refit: match beads softly, and solve for the control points under the token prior.

Beads are an array of shape (5, m), whose rows are x, y, the unit tangent's x and y, and the length stood for.
"""

import math

import numpy as np

from gns_studio.core.compiled import summing_kernel
from gns_studio.core.geometry import Floats, Ints, Points

X, Y, ALONG_X, ALONG_Y, LENGTH = range(5)
_LINE = 2.5
"""The integral of a Gaussian bump along a line, in its sigmas."""


@summing_kernel
def bend(
    controls: Points,
    start: Points,
    precision: Floats,
    firsts: Ints,
    weights: Floats,
    slopes: Floats,
    own: Floats,
    target: Floats,
    sigmas: Floats,
    alignment: float,
    floor: float,
    pull: float,
) -> Points:
    """The token of the type `controls` that lies on the `target` beads, found from `start` as sigma shrinks.

    Bead i of the type is `weights[i]` times the control points from `firsts[i]` on, and `slopes[i]` gives its tangent.
    """
    token, beads = start.copy(), own.copy()
    count, others = own.shape[1], target.shape[1]
    near, row_sums, column_shares = np.empty((count, others)), np.empty(count), np.empty(others)
    xs, ys, lengths = target[X], target[Y], target[LENGTH]
    for sigma in sigmas:
        place(token, firsts, weights, slopes, beads)
        affinities(beads, target, sigma, alignment, near)
        column_shares[:] = floor * sigma
        for i in range(count):
            total, row, length = floor * sigma, near[i], beads[LENGTH, i]
            for j in range(others):
                total += row[j] * lengths[j]
                column_shares[j] += row[j] * length
            row_sums[i] = total
        for j in range(others):
            column_shares[j] = 1 / column_shares[j]
        system, moments = precision.copy(), np.zeros_like(controls)
        for i in range(count):
            mass, x, y, row, share = 0.0, 0.0, 0.0, near[i], 1 / row_sums[i]
            for j in range(others):
                match = row[j] * lengths[j] * (share + column_shares[j])
                mass, x, y = mass + match, x + match * xs[j], y + match * ys[j]
            scale, first = pull * beads[LENGTH, i] / sigma**2, firsts[i]
            for a in range(min(weights.shape[1], len(controls) - first)):
                moments[first + a, 0] += scale * weights[i, a] * (x - mass * own[X, i])
                moments[first + a, 1] += scale * weights[i, a] * (y - mass * own[Y, i])
                for b in range(a, min(weights.shape[1], len(controls) - first)):
                    system[first + a, first + b] += scale * mass * weights[i, a] * weights[i, b]
        _solve(system, moments)
        for index in range(len(controls)):
            for axis in range(2):
                token[index, axis] = controls[index, axis] + moments[index, axis]
    return token


@summing_kernel
def place(controls: Points, firsts: Ints, weights: Floats, slopes: Floats, beads: Floats) -> None:
    """Put the beads where these control points take them. A dot has no tangent, and so lies along any."""
    for i in range(len(firsts)):
        x = y = along_x = along_y = 0.0
        for a in range(min(weights.shape[1], len(controls) - firsts[i])):
            point_x, point_y = controls[firsts[i] + a, 0], controls[firsts[i] + a, 1]
            x, y = x + weights[i, a] * point_x, y + weights[i, a] * point_y
            along_x, along_y = along_x + slopes[i, a] * point_x, along_y + slopes[i, a] * point_y
        speed = math.sqrt(along_x**2 + along_y**2) + 1e-9
        beads[X, i], beads[Y, i], beads[ALONG_X, i], beads[ALONG_Y, i] = x, y, along_x / speed, along_y / speed


@summing_kernel
def affinities(beads: Floats, others: Floats, sigma: float, alignment: float, near: Floats) -> None:
    """Fill `near` with exp(-distance² / 2 sigma² + alignment (cos 2 angle - 1))."""
    xs, ys, along_xs, along_ys = others[X], others[Y], others[ALONG_X], others[ALONG_Y]
    by_distance, by_angle = 1 / (2 * sigma**2), 2 * alignment
    for i in range(beads.shape[1]):
        x, y, along_x, along_y, row = beads[X, i], beads[Y, i], beads[ALONG_X, i], beads[ALONG_Y, i], near[i]
        for j in range(len(xs)):
            sine = along_x * along_ys[j] - along_y * along_xs[j]
            row[j] = _falling(by_distance * ((x - xs[j]) ** 2 + (y - ys[j]) ** 2) + by_angle * sine**2)


@summing_kernel
def _solve(system: Floats, moments: Points) -> None:
    """In place, from the upper triangle. numba takes nine seconds to compile np.linalg.solve."""
    count = len(system)
    for i in range(count):
        pivot = system[i]
        for j in range(i + 1, count):
            factor, row, above = pivot[j] / pivot[i], system[j, j:], pivot[j:]
            for column in range(count - j):
                row[column] -= factor * above[column]
            for axis in range(2):
                moments[j, axis] -= factor * moments[i, axis]
    for i in range(count - 1, -1, -1):
        for axis in range(2):
            for j in range(i + 1, count):
                moments[i, axis] -= system[i, j] * moments[j, axis]
            moments[i, axis] /= system[i, i]


@summing_kernel
def company(beads: Floats, others: Floats, sigma: float, alignment: float) -> tuple[Floats, Floats]:
    """For each of `beads` and each of `others`, how much of the other's ink runs along it: about 1 on a line."""
    near = np.empty((beads.shape[1], others.shape[1]))
    affinities(beads, others, sigma, alignment, near)
    mine, theirs, lengths = np.empty(len(near)), np.zeros(others.shape[1]), others[LENGTH]
    share = 1 / (_LINE * sigma)
    for i in range(len(near)):
        total, row, length = 0.0, near[i], share * beads[LENGTH, i]
        for j in range(len(lengths)):
            total += row[j] * lengths[j]
            theirs[j] += row[j] * length
        mine[i] = share * total
    return mine, theirs


@summing_kernel
def surroundings(beads: Floats, ink: Floats, sigmas: Floats) -> Floats:
    """Shape (beads, sigmas, 6): moments of the `ink` around each bead, along and across its own tangent.

    They are the mass, its crosswise part and its spread across; then, changing sign with the frame, its offsets
    along and across, and its lean.
    """
    moments = np.empty((beads.shape[1], len(sigmas), 6))
    xs, ys, along_xs, along_ys, lengths = ink[X], ink[Y], ink[ALONG_X], ink[ALONG_Y], ink[LENGTH]
    for i in range(beads.shape[1]):
        x, y, along_x, along_y = beads[X, i], beads[Y, i], beads[ALONG_X, i], beads[ALONG_Y, i]
        for scale, sigma in enumerate(sigmas):
            mass = crosswise = spread = ahead = aside = lean = 0.0
            reach, share = 1 / sigma, 1 / (_LINE * sigma)
            for j in range(len(xs)):
                right, down = reach * (xs[j] - x), reach * (ys[j] - y)
                weight = share * lengths[j] * _falling((right**2 + down**2) / 2)
                sine, across = along_x * along_ys[j] - along_y * along_xs[j], down * along_x - right * along_y
                mass, crosswise, spread = mass + weight, crosswise + weight * sine**2, spread + weight * across**2
                ahead, aside = ahead + weight * (right * along_x + down * along_y), aside + weight * across
                lean += weight * sine * (along_x * along_xs[j] + along_y * along_ys[j])
            for index, moment in enumerate((mass, crosswise, spread, ahead, aside, lean)):
                moments[i, scale, index] = moment
    return moments


@summing_kernel
def _falling(exponent: float) -> float:
    """(1 - e / 16)^16 stands for exp(-e): it is several times quicker, and exactly 0 far away."""
    value = max(1 - exponent / 16, 0.0)
    for _ in range(4):
        value *= value
    return value
