"""The differentiable renderer: curves to ink, and the likelihood of an image with its gradient.

The kernels take every curve's points in one array, with `bounds[i]:bounds[i + 1]` the rows of curve i.
They work on a sheet: the window that the ink can reach, with a blank margin as wide as the filters read.
"""

import math
from collections.abc import Sequence
from itertools import accumulate

import numpy as np

from gns_studio.core.compiled import kernel
from gns_studio.core.geometry import FRAME, Bitmap, Floats, Frame, Ints, Points

# The pen is that of Lake, Salakhutdinov & Tenenbaum (2015).
MAX_POINT_INK = 2.0
MIN_STROKE_INK = 2.0
# Their 3x3 broadening filter is the outer product of these taps with themselves, plus 2 at the centre.
_PEN_TAPS = (0.5, 1.0, 0.5)
_PEN_CENTRE = 2.0
_NO_POINTS = np.empty((0, 2))
_FAINTEST = 1e-200
"""A product of chances is kept above this, clear of underflow."""
_STILL = 1e-9
"""A distance below which two points count as one, and give no direction."""


def stack(curves: Sequence[Points]) -> tuple[Points, Ints]:
    """The `points` and `bounds` that the kernels take."""
    bounds = np.array([0, *accumulate(map(len, curves))], dtype=np.int64)
    return np.concatenate([_NO_POINTS, *curves]), bounds


def blur_taps(blur: float) -> Floats:
    """A Gaussian with this standard deviation in pixels, cut at three of them but no shorter than five taps."""
    radius = max(math.ceil(3 * blur), 2)
    taps = np.exp(-0.5 * (np.arange(-radius, radius + 1) / blur) ** 2)
    return taps / taps.sum()


def bitmap(curves: Sequence[Points], frame: Frame = FRAME) -> Bitmap:
    """The two-tone image that the model's pen leaves. A curve's points should be at most 2 px apart."""
    broad, left, top = _inked(*stack(curves), frame.size, frame.pen, 1)
    inked, page = broad[1:-1, 1:-1] > 0.5, np.zeros((frame.size, frame.size), bool)
    page[top + 1 :, left + 1 :][: len(inked), : inked.shape[1]] = inked
    return page


@kernel
def image_log_likelihood(points: Points, bounds: Ints, image: Bitmap, pen: int, taps: Floats, epsilon: float) -> float:
    """Log probability of `image` when each pixel flips with chance `epsilon`."""
    margin = len(taps) // 2
    broad, left, top = _inked(points, bounds, len(image), pen, margin)
    shade = _blur(_clipped(broad), taps)
    # Pixels that the ink does not reach are only counted, and one logarithm serves many of the others.
    inked, blank = _count(image.ravel()), image.size
    total, product = 0.0, 1.0
    for y in range(margin, shade.shape[0] - margin):
        shades, inks = shade[y, margin:-margin], image[top + y, left + margin :]
        for x in range(len(shades)):
            if shades[x] > 0:
                chance = epsilon + (1 - 2 * epsilon) * shades[x]
                product *= chance if inks[x] else 1 - chance
                inked, blank = inked - inks[x], blank - 1
                if product < _FAINTEST:
                    total, product = total + math.log(product), 1.0
    return total + math.log(product) + inked * math.log(epsilon) + (blank - inked) * math.log1p(-epsilon)


@kernel
def log_likelihood_gradient(
    points: Points, bounds: Ints, image: Bitmap, pen: int, taps: Floats, epsilon: float
) -> Points:
    """Of `image_log_likelihood`, by `points`."""
    margin = len(taps) // 2
    broad, left, top = _inked(points, bounds, len(image), pen, margin)
    by_shade = _blur(_clipped(broad), taps)
    for y in range(margin, by_shade.shape[0] - margin):
        shades, inks = by_shade[y, margin:-margin], image[top + y, left + margin :]
        for x in range(len(shades)):
            shades[x] = np.divide(1 - 2 * epsilon, epsilon + (1 - 2 * epsilon) * shades[x] - (not inks[x]))
    # Both filters are symmetric, so each is its own adjoint.
    by_broad = _blur(by_shade, taps)
    _stop_where_clipped(by_broad.ravel(), broad.ravel())
    by_ink = _broaden(by_broad, pen, margin)
    gradient, by_amount = _deposit_gradient(_moved(points, left, top), _point_ink(points, bounds), by_ink)
    for curve in range(len(bounds) - 1):
        start, stop = bounds[curve], bounds[curve + 1]
        _add_ink_gradient(points[start:stop], by_amount[start:stop], gradient[start:stop])
    return gradient


