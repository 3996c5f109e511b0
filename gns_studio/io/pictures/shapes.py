"""Tell a character's ink from a dot, which has no path, and from a solid shape or a word, which are refused."""

import numpy as np
from scipy import ndimage
from skimage.morphology import convex_hull_image

from gns_studio.core.centreline import breadth, thinned
from gns_studio.core.drawing import Drawing
from gns_studio.errors import InputError
from gns_studio.io.pictures.marks import Marks

SOLID = (
    "This is a solid shape, with no strokes to follow. Crop the picture to one character, "
    "or invert it if the ink is the other tone."
)
_ROUND, _BLOB, _SLAB = 0.85, 0.6, 0.25
"""Breadths over lengths. The boldest of 5,000 MNIST digits has 0.58."""
_SMALL_SQUARE, _SMALL = 0.15, 0.35
"""The largest full stops, over the picture's longer side..."""
_CUT_OUT = 100
"""...and in pixels, for a round one that was cropped to its ink."""
_WIDE = 1.8
_WORD, _SURE_WORD = 8, 10
"""The strokes that a level line crosses in a word. Of Omniglot's background characters, 0.09% and 0.03% have them."""


def as_dot(marks: Marks, side: int) -> Drawing | None:
    """The marks as a dot, or None if they are strokes. `side` is the longer one of the whole picture."""
    (place,) = ndimage.find_objects(marks.labels.clip(0, 1))
    ink, scale = marks.labels[place] > 0, marks.to_source.scale
    width, extent = breadth(ink) * scale, max(ink.shape) * scale
    if width < _SLAB * extent:
        return None
    if width < _BLOB * extent:
        if width > _SMALL_SQUARE * side and ink.sum() > 0.98 * convex_hull_image(ink).sum():
            raise InputError(SOLID)
        return None
    if ink.mean() > 0.9:
        largest = _SMALL_SQUARE * side
    else:
        largest = max(_SMALL * side, _CUT_OUT if width > _ROUND * extent else 0)
    if extent > largest:
        raise InputError(SOLID)
    middle = np.argwhere(marks.labels).mean(0)[::-1]
    return Drawing([marks.to_source(middle[None])], pen_width=extent)


def refuse_word(marks: Marks, is_cropped: bool) -> None:
    """What has been cropped as one character gets the benefit of the doubt."""
    ink = marks.labels[ndimage.find_objects(marks.labels.clip(0, 1))[0]] > 0
    if ink.shape[1] < _WIDE * ink.shape[0]:
        return
    lines = thinned(np.pad(ink, 1))
    crossed = (lines[:, 1:] > lines[:, :-1]).sum(1)[lines.any(1)]
    if len(crossed) and np.quantile(crossed, 0.8) >= (_SURE_WORD if is_cropped else _WORD):
        raise InputError("This looks like a word or a line of writing. Crop it to one character.")
