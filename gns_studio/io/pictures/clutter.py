"""Take out what is dark but not written: a scan's border, the desk round a page, and printed rules.

The strokes of a character that is cropped to its ink also lie along the sides and run from rim to rim.
"""

import numpy as np
from scipy import ndimage
from skimage.measure import perimeter_crofton, regionprops

from gns_studio.core.centreline import breadth
from gns_studio.core.geometry import Bitmap, Floats, Ints
from gns_studio.io.pictures.paper import sides
from gns_studio.io.pictures.rules import THIN, without_rules

_EDGE = 0.6
"""The share of a side of the picture."""
_SMALL, _TINY = 0.55, 0.25
_RIM = 0.015
_FAINT = 0.6
_RULED = 3
"""Fewer lines than this may be straight strokes."""
_MOST_STROKES = 8
"""So many are rules, even if they are as dark as ink that reaches the rim."""
_RUNS_ON = 0.1
"""The share of a rule that lies beyond a crop, at least."""
_FINER, _OTHER_PEN = 1.5, 1.8
_FRINGE = 7
"""The window, in pixels, that takes a mark's blurred edge away with it."""


def without_clutter(dark: Floats, noise: float, sheet: Bitmap, beyond: Bitmap | None) -> Floats:
    """`beyond` is what lies outside the crop, if the picture reaches well beyond it. Clutter runs on into that."""
    dark = _without_edges(dark, noise, beyond)
    clear, rules = without_rules(dark, noise)
    if not rules:
        return dark
    lines, rest = dark - clear, _labelled(clear, dark.max(), noise)
    if beyond is not None:
        are_strokes = lines[beyond].sum() < _RUNS_ON * lines.sum()
    elif not _free_span(rest) and rules < _MOST_STROKES and dark[lines > lines.max() / 2].mean() > _FAINT * dark.max():
        are_strokes = True
    else:
        # A pen is as wide in its straight strokes as in the others.
        is_finer = line_width(rest > 0) > _FINER * line_width(lines > lines.max() / 4)
        are_strokes = not (rules >= _RULED or is_finer or 0 < _free_span(rest) < _SMALL)
    if are_strokes:
        return dark
    return _without_scraps(clear, noise, sheet) if rules >= _RULED else clear


def line_width(ink: Bitmap) -> float:
    """Twice the area over the perimeter, which is the width of long lines."""
    return float(2 * ink.sum() / max(perimeter_crofton(ink), 1))


def _without_edges(dark: Floats, noise: float, beyond: Bitmap | None) -> Floats:
    labels = _labelled(dark, dark.max(), noise)
    shares = np.max([np.bincount(side, minlength=labels.max() + 1) / len(side) for side in sides(labels)], axis=0)
    shares[0] = 0
    if beyond is not None:
        shares *= np.bincount(labels[beyond], minlength=len(shares)) > 0
    if shares.max() < _EDGE:
        return dark
    edges = (shares >= _EDGE)[labels]
    rest = np.where(ndimage.maximum_filter(edges, _FRINGE), 0, dark)
    if beyond is not None or not (span := _free_span(_labelled(rest, dark.max() / 2, noise))):
        return dark if beyond is None else rest
    width, pen = breadth(edges), breadth(rest > rest.max() / 3)
    is_other_pen = max(width, pen) > _OTHER_PEN * min(width, pen)
    return rest if is_other_pen or 2 * pen < span * max(dark.shape) < _TINY * max(dark.shape) else dark


def _without_scraps(dark: Floats, noise: float, sheet: Bitmap) -> Floats:
    """A rule that only cuts a corner is too short to be found. It is at the sheet's rim, and thin or faint."""
    labels = _labelled(dark, dark.max(), noise)
    rim = ~ndimage.minimum_filter(sheet, 2 * int(_RIM * max(dark.shape)) + 3, mode="constant")
    at_rim = np.isin(labels, labels[rim])
    scraps = [
        mark.label
        for mark in regionprops(labels * at_rim, dark)
        if mark.axis_minor_length < min(THIN * max(dark.shape) / 2, mark.axis_major_length / 6)
        or mark.intensity_max < _FAINT * dark.max()
    ]
    return np.where(ndimage.maximum_filter(np.isin(labels, scraps), _FRINGE), 0, dark) if scraps else dark


def _labelled(dark: Floats, darkest: float, noise: float) -> Ints:
    return ndimage.label(dark > max(darkest / 4, 5 * noise, 0.01), np.ones((3, 3)))[0]


def _free_span(labels: Ints) -> float:
    """The share of the picture that the largest mark spans, or 0 if there is none or it touches the rim."""
    if not labels.any():
        return 0.0
    largest = int(np.bincount(labels[labels > 0]).argmax())
    if largest in np.concatenate(sides(labels)):
        return 0.0
    rows, columns = ndimage.find_objects(labels, largest)[-1]
    return max(rows.stop - rows.start, columns.stop - columns.start) / max(labels.shape)
