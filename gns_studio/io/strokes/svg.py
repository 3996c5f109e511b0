"""The strokes of an SVG that a viewer shows as ink, in the order drawn and in the pixels of the page."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np
from PIL import Image, ImageOps
from scipy import ndimage
from scipy.spatial import KDTree

from gns_studio.core.geometry import Drawing, Floats, Points, arc_lengths, length, points_at, resample, spaced
from gns_studio.errors import InputError
from gns_studio.io.strokes.checks import Input, checked_drawing
from gns_studio.io.strokes.svg_ink import FAINT, Trace, ink_among, traces_of
from gns_studio.io.strokes.svg_marks import Mark, Page, box_of, page_of
from gns_studio.io.strokes.svg_pages import as_page
from gns_studio.io.strokes.svg_render import View, as_png, renderings
from gns_studio.io.strokes.svg_tree import TOO_COMPLEX

MAX_LAYERS = 200
"""Stretches of ink between erasers, or under different clips and masks. Each takes a rendering."""
_PAPER_SIDE, _INK_SIDES, _PICTURE_SIDE = 400, (600, 1200), 1200
_THINNEST = 5
"""In pixels of a rendering. A finer line is widened, so that it shows in full."""
_MAX_SAMPLES = 1_000_000
_PALE = 0.85
"""Ink that is this light in every channel does not show on white."""
_SHOWN = 0.25
"""Of its contrast: what must be left of a stroke under a mask or a wash."""
_NICK = 2
"""In pens. A narrower gap, from a rule printed over a stroke or the corner of an eraser, does not cut it in two."""
_MARGIN = int(0.15 * _PICTURE_SIDE)
_ONLY_PAPER = ".mark {visibility: hidden}"


def svg_input(data: bytes) -> Input:
    ink = read_svg(data)
    return Input(picture=ink) if isinstance(ink, bytes) else as_page(ink) or Input(drawing=ink)


def read_svg(data: bytes) -> Drawing | bytes:
    """A PNG if some of its ink is filled outlines or a bitmap, which have no strokes."""
    page = page_of(data)
    marks = [mark for mark in page.marks if mark.scale and _reaches(mark, page.box)]
    traces, paper = traces_of(marks, page.box) if marks else ([], [])
    traces = [piece for trace in traces for piece in _on_page(trace, page.box)]
    # Figma saves a bitmap as the pattern that fills a rectangle.
    bitmaps = [mark for mark in paper if mark.element.tag == "image" or (mark.colour is None and not traces)]
    if not traces and not bitmaps:
        raise _no_ink(page)
    for mark in set(page.marks) - set(paper):
        mark.element.set("class", "mark")
    backdrop = _backdrop(page, traces)
    for trace in traces:
        trace.lay_on(backdrop)
    if paper:
        bitmaps = _lay_on_paper(page, traces, bitmaps, backdrop)
    ink, printed = ink_among(traces, page.box)
    if bitmaps or not all(each.pen for each in ink):
        return _picture(page, ink, printed, bitmaps, backdrop)
    ink = _without_beads(_shown(page, ink, backdrop)) if ink else []
    if not ink:
        raise _no_ink(page)
    lines = [each for each in ink if len(each.points) > 1] or ink
    return checked_drawing([each.points for each in ink], pen_width=float(np.median([each.pen for each in lines])))


def _no_ink(page: Page) -> InputError:
    if page.has_text:
        return InputError("The SVG holds text, and no strokes. Convert the text to paths, or export it as PNG.")
    return InputError("The SVG has no visible strokes: nothing on its page stands out from the paper.")


def _reaches(mark: Mark, box: Points) -> bool:
    low, high = box_of(mark.lines)
    return bool((low - mark.pen / 2 < box[1]).all() and (high + mark.pen / 2 > box[0]).all())


def _on_page(trace: Trace, page: Points) -> Iterator[Trace]:
    low, high = page[0] - trace.pen / 2, page[1] + trace.pen / 2
    if not trace.pen or ((trace.box[0] >= low).all() and (trace.box[1] <= high).all()):
        yield trace
        return
    along = arc_lengths(trace.points)
    starts, steps = trace.points[:-1], np.diff(trace.points, axis=0)
    shares = (np.array([low, high])[:, None] - starts) / np.where(np.abs(steps) > 1e-100, steps, 1e-100)
    crossings = along[:-1, None] + np.diff(along)[:, None] * shares.clip(0, 1)
    cuts = np.unique(np.append(crossings, along))
    middles = points_at(trace.points, (cuts[:-1] + cuts[1:]) / 2)
    yield from _pieces(trace, cuts, ((middles >= low) & (middles <= high)).all(1))


def _pieces(trace: Trace, cuts: Floats, kept: np.ndarray) -> Iterator[Trace]:
    """`kept` is for the stretch between each two `cuts`, which are distances along it. Crumbs are dropped."""
    along = arc_lengths(trace.points)
    for start, end in cuts[np.flatnonzero(np.diff(kept, prepend=False, append=False))].reshape(-1, 2):
        if end - start > trace.pen:
            distances = np.concatenate([[start], along[(along > start) & (along < end)], [end]])
            yield replace(trace, points=points_at(trace.points, distances))


def _backdrop(page: Page, traces: list[Trace]) -> Floats:
    """What lies behind a transparent page: white, or black if nothing would show on white."""
    if page.background is not None:
        return page.background
    colours = [each.marks[0].colour for each in traces]
    return np.full(3, 0.0 if colours and all(each is not None and each.min() > _PALE for each in colours) else 1.0)


def _view(page: Page, traces: list[Trace], bitmaps: list[Mark], side: float) -> View:
    boxes = [each.box + [[-each.pen], [each.pen]] for each in traces] + [box_of(mark.lines) for mark in bitmaps]
    return View.of(box_of(boxes).clip(*page.box), side)


def _lay_on_paper(page: Page, traces: list[Trace], bitmaps: list[Mark], backdrop: Floats) -> list[Mark]:
    """Find each trace's contrast with what is under it. Gives the bitmaps that are more than paper."""
    view = _view(page, traces, bitmaps, _PAPER_SIDE)
    paper = next(renderings(page.document, view, backdrop, [_ONLY_PAPER])) / 255
    for trace in traces:
        trace.lay_on(np.median(view.at(paper, spaced(trace.points, 9)), 0))
    strongest = max((each.contrast for each in traces), default=0)
    corners = (((box_of(mark.lines) - view.corner) / view.pixel).clip(0).astype(int) for mark in bitmaps)
    parts = (paper[top + 2 : bottom - 1, left + 2 : right - 1] for (left, top), (right, bottom) in corners)
    ranges = (np.ptp(part, axis=(0, 1)).max() if part.size else 0 for part in parts)
    return [mark for mark, spread in zip(bitmaps, ranges, strict=True) if spread > FAINT * strongest]


