"""The correlation of two symmetric matrices over the same characters."""

from collections.abc import Iterator

import numpy as np
from scipy.stats import rankdata

from gns_studio.core.geometry import Floats, Ints
from gns_studio.core.records import Measurement

FEWEST_FOR_INTERVAL = 8
"""Characters. Resamples of fewer are too alike to say anything."""
_RESAMPLES = 1000


def correlations(model: Floats, people: Floats, seed: int) -> Iterator[Measurement]:
    """Cells that share a character are not independent, so the intervals resample characters and not cells."""
    judged = np.flatnonzero(~np.isnan(people).all(1))
    resamples = np.random.default_rng(seed).choice(judged, (_RESAMPLES, len(judged)))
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
            if len(judged) >= FEWEST_FOR_INTERVAL:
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
