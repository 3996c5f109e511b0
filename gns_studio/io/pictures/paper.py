"""Tell ink from paper in any light, and paper from a desk. Pictures here are float32, and 1,200 px across at most."""

import numpy as np
from scipy import ndimage
from skimage.measure import block_reduce
from skimage.morphology import convex_hull_image

from gns_studio.core.centreline import breadth
from gns_studio.core.geometry import Bitmap, Floats

_RIM_BIAS = 4.0
"""How much more like lines the other tone must be to overrule what the rim suggests."""
_PLAIN = 0.1
"""Paper is plain if it varies by less than this share of the ink's contrast..."""
_SHADED = 0.02
"""...over all but this share of the picture."""
_SOLID = 0.5
_RIM_STROKE = 0.2
"""Of the longer side: the widest stroke that can lie along the rim of plain paper."""
_WIDEST = 0.12
"""Of the longer side. In uneven light, anything broader is a shadow."""
_SOFTER = 2.5
"""So is a broad mark whose edges are this many times softer than those of the narrow ones."""
_DEEPEST_SHADE = 0.35
"""Of the brightest paper. Contrast is not raised in anything darker, which is more likely a desk than a shadow."""
_CORE = 0.7
"""Only what is this dark, against the darkest, says how wide the ink is."""
_BETWEEN, _BLURRED = 0.35, 0.2
"""A picture has two tones if less than this share of it is so near the middle of its range."""
_BROADER = 1.3
_SHEET = 0.3
"""Of the longer side. Anything light and so broad is a sheet on a desk, and no stroke."""

_SHEET_SIDE = 300
"""The most pixels across at which a sheet is sought. The lengths below are in those."""
_SMALLEST = 100
_INK = 9
_STEP = 0.12
"""The relative change of brightness, over three pixels, that makes an edge."""
_LEAST = 0.04
"""The share of the picture that a part of the sheet takes, at least."""
_GRAIN = 0.008
_DARKEST = 0.2
_SEAM = 11
"""The widest edge of a shadow."""
_TRIM = 5


