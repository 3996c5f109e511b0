"""The summaries that experiments report. Each has no value where there is nothing to summarise."""

from collections.abc import Callable, Iterator, Sequence

import numpy as np
from numpy.typing import ArrayLike
from scipy.stats import binomtest, bootstrap, rankdata, t

from gns_studio.api.workers.jobs import Failed
from gns_studio.core.geometry import Floats, Ints
from gns_studio.core.records import Measurement

_RESAMPLES, _MATRIX_RESAMPLES = 2000, 1000
_FEWEST_FOR_INTERVAL = 8
"""Characters of a matrix. Resamples of fewer are too alike to say anything."""
_BINS = 10


def rate(measure: str, label: str, hits: Sequence[bool]) -> Measurement:
    if not hits:
        return Measurement(measure, label, None)
    low, high = binomtest(sum(hits), len(hits)).proportion_ci(method="wilson")
    return Measurement(measure, label, 100 * sum(hits) / len(hits), "%", (100 * low, 100 * high))


def clustered_mean(measure: str, label: str, values: ArrayLike, groups: Sequence[str], unit: str = "") -> Measurement:
    """With a cluster-robust t interval, for values that come in groups, such as alphabets, and are not independent."""
    each = np.asarray(values, dtype=float)
    mean = float(each.mean())
    residuals = np.bincount(np.unique(groups, return_inverse=True)[1], each - mean)
    if (count := len(residuals)) < 2:
        return Measurement(measure, label, mean, unit)
    reach = float(t.ppf(0.975, count - 1) * np.sqrt(count / (count - 1) * (residuals**2).sum()) / len(each))
    return Measurement(measure, label, mean, unit, (mean - reach, mean + reach))


def bootstrapped(
    statistic: Callable[..., float], samples: Sequence[Floats | Ints], seed: int, paired: bool = True
) -> tuple[float, float] | None:
    """The 95% percentile interval of `statistic(*samples)`. Paired samples share each resample."""
    if min(map(len, samples)) < 2:
        return None
    rng = np.random.default_rng(seed)
    found = bootstrap(samples, statistic, paired=paired, n_resamples=_RESAMPLES, method="percentile", rng=rng)
    return float(found.confidence_interval.low), float(found.confidence_interval.high)


def median(measure: str, label: str, values: Sequence[float], unit: str = "") -> Measurement:
    return percentile(measure, label, values, 50, unit)


def percentile(measure: str, label: str, values: Sequence[float], rank: float, unit: str = "") -> Measurement:
    return Measurement(measure, label, float(np.percentile(values, rank)) if values else None, unit)


def calibration_error(weights: Sequence[float], right: Sequence[bool]) -> float | None:
    """The mean gap between weight and hit rate, over ten bins of equal width."""
    if not weights:
        return None
    bins = np.minimum(np.multiply(weights, _BINS).astype(int), _BINS - 1)
    return float(np.abs(np.bincount(bins, np.subtract(weights, right))).sum() / len(weights))


def fifths(weights: Sequence[float], right: Sequence[bool]) -> Floats:
    """The mean weight and the hit rate, in percent, of the lightest fifth, the next, and so on."""
    pairs = 100.0 * np.column_stack([weights, right])[np.argsort(weights, kind="stable")]
    return np.array([each.mean(0) for each in np.array_split(pairs, min(5, len(pairs)))])


def failures(results: Sequence[object]) -> Iterator[Measurement]:
    """A line only if there are any. A fault of ours counts against the model, and must not pass unseen."""
    if failed := [each for each in results if isinstance(each, Failed)]:
        yield Measurement("failed", f"Failed, and counted as wrong. The first: {failed[0].message}", len(failed))


def correlations(model: Floats, people: Floats, seed: int) -> Iterator[Measurement]:
    """Of two symmetric matrices. Cells that share a character are not independent, so characters are resampled."""
    judged = np.flatnonzero(~np.isnan(people).all(1))
    resamples = np.random.default_rng(seed).choice(judged, (_MATRIX_RESAMPLES, len(judged)))
    for name, label, diagonal, ranks in (
        ("r", "Pearson's r, all cells", True, False),
        ("r_off_diagonal", "Pearson's r, without the diagonal", False, False),
        ("rho", "Spearman's rho, all cells", True, True),
        ("rho_off_diagonal", "Spearman's rho, without the diagonal", False, True),
    ):
        value, interval = _correlation(model, people, judged, diagonal, ranks), None
        if diagonal and np.isnan(people.diagonal()).all():
            yield Measurement(name, f"{label}: people's diagonal is empty", None)
        elif value is None:
            yield Measurement(name, f"{label}: too few cells, or all the same", None)
        else:
            if len(judged) >= _FEWEST_FOR_INTERVAL:
                found = [_correlation(model, people, chosen, diagonal, ranks) for chosen in resamples]
                # A resample without a correlation counts against both ends.
                low = np.percentile([-1 if each is None else each for each in found], 2.5)
                high = np.percentile([1 if each is None else each for each in found], 97.5)
                interval = float(low), float(high)
            yield Measurement(name, label, value, "", interval)


def _correlation(model: Floats, people: Floats, chosen: Ints, diagonal: bool, ranks: bool) -> float | None:
    """A character that is chosen twice is not paired with its copy, which would pass for two that are very alike."""
    cells = np.ix_(chosen, chosen)
    kept = (chosen[:, None] != chosen) | (diagonal & np.eye(len(chosen), dtype=bool))
    pairs = np.array([model[cells], people[cells]])[:, kept & ~np.isnan(people[cells])]
    if np.unique(pairs[0]).size < 3 or not np.ptp(pairs[1]):
        return None
    scaled = pairs / np.abs(pairs).max(1, keepdims=True)  # Their squares could overflow.
    return float(np.corrcoef(rankdata(pairs, axis=1) if ranks else scaled)[0, 1])
