"""Tell a sheet of paper from the desk that it lies on."""

import numpy as np
from scipy import ndimage
from skimage.measure import block_reduce
from skimage.morphology import convex_hull_image

from gns_studio.core.geometry import Bitmap, Floats

_SIDE = 300
"""The most pixels across at which a sheet is sought. Lengths here are in those."""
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


def find_sheet(picture: Floats) -> Bitmap:
    """Where the paper is, in a picture of dark ink whose brightest pixel is 1. All of it, if there is no telling.

    Sharp edges cut the picture into parts, and those that are large and smooth are paper. So is a desk without a grain,
    which does no harm.
    """
    everywhere = np.ones(picture.shape, dtype=bool)
    step = -(-max(picture.shape) // _SIDE)
    if min(picture.shape) < _SMALLEST * step:
        return everywhere
    small = block_reduce(np.pad(picture, [(0, -side % step) for side in picture.shape], "edge"), step, np.mean)
    tone = np.log(np.maximum(small, 0.02))
    paper = ndimage.grey_closing(np.pad(tone, _INK, "edge"), _INK)[_INK:-_INK, _INK:-_INK]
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
    sheet = ndimage.grey_closing(np.pad(sheet, _SEAM), _SEAM)[_SEAM:-_SEAM, _SEAM:-_SEAM]
    pieces = ndimage.label(sheet)[0]
    sheet = ndimage.minimum_filter(pieces == pieces[labels == large[brightest]][0], _TRIM)
    if not sheet.any():
        return everywhere
    return sheet.repeat(step, 0).repeat(step, 1)[: len(picture), : picture.shape[1]]
