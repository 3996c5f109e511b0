"""Bring a drawing or a picture into the model's frame. The prior depends on size and position."""

from dataclasses import dataclass

import numpy as np
from PIL import Image
from skimage.filters import threshold_otsu

from gns_studio.errors import InputError
from gns_studio.ink.adjustment import Adjustment, Box
from gns_studio.ink.centreline import pruned, thinned, trace
from gns_studio.ink.drawing import Drawing
from gns_studio.ink.geometry import CENTRE, SIZE, Bitmap, Transform, length, resample
from gns_studio.ink.render import bitmap

EXTENT = 62.0
"""The longer side of a framed character, in pixels. Omniglot's 5th to 95th percentile is 44 to 85."""
_MAX_INK = 100_000.0
"""Pixels of pen travel in the frame. A tenth of this can fill the page."""
_WORKING_EXTENT = 248
"""The size at which a picture's centre lines are traced."""
_MAX_LINES = 2000
_GUESSED = Adjustment()


@dataclass(frozen=True, eq=False)
class Framed:
    image: Bitmap
    """What the model sees."""
    to_source: Transform
    used: Adjustment | None = None
    """For a picture, the crop, threshold and polarity that were used, all filled in."""


def frame_drawing(drawing: Drawing) -> Framed:
    """Centre and scale the pen's paths, and ink them with the model's pen."""
    if not drawing.paths:
        raise InputError("There is no ink to parse. Draw a character first.")
    points = np.concatenate(drawing.paths)
    low, high = points.min(0), points.max(0)
    extent = float((high - low).max())
    # A mark about as small as its pen is a dot, not a tiny character to be enlarged.
    is_dot = extent <= 1.5 * drawing.pen_width
    scale = 1 / (drawing.pen_width or 1) if is_dot else EXTENT / extent
    x, y = (CENTRE - scale * (low + high) / 2).tolist()
    to_model = Transform(scale, (x, y))
    paths = drawing.transformed(to_model).paths
    if not sum(map(length, paths)) <= _MAX_INK:
        raise InputError("This is too much ink for one character. Try fewer strokes.")
    return Framed(bitmap([resample(path) for path in paths]), to_model.inverse())


def frame_picture(grey: np.ndarray, adjustment: Adjustment = _GUESSED) -> Framed:
    """Frame a 2-D array of brightness, with dark or light ink. A two-tone 105x105 one passes unchanged."""
    if grey.ndim != 2 or grey.dtype.kind not in "buif" or not grey.size or not np.isfinite(grey).all():
        raise InputError("An image must be a 2-D array of finite numbers, one for each pixel.")
    whole = Box(0, 0, grey.shape[1], grey.shape[0])
    crop = adjustment.crop or whole
    grey = grey[crop.top : crop.bottom, crop.left : crop.right].astype(np.float32)
    if not grey.size or grey.min() == grey.max():
        raise InputError("There is no ink to parse: the image is blank.")
    low, high = grey.min(), grey.max()
    two_tone = bool(((grey == low) | (grey == high)).all())
    grey = (grey - low) / (high - low)
    light = grey > threshold_otsu(grey)
    paper_is_light = np.concatenate([light[0], light[-1], light[:, 0], light[:, -1]]).mean() >= 0.5
    invert = not paper_is_light if adjustment.invert is None else adjustment.invert
    threshold = 0.5 if adjustment.threshold is None else adjustment.threshold
    inkiness = (grey if invert else 1 - grey) - threshold
    used = Adjustment(crop, threshold, invert)
    if two_tone and crop == whole == Box(0, 0, SIZE, SIZE):
        return Framed(inkiness > 0, Transform(), used)
    framed = frame_drawing(_centre_lines(inkiness))
    return Framed(framed.image, framed.to_source.then(Transform(1, (crop.left, crop.top))), used)


def _centre_lines(inkiness: np.ndarray) -> Drawing:
    """The lines along the middle of the ink (where `inkiness` is positive), in the picture's own pixels."""
    rows, columns = (np.flatnonzero((inkiness > 0).any(axis)) for axis in (1, 0))
    top, left = max(int(rows[0]) - 2, 0), max(int(columns[0]) - 2, 0)
    crop = inkiness[top : rows[-1] + 3, left : columns[-1] + 3]
    zoom = _WORKING_EXTENT / max(crop.shape)
    width, height = (max(round(zoom * side), 1) for side in crop.shape[::-1])
    if zoom > 1:
        ink = np.asarray(Image.fromarray(crop).resize((width, height), Image.Resampling.BICUBIC)) > 0
    else:  # Any ink counts, so that a hairline survives.
        ink = np.asarray(Image.fromarray(np.float32(crop > 0)).resize((width, height), Image.Resampling.BOX)) > 0
    skeleton = thinned(ink)
    if not skeleton.any():
        raise InputError("There is no ink to parse: the image is all but blank.")
    pen_width = min(float(ink.sum() / skeleton.sum()), _WORKING_EXTENT)
    lines = pruned(trace(skeleton), spur=pen_width, dot=pen_width / 2)
    if len(lines) > _MAX_LINES:
        raise InputError("This looks like noise or a whole page. Crop it to one character on plain paper.")
    stretch = np.divide(crop.shape[::-1], (width, height))
    paths = tuple((line.points + 0.5) * stretch - 0.5 + (left, top) for line in lines)
    return Drawing(paths, pen_width=pen_width / zoom)
