"""Bring a picture into the model's frame."""

from dataclasses import replace

import numpy as np
from scipy import ndimage

from gns_studio.core.adjustment import Adjustment, Box, SeveralCharacters
from gns_studio.core.centreline import breadth
from gns_studio.core.framing import Framed, frame_drawing
from gns_studio.core.geometry import FRAME, Bitmap, Frame, Transform
from gns_studio.errors import InputError
from gns_studio.io.pictures.marks import HALFWAY, NOISE, Marks, checked_crop, find_marks, grown, longer_side
from gns_studio.io.pictures.pages import survey
from gns_studio.io.pictures.paper import ink_is_light
from gns_studio.io.pictures.shapes import SOLID, as_dot, refuse_word
from gns_studio.io.pictures.tracing import pen_paths

_WORKING_SIDE = 320
"""The size at which a crop is read."""
_MAX_PATCHES = 100
"""Of either tone, in a two-tone image. More are noise."""
_SPARSE, _BROADEST = 0.2, 1 / 3
"""In such an image, a tone with so small a share is the ink, and ink so broad a share of its side is a block."""
_LOOSE = 0.6
_GUESSED = Adjustment()


def frame_picture(grey: np.ndarray, adjustment: Adjustment = _GUESSED, frame: Frame = FRAME) -> Framed:
    """Frame a 2-D array of brightness, with dark or light ink. A two-tone one of the frame's size is left as it is.

    Without a crop, a page of separate characters raises `SeveralCharacters`.
    """
    crop = checked_crop(grey, adjustment)
    threshold = HALFWAY if adjustment.threshold is None else adjustment.threshold
    if crop == (0, 0, *grey.shape) and grey.shape == (frame.size, frame.size) and _is_two_tone(grey):
        light = grey == grey.max()
        if max(ndimage.label(tone)[1] for tone in (light, ~light)) > _MAX_PATCHES:
            raise InputError(NOISE)
        invert = _is_inverted(light) if adjustment.invert is None else adjustment.invert
        return Framed(light == invert, Transform(), Adjustment(crop, threshold, invert))
    is_cropped = adjustment.crop is not None
    if not is_cropped:
        boxes, invert = survey(grey, adjustment)
        if len(boxes) > 1:
            raise SeveralCharacters(boxes)
        crop, adjustment = boxes[0], replace(adjustment, invert=invert)
    marks = _close_up(grey, crop, adjustment)
    refuse_word(marks, is_cropped)
    traced = as_dot(marks, max(grey.shape)) or pen_paths(marks.inkiness).transformed(marks.to_source)
    return replace(frame_drawing(traced, frame), used=Adjustment(crop, threshold, marks.invert), drawn=())


def _is_inverted(light: Bitmap) -> bool:
    is_sparse = not _SPARSE < light.mean() < 1 - _SPARSE
    invert = bool(light.mean() < 0.5) if is_sparse else ink_is_light(light.astype(np.float32))
    if breadth(light == invert) > _BROADEST * len(light):
        raise InputError(SOLID)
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