@kernel
def coarse_ink(curve: Points, size: int, cells: int) -> Floats:
    """One curve's ink, not broadened, on the page cut into `cells` a side. A line through a cell's centre leaves 1."""
    amounts, points, cell = np.empty(len(curve)), curve.copy(), size / cells
    _fill_ink(curve, amounts)
    for index in range(len(curve)):
        points[index, 0], points[index, 1] = (curve[index, 0] + 0.5) / cell - 0.5, (curve[index, 1] + 0.5) / cell - 0.5
        amounts[index] /= cell
    return deposit(points, amounts, cells, cells)


@kernel
def _point_ink(points: Points, bounds: Ints) -> Floats:
    """The ink that each point carries."""
    amounts = np.empty(len(points))
    for curve in range(len(bounds) - 1):
        start, stop = bounds[curve], bounds[curve + 1]
        _fill_ink(points[start:stop], amounts[start:stop])
    return amounts


@kernel
def _fill_ink(curve: Points, amounts: Floats) -> None:
    spacing, total = _spacing(curve)
    for index in range(len(curve)):
        if total < _STILL:
            amounts[index] = MIN_STROKE_INK / len(curve)
        else:
            amounts[index] = spacing[index] * max(1.0, MIN_STROKE_INK / total)


@kernel
def deposit(points: Points, amounts: Floats, height: int, width: int) -> Floats:
    """Share each point's ink among its four nearest pixels. Ink off the page is lost."""
    ink = np.zeros((height, width))
    for index in range(len(points)):
        x, y = points[index, 0], points[index, 1]
        for row in range(max(math.floor(y), 0), min(math.floor(y) + 2, height)):
            for column in range(max(math.floor(x), 0), min(math.floor(x) + 2, width)):
                ink[row, column] += amounts[index] * (1 - abs(x - column)) * (1 - abs(y - row))
    return ink


@kernel
def _deposit_gradient(points: Points, amounts: Floats, by_ink: Floats) -> tuple[Points, Floats]:
    height, width = by_ink.shape
    by_point, by_amount = np.zeros((len(points), 2)), np.zeros(len(points))
    for index in range(len(points)):
        x, y = points[index, 0], points[index, 1]
        for row in range(max(math.floor(y), 0), min(math.floor(y) + 2, height)):
            for column in range(max(math.floor(x), 0), min(math.floor(x) + 2, width)):
                share_x, share_y = 1 - abs(x - column), 1 - abs(y - row)
                pull = by_ink[row, column] * amounts[index]
                by_amount[index] += by_ink[row, column] * share_x * share_y
                by_point[index, 0] += pull * share_y * (1.0 if column > x else -1.0)
                by_point[index, 1] += pull * share_x * (1.0 if row > y else -1.0)
    return by_point, by_amount


@kernel
def _spacing(curve: Points) -> tuple[Floats, float]:
    """Each point's mean distance to its neighbours, capped, and the sum of these."""
    spacing, total = np.zeros(len(curve)), 0.0
    for index in range(len(curve) - 1):
        gap = _gap(curve, index)
        spacing[index] += gap / _neighbours(curve, index)
        spacing[index + 1] += gap / _neighbours(curve, index + 1)
    for index in range(len(curve)):
        spacing[index] = min(spacing[index], MAX_POINT_INK)
        total += spacing[index]
    return spacing, total


@kernel
def _add_ink_gradient(curve: Points, by_amount: Floats, gradient: Points) -> None:
    """Add to `gradient` the part that acts through the distances between a curve's points."""
    spacing, total = _spacing(curve)
    if total < _STILL:
        return
    gain, mean = 1.0, 0.0
    if total < MIN_STROKE_INK:  # The total is then fixed: what one point gains, the others lose.
        gain = MIN_STROKE_INK / total
        for index in range(len(curve)):
            mean += by_amount[index] * spacing[index] / total
    for index in range(len(curve) - 1):
        by_gap = 0.0
        for end in range(index, index + 2):
            if spacing[end] < MAX_POINT_INK:
                by_gap += gain * (by_amount[end] - mean) / _neighbours(curve, end)
        for axis in range(2):
            pull = by_gap * (curve[index + 1, axis] - curve[index, axis]) / max(_gap(curve, index), _STILL)
            gradient[index + 1, axis] += pull
            gradient[index, axis] -= pull


