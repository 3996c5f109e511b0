"""Pictures that several tests of reading use."""

import numpy as np
from scipy.ndimage import binary_dilation

from gns_studio.lab.pictures import inked


def nearly_same(first, second, pixels=2):
    wider = [binary_dilation(image, iterations=pixels) for image in (first, second)]
    return (first <= wider[1]).all() and (second <= wider[0]).all()


def drawn(paths, shape, pen=4):
    """Black on white."""
    return (255 * (1 - inked(paths, pen, shape))).astype(np.uint8)


def moved(paths, x, y=0, scale=1):
    return [scale * path + (x, y) for path in paths]
