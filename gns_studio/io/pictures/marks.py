"""Find the pen's marks in part of a picture, and leave out its paper, rules, edges and dust."""

import zlib
from dataclasses import dataclass, field
from functools import lru_cache

import numpy as np
from PIL import Image
from scipy import ndimage

from gns_studio.core.framing import Adjustment, Box
from gns_studio.core.geometry import Bitmap, Floats, Ints, Transform
from gns_studio.errors import InputError
from gns_studio.io.pictures.clutter import line_width, without_clutter
from gns_studio.io.pictures.forms import Form, find_form
from gns_studio.io.pictures.paper import darkness, ink_is_light
from gns_studio.io.pictures.plots import squares_of, without_figure

HALFWAY = 0.5
"""The threshold unless one is given."""
_PAGE_SIDES = (200, 1200)
"""A page is read at its own size, or at the nearer of these."""
_SURROUNDINGS = 0.5
"""Of a crop's longer side: how far beyond it we look, to know the paper and see which lines run on."""
_ROOMY = 1.25
_COARSE, _GREYS = 48, 8
"""In a crop of at most so many pixels across, with more than so many greys, the greys tell where edges lie."""
_ZOOM, _ROUNDS = 6, 30
_SMOOTHING, _RATE = 0.5, 0.3
_EDGE = 0.15
"""As such a crop is enlarged, the range of values over which paper turns to ink."""
_BLUR = 0.8
_FAINTEST = 0.04
_ABOVE_NOISE = 8.0
_CLEAR, _SPECKLED = 40.0, 200
"""Below so many times the noise, more than so many marks are the paper's own grain."""
_NOISY = 0.04
_WEAKEST = 0.6
"""A line this much fainter than the usual still counts in full."""
_SMUDGE = 0.9
"""A mark that nowhere reaches this share of the threshold, against the usual line, is a smudge or a shadow."""
_DUST = 0.48
"""The ink of the least mark, over the square of the pen's width. A dot has 0.79."""
_MAX_MARKS = 20_000
NOISE = "This looks like noise or a texture: no ink stands out from it. Crop it to one character on plain paper."
_BLANK = "There is no ink to parse: the image is blank."


@dataclass(frozen=True, eq=False)
class Marks:
    """Arrays and lengths are in pixels of a resized copy of the crop."""

    inkiness: Floats
    """Positive on the marks."""
    labels: Ints
    """0 on paper, and from 1 on each connected mark."""
    pen: float
    """The usual width of a line."""
    invert: bool
    to_source: Transform
    form: Form | None


@dataclass(frozen=True)
class _Page:
    """A picture as the key of a cache."""

    grey: np.ndarray = field(compare=False)
    digest: object


def checked_crop(grey: np.ndarray, adjustment: Adjustment) -> Box:
    """The part of the crop that lies in the picture, or all of the picture. Refuses what cannot be used."""
    if grey.ndim != 2 or grey.dtype.kind not in "buif" or not grey.size:
        raise InputError("An image must be a 2-D array of finite numbers, one for each pixel.")
    if adjustment.threshold is not None and not 0 <= adjustment.threshold <= 1:
        raise InputError("The threshold must be from 0 to 1.")
    height, width = grey.shape
    crop = grown(adjustment.crop or Box(0, 0, width, height), 0, grey)
    if crop.left >= crop.right or crop.top >= crop.bottom:
        raise InputError(f"The crop holds no part of the image, which is {width}x{height} pixels.")
    return crop


def grown(box: Box, margin: float, grey: np.ndarray) -> Box:
    """With a margin on every side, as far as the picture goes."""
    height, width = grey.shape
    bounds = np.add(box, (-margin, -margin, margin, margin)).round().clip(0, (width, height, width, height))
    return Box(*bounds.astype(int).tolist())


def longer_side(box: Box) -> int:
    return max(box.right - box.left, box.bottom - box.top)


