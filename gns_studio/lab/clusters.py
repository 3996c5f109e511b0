"""Intervals for drawings that come in groups, such as alphabets, and so are not independent."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike
from scipy.stats import t

from gns_studio.lab.records import Measurement


def clustered_mean(measure: str, label: str, values: ArrayLike, groups: Sequence[str], unit: str = "") -> Measurement:
    """The mean over values, with a cluster-robust t interval: it allows for other groups having been chosen."""
    each = np.asarray(values, dtype=float)
    mean = float(each.mean())
    residuals = np.bincount(np.unique(groups, return_inverse=True)[1], each - mean)
    if (count := len(residuals)) < 2:
        return Measurement(measure, label, mean, unit)
    reach = float(t.ppf(0.975, count - 1) * np.sqrt(count / (count - 1) * (residuals**2).sum()) / len(each))
    return Measurement(measure, label, mean, unit, (mean - reach, mean + reach))
