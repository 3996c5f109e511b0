"""An SVG's strokes: each subpath of each stroked shape, in document order and in the pixels of the page."""

import io
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
import svgelements as se

from gns_studio.errors import InputError
from gns_studio.files.strokes import MAX_NUMBER, MAX_POINTS, checked_drawing
from gns_studio.files.svg_tree import plain_svg
from gns_studio.ink.drawing import Drawing
from gns_studio.ink.geometry import Points

_CURVE_STEPS = 32
"""Chords for each curve. A whole circle that fills the model's frame is then within 0.15 px."""
_PAGE_SHARE = 0.95
"""A rectangle that spans this much of the page each way is its border."""
_DOT_SHARE = 0.25
"""A filled circle up to this share of the strokes' extent is a dot."""
_EXPORT = "Export it as PNG and open that."
_MALFORMED = (ArithmeticError, AttributeError, LookupError, TypeError, ValueError)
"""svgelements has no error of its own: bad values fail wherever they are first used."""


@dataclass(frozen=True, eq=False)
class _Shape:
    lines: list[Points]
    pen_width: float
    """0 for a shape that is only filled."""
    is_white: bool
    is_round: bool
    is_border: bool

    @property
    def box(self) -> Points:
        return _box(self.lines)


def read_svg(data: bytes) -> Drawing:
    plain = plain_svg(data)
    try:
        with np.errstate(all="raise", under="ignore"):
            page = se.SVG.parse(io.BytesIO(plain), reify=False, on_error="raise")
            visible = [each for each in page.elements() if _is_visible(each)]
            shapes = list(_shapes([each for each in visible if isinstance(each, se.Shape)], page))
    except _MALFORMED as error:
        raise InputError("The SVG has a path, a size or a transform with missing or unusable numbers.") from error
    if any(isinstance(each, se.Image) for each in visible):
        raise InputError(f"The SVG holds a bitmap, which has no strokes. {_EXPORT}")
    shapes = [shape for shape in shapes if not shape.is_border] or shapes
    stroked = [shape for shape in shapes if shape.pen_width]
    if not stroked:
        if any(isinstance(each, se.Text) for each in visible):
            raise InputError(f"The SVG holds text, and no stroked paths. {_EXPORT}")
        if shapes:
            raise InputError(f"The SVG holds filled outlines, and no stroked paths. {_EXPORT}")
        raise InputError("The SVG has no visible strokes. A path needs a stroke colour to be one.")
    box = _box([line for shape in stroked for line in shape.lines])
    lines = [line for shape in shapes for line in (shape.lines if shape.pen_width else _dots(shape, box))]
    return checked_drawing(lines, pen_width=float(np.median([shape.pen_width for shape in stroked])))


def _dots(filled: _Shape, strokes_box: Points) -> list[Points]:
    """A filled shape among strokes is a dot or the paper. To drop any other would change the character."""
    low, high = filled.box
    if filled.is_round and (high - low).max() <= _DOT_SHARE * np.ptp(strokes_box, axis=0).max():
        return [filled.box.mean(0, keepdims=True)]
    if filled.is_white or ((low <= strokes_box[0]).all() and (high >= strokes_box[1]).all()):
        return []
    raise InputError(f"The SVG mixes filled outlines with its stroked paths. {_EXPORT}")


def _shapes(elements: list[Any], page: Any) -> Iterator[_Shape]:
    outlines = [each.segments(transformed=False) for each in elements]
    along = np.linspace(0, 1, 1 + np.clip(MAX_POINTS // (2 * sum(map(len, outlines)) + 1), 1, _CURVE_STEPS))
    for element, outline in zip(elements, outlines, strict=True):
        # The points are transformed, not the curves, because svgelements bends a skewed arc wrongly.
        m = element.transform
        matrix, shift = np.array([[m.a, m.b], [m.c, m.d]], dtype=float), np.array([m.e, m.f], dtype=float)
        lines = [line @ matrix + shift for line in _subpaths(outline, along)]
        if not all(np.abs(line).max() <= MAX_NUMBER for line in lines):
            raise OverflowError
        width = float(element.stroke_width) if _shows(element.stroke) else 0.0
        if not width or element.values.get("stroke-linecap", "butt") == "butt":
            lines = [line for line in lines if len(line) > 1]  # Only its cap makes a point visible.
        if lines and (width > 0 or _shows(element.fill)):
            page_size = np.array([page.width, page.height], dtype=float)
            yield _Shape(
                lines,
                pen_width=max(width, 0.0) * abs(m.determinant) ** 0.5,
                is_white=element.fill == "white",
                is_round=isinstance(element, se.Circle | se.Ellipse),
                is_border=isinstance(element, se.Rect) and all(np.ptp(lines[0], axis=0) >= _PAGE_SHARE * page_size),
            )


def _subpaths(segments: list[Any], along: Points) -> Iterator[Points]:
    """A subpath of no length is one point, and a lone move is nothing."""
    subpaths: list[list[Any]] = []
    for segment in segments:
        if isinstance(segment, se.Move):
            subpaths.append([(segment.end.x, segment.end.y)])
        elif isinstance(segment, se.Linear) or (isinstance(segment, se.Arc) and not segment.sweep):
            subpaths[-1].append((segment.end.x, segment.end.y))
        else:
            subpaths[-1].extend(np.asarray(segment.npoint(along))[1:].tolist())
    for points in (np.array(subpath, dtype=np.float64) for subpath in subpaths if len(subpath) > 1):
        moved = ~np.isclose(points[1:], points[:-1], rtol=1e-12, atol=0).all(1)
        yield points[np.concatenate([[True], moved])]


def _is_visible(element: Any) -> bool:
    hidden = element.values.get("visibility") in ("hidden", "collapse")
    return not hidden and float(element.values.get("opacity", "1").removesuffix("%")) > 0


def _shows(paint: Any) -> bool:
    return paint is not None and paint.value is not None and paint.alpha > 0


def _box(lines: list[Points]) -> Points:
    """The least and the greatest x and y."""
    points = np.concatenate(lines)
    return np.array([points.min(0), points.max(0)])