def find_marks(grey: np.ndarray, crop: Box, adjustment: Adjustment, side: int | None = None) -> Marks:
    """Read `crop` at a size of about `side` pixels, or at that of a page."""
    digest = grey.shape, grey.dtype, zlib.crc32(np.ascontiguousarray(grey).data)
    plain, form = _layout(_Page(grey, digest), adjustment.invert)
    grey = grey if plain is None else plain
    around = grown(crop, _SURROUNDINGS * longer_side(crop), grey)
    squares = squares_of(grey, crop) if side else None
    is_coarse = bool(squares) or (longer_side(crop) <= _COARSE and len(np.unique(_part(grey, crop))) > _GREYS)
    step = 1.0 if is_coarse else longer_side(crop) / (side or _page_side(crop))
    picture, to_source = _sampled(grey, around, squares) if squares else _resized(grey, around, step)
    invert = form.invert if form else ink_is_light(picture) if adjustment.invert is None else adjustment.invert
    dark, noise, sheet = darkness(ndimage.gaussian_filter(picture, 0 if is_coarse else _BLUR, mode="nearest"), invert)
    corners = to_source.inverse()(np.reshape(crop, (2, 2)) - 0.5) + 0.5
    left, top, right, bottom = corners.round().astype(int).clip(0).ravel().tolist()
    within = np.s_[top : max(bottom, top + 1), left : max(right, left + 1)]
    if form and len(shown := form.shown_in(crop)):
        dark = dark * np.isin(form.owners_at(dark.shape, to_source), shown)
    else:
        form, beyond = None, np.ones(dark.shape, dtype=bool)
        beyond[within] = False
        dark = without_clutter(dark, noise, sheet, beyond if longer_side(around) > _ROOMY * longer_side(crop) else None)
    dark = dark[within]
    to_source = Transform(1, (left, top)).then(to_source)
    # Shrinking makes a hairline fainter.
    darkest = dark.max(initial=0)
    is_faint = darkest < max(_ABOVE_NOISE * noise, min(_FAINTEST, 0.2 / step))
    if is_faint or (darkest < _CLEAR * noise and ndimage.label(dark > darkest / 3)[1] > _SPECKLED):
        raise InputError(NOISE if noise > _NOISY or _is_rough(_part(grey, crop)) else _BLANK)

    threshold = float(np.clip(HALFWAY if adjustment.threshold is None else adjustment.threshold, 0.02, 0.98))
    if is_coarse:
        full = np.quantile(dark[dark > dark.max() / 3], 0.9)
        inkiness = _enlarged(np.interp(dark / full, (0, threshold, 1), (0, HALFWAY, 1)))
        cover = (inkiness > 0).astype(float)
        to_source = Transform(1 / _ZOOM, (0.5 / _ZOOM - 0.5,) * 2).then(to_source)
    else:
        inkiness, cover = _inkiness(dark, threshold)
    labels, pen = _without_dust(inkiness > 0, cover)
    return Marks(np.where(labels > 0, inkiness, -np.abs(inkiness)), labels, pen, invert, to_source, form)


@lru_cache(maxsize=2)  # The characters of a page come one after another.
def _layout(page: _Page, invert: bool | None) -> tuple[np.ndarray | None, Form | None]:
    """What only the whole picture tells: how it looks without a plot's figure, and the form that it shows."""
    if page.grey.dtype.kind == "f" and not np.isfinite(page.grey).all():
        raise InputError("An image must be a 2-D array of finite numbers, one for each pixel.")
    plain = without_figure(page.grey)
    grey = page.grey if plain is None else plain
    whole = Box(0, 0, *grey.shape[::-1])
    picture, to_source = _resized(grey, whole, longer_side(whole) / _page_side(whole))
    invert = ink_is_light(picture) if invert is None else invert
    dark, noise, _ = darkness(ndimage.gaussian_filter(picture, _BLUR, mode="nearest"), invert)
    return plain, find_form(dark, noise, invert, to_source)


def _page_side(box: Box) -> int:
    return int(np.clip(longer_side(box), *_PAGE_SIDES))


def _sampled(grey: np.ndarray, box: Box, squares: Transform) -> tuple[Floats, Transform]:
    """One pixel from the middle of each square, and the way back."""
    first, last = squares.inverse()(np.reshape(box, (2, 2)) - [[0], [1]])
    columns, rows = (
        (shift + squares.scale * np.arange(np.ceil(low), np.floor(high) + 1)).round().astype(int)
        for shift, low, high in zip(squares.shift, first, last, strict=True)
    )
    return grey[np.ix_(rows, columns)].astype(np.float32), Transform(1, tuple(np.ceil(first))).then(squares)


