"""Bring a drawing or a picture into the model's frame. The prior depends on size and position."""

from dataclasses import dataclass, replace

import numpy as np
from scipy import ndimage

from gns_studio.errors import InputError
from gns_studio.ink.adjustment import Adjustment, Box, SeveralCharacters
from gns_studio.ink.centreline import breadth
from gns_studio.ink.drawing import Drawing
from gns_studio.ink.geometry import CENTRE, SIZE, Bitmap, Points, Transform, length, resample
from gns_studio.ink.marks import HALFWAY, NOISE, Marks, checked_crop, find_marks, grown, longer_side
from gns_studio.ink.pages import survey
from gns_studio.ink.paper import ink_is_light
from gns_studio.ink.render import bitmap
from gns_studio.ink.shapes import SOLID, as_dot, refuse_word
from gns_studio.ink.tracing import pen_paths

EXTENT = 62.0
"""The longer side of a framed character, in pixels. Omniglot's 5th to 95th percentile is 44 to 85."""
_MAX_INK = 100_000.0
"""Pixels of pen travel in the frame. A tenth of this can fill the page."""
_LARGEST = 1e100
"""Between this and its inverse, framing a size cannot overflow."""
_WORKING_SIDE = 320
"""The size at which a crop is read."""
_MAX_PATCHES = 100
"""Of either tone, in a two-tone image. More are noise."""
_SPARSE, _BROADEST = 0.2, SIZE / 3
"""In such an image, a tone with so small a share is the ink, and ink so broad is a block."""
_LOOSE = 0.6
_FRAME = Box(0, 0, SIZE, SIZE)
_GUESSED = Adjustment()


@dataclass(frozen=True, eq=False)
class Framed:
    image: Bitmap
    """What the model sees."""
    to_source: Transform
    used: Adjustment | None = None
    """For a picture, the crop, threshold and polarity that were used, all filled in."""
    drawn: tuple[Points, ...] = ()
    """The strokes that were really drawn, in the model's frame, if they are known."""


def frame_drawing(drawing: Drawing) -> Framed:
    """Ink the pen's paths with the model's pen. Even the model's own are centred if the image would cut them off."""
    stays = drawing.in_frame and all(np.abs(path - CENTRE).max() <= CENTRE for path in drawing.paths)
    to_model = Transform() if stays else _centring(drawing)
    paths = _moved(drawing, to_model).paths
    return Framed(bitmap([resample(path) for path in paths]), to_model.inverse(), drawn=paths)


def placed(drawing: Drawing) -> Drawing:
    """In the model's frame, as a prior learns and scores it."""
    moved = _moved(drawing, Transform() if drawing.in_frame else _centring(drawing))
    # A tablet may give a hundred points to a pixel, which would all be kept, and warped in each epoch.
    paths = [resample(path) if len(path) > 4 * (length(path) + 10) else path for path in moved.paths]
    return Drawing(paths, in_frame=drawing.in_frame, controls=drawing.controls)


def _moved(drawing: Drawing, to_model: Transform) -> Drawing:
    moved = drawing.transformed(to_model)
    if not sum(map(length, moved.paths)) <= _MAX_INK:
        raise InputError("This is too much ink for one character. Try fewer strokes.")
    return moved


def _centring(drawing: Drawing) -> Transform:
    """The one rule for whatever a user brings."""
    if not drawing.paths:
        raise InputError("There is no ink to parse. Draw a character first.")
    points = np.concatenate(drawing.paths)
    low, high = points.min(0), points.max(0)
    if max(-low.min(), high.max(), drawing.pen_width) > _LARGEST:
        raise InputError(f"The character has a number beyond {_LARGEST:.0e}. Scale its coordinates down.")
    extent = float((high - low).max())
    if 0 < max(extent, drawing.pen_width) < 1 / _LARGEST:
        raise InputError(f"The character is less than {1 / _LARGEST:.0e} units across. Scale its coordinates up.")
    # A mark about as small as its pen is a dot, not a tiny character to be enlarged.
    is_dot = extent <= 1.5 * drawing.pen_width
    scale = 1 / (drawing.pen_width or 1) if is_dot else EXTENT / extent
    x, y = (CENTRE - scale * (low + high) / 2).tolist()
    return Transform(scale, (x, y))


def frame_picture(grey: np.ndarray, adjustment: Adjustment = _GUESSED) -> Framed:
    """Frame a 2-D array of brightness, with dark or light ink. A two-tone 105x105 one passes unchanged.

    Without a crop, a page of separate characters raises `SeveralCharacters`.
    """
    crop = checked_crop(grey, adjustment)
    threshold = HALFWAY if adjustment.threshold is None else adjustment.threshold
    if crop == _FRAME and grey.shape == (SIZE, SIZE) and _is_two_tone(grey):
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
    framed = frame_drawing(as_dot(marks, max(grey.shape)) or pen_paths(marks.inkiness).transformed(marks.to_source))
    return Framed(framed.image, framed.to_source, Adjustment(crop, threshold, marks.invert))


def _is_inverted(light: Bitmap) -> bool:
    is_sparse = not _SPARSE < light.mean() < 1 - _SPARSE
    invert = bool(light.mean() < 0.5) if is_sparse else ink_is_light(light.astype(np.float32))
    if breadth(light == invert) > _BROADEST:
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