def _set_pens(page: Page, thinnest: float) -> None:
    for mark in page.marks:
        if mark.pen and mark.scale:
            mark.element.set("stroke-width", str(max(mark.pen, thinnest) / mark.scale))


def _picture(page: Page, ink: list[Trace], printed: list[Trace], bitmaps: list[Mark], backdrop: Floats) -> bytes:
    sides = [int(mark.element.get("pixels", _PICTURE_SIDE)) for mark in bitmaps]
    view = _view(page, ink, bitmaps, _PICTURE_SIDE if ink else min(max(sides), _PICTURE_SIDE))
    _set_pens(page, 2 * view.pixel)
    for mark in {mark for each in printed for mark in each.marks} - {mark for each in ink for mark in each.marks}:
        mark.element.set("visibility", "hidden")
    if bitmaps:
        return as_png(next(renderings(page.document, view, backdrop)))
    pixels, paper = renderings(page.document, view, backdrop, ["", _ONLY_PAPER])
    tones = np.median(paper[::8, ::8], axis=(0, 1)).astype(np.uint8)
    return as_png(np.asarray(ImageOps.expand(Image.fromarray(pixels), _MARGIN, tuple(tones.tolist()))))


def _shown(page: Page, ink: list[Trace], backdrop: Floats) -> list[Trace]:
    """The parts of the strokes that change the rendering when they are added to it.

    Each layer is added alone, so that a stroke stays erased though another is drawn in its place.
    """
    inked = {mark for each in ink for mark in each.marks}
    layers: dict[tuple[object, ...], int] = {}
    layer_of: dict[Mark, int] = {}
    covers = 0
    for mark in reversed(page.marks):
        if mark not in inked:
            covers += 1
        elif covers or mark.hiding:
            layer_of[mark] = layers.setdefault((covers, *mark.hiding), len(layers))
    if not layers:
        return ink
    if len(layers) > MAX_LAYERS:
        raise InputError(TOO_COMPLEX)
    view = _view(page, ink, [], 1)
    view = _view(page, ink, [], np.clip(4 * view.pixel / np.median([each.pen for each in ink]), *_INK_SIDES))
    _set_pens(page, _THINNEST * view.pixel)
    for mark in inked:
        mark.element.attrib |= {"class": f"ink layer{layer_of.get(mark)}", "stroke-linecap": "round"}
    hidden = ".ink {visibility: hidden}"
    sheets = [hidden, *(f"{hidden} .layer{layer} {{visibility: visible}}" for layer in layers.values())]
    images = renderings(page.document, view, backdrop, sheets)
    bare, shown = next(images).astype(np.int16), {each: [each] for each in ink}
    spacing = max(view.pixel, sum(length(each.points) for each in ink) / _MAX_SAMPLES)
    for layer, image in enumerate(images):
        for trace in (each for each in ink if layer_of.get(each.marks[0]) == layer):
            cuts = np.linspace(0, length(trace.points), int(length(trace.points) / spacing) + 2)
            middles = points_at(trace.points, (cuts[:-1] + cuts[1:]) / 2)
            near = [middles + view.pixel * np.array(step) for step in ((-1, -1), (-1, 1), (1, -1), (1, 1))]
            change = np.max([np.abs(view.at(image, each) - view.at(bare, each)) for each in near], axis=(0, 2)) / 255
            least = _SHOWN * trace.least * (_SHOWN if trace.marks[0].colour is None else 1)
            gap = int(max(_NICK * trace.pen, _THINNEST * view.pixel) / spacing) + 1
            kept = ndimage.grey_closing(change > least, min(gap, 2 * len(cuts)))
            shown[trace] = [trace] if kept.all() else list(_pieces(trace, cuts, kept))
    return [piece for pieces in shown.values() for piece in pieces]


def _without_beads(ink: list[Trace]) -> list[Trace]:
    """A disc on a stroke is a cap or a plot's marker, and a ring round a disc is its edge."""
    discs = {each.marks[0].shape for each in ink if not each.marks[0].pen}
    ink = [each for each in ink if not (each.marks[0].pen and each.marks[0].shape in discs)]
    lines = [each.points for each in ink if len(each.points) > 1]
    if not (lines and discs):
        return ink
    spacing = max(min(each.pen for each in ink) / 4, sum(map(length, lines)) / _MAX_SAMPLES)
    tree = KDTree(np.concatenate([resample(line, spacing) for line in lines]))
    dots = [each for each in ink if not each.marks[0].pen and len(each.points) == 1]
    beads = {each for each in dots if tree.query(each.points[0])[0] <= each.pen / 2}
    return [each for each in ink if each not in beads]
