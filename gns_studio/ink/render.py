"""The differentiable renderer: curves to ink, and the likelihood of an image with its gradient.

The kernels take every curve's points in one array, with `bounds[i]:bounds[i + 1]` the rows of curve i.
They work in the window that the ink can reach, since the rest of the page does not depend on the curves.
"""

import math
from collections.abc import Sequence

import numpy as np

from gns_studio.ink.compiled import kernel
from gns_studio.ink.geometry import SIZE, Bitmap, Floats, Ints, Points

# The pen is that of Lake, Salakhutdinov & Tenenbaum (2015).
MAX_POINT_INK = 2.0
MIN_STROKE_INK = 2.0
# Their 3x3 broadening filter is the outer product of these taps with themselves, plus 2 at the centre.
_PEN_TAPS = np.array([0.5, 1.0, 0.5])
_PEN_CENTRE = 2.0
_PEN_REACH = 2
_STILL = 1e-9
"""A distance below which two points count as one, and give no direction."""


def stack(curves: Sequence[Points]) -> tuple[Points, Ints]:
    """The `points` and `bounds` that the kernels take."""
    bounds = np.cumsum([0, *map(len, curves)], dtype=np.int64)
    return np.concatenate([np.empty((0, 2)), *curves]), bounds


def blur_taps(blur: float) -> Floats:
    """A Gaussian with this standard deviation in pixels, cut at three of them. Zero is no blur."""
    if blur == 0:
        return np.ones(1)
    radius = math.ceil(3 * blur)
    taps = np.exp(-0.5 * (np.arange(-radius, radius + 1) / blur) ** 2)
    return taps / taps.sum()


def render(curves: Sequence[Points], blur: float = 0.0) -> Floats:
    """Ink from 0 to 1, shape (105, 105). A curve's points should be at most 2 px apart."""
    return render_points(*stack(curves), blur_taps(blur))


def bitmap(curves: Sequence[Points]) -> Bitmap:
    """The two-tone image that the model's pen leaves."""
    return render(curves) > 0.5


@kernel
def render_points(points: Points, bounds: Ints, taps: Floats) -> Floats:
    left, top, right, bottom = _window(points, taps)
    ink = deposit(_moved(points, left, top), point_ink(points, bounds), bottom - top, right - left)
    shade = _blur(_clip(_broaden(ink)), taps)
    page = np.zeros((SIZE, SIZE))
    for y in range(top, bottom):
        for x in range(left, right):
            page[y, x] = shade[y - top, x - left]
    return page


@kernel
def log_likelihood_and_gradient(
    points: Points, bounds: Ints, image: Bitmap, taps: Floats, epsilon: float
) -> tuple[float, Points]:
    """Log probability of `image` when each pixel flips with chance `epsilon`, and its gradient by `points`."""
    left, top, right, bottom = _window(points, taps)
    local = _moved(points, left, top)
    amounts = point_ink(points, bounds)
    broad = _broaden(deposit(local, amounts, bottom - top, right - left))
    total, by_shade = _bernoulli(_blur(_clip(broad), taps), image, left, top, epsilon)
    # Both filters are symmetric, so each is its own adjoint.
    by_broad = _blur(by_shade, taps)
    for y in range(broad.shape[0]):
        for x in range(broad.shape[1]):
            if broad[y, x] > 1:
                by_broad[y, x] = 0.0
    gradient, by_amount = _deposit_gradient(local, amounts, _broaden(by_broad))
    for curve in range(len(bounds) - 1):
        start, stop = bounds[curve], bounds[curve + 1]
        _add_ink_gradient(points[start:stop], by_amount[start:stop], gradient[start:stop])
    return total, gradient


@kernel
def image_log_likelihood(points: Points, bounds: Ints, image: Bitmap, taps: Floats, epsilon: float) -> float:
    """The first result of `log_likelihood_and_gradient`, for half the work."""
    left, top, right, bottom = _window(points, taps)
    ink = deposit(_moved(points, left, top), point_ink(points, bounds), bottom - top, right - left)
    return _bernoulli(_blur(_clip(_broaden(ink)), taps), image, left, top, epsilon)[0]


