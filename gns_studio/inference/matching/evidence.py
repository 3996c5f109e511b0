"""What the judge is told of a refit. None of it changes if both drawings are turned or mirrored."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import torch

from gns_studio.core.geometry import Floats, Points
from gns_studio.inference.matching.bending import LENGTH, affinities, surroundings
from gns_studio.inference.matching.refit import ALIGNMENT, SIGMA, Refit
from gns_studio.inference.matching.shape import MIDDLE, Shape
from gns_studio.model.judge import Evidence

_SIGMAS = np.array([2.0, 4.0, 9.0])
_EVERY = 2
"""Only every so many beads are described."""
_RIDGE = np.diag([1e-6, 50, 50])


class Described(NamedTuple):
    """One refit's rows of an `Evidence`."""

    beads: np.ndarray
    lengths: np.ndarray
    fit: np.ndarray


def describe(refit: Refit) -> Described:
    source, target, beads = refit.source, refit.target, refit.beads
    # The affine part of the movement tells of the whole, and the rest of each bead.
    places, moved = np.vstack([np.ones(beads.shape[1]), source.beads[:2] - MIDDLE]), (beads - source.beads)[:2].T
    affine = np.linalg.solve(places @ places.T + _RIDGE, places @ moved)
    strain = (
        np.log(_speeds(source, refit.token) / _speeds(source, source.controls)).clip(-2, 2),
        refit.turns,
        np.hypot(*(moved - places.T @ affine).T) / 6,
    )
    mine = np.column_stack([source.traits, *strain])
    theirs = np.hstack([target.traits, np.zeros((len(target.traits), len(strain)))])
    (xx, xy), (yx, yy) = 3 * affine[1:]
    fit = (
        *np.log([refit.energy + 1, refit.cost + 1, source.length / 100]),
        *(source.pieces / 2, source.free_ends / 3, abs(xx - yy), abs(xy - yx), abs(xy + yx)),
        np.log(refit.misfit + 1e-3) + 3,
    )
    rows = np.vstack([_rows(beads, target.beads, mine, theirs, 1), _rows(target.beads, beads, theirs, mine, -1)])
    lengths = np.concatenate([beads[LENGTH, ::_EVERY], target.beads[LENGTH, ::_EVERY]])
    # Half precision lets a fit hold a hundred thousand pairs.
    return Described(rows.astype(np.float16), lengths.astype(np.float32), np.array(fit, np.float32))


def gathered(refits: Sequence[Described]) -> Evidence:
    beads, lengths, fits = zip(*refits, strict=True)
    columns = (np.concatenate(beads), np.concatenate(lengths), np.array(list(map(len, lengths))), np.array(fits))
    return Evidence(*map(torch.from_numpy, columns))


def _rows(own: Floats, other: Floats, own_traits: Floats, other_traits: Floats, side: int) -> Floats:
    """For each bead: the ink of both drawings around it, its own traits, and those of its partners."""
    beads = own[:, ::_EVERY].copy()
    around = np.array([surroundings(beads, ink, _SIGMAS) for ink in (own, other)])
    # A tangent has no direction and no left or right, so the bead's own ink is made to settle both.
    signs = np.where(around[0, :, 1:2, 3:5] < 0, -1, 1)
    around[..., 3:5] *= signs
    around[..., 5] *= signs.prod(-1)
    near = np.empty((beads.shape[1], other.shape[1]))
    affinities(beads, other, SIGMA, ALIGNMENT, near)
    near *= other[LENGTH] / (2.5 * SIGMA)
    met, count = near.sum(1, keepdims=True), len(near)
    return np.hstack(
        [
            around[0].reshape(count, -1),
            2 * (around[0] - around[1]).reshape(count, -1),
            np.log(met + (0.02, 1e-7)) / (2, 6),
            own_traits[::_EVERY],
            near @ other_traits / (met + 0.007),
            np.full((count, 1), side),
        ]
    )


def _speeds(shape: Shape, controls: Points) -> Floats:
    acting = np.minimum(shape.firsts[:, None] + np.arange(shape.slopes.shape[1]), len(controls) - 1)
    return np.hypot(*np.einsum("ba,bax->xb", shape.slopes, controls[acting])) + 1e-3
