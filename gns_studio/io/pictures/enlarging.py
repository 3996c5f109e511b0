"""Recover the outline of ink from a picture of few pixels, whose greys say how much of each pixel it covers."""

import numpy as np
from PIL import Image
from scipy import ndimage

from gns_studio.core.geometry import Floats

ZOOM = 6
_ROUNDS = 30
_SMOOTHING = 0.5
_RATE = 0.3
_EDGE = 0.15
"""The range of values over which paper turns to ink."""


def enlarged(cover: Floats) -> Floats:
    """A picture `ZOOM` times larger, whose positive part is a smooth shape that shrinks back to `cover`.

    This is iterative back-projection. Interpolation alone makes a line wobble as it passes from pixel to pixel.
    """
    height, width = cover.shape
    shape = _interpolated(cover) - 0.5
    for _ in range(_ROUNDS):
        shape = ndimage.gaussian_filter(shape, _SMOOTHING)
        shrunk = np.clip(0.5 + shape / _EDGE, 0, 1).reshape(height, ZOOM, width, ZOOM).mean((1, 3))
        shape += _RATE * _interpolated(cover - shrunk)
    return shape


def _interpolated(values: Floats) -> Floats:
    image = Image.fromarray(values.astype(np.float32))
    return np.asarray(image.resize((ZOOM * image.width, ZOOM * image.height), Image.Resampling.BICUBIC))
