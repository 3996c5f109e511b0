"""Take the printed lines of ruled and squared paper out of a picture's darkness."""

from dataclasses import dataclass

import numpy as np
from scipy import ndimage

from gns_studio.core.geometry import Floats

_COLUMNS = 48
"""Lines are sought where they cross this many columns."""
THIN = 0.028
"""The widest rule, over the picture's longer side."""
_FAINTEST = 0.02
_MAX_SLOPE = 0.3
_NEAR = 1.5
"""Pixels between a rule and a crossing that belongs to it."""
_SEED, _WHOLE = 0.3, 0.7
"""Shares of the columns: in a straight row to be worth following, and on a rule that runs out of the picture."""
_FAMILY = 6
"""This many lines of one length are rules even if they end within the picture, as on a page that lies on a desk."""
_MAX_RULES = 150


@dataclass(frozen=True, eq=False)
class _Rule:
    """A line that runs roughly along the rows. It may bend as a page does."""

    curve: Floats
    """The coefficients of y as a polynomial in x."""
    crossings: int
    left: int
    right: int
    runs_out: bool


def without_rules(dark: Floats, noise: float) -> tuple[Floats, int]:
    """The darkness that the ink alone would give, and the number of rules."""
    reach = max(round(THIN * max(dark.shape) / 2), 2)
    found = [_rules(each, reach, max(4 * noise, _FAINTEST)) for each in (dark, dark.T)]
    if not any(found):
        return dark, 0
    across, down = _layer(dark, found[0], reach), _layer(dark.T, found[1], reach).T
    printed = np.minimum(1 - (1 - across) * (1 - down), 0.8)
    clear = np.maximum((dark - printed) / (1 - printed), np.minimum(dark, 0))
    # Ink that hides a rule, and does not just darken it, is now too faint there. Carry it across from both sides.
    for layer, window in ((across, (reach + 1, 1)), (down, (1, reach + 1))):
        clear = np.where(layer > _FAINTEST, np.minimum(ndimage.grey_closing(clear, window), dark), clear)
    return clear, sum(map(len, found))


def _rules(dark: Floats, reach: int, floor: float) -> list[_Rule]:
    height, width = dark.shape
    if width < _COLUMNS or height <= 2 * reach:
        return []
    columns = np.linspace(1, width - 2, _COLUMNS).round().astype(int)
    sampled = (dark[:, columns - 1] + dark[:, columns] + dark[:, columns + 1]) / 3
    ridges = sampled - ndimage.grey_opening(sampled, (2 * reach + 1, 1))
    before, middle, after = ridges[:-2], ridges[1:-1], ridges[2:]
    peaks = (middle > floor) & (middle > before) & (middle >= after)
    rows, places = np.nonzero(peaks)
    x = columns[places]
    y = rows + 1 + (after - before)[peaks] / (2 * ((middle - before) + (middle - after))[peaks])

    rules, free = [], np.ones(len(x), dtype=bool)
    for curve in _straight_rows(x, y, width, height):
        if (free & (np.abs(y - np.polyval(curve, x)) < 2 * _NEAR)).sum() < _SEED * _COLUMNS:
            continue
        for tolerance in np.multiply(_NEAR, (2, 2, 2, 2, 2, 1, 0.5)):
            near = np.abs(y - np.polyval(curve, x)) < tolerance
            if (crossed := len(np.unique(x[near]))) > 3:
                curve = np.polyfit(x[near], y[near], 4 if crossed > _COLUMNS / 2 else 2)
        near = free & (np.abs(y - np.polyval(curve, x)) < _NEAR)
        if near.sum() < _SEED * _COLUMNS:
            continue
        free &= ~near
        visible = columns[np.abs(np.polyval(curve, columns) - height / 2) < height / 2 - 2]
        hit = np.isin(visible, x[near])
        runs_out = hit.sum() >= _WHOLE * len(visible) and (hit[:2].any() or hit[-2:].any())
        rules.append(_Rule(curve, int(near.sum()), x[near].min(), x[near].max(), bool(runs_out)))
    longest = max((rule.crossings for rule in rules), default=0)
    if sum(rule.crossings >= 0.8 * longest for rule in rules) >= _FAMILY:
        return [rule for rule in rules if rule.runs_out or rule.crossings >= 0.6 * longest]
    return [rule for rule in rules if rule.runs_out]


def _straight_rows(x: Floats, y: Floats, width: int, height: int) -> list[Floats]:
    """A Hough transform: the slope and intercept of lines through many of the points, best first."""
    slopes = np.arange(-_MAX_SLOPE, _MAX_SLOPE, 2 / width)
    spare = int(_MAX_SLOPE * width / 2) + 2
    heights = (y + spare + 0.5 - slopes[:, None] * (x - width / 2)).astype(int)
    votes = np.array([np.bincount(row, minlength=height + 2 * spare) for row in heights])
    votes = votes[:, :-2] + votes[:, 1:-1] + votes[:, 2:]
    best = votes.max(0)
    peaks = np.flatnonzero((best >= _SEED * _COLUMNS) & (best == ndimage.maximum_filter1d(best, 5)))
    peaks = peaks[np.argsort(-best[peaks], kind="stable")][: 3 * _MAX_RULES]
    chosen = slopes[votes[:, peaks].argmax(0)]
    return list(np.column_stack([chosen, peaks + 1 - spare - chosen * width / 2]))


def _layer(dark: Floats, rules: list[_Rule], reach: int) -> Floats:
    """The darkness of the rules alone. Each is given the cross-section that it has along most of its length."""
    layer = np.zeros_like(dark)
    offsets, x = np.arange(-reach, reach + 0.1, 0.5), np.arange(dark.shape[1])
    for rule in rules:
        centres = np.polyval(rule.curve, x)
        along = slice(rule.left, rule.right + 1, max(len(x) // 150, 1))
        places = np.broadcast_arrays(centres[along] + offsets[:, None], x[along])
        section = np.percentile(ndimage.map_coordinates(dark, places, order=1, mode="nearest"), 45, axis=1)
        # It falls away from its middle, so what rises again is a neighbour.
        rise, fall = np.minimum.accumulate(section[2 * reach :: -1]), np.minimum.accumulate(section[2 * reach :])
        section = np.maximum(np.concatenate([rise[:0:-1], fall]), 0)
        rows = np.clip(centres.round().astype(int) + np.arange(-reach, reach + 1)[:, None], 0, len(dark) - 1)
        layer[rows, x] = np.maximum(layer[rows, x], np.interp(rows - centres, offsets, section, left=0, right=0))
    return layer
