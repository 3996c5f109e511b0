"""Find the separate characters on a page."""

import numpy as np
from scipy import ndimage

from gns_studio.ink.adjustment import Adjustment, Box

_GUESSED = Adjustment()
_MARGIN = 4


def find_characters(grey: np.ndarray, adjustment: Adjustment = _GUESSED) -> list[Box]:
    """A box round each character, in reading order."""
    left, top, right, bottom = adjustment.crop or (0, 0, grey.shape[1], grey.shape[0])
    part = grey[top:bottom, left:right].astype(np.float32)
    ink = np.abs(part - np.median(part)) > np.ptp(part) / 2
    marks = ndimage.find_objects(ndimage.label(ndimage.maximum_filter(ink, 2 * _MARGIN + 1))[0])
    return [Box(left + x.start, top + y.start, left + x.stop, top + y.stop) for y, x in marks]
