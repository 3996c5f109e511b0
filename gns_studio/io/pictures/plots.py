"""Undo what plotting does to an image: the white figure round it, with its labels, and the squares for its pixels."""

import numpy as np
from scipy import ndimage

from gns_studio.core.centreline import breadth
from gns_studio.core.framing import Box
from gns_studio.core.geometry import Bitmap, Floats, Transform
from gns_studio.io.pictures.paper import sides

_SIDE = 800
"""The most pixels across at which panels are sought."""
_LEAST = 24
_FLAT = 0.04
"""Of the range of tones. JPEG disturbs a flat tone by less."""
_OBLONG = 4.0
"""A colour bar is more so."""
_BROADER, _BROAD = 1.1, 0.25
"""The least breadth of a ground round white ink, against the ink's and against its side. A bold 回 has less."""
_SQUARES = (10, 48)
"""How many squares lie across a character that is worth reading by them."""
_LEAST_SQUARE = 4
_GREYS = 8


def without_figure(grey: np.ndarray) -> np.ndarray | None:
    """A copy in which the ground of dark panels on white goes on over all the rest, or which lacks a colour bar."""
    skip = -(-max(grey.shape) // _SIDE)
    small: np.ndarray = grey[::skip, ::skip].astype(np.float32)
    shown = small < small.max() - _FLAT * np.ptp(small)
    if np.concatenate(sides(shown)).mean() > 0.5:
        return None
    parts = [part for part in ndimage.find_objects(ndimage.label(shown)[0]) if max(shown[part].shape) >= _LEAST]
    panels = [panel for part in parts if (panel := _panel(small, shown, part))]
    halves = [part for part in parts if min(shown[part].shape) >= _LEAST]
    if not panels and len(halves) > 1:  # White ink from edge to edge cuts a panel in two.
        starts, stops = np.transpose([[(each.start, each.stop) for each in part] for part in halves], (2, 0, 1))
        panels = list(filter(None, [_panel(small, shown, tuple(map(slice, starts.min(0), stops.max(0))))]))
    if not panels:
        bar = next((beyond for part in parts if (beyond := _from_colour_bar(small, part))), None)
        if bar is None:
            return None
        plain = grey.copy()
        plain[skip * bar[0] :, skip * bar[1] :] = grey.max()
        return plain
    plain = np.full_like(grey, np.median(np.concatenate([small[panel].ravel() for panel in panels])))
    for panel in panels:
        part = tuple(slice(skip * each.start, skip * each.stop) for each in panel)
        plain[part] = grey[part]
    return plain


def _panel(small: Floats, shown: Bitmap, part: tuple[slice, ...]) -> tuple[slice, ...] | None:
    """Within its ticks and its outline, if `part` holds an upright, filled rectangle with ink on it."""
    rows, columns = (np.flatnonzero(shown[part].mean(axis) > 0.3) for axis in (1, 0))
    if min(len(rows), len(columns)) < max(_LEAST, max(shown[part].shape) / _OBLONG):
        return None
    outline = 2 + len(rows) // 300
    panel = tuple(
        slice(each.start + full[0] + outline, each.start + full[-1] + 1 - outline)
        for each, full in zip(part, (rows, columns), strict=True)
    )
    filled, tones = shown[panel], small[panel]
    rim = np.concatenate(sides(filled))
    away = np.abs(tones - np.median(tones))
    ink = away > away.max() / 2
    # White ink may reach the edge of a square image. In any other shape, such gaps are those of a bold E or N.
    is_whole = rim.mean() > (0.7 if max(ink.shape) < 1.02 * min(ink.shape) + 1 else 0.99)
    has_corners = filled[np.ix_([0, -1], [0, -1])].sum() >= 3
    if not (is_whole and has_corners) or filled.mean() < 0.55 or away.max() < np.ptp(small) / 4:
        return None
    if filled.all():
        return panel
    return panel if breadth(~ink) > max(_BROADER * breadth(ink), _BROAD * min(ink.shape)) else None


def _from_colour_bar(small: Floats, part: tuple[slice, ...]) -> tuple[int, int] | None:
    """If `part` is a colour bar, the top left of the side of the picture that it and its labels take."""
    is_upright = small[part].shape[0] > small[part].shape[1]
    bar = small[part] if is_upright else small[part].T
    tones = np.median(bar[2:-2], axis=1)
    if len(bar) < _OBLONG * bar.shape[1] or np.ptp(tones) < 0.8 * np.ptp(small):
        return None
    if abs(np.corrcoef(tones, np.arange(len(tones)))[0, 1]) < 0.97:
        return None
    return (0, max(part[1].start - 2, 0)) if is_upright else (max(part[0].start - 2, 0), 0)


def squares_of(grey: np.ndarray, crop: Box) -> Transform | None:
    """If the crop shows a few pixels enlarged to squares, the way from their numbers to their middles."""
    part = grey[crop.top : crop.bottom, crop.left : crop.right]
    longer = max(part.shape)
    if not _LEAST_SQUARE * _SQUARES[0] <= longer <= 2 * _SIDE or min(part.shape) < 2:
        return None
    part = part.astype(np.float32)
    counts = np.arange(_SQUARES[0], min(_SQUARES[1], longer / _LEAST_SQUARE), 0.02)
    edges = [np.square(np.diff(part, axis=axis)).sum(1 - axis) for axis in (1, 0)]
    waves = np.array([np.fft.rfft(each, 50 * longer)[(50 * counts).round().astype(int)] for each in edges])
    in_step = np.abs(waves).sum(0) > 0.85 * sum(each.sum() for each in edges)
    if not in_step.any():
        return None
    first = in_step.argmax()
    best = first + np.abs(waves).sum(0)[first : first + 50].argmax()
    side = longer / counts[best]
    x, y = (0.5 + side * (0.5 - np.angle(waves[:, best]) / (2 * np.pi))).tolist()
    # Straight strokes may happen to lie in step too, but the middles of the squares then miss some, or show no greys.
    rows, columns = (
        (start + side * ((np.arange(size) - start) / side).round()).round().astype(int).clip(0, size - 1)
        for start, size in zip((y, x), part.shape, strict=True)
    )
    away = np.abs(part - np.median(part))
    middles = away[np.ix_(np.unique(rows), np.unique(columns))] / away.max()
    is_lossless = np.abs(part[np.ix_(rows, columns)] - part).sum() < 0.1 * away.sum()
    if not is_lossless or np.sum((middles > 0.15) & (middles < 0.85)) < _GREYS:
        return None
    return Transform(side, (crop.left + x, crop.top + y))