@kernel
def point_ink(points: Points, bounds: Ints) -> Floats:
    """The ink that each point carries."""
    amounts = np.empty(len(points))
    for curve in range(len(bounds) - 1):
        start, stop = bounds[curve], bounds[curve + 1]
        spacing, total = _spacing(points[start:stop])
        for index in range(stop - start):
            if total < _STILL:
                amounts[start + index] = MIN_STROKE_INK / (stop - start)
            else:
                amounts[start + index] = spacing[index] * max(1.0, MIN_STROKE_INK / total)
    return amounts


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
    return math.hypot(curve[index + 1, 0] - curve[index, 0], curve[index + 1, 1] - curve[index, 1])


@kernel
def _neighbours(curve: Points, index: int) -> int:
    return 2 if 0 < index < len(curve) - 1 else 1


@kernel
def _bernoulli(shade: Floats, image: Bitmap, left: int, top: int, epsilon: float) -> tuple[float, Floats]:
    """The whole page's log probability, and its gradient by the window's `shade`."""
    inked = 0
    for y in range(SIZE):
        for x in range(SIZE):
            inked += image[y, x]
    wrong, right = math.log(epsilon), math.log1p(-epsilon)
    total = inked * wrong + (image.size - inked) * right  # A blank page; shaded pixels correct it below.
    gradient = np.empty_like(shade)
    for y in range(shade.shape[0]):
        for x in range(shade.shape[1]):
            ink = image[top + y, left + x]
            chance = epsilon + (1 - 2 * epsilon) * shade[y, x]
            gradient[y, x] = (1 - 2 * epsilon) / (chance if ink else chance - 1)
            if shade[y, x] > 0:
                total += math.log(chance) - wrong if ink else math.log(1 - chance) - right
    return total, gradient


@kernel
def _window(points: Points, taps: Floats) -> tuple[int, int, int, int]:
    """Left, top, right and bottom (the last two exclusive) of the pixels that the ink can reach."""
    reach = _PEN_REACH + len(taps) - 1
    left, top, right, bottom = SIZE - 1, SIZE - 1, 1, 1
    for index in range(len(points)):
        x, y = math.floor(points[index, 0]), math.floor(points[index, 1])
        left, right = min(left, x - reach), max(right, x + reach + 2)
        top, bottom = min(top, y - reach), max(bottom, y + reach + 2)
    left, top = max(left, 0), max(top, 0)
    return left, top, min(max(right, left + 1), SIZE), min(max(bottom, top + 1), SIZE)


@kernel
def _moved(points: Points, left: int, top: int) -> Points:
    local = np.empty((len(points), 2))
    for index in range(len(points)):
        local[index, 0], local[index, 1] = points[index, 0] - left, points[index, 1] - top
    return local


@kernel
def _broaden(ink: Floats) -> Floats:
    for _ in range(2):
        broad = _convolve(ink, _PEN_TAPS)
        _add_scaled(broad.ravel(), ink.ravel(), _PEN_CENTRE)
        ink = broad
    return ink


@kernel
def _clip(ink: Floats) -> Floats:
    return np.minimum(ink, 1.0)


@kernel
def _blur(ink: Floats, taps: Floats) -> Floats:
    return _convolve(_convolve(ink, taps), taps)


@kernel
def _convolve(image: Floats, taps: Floats) -> Floats:
    """Filter along both axes with symmetric `taps`, taking zero beyond the edges."""
    height, width = image.shape
    radius = len(taps) // 2
    stride = width + 2 * radius
    # With the rows padded and laid end to end, each tap is one long loop, which the compiler vectorises.
    padded = np.zeros((height + 2 * radius) * stride + 2 * radius)
    for y in range(height):
        _add_scaled(padded[(y + radius) * stride + radius :], image[y], 1.0)
    across, down = np.zeros((height + 2 * radius) * stride), np.zeros(height * stride)
    for tap in range(len(taps)):
        _add_scaled(across, padded[tap:], taps[tap])
    for tap in range(len(taps)):
        _add_scaled(down, across[tap * stride :], taps[tap])
    result = np.zeros((height, width))
    for y in range(height):
        _add_scaled(result[y], down[y * stride :], 1.0)
    return result


@kernel
def _add_scaled(total: Floats, values: Floats, scale: float) -> None:
    """Add `scale * values` to `total`, as far as the shorter goes."""
    for index in range(min(len(total), len(values))):
        total[index] += scale * values[index]
