"""The fills and strokes that an SVG paints, in order and in the pixels of its page. A renderer gives only pixels."""

import math
import re
from dataclasses import dataclass
from functools import lru_cache
from typing import Any
from xml.etree.ElementTree import Element, SubElement

import numpy as np
import svgelements as se
from tinycss2.color4 import parse_color

from gns_studio.core.geometry import Floats, Points
from gns_studio.errors import InputError
from gns_studio.io.strokes.checks import MAX_NUMBER, MAX_POINTS
from gns_studio.io.strokes.svg_tree import TOKEN, parsed_svg

_CURVE_STEPS = 32
"""Chords for each curve. A whole circle that fills the model's frame is then within 0.15 px."""
_PAINT = {"fill": "black", "stroke": "none", "color": "black", "stroke-width": "1", "visibility": "visible"}
_PASSED = ("fill-opacity", "fill-rule", "stroke-opacity", "stroke-linecap", "stroke-linejoin")
_INHERITED = (*_PAINT, *_PASSED)
_MAX_VARIABLES = 1_000
_HIDING = ("clip-path", "mask", "requiredExtensions", "requiredFeatures", "systemLanguage")
_SHAPES = {"rect": se.Rect, "circle": se.Circle, "ellipse": se.Ellipse, "line": se.SimpleLine}
_LENGTHS = {
    **dict.fromkeys(("x", "x1", "x2", "cx", "rx", "width", "r"), 0),
    **dict.fromkeys(("y", "y1", "y2", "cy", "ry", "height"), 1),
}
_SIDES = {"left": "0%", "top": "0%", "center": "50%", "right": "100%", "bottom": "100%"}
_VARIABLE = re.compile(r"var\(\s*(--[-\w]+)\s*(?:,(.*))?\)")
_FAULT = re.compile(rf"(?:[\s,]++|{TOKEN.pattern})*+(\S{{1,20}})", re.ASCII)
_MALFORMED = (ArithmeticError, AttributeError, LookupError, TypeError, ValueError)
"""svgelements has no error of its own: bad values fail wherever they are first used."""


@dataclass(eq=False)
class Mark:
    """The fill of a shape, its stroke, or a bitmap."""

    element: Element
    """What paints it, in the page's `document`."""
    lines: list[Points]
    pen: float
    """The width of a stroke, and otherwise 0."""
    colour: Floats | None
    """RGB from 0 to 1, if it has just one."""
    opacity: float
    shape: Element
    group: Element | None = None
    """The innermost that holds other shapes too."""
    hiding: tuple[object, ...] = ()
    """The clips, masks and conditions that it is under."""
    scale: float = 1.0
    """From its own units to the page's."""


@dataclass(frozen=True, eq=False)
class Page:
    marks: list[Mark]
    box: Points
    """The least and the greatest x and y."""
    document: Element
    """For a renderer, with an element for each mark."""
    background: Floats | None
    has_text: bool


def page_of(data: bytes) -> Page:
    root, targets, tokens = parsed_svg(data)
    try:
        with np.errstate(all="raise", under="ignore"):
            return _Walk(targets, tokens).page(root)
    except _MALFORMED as error:
        raise InputError("The SVG has a path, a size or a transform with missing or unusable numbers.") from error


def box_of(lines: list[Points]) -> Points:
    """The least and the greatest x and y."""
    points = np.concatenate(lines)
    return np.array([points.min(0), points.max(0)])


def path_data(lines: list[Points]) -> str:
    parts = (("M" + " ".join(f"{each:.9g}" for each in line.flat), (line[0] == line[-1]).all()) for line in lines)
    return "".join(part + "z" * bool(is_closed) for part, is_closed in parts)