def _is_rough(part: np.ndarray) -> bool:
    """Whether neighbouring pixels differ widely. Shrinking turns such noise to an even grey."""
    rows = part[:: len(part) // 16 + 1].astype(float)
    return part.shape[1] > 1 and bool(np.median(np.abs(np.diff(rows))) > 2 * _NOISY * np.abs(rows).max())


def _part(grey: np.ndarray, box: Box) -> np.ndarray:
    return grey[box.top : box.bottom, box.left : box.right]


def _resized(grey: np.ndarray, box: Box, step: float) -> tuple[Floats, Transform]:
    """With one pixel for every `step` of the source's, and the way back."""
    part = _part(grey, box)
    image = Image.fromarray(part if part.dtype == np.uint8 else part.astype(np.float32))
    coarse = max(int(step), 1)
    image = image.reduce(coarse).convert("F")
    size = [max(int(each / step + 1e-6), 1) for each in part.shape[::-1]]
    right, bottom = np.minimum(np.multiply(size, step / coarse), image.size).tolist()
    picture = np.asarray(image.resize((size[0], size[1]), Image.Resampling.BICUBIC, (0, 0, right, bottom)))
    return picture, Transform(step, (box.left + step / 2 - 0.5, box.top + step / 2 - 0.5))


def _enlarged(cover: Floats) -> Floats:
    """A picture `_ZOOM` times larger, whose positive part is a smooth shape that shrinks back to `cover`.

    This is iterative back-projection. Interpolation alone makes a line wobble as it passes from pixel to pixel.
    """
    height, width = cover.shape
    shape = _interpolated(cover) - 0.5
    for _ in range(_ROUNDS):
        shape = ndimage.gaussian_filter(shape, _SMOOTHING)
        shrunk = np.clip(0.5 + shape / _EDGE, 0, 1).reshape(height, _ZOOM, width, _ZOOM).mean((1, 3))
        shape += _RATE * _interpolated(cover - shrunk)
    return shape


def _interpolated(values: Floats) -> Floats:
    image = Image.fromarray(values.astype(np.float32))
    return np.asarray(image.resize((_ZOOM * image.width, _ZOOM * image.height), Image.Resampling.BICUBIC))


def _inkiness(dark: Floats, threshold: float) -> tuple[Floats, Floats]:
    """What is positive on the marks, and the share of each pixel that ink covers.

    Darkness counts against the nearest line's middle, so that a line is as wide where the pen pressed lightly.
    """
    strong = dark > dark.max() / 3
    peaks = ndimage.maximum_filter(dark, 2 * int(line_width(strong) / 2) + 3)
    usual = np.median(peaks[strong])
    inkiness = dark / np.clip(peaks, _WEAKEST * usual, usual / _WEAKEST**0.5) - threshold
    labels, count = ndimage.label(inkiness > 0, np.ones((3, 3)))
    is_mark = np.bincount(labels[dark > _SMUDGE * threshold * usual], minlength=count + 1) > 0
    return np.where(is_mark[labels], inkiness, -np.abs(inkiness)), np.clip(dark / usual, 0, 1)


def _without_dust(ink: Bitmap, cover: Floats) -> tuple[Ints, float]:
    labels, count = ndimage.label(ink, np.ones((3, 3)))
    if not count:
        raise InputError("There is no ink to parse at this threshold. Lower it.")
    if count > _MAX_MARKS:
        raise InputError(NOISE)
    areas = np.bincount(labels[ink], minlength=count + 1)
    is_line = areas >= areas.max() / 8
    pen = line_width(is_line[labels])
    # Blur shrinks a dot's outline more than a line's, but leaves the amount of ink in each as it was.
    amounts = np.bincount(ndimage.maximum_filter(labels, 3).ravel(), cover.ravel())
    true_pen = pen * amounts[is_line].sum() / areas[is_line].sum()
    kept = (areas == areas.max()) | ((areas > 0) & (amounts >= _DUST * true_pen**2))
    return (np.cumsum(kept) * kept)[labels], pen
