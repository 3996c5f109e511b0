"""Bring a drawing into the model's frame, and say how a picture was brought there."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from gns_studio import core
from gns_studio.core.geometry import FRAME, Bitmap, Drawing, Frame, Points, Transform, length, resample
from gns_studio.errors import InputError

_MAX_INK = 100_000.0
"""Pixels of pen travel in the frame. A tenth of this can fill the page."""
_LARGEST = 1e100
"""Between this and its inverse, framing a size cannot overflow."""


class Box(NamedTuple):
    """Pixels of the upright picture: `[top:bottom, left:right]`."""

    left: int
    top: int
    right: int
    bottom: int


@dataclass(frozen=True)
class Adjustment:
    """Whatever is None is guessed."""

    crop: Box | None = None
    """All the ink in it is one drawing."""
    threshold: float | None = None
    """How far from the paper's tone (0) to the ink's (1) a pixel must be to count as ink."""
    invert: bool | None = None
    """True for light ink on dark."""


class Preview(NamedTuple):
    pixels: np.ndarray
    """RGB, perhaps shrunk."""
    size: tuple[int, int]
    """The width and height of the picture itself."""


@dataclass(frozen=True, eq=False)
class Framed:
    image: Bitmap
    """What the model sees."""
    to_source: Transform
    used: Adjustment | None = None
    """For a picture, the crop, threshold and polarity that were used, all filled in."""
    drawn: tuple[Points, ...] = ()
    """The strokes that were really drawn, in the model's frame, if they are known."""


def frame_drawing(drawing: Drawing, frame: Frame = FRAME) -> Framed:
    """Ink the pen's paths with the model's pen. Even the model's own are centred if the image would cut them off."""
    stays = drawing.in_frame and all(np.abs(path - frame.centre).max() <= frame.centre for path in drawing.paths)
    to_model = Transform() if stays else _centring(drawing, frame)
    paths = _moved(drawing, to_model).paths
    return Framed(core.render.bitmap([resample(path) for path in paths], frame), to_model.inverse(), drawn=paths)


def placed(drawing: Drawing, frame: Frame = FRAME) -> Drawing:
    """In the model's frame, as a prior learns and scores it."""
    moved = _moved(drawing, Transform() if drawing.in_frame else _centring(drawing, frame))
    # A tablet may give a hundred points to a pixel, which would all be kept, and warped in each epoch.
    paths = [resample(path) if len(path) > 4 * (length(path) + 10) else path for path in moved.paths]
    return Drawing(paths, in_frame=drawing.in_frame, controls=drawing.controls)


def _moved(drawing: Drawing, to_model: Transform) -> Drawing:
    moved = drawing.transformed(to_model)
    if not sum(map(length, moved.paths)) <= _MAX_INK:
        raise InputError("This is too much ink for one drawing. Try fewer strokes.")
    return moved


def _centring(drawing: Drawing, frame: Frame) -> Transform:
    """The one rule for whatever a user brings."""
    if not drawing.paths:
        raise InputError("There is no ink to parse. Draw something first.")
    points = np.concatenate(drawing.paths)
    low, high = points.min(0), points.max(0)
    if max(-low.min(), high.max(), drawing.pen_width) > _LARGEST:
        raise InputError(f"The drawing has a number beyond {_LARGEST:.0e}. Scale its coordinates down.")
    extent = float((high - low).max())
    if 0 < max(extent, drawing.pen_width) < 1 / _LARGEST:
        raise InputError(f"The drawing is less than {1 / _LARGEST:.0e} units across. Scale its coordinates up.")
    # A mark about as small as its pen is a dot, not a tiny drawing to be enlarged.
    is_dot = extent <= 1.5 * drawing.pen_width
    scale = 1 / (drawing.pen_width or 1) if is_dot else frame.extent / extent
    x, y = (frame.centre - scale * (low + high) / 2).tolist()
    return Transform(scale, (x, y))
