"""Strokes that spell several characters, as a picture of a page, which can be split as any other."""

from xml.etree.ElementTree import Element

import numpy as np

from gns_studio.core.geometry import Drawing, Floats, Transform
from gns_studio.errors import InputError, SeveralCharacters
from gns_studio.io.pictures.pages import find_characters
from gns_studio.io.strokes.checks import Input
from gns_studio.io.strokes.svg_marks import box_of, path_data
from gns_studio.io.strokes.svg_render import View, as_png, renderings

_SMALLEST, _LARGEST = 100, 2400
"""In pixels: of the ink, and of the picture. Between these the strokes keep their units."""
_SIDE, _MARGIN = 1000, 0.1
_DOT = 5
"""In pens. Strokes that are all so small are the dots of one character."""
_SPREAD, _ROW = 2.1, 1.35
"""Characters span this many times the largest of them, or so many if they stand side by side."""


def as_page(drawing: Drawing) -> Input | None:
    """None if the strokes are one character."""
    low, high = box_of(list(drawing.paths))
    extent = float((high - low).max())
    strokes = np.array([box_of([path]) for path in drawing.paths])
    if np.ptp(strokes, axis=1).max() <= _DOT * drawing.pen_width or not _is_spread(strokes):
        return None
    if low.min() < 0 or high.max() > min(_LARGEST, 6 * extent) or extent < _SMALLEST:
        x, y = (_SIDE * (_MARGIN - low / extent)).tolist()
        drawing = drawing.transformed(Transform(_SIDE / extent, (x, y)))
        high, extent = box_of(list(drawing.paths))[1], _SIDE
    corner = high + _MARGIN * extent + min(drawing.pen_width, extent)
    view = View(np.full(2, -0.5), 1.0, (int(corner[0]), int(corner[1])))
    pen = {"stroke-width": str(max(drawing.pen_width, 2)), "stroke-linecap": "round", "stroke-linejoin": "round"}
    path = Element("path", pen, d=path_data(list(drawing.paths)), fill="none", stroke="black")
    grey = next(renderings(path, view, np.ones(3)))[..., 0]
    try:
        boxes = find_characters(grey)
    except InputError:
        return None
    is_page = _is_spread(np.reshape(boxes, (-1, 2, 2)))
    return Input(picture=as_png(grey), page=drawing, error=str(SeveralCharacters(boxes))) if is_page else None


def _is_spread(boxes: Floats) -> bool:
    """Whether parts lie too far apart for one character. Those of 語 or ふ, which a page might separate, do not."""
    width, height = np.ptp(boxes.reshape(-1, 2), axis=0)
    largest = np.ptp(boxes, axis=1).max()
    return bool(max(width, height) > _SPREAD * largest or width > _ROW * max(height, largest))
