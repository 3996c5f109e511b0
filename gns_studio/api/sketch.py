"""The page that the user draws on: 105x105 units, whatever its size on screen."""

import numpy as np

from gns_studio.core.geometry import FRAME, Drawing, Frame, Transform

PEN_WIDTH = 1.8
_FILE_EXTENT = 70.0
"""The size on the page of a drawing that came in other units."""


def with_stroke(drawing: Drawing | None, stroke: Drawing) -> Drawing:
    """Times are kept while every stroke has them. Beside a pen's strokes, a mouse's press fully."""
    both = [each for each in (drawing, stroke) if each and each.paths]
    times = [each for part in both for each in part.times or ()] if all(part.times for part in both) else None
    pressures = [each for part in both for each in part.pressures or map(np.ones, map(len, part.paths))]
    paths = [path for part in both for path in part.paths]
    return Drawing(paths, times, PEN_WIDTH, pressures=pressures * any(part.pressures for part in both))


def off_page(drawing: Drawing, frame: Frame) -> Drawing:
    """From the page into a model's frame, which it stands for."""
    return drawing if frame.size == FRAME.size else drawing.transformed(Transform(frame.size / FRAME.size))


def on_page(drawing: Drawing, frame: Frame = FRAME) -> Drawing:
    """From a model's frame, shrunk about the centre if it would not fit."""
    drawing = drawing.transformed(Transform(FRAME.size / frame.size))
    reach = np.abs(np.concatenate(drawing.paths) - FRAME.centre).max()
    scale = float(min(1.0, (FRAME.size / 2 - 2 * PEN_WIDTH) / max(reach, 1.0)))
    fitted = drawing.transformed(Transform(scale, (FRAME.centre * (1 - scale), FRAME.centre * (1 - scale))))
    return Drawing(fitted.paths, fitted.times, PEN_WIDTH)


def centring(drawing: Drawing) -> Transform:
    """Takes a drawing in any units to the middle of the page."""
    points = np.concatenate(drawing.paths)
    scale = _FILE_EXTENT / (float(np.ptp(points, axis=0).max()) or _FILE_EXTENT)
    x, y = (FRAME.centre - scale * (points.min(0) + points.max(0)) / 2).tolist()
    return Transform(scale, (x, y))