@kernel
def _gap(curve: Points, index: int) -> float:
    return math.sqrt((curve[index + 1, 0] - curve[index, 0]) ** 2 + (curve[index + 1, 1] - curve[index, 1]) ** 2)


@kernel
def _neighbours(curve: Points, index: int) -> int:
    return 2 if 0 < index < len(curve) - 1 else 1


@kernel
def _inked(points: Points, bounds: Ints, size: int, pen: int, margin: int) -> tuple[Floats, int, int]:
    """The sheet with the pen's broad ink, and where on the page its left and top lie."""
    reach = pen + 2 * margin
    left, top, right, bottom = size - 1, size - 1, 1, 1
    for index in range(len(points)):
        x, y = math.floor(points[index, 0]), math.floor(points[index, 1])
        left, right = min(left, x - reach), max(right, x + reach + 2)
        top, bottom = min(top, y - reach), max(bottom, y + reach + 2)
    left, top = max(left, 0), max(top, 0)
    right, bottom = min(max(right, left + 1), size) + margin, min(max(bottom, top + 1), size) + margin
    left, top = left - margin, top - margin
    ink = deposit(_moved(points, left, top), _point_ink(points, bounds), bottom - top, right - left)
    _clear_margin(ink, margin)
    return _broaden(ink, pen, margin), left, top


@kernel
def _moved(points: Points, left: int, top: int) -> Points:
    local = np.empty((len(points), 2))
    for index in range(len(points)):
        local[index, 0], local[index, 1] = points[index, 0] - left, points[index, 1] - top
    return local


@kernel
def _count(pixels: Bitmap) -> int:
    inked = 0
    for index in range(len(pixels)):
        inked += pixels[index]
    return inked


@kernel
def _clipped(broad: Floats) -> Floats:
    ink = broad.copy()
    pixels = ink.ravel()
    for index in range(len(pixels)):
        pixels[index] = min(pixels[index], 1.0)
    return ink


@kernel
def _stop_where_clipped(by_broad: Floats, broad: Floats) -> None:
    for index in range(len(broad)):
        by_broad[index] *= broad[index] <= 1


# The filters take a sheet's rows end to end, so that each pass is one long loop, which the compiler vectorises.
# What they spill into the margin is then cleared, since ink off the page is lost.


@kernel
def _broaden(sheet: Floats, pen: int, margin: int) -> Floats:
    """In place."""
    pixels, width = sheet.ravel(), sheet.shape[1]
    across = np.zeros(len(pixels))
    side, middle, _ = _PEN_TAPS
    for _ in range(pen):
        before, here, after, out = pixels, pixels[1:], pixels[2:], across[1:]
        for index in range(len(after)):
            out[index] = middle * here[index] + side * (before[index] + after[index])
        before, here, after, out = across, across[width:], across[2 * width :], pixels[width:]
        for index in range(len(after)):
            out[index] = _PEN_CENTRE * out[index] + middle * here[index] + side * (before[index] + after[index])
        _clear_margin(sheet, margin)
    return sheet


@kernel
def _blur(sheet: Floats, taps: Floats) -> Floats:
    """In place."""
    pixels, across = sheet.ravel(), np.zeros(sheet.size)
    for _ in range(2):
        for source, target, step in ((pixels, across, 1), (across, pixels, sheet.shape[1])):
            _filter(source, taps, step, target)
        _clear_margin(sheet, len(taps) // 2)
    return sheet


@kernel
def _filter(source: Floats, taps: Floats, step: int, target: Floats) -> None:
    """Along the axis on which neighbours lie `step` apart. The middle five taps, often all, take one pass."""
    radius = len(taps) // 2
    first = radius * step
    out, middle, near, far = target[first:-first], taps[radius], taps[radius + 1], taps[radius + 2]
    far_before, before, here = source[first - 2 * step :], source[first - step :], source[first:]
    after, far_after = source[first + step :], source[first + 2 * step :]
    for index in range(len(out)):
        outer = far * (far_before[index] + far_after[index])
        out[index] = middle * here[index] + near * (before[index] + after[index]) + outer
    for away in range(3, radius + 1):
        before, after, tap = source[first - away * step :], source[first + away * step :], taps[radius + away]
        for index in range(len(out)):
            out[index] += tap * (before[index] + after[index])


@kernel
def _clear_margin(sheet: Floats, margin: int) -> None:
    height, width = sheet.shape
    for edge in range(margin):
        for x in range(width):
            sheet[edge, x] = sheet[height - 1 - edge, x] = 0.0
        for y in range(height):
            sheet[y, edge] = sheet[y, width - 1 - edge] = 0.0