def ink_is_light(picture: Floats) -> bool:
    """Ink is the tone that forms long, thin lines. Where neither clearly does, it is light only within a dark rim."""
    picture = picture - picture.min()
    picture = picture / (picture.max() or 1)
    if (is_light := lighter_is_ink(picture)) is not None:
        return is_light
    bias = _RIM_BIAS if _is_on_dark(picture) else 1 / _RIM_BIAS
    light = dark = 0.0
    while min(picture.shape) >= 4:
        light = max(light, _strength(picture - ndimage.grey_opening(picture, 5, mode="nearest")))
        dark = max(dark, _strength(ndimage.grey_closing(picture, 5, mode="nearest") - picture))
        picture = picture[: len(picture) // 2 * 2, : picture.shape[1] // 2 * 2]
        picture = (picture[::2, ::2] + picture[1::2, ::2] + picture[::2, 1::2] + picture[1::2, 1::2]) / 4
    return bias * light > dark if light or dark else bias > 1


def lighter_is_ink(picture: Floats) -> bool | None:
    """In a picture of two tones from 0 to 1, ink is the one that is no broader than a stroke, wherever it lies."""
    skip = max(picture.shape) // 400 + 1
    small = picture[::skip, ::skip]
    if (np.abs(small - 0.5) < _BETWEEN).mean() > _BLURRED:
        return None
    light = small > 0.5
    if light.all() or not light.any():
        return None
    # The paper round a dot or a block that fills the picture is no ring.
    if min(map(np.mean, sides(light))) > 0.4 and (~light).sum() > 0.9 * convex_hull_image(~light).sum():
        return False
    narrower, broader = sorted(breadths := [breadth(light), breadth(~light)])
    if narrower > _RIM_STROKE * max(light.shape) or broader < _BROADER * narrower:
        return None
    return breadths[0] < breadths[1]


def darkness(picture: Floats, invert: bool) -> tuple[Floats, float, Bitmap]:
    """How far each pixel is from the paper (0) towards black, or with `invert` white (1); the noise; and the sheet."""
    picture = picture - min(picture.min(), 0)
    picture = picture / (picture.max() or 1)
    if invert:
        picture = 1 - picture
    if (level := _plain_level(picture)) is not None:
        dark = (level - picture) / (1 if invert else level or 1)
        return dark, _noise(dark[dark <= max(dark.max() / 2, dark.min())][::3]), np.ones(dark.shape, dtype=bool)

    widest = max(_WIDEST * max(picture.shape), 9)
    broad = _paper(picture, widest)
    page = _find_sheet(picture)

    def on(paper: Floats) -> Floats:
        # A closing rides on the peaks of the noise, which lifts it by the same amount in light and in shade.
        paper = paper - np.median((paper - picture)[page][::7])
        return page * (paper - picture) / (1 if invert else np.maximum(paper, _DEEPEST_SHADE))

    # The smaller the window, the better it follows a shadow's edge, so take the smallest that spans the ink.
    dark = on(broad)
    window = 4 * ndimage.distance_transform_cdt(dark > dark.max() / 3)[dark >= _CORE * dark.max()].max() + 5
    if window > widest / 2:
        narrow = on(_paper(picture, widest / 4))
        if narrow.max() > dark.max() / 3 and _softness(dark - narrow, dark) > _SOFTER * _softness(narrow, narrow):
            return narrow, _noise(narrow[page][::5]), page
    if window < widest:
        dark = on(_paper(picture, window))
    return dark, _noise(dark[page][::5]), page


def _find_sheet(picture: Floats) -> Bitmap:
    """Where the paper is, in a picture of dark ink whose brightest pixel is 1. All of it, if there is no telling.

    Sharp edges cut the picture into parts, and those that are large and smooth are paper. So is a desk without a grain,
    which does no harm.
    """
    everywhere = np.ones(picture.shape, dtype=bool)
    step = -(-max(picture.shape) // _SHEET_SIDE)
    if min(picture.shape) < _SMALLEST * step:
        return everywhere
    small = block_reduce(np.pad(picture, [(0, -side % step) for side in picture.shape], "edge"), step, np.mean)
    paper = _paper(np.log(np.maximum(small, 0.02)), _INK)
    labels = ndimage.label(ndimage.morphological_gradient(paper, 3) < _STEP)[0]
    shares = np.bincount(labels.ravel()) / labels.size
    large = np.flatnonzero(shares[1:] > _LEAST) + 1
    if not len(large):
        return everywhere
    ridges = np.exp(paper) - small
    grains = np.array([np.quantile(ridges[labels == label], 0.4) for label in large])
    tones = np.array([np.median(paper[labels == label]) for label in large])
    brightest = tones.argmax()
    is_paper = (grains < 1.5 * grains[brightest] + _GRAIN * np.exp(tones)) & (tones > tones.max() + np.log(_DARKEST))
    sheet = np.any([convex_hull_image(labels == label) for label in large[is_paper]], axis=0)
    sheet = _paper(sheet, _SEAM, beyond=0)
    pieces = ndimage.label(sheet)[0]
    sheet = ndimage.minimum_filter(pieces == pieces[labels == large[brightest]][0], _TRIM)
    if not sheet.any():
        return everywhere
    return sheet.repeat(step, 0).repeat(step, 1)[: len(picture), : picture.shape[1]]


def _is_on_dark(picture: Floats) -> bool:
    rim, lightest = np.quantile(np.concatenate(sides(picture)), (0.5, 0.9))
    if lightest >= picture.mean():
        return False
    skip = max(picture.shape) // 100 + 1
    small = ndimage.maximum_filter(picture[::skip, ::skip], 3) if skip > 1 else picture
    return bool(ndimage.minimum_filter(small, int(_SHEET * max(small.shape)) + 1).max() < rim + _PLAIN)


def sides(picture: np.ndarray) -> list[np.ndarray]:
    return [picture[0], picture[-1], picture[:, 0], picture[:, -1]]


def _noise(dark: Floats) -> float:
    """The standard deviation of the paper, from the lightest third of the pixels, which hold no ink."""
    low, high = np.percentile(dark, (7, 31))
    return float(high - low)  # These ranks of a normal distribution lie one standard deviation apart.


def _strength(ridges: Floats) -> float:
    above_noise = np.maximum(ridges - 3 * np.median(ridges[::2, ::2]), 0)
    return float(np.square(np.square(above_noise)).sum())


def _softness(marks: Floats, dark: Floats) -> float:
    """The width of the edges of the darkest `marks`, in pixels, judged by the slopes of `dark` there."""
    strong = marks > marks.max() / 2
    edge = strong ^ ndimage.minimum_filter(strong, 3)
    if not edge.any():
        return 0.0
    return float(marks.max() / max(np.median(np.hypot(*np.array(np.gradient(dark))[:, edge])), 1e-6))


def _paper(picture: Floats, window: float, beyond: float | None = None) -> Floats:
    """The picture without what is dark and narrower than `window`. Edges stay sharp and in place.

    Past its rim the picture is taken to go on as it ends, unless the tone `beyond` is given.
    """
    reach = max(int(window / 2), 1)
    padded = np.pad(picture, reach, "edge") if beyond is None else np.pad(picture, reach, constant_values=beyond)
    return ndimage.grey_closing(padded, 2 * reach + 1)[reach:-reach, reach:-reach]


def _plain_level(picture: Floats) -> float | None:
    """The tone of paper that is evenly lit. On such paper, broad marks and marks along the rim can be ink too."""
    darkest, skip = picture.min(), max(picture.shape) // 300 + 1
    picture = picture[::skip, ::skip]
    paper = _paper(picture, max(picture.shape) / 3)
    brightest = np.percentile(paper, 99)
    contrast = brightest - darkest
    shaded, solid = brightest - _PLAIN * contrast, brightest - _SOLID * contrast
    is_stroke = (paper < solid) & (_paper(picture, _RIM_STROKE * max(picture.shape), brightest) > solid)
    is_even = ((paper < shaded) & ~is_stroke).mean() <= _SHADED
    # A shadow comes in from the rim, and has no place in a picture of two flat tones.
    is_flat = (np.minimum(np.abs(picture - brightest), picture - darkest) < 0.01 * contrast).mean() > 0.75
    is_flat = is_flat or lighter_is_ink((picture - darkest) / (picture.max() - darkest or 1)) is False
    if is_even or is_flat or np.concatenate(sides(picture)).min() > shaded:
        return float(np.median(picture[picture >= min(solid, picture.max())]))
    return None
