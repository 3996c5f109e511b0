"""Tell ink from the paper under it, in any light. Pictures here are float32, and about 1,000 px across at most."""

import numpy as np
from scipy import ndimage

from gns_studio.ink.geometry import Floats

_FIRST_WINDOW = 0.12
"""Of the longer side. In uneven light, anything broader is a shadow."""
_PLAIN = 0.1
"""Paper is plain if it varies by less than this share of the ink's contrast..."""
_SHADED = 0.02
"""...over all but this share of the picture."""
_SOLID = 0.75
_DEEPEST_SHADE = 0.35
"""Of the brightest paper. Contrast is not raised in anything darker, which is more likely a desk than a shadow."""
_RIM_BIAS = 4.0
"""How much thinner the other tone's lines must be to overrule the picture's rim."""


def ink_is_light(picture: Floats) -> bool:
    """Ink is the tone that forms long, thin lines. Where neither does clearly, the paper is what lies at the rim."""
    picture = picture - picture.min()
    picture = picture / (picture.max() or 1)
    rim = np.concatenate([picture[0], picture[-1], picture[:, 0], picture[:, -1]])
    bias = _RIM_BIAS if np.median(rim) < picture.mean() else 1 / _RIM_BIAS
    light = dark = 0.0
    while min(picture.shape) >= 4:
        light = max(light, _strength(picture - ndimage.grey_opening(picture, 5, mode="nearest")))
        dark = max(dark, _strength(ndimage.grey_closing(picture, 5, mode="nearest") - picture))
        picture = picture[: len(picture) // 2 * 2, : picture.shape[1] // 2 * 2]
        picture = (picture[::2, ::2] + picture[1::2, ::2] + picture[::2, 1::2] + picture[1::2, 1::2]) / 4
    return bias * light > dark if light or dark else bias > 1


def darkness(picture: Floats, invert: bool) -> Floats:
    """How far each pixel is from the paper (0) towards black, or with `invert` towards white (1)."""
    picture = picture - min(picture.min(), 0)
    picture = picture / (picture.max() or 1)
    if invert:
        picture = 1 - picture
    paper = _paper(picture, _FIRST_WINDOW * max(picture.shape))
    if (level := _plain_level(picture, paper)) is not None:
        return (level - picture) / (1 if invert else level or 1)

    def on(paper: Floats) -> Floats:
        # A closing rides on the peaks of the noise, which lifts it by the same amount in light and in shade.
        paper = paper - np.median((paper - picture)[::3, ::3])
        return (paper - picture) / (1 if invert else np.maximum(paper, _DEEPEST_SHADE))

    # The smaller the window, the better it follows a shadow's edge, so take the smallest that spans the ink.
    first = on(paper)
    depth = ndimage.distance_transform_cdt(first > first.max() / 3).max()
    return on(_paper(picture, np.clip(4 * depth + 5, 5, _FIRST_WINDOW * max(picture.shape))))


def noise_of(values: Floats) -> float:
    """The standard deviation of the paper, from the lighter half of the pixels, which holds no ink."""
    low, middle = np.percentile(values[::2, ::2], (7, 31))
    return float(middle - low)  # These ranks of a normal distribution lie one standard deviation apart.


def _strength(ridges: Floats) -> float:
    above_noise = np.maximum(ridges - 3 * np.median(ridges[::2, ::2]), 0)
    return float(np.square(np.square(above_noise)).sum())


def _paper(picture: Floats, window: float) -> Floats:
    """The picture without what is dark and narrower than `window`. Edges stay sharp and in place."""
    reach = max(int(window / 2), 1)
    return ndimage.grey_closing(np.pad(picture, reach, "edge"), 2 * reach + 1)[reach:-reach, reach:-reach]


def _plain_level(picture: Floats, paper: Floats) -> float | None:
    """The tone of paper that is evenly lit. On such paper, broad marks and marks at the rim can be ink too."""
    picture, paper = picture[::2, ::2], paper[::2, ::2]
    brightest = np.percentile(paper, 99)
    shade = (brightest - paper) / max(brightest - picture.min(), 1e-6)
    if ((shade > _PLAIN) & (shade < _SOLID)).mean() > _SHADED:
        return None
    return float(np.median(picture[picture >= min((brightest + picture.min()) / 2, picture.max())]))
