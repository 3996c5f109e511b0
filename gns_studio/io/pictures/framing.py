"""Bring a picture into the model's frame. A solid shape or a word is refused."""

from dataclasses import replace

import numpy as np
from scipy import ndimage
from skimage.morphology import convex_hull_image

from gns_studio.core.centreline import breadth, thinned
from gns_studio.core.framing import Adjustment, Box, Framed, frame_drawing
from gns_studio.core.geometry import FRAME, Bitmap, Drawing, Frame, Transform
from gns_studio.errors import InputError, SeveralCharacters
from gns_studio.io.pictures.marks import HALFWAY, NOISE, Marks, checked_crop, find_marks, grown, longer_side
from gns_studio.io.pictures.pages import survey
from gns_studio.io.pictures.paper import ink_is_light
from gns_studio.io.pictures.tracing import pen_paths

_WORKING_SIDE = 320
"""The size at which a crop is read."""
_MAX_PATCHES = 100
"""Of either tone, in a two-tone image. More are noise."""
_SPARSE, _BROADEST = 0.2, 1 / 3
"""In such an image, a tone with so small a share is the ink, and ink so broad a share of its side is a block."""
_LOOSE = 0.6
_GUESSED = Adjustment()
_SOLID = (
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


def frame_picture(grey: np.ndarray, adjustment: Adjustment = _GUESSED, frame: Frame = FRAME) -> Framed:
    """Frame a 2-D array of brightness, of either polarity. A two-tone character of the frame's size is left as it is.

    Without a crop, a page of separate characters raises `SeveralCharacters`.
    """
    crop = checked_crop(grey, adjustment)
    threshold = HALFWAY if adjustment.threshold is None else adjustment.threshold
    objects = frame.holds_objects
    if not objects and crop == (0, 0, *grey.shape) and grey.shape == (frame.size, frame.size) and _is_two_tone(grey):
        light = grey == grey.max()
        if max(ndimage.label(tone)[1] for tone in (light, ~light)) > _MAX_PATCHES:
            raise InputError(NOISE)
        invert = _is_inverted(light) if adjustment.invert is None else adjustment.invert
        return Framed(light == invert, Transform(), Adjustment(crop, threshold, invert))
    is_cropped = adjustment.crop is not None
    if not is_cropped:
        boxes, invert = survey(grey, adjustment, objects)
        if len(boxes) > 1:
            raise SeveralCharacters(boxes)
        crop, adjustment = boxes[0], replace(adjustment, invert=invert)
    marks = _close_up(grey, crop, adjustment)
    ink = marks.labels[ndimage.find_objects(marks.labels.clip(0, 1))[0]] > 0
    if not objects:
        _refuse_word(ink, is_cropped)
    traced = _as_dot(marks, ink, max(grey.shape)) or pen_paths(marks.inkiness, objects).transformed(marks.to_source)
    return replace(frame_drawing(traced, frame), used=Adjustment(crop, threshold, marks.invert), drawn=())


def _is_inverted(light: Bitmap) -> bool:
    is_sparse = not _SPARSE < light.mean() < 1 - _SPARSE
    invert = bool(light.mean() < 0.5) if is_sparse else ink_is_light(light.astype(np.float32))
    if breadth(light == invert) > _BROADEST * len(light):
        raise InputError(_SOLID)
    return invert


def _is_two_tone(grey: np.ndarray) -> bool:
    tones = np.unique(grey)
    return len(tones) == 2 and bool(np.isfinite(tones).all())


def _close_up(grey: np.ndarray, crop: Box, adjustment: Adjustment) -> Marks:
    """The marks in the crop. If they fill little of it they are read again, in full detail."""
    marks = find_marks(grey, crop, adjustment, _WORKING_SIDE)
    rows, columns = np.nonzero(marks.labels)
    corners = np.array([[columns.min() - 0.5, rows.min() - 0.5], [columns.max() + 0.5, rows.max() + 0.5]])
    if np.ptp(corners, axis=0).max() > _LOOSE * max(marks.labels.shape):
        return marks
    ink = Box(*(marks.to_source(corners) + 0.5).ravel())
    near = grown(ink, 0.1 * longer_side(ink) + (marks.pen + 2) * marks.to_source.scale + 1, grey)
    near = Box(*map(max, near[:2], crop[:2]), *map(min, near[2:], crop[2:]))
    return find_marks(grey, near, replace(adjustment, invert=marks.invert), _WORKING_SIDE)


def _as_dot(marks: Marks, ink: Bitmap, side: int) -> Drawing | None:
    """The marks as a dot, or None if they are strokes. `side` is the longer one of the whole picture."""
    scale = marks.to_source.scale
    width, extent = breadth(ink) * scale, max(ink.shape) * scale
    if width < _SLAB * extent:
        return None
    if width < _BLOB * extent:
        if width > _SMALL_SQUARE * side and ink.sum() > 0.98 * convex_hull_image(ink).sum():
            raise InputError(_SOLID)
        return None
    if ink.mean() > 0.9:
        largest = _SMALL_SQUARE * side
    else:
        largest = max(_SMALL * side, _CUT_OUT if width > _ROUND * extent else 0)
    if extent > largest:
        raise InputError(_SOLID)
    middle = np.argwhere(marks.labels).mean(0)[::-1]
    return Drawing([marks.to_source(middle[None])], pen_width=extent)


def _refuse_word(ink: Bitmap, is_cropped: bool) -> None:
    """What has been cropped as one character gets the benefit of the doubt."""
    if ink.shape[1] < _WIDE * ink.shape[0]:
        return
    lines = thinned(np.pad(ink, 1))
    crossed = (lines[:, 1:] > lines[:, :-1]).sum(1)[lines.any(1)]
    if len(crossed) and np.quantile(crossed, 0.8) >= (_SURE_WORD if is_cropped else _WORD):
        raise InputError("This looks like a word or a line of writing. Crop it to one character.")
