"""Fit the powers of the evidence that make a program's weight the chance that it is the right one."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.optimize import minimize
from scipy.special import softmax

from gns_studio.core.geometry import Bitmap, Floats
from gns_studio.errors import DataError

_POWERS = ((0.001, 2), (0, 1), (0, 2), (-5, 5), (-5, 5))
"""The bounds of `Calibration.powers`."""
_SCALES = np.array([0.1, 0.01, 1, 1, 0.1])
"""Their usual sizes, by which the optimiser measures them."""


@dataclass(frozen=True, eq=False)
class Case:
    """One drawing: the search's candidates for its image, and then the drawer's program if that is not among them."""

    evidence: Floats
    log_counts: Floats
    right: Bitmap
    """Which are the drawer's. None is, if that lies outside the space."""
    edges: int = 0


def fit_powers(cases: Sequence[Case], used: Sequence[bool] = (True,) * len(_POWERS)) -> Floats:
    """Those that are not `used` stay at 0."""
    if not (found := [case for case in cases if case.right.any()]):
        raise DataError("The parser found none of the drawers' programs. Calibrate on more drawings.")

    def loss(scaled: Floats) -> tuple[float, Floats]:
        total, gradient = 0.0, np.zeros(len(scaled))
        for case in found:
            masses = case.evidence @ (scaled * _SCALES) + case.log_counts
            total += np.logaddexp.reduce(masses) - np.logaddexp.reduce(masses[case.right])
            gradient += softmax(masses) @ case.evidence - softmax(masses[case.right]) @ case.evidence[case.right]
        return total / len(found), gradient * _SCALES / len(found)

    bounds = np.array(_POWERS) / _SCALES[:, None] * np.array(used)[:, None]
    return minimize(loss, np.clip(0.5, *bounds.T), jac=True, method="L-BFGS-B", bounds=bounds).x * _SCALES