class _Walk:
    def __init__(self, targets: dict[str, Element], tokens: int) -> None:
        self._targets, self._has_text = targets, False
        self._along = np.linspace(0, 1, 1 + np.clip(3 * MAX_POINTS // (tokens + 1), 2, _CURVE_STEPS))

    def page(self, root: Element) -> Page:
        view = _numbers(root.get("viewBox", ""))[2:]
        size = [_length(root.get(key, "100%"), 0) for key in ("width", "height")]
        if len(view) == 2:
            zoom = max(np.divide(size, view)) or 1
            size = [given or zoom * each for given, each in zip(size, view, strict=True)]
        document = Element("g")
        SubElement(document, "defs").append(root)  # Clips, masks and patterns may use any part of it.
        top = Element("svg", root.attrib | {"x": "0", "y": "0", "width": "100%", "height": "100%", "overflow": "auto"})
        top.extend(root)
        marks = self._marks(top, document, _PAINT, [each or 1000.0 for each in size])
        if not all(np.abs(line).max() + mark.pen <= MAX_NUMBER for mark in marks for line in mark.lines):
            raise OverflowError
        box = np.array([[0, 0], size] if all(size) else [[-MAX_NUMBER] * 2, [MAX_NUMBER] * 2], dtype=float)
        background = _colour(root.get("background-color", root.get("background", "")))
        return Page(marks, box, document, background[:3] if len(background) and background[3] else None, self._has_text)

    def _marks(self, source: Element, parent: Element, above: dict[str, str], size: list[float]) -> list[Mark]:
        """In the units of `parent`, to which it adds what paints them. Percentages are of `size`."""
        if source.get("display") == "none":
            return []
        style = _inherited(source, above)
        group = SubElement(parent, "g", {key: text for key, text in source.items() if key in (*_HIDING, "opacity")})
        if blend := source.get("mix-blend-mode"):
            group.set("style", f"mix-blend-mode:{blend}")
        if source.tag in ("g", "a", "switch", "svg", "use"):
            marks = self._contents(source, group, style, size)
        else:
            marks = self._painted(source, group, style, size) if style["visibility"] == "visible" else []
        if not marks:
            if parent.tag != "switch" or source.tag != "g":
                parent.remove(group)
            return []
        matrix = _transform(source, marks, size)
        _move(marks, group, matrix)
        hiding = tuple(source.get(key) for key in _HIDING if source.get(key, "none") != "none")
        for mark in marks:
            mark.opacity *= _share(source.get("opacity", "1"))
            mark.hiding += (
                (*hiding, group.get("transform")) if hiding or (mark.hiding and group.get("transform")) else ()
            )
            mark.hiding += (group,) * (parent.tag == "switch")
            if mark.group is None and marks[0].shape is not marks[-1].shape:
                mark.group = group
        return marks

    def _contents(self, source: Element, group: Element, style: dict[str, str], size: list[float]) -> list[Mark]:
        children, matrix, holder = list(source), se.Matrix(), group
        if source.tag == "switch":
            holder = SubElement(group, "switch")
        elif source.tag == "use":
            if (target := self._targets.get(source.get("href", ""))) is None:
                raise InputError("The SVG uses a part that is not in the file. Export it as PNG.")
            children, matrix = [target], se.Matrix.translate(*_box(source, size)[:2])
            if target.tag in ("symbol", "svg"):
                sized = {key: text for key, text in source.items() if key in ("width", "height")}
                children = [Element("svg", target.attrib | sized)]
                children[0].extend(target)
        elif source.tag == "svg":
            box = _box(source, size)
            view = _numbers(source.get("viewBox", "")) or [0, 0, *box[2:]]
            matrix = se.Matrix(se.Viewbox.viewbox_transform(*box, *view, source.get("preserveAspectRatio")))
            size = view[2:]
            if source.get("overflow") not in ("visible", "auto"):
                sides = dict(zip(("x", "y", "width", "height"), map(str, box), strict=True))
                holder = SubElement(group, "svg", sides, viewBox=" ".join(sides.values()))
        inner = holder if matrix.is_identity() else SubElement(holder, "g")
        marks = [mark for child in children for mark in self._marks(child, inner, style, size)]
        _move(marks, inner, matrix)
        for mark in marks if holder.tag == "svg" else ():
            mark.hiding += (holder,)
        return marks

    def _painted(self, source: Element, group: Element, style: dict[str, str], size: list[float]) -> list[Mark]:
        self._has_text |= source.tag in ("text", "flowRoot")
        if source.tag == "image":
            if "href" not in source.attrib:
                raise InputError("The SVG has a picture that is in another file, or is no bitmap. Export it as PNG.")
            x, y, width, height = _box(source, size)
            kept = ("href", "pixels", "x", "y", "width", "height", "preserveAspectRatio")
            image = SubElement(group, "image", {key: text for key, text in source.items() if key in kept})
            return [Mark(image, [np.array([[x, y], [x + width, y + height]])], 0.0, None, 1.0, group)]
        lines = _subpaths(_segments(source, size), self._along)
        pen = _length(style["stroke-width"], math.hypot(*size) / 2**0.5)
        has_caps = style.get("stroke-linecap", "butt") != "butt"  # Only its cap makes a point visible.
        areas = [line for line in lines if len(line) > 2]
        strokes = [line for line in lines if pen > 0 and (has_caps or len(line) > 1)]
        marks = []
        for part, shown, width in (("fill", areas, 0.0), ("stroke", strokes, pen)):
            paint = style["color"] if style[part].lower() == "currentcolor" else style[part]
            colour = _colour(paint)
            opacity = _share(style.get(f"{part}-opacity", "1")) * (colour[3] if len(colour) else 1)
            if shown and paint != "none" and opacity:
                paint = "rgb({:.0f},{:.0f},{:.0f})".format(*255 * colour[:3]) if len(colour) else paint
                passed = {key: style[key] for key in _PASSED if key in style} | {"fill": "none", "d": path_data(shown)}
                element = SubElement(group, "path", passed | {part: paint, f"{part}-opacity": str(opacity)})
                marks.append(Mark(element, shown, width, colour[:3] if len(colour) else None, opacity, group))
                marks[-1].hiding = () if len(colour) else (paint,)
                if source.get("vector-effect") == "non-scaling-stroke":
                    element.set("vector-effect", "non-scaling-stroke")
        return marks


def _inherited(source: Element, above: dict[str, str]) -> dict[str, str]:
    style = dict(above)
    for key, text in sorted(source.items()):  # Variables come first.
        if key in _INHERITED or (key.startswith("--") and len(style) < _MAX_VARIABLES):
            text = (style.get(use[1].lower()) or use[2] or "" if (use := _VARIABLE.match(text)) else text).strip()
            is_paint = text.lower().startswith(("none", "url(", "currentcolor")) or key not in ("fill", "stroke")
            is_width = key != "stroke-width" or text[:1] in "+.0123456789"
            if text not in ("", "inherit") and is_width and (is_paint or len(_colour(text))):
                style[key] = text
    return style


def _transform(source: Element, marks: list[Mark], size: list[float]) -> Any:
    matrix = se.Matrix(source.get("transform", ""), ppi=96, width=size[0], height=size[1], font_size=16)
    if words := source.get("transform-origin", "").split()[:2]:
        is_own = source.get("transform-box", "view-box") != "view-box"
        low, high = box_of([line for mark in marks for line in mark.lines]) if is_own else np.array([[0, 0], size])
        words = (words + ["center"])[:2]
        words = words[::-1] if words[0] in ("top", "bottom") or words[1] in ("left", "right") else words
        x, y = low + [_length(_SIDES.get(word, word), side) for word, side in zip(words, high - low, strict=True)]
        return se.Matrix.translate(-x, -y) * matrix * se.Matrix.translate(x, y)
    return matrix


def _move(marks: list[Mark], group: Element, m: Any) -> None:
    """The points are transformed, not the curves, because svgelements bends a skewed arc wrongly."""
    if not m.is_identity():
        matrix = np.array([[m.a, m.b], [m.c, m.d], [m.e, m.f]], dtype=float)
        group.set("transform", f"matrix({' '.join(map(str, matrix.flat))})")
        zoom = abs(m.determinant) ** 0.5
        for mark in marks:
            mark.lines, mark.scale = [line @ matrix[:2] + matrix[2] for line in mark.lines], mark.scale * zoom
            mark.pen *= 1 if mark.element.get("vector-effect") else zoom


def _segments(source: Element, size: list[float]) -> list[Any]:
    if source.tag in _SHAPES:
        given = {key: _length(text, size[_LENGTHS[key]]) for key, text in source.items() if key in _LENGTHS}
        defaults = {"rect": {"width": 0, "height": 0}, "circle": {"r": 0}, "ellipse": {"rx": 0, "ry": 0}}
        return list(_SHAPES[source.tag](defaults.get(source.tag, {}) | given).segments(transformed=False))
    commands = source.get("d", "") if source.tag == "path" else ""
    if source.tag in ("polyline", "polygon") and (points := source.get("points", "").strip()):
        commands = f"M{points}{'Z' if source.tag == 'polygon' else ''}"
    if fault := _FAULT.match(commands):  # svgelements would stop there without a word.
        raise InputError(f"A path in the SVG has {fault[1]!r} where a number or a command should be.")
    spaced = re.sub(r"\.(?!\d)", "", " ".join(TOKEN.findall(commands)))  # svgelements stops at "5.", which SVG allows.
    spaced = re.sub(r"[Zz](?= [^Mm])", "z m0 0", spaced)  # Drawing on after a close starts a new subpath.
    return list(se.Path(spaced)) if spaced else []


def _subpaths(segments: list[Any], along: Floats) -> list[Points]:
    """A subpath of no length is one point, and a lone move is nothing."""
    subpaths: list[list[Any]] = []
    for segment in segments:
        if isinstance(segment, se.Move):
            subpaths.append([(segment.end.x, segment.end.y)])
        elif isinstance(segment, se.Linear) or (isinstance(segment, se.Arc) and not segment.sweep):
            subpaths[-1].append((segment.end.x, segment.end.y))
        else:
            subpaths[-1].extend(np.asarray(segment.npoint(along))[1:].tolist())
    lines = (np.asarray_chkfinite(subpath, dtype=np.float64) for subpath in subpaths if len(subpath) > 1)
    return [line[np.append(True, (np.abs(line[1:] - line[:-1]) > 1e-12 * np.abs(line[1:])).any(1))] for line in lines]


def _box(source: Element, size: list[float]) -> list[float]:
    defaults = {"x": "0", "y": "0", "width": "100%", "height": "100%"}
    return [_length(source.get(key, text), size[_LENGTHS[key]]) for key, text in defaults.items()]


def _length(text: str, whole: float) -> float:
    length = se.Length("100%" if text == "auto" else text)
    return float(length.value(ppi=96, relative_length=whole, font_size=16, font_height=8))


def _share(text: str) -> float:
    return min(max(_length(text, 1), 0), 1) if TOKEN.match(text) and text != "inherit" else 1


def _numbers(text: str) -> list[float]:
    return [float(each) for each in text.replace(",", " ").split()]


@lru_cache(maxsize=256)
def _colour(text: str) -> Floats:
    """RGBA from 0 to 1, or empty if it is no colour."""
    colour = parse_color(text[:100])
    if colour is None or isinstance(colour, str):
        return np.zeros(0)
    if colour.space in ("srgb", "hsl", "hwb", "display-p3"):
        rgb = colour.to("srgb" if colour.space != "display-p3" else colour.space).coordinates
    else:
        rgb = [(colour.coordinates[0] or 0) / (100 if colour.space in ("lab", "lch") else 1)] * 3  # Its lightness.
    return np.clip([*rgb, colour.alpha], 0, 1)
