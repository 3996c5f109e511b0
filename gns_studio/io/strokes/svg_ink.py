"""Tell an SVG's ink from its paper, rules, erasers and highlighter, and join the segments of a stroke."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise

import numpy as np

from gns_studio.core.geometry import Floats, Points, length, spaced, weighted_quantile
from gns_studio.io.strokes.svg_marks import Mark, box_of

FAINT = 0.35
"""Of the strongest ink's contrast. What has less is a template or an eraser."""
_UNSEEN = 0.02
_SOLID, _DISC = 0.7, 0.83
"""Of its box. A disc fills 0.79, and a box with round corners more."""
_DOT = 0.25
"""Of the ink's extent. Where there are only discs, they may be twice that."""
_RULE, _BORDER = 0.85, 0.95
"""Shares of the page."""
_WEAKER = 0.6
_BROADER = 1.9
"""A highlighter is at least this many pens wide."""
_SHADE = 0.25
"""The most that colour changes from one segment to the next, as where it shows time or pressure."""
_LUMA = np.array([0.299, 0.587, 0.114])


@dataclass(eq=False)
class Trace:
    """A stroke of the pen or a dot, or with no `pen` a filled outline."""

    points: Points
    pen: float
    marks: list[Mark]
    contrast: float = 0.0
    """With the paper under it, in the channel where that is greatest."""
    least: float = 0.0
    """That of its faintest segment."""
    depth: float = 0.0
    """Its contrast in luminance, of which yellow has little."""

    def lay_on(self, paper: Floats) -> None:
        changes = np.array([m.opacity * (np.ones(3) if m.colour is None else m.colour - paper) for m in self.marks])
        contrasts = np.abs(changes).max(1)
        self.contrast, self.least, self.depth = contrasts.max(), contrasts.min(), np.abs(changes @ _LUMA).max()

    @cached_property
    def box(self) -> Points:
        return box_of([self.points])


def traces_of(marks: list[Mark], page: Points) -> tuple[list[Trace], list[Mark]]:
    """What may be ink, in order; and the bitmaps, and the solid shapes that are the paper of what comes after."""
    boxes = np.array([box_of(mark.lines).clip(*page) for mark in marks])
    sizes, shares = np.ptp(boxes, axis=1), np.array([0.0 if mark.pen else _filled_share(mark.lines) for mark in marks])
    is_disc = (shares > _SOLID) & (shares < _DISC) & (sizes.max(1) < 1.5 * sizes.min(1))
    is_whole = (sizes >= _BORDER * np.ptp(page, axis=0)).all(1) & (shares > _DISC)
    wholes = {mark.shape for mark, whole in zip(marks, is_whole, strict=True) if whole}
    discs = {mark.shape for mark, disc in zip(marks, is_disc, strict=True) if disc}
    others = [index for index, mark in enumerate(marks) if mark.shape not in wholes]
    extent = np.ptp(boxes[others].reshape(-1, 2), axis=0).max() if others else 0.0
    only_discs = all(marks[index].shape in discs for index in others)
    largest_dot = extent * (1 if only_discs and len(discs) == 1 else 2 * _DOT if only_discs else _DOT)
    pieces, paper = [], []
    for index, mark in enumerate(marks):
        if mark.pen:
            pieces += [Trace(line, mark.pen, [mark]) for line in _without_doubles(mark.lines, mark.pen)]
        elif is_disc[index] and sizes[index].max() <= largest_dot:
            pieces.append(Trace(box_of(mark.lines).mean(0, keepdims=True), float(sizes[index].mean()), [mark]))
        elif (
            mark.element.tag == "image"
            or is_whole[index]
            or (shares[index] > _SOLID and _holds(boxes[index], boxes[index + 1 :], shares[index + 1 :]))
        ):
            paper.append(mark)
        elif shares[index]:
            pieces.append(Trace(np.concatenate(mark.lines), 0.0, [mark]))
    return list(_joined(pieces)), paper


def ink_among(traces: list[Trace], page: Points) -> tuple[list[Trace], list[Trace]]:
    """The ink; and the rules and the highlighter, which show plainly and are not ink. The rest is faint."""
    seen = [each for each in traces if each.contrast > _UNSEEN]
    straight = {each for each in seen if _is_rule(each, page) or _is_rectangle(each)}
    printed = set()
    if free := _strong([each for each in seen if each not in straight]):
        box = box_of([each.box for each in free])
        pens = {_pen_of(each) for each in free}
        weight = _usual([each.contrast * each.pen for each in free], free)
        centres = np.array([each.box.mean(0) for each in free])
        for each in straight:
            size = np.ptp(each.box, axis=0)
            if _is_rectangle(each):
                holds = ((centres > each.box[0]) & (centres < each.box[1])).all(1).any()
                is_printed = holds or each.contrast * each.pen < _WEAKER * weight
                is_border = (size >= _BORDER * np.ptp(page, axis=0)).all() and np.ptp(box, axis=0).max() < size.max()
            else:
                is_printed = each.contrast * each.pen < _WEAKER * weight or np.ptp(box, axis=0).max() < size.max() / 2
                is_border = False
            if is_border or (is_printed and _pen_of(each) not in pens):
                printed.add(each)
    ink = _strong([each for each in seen if each not in printed])
    deepest = max((each.depth for each in ink), default=0)
    dark = [each for each in ink if each.depth >= _WEAKER * deepest]
    pen = _usual([each.pen for each in dark], dark)
    printed |= {
        each
        for each in seen
        if each.depth < _WEAKER * deepest and len(each.points) > 1 and (each.pen >= _BROADER * pen > 0 or not each.pen)
        if each.contrast > FAINT / 2
    }
    return [each for each in ink if each not in printed], list(printed)


def _strong(traces: list[Trace]) -> list[Trace]:
    strongest = max((each.contrast for each in traces), default=0)
    return [each for each in traces if each.contrast >= FAINT * strongest]


def _usual(values: list[float], traces: list[Trace]) -> float:
    lengths = [length(each.points) + each.pen + 1e-12 for each in traces]
    return weighted_quantile(values, 0.5, lengths) if traces else 0.0


def _pen_of(trace: Trace) -> tuple[str, str | None, float]:
    return f"{trace.pen:.2g}", trace.marks[0].element.get("stroke"), trace.marks[0].opacity


def _is_rule(trace: Trace, page: Points) -> bool:
    size = np.ptp(trace.box, axis=0)
    return bool(size.min() <= 0.005 * size.max() and (size >= _RULE * np.ptp(page, axis=0)).any())


def _is_rectangle(trace: Trace) -> bool:
    is_closed = len(trace.points) > 4 and np.allclose(trace.points[0], trace.points[-1])
    return bool(trace.pen) and is_closed and _filled_share([trace.points]) > _BORDER


def _filled_share(lines: list[Points]) -> float:
    """How much of their box the lines enclose. Several are taken for an outline with holes, which is not solid."""
    low, high = box_of(lines)
    areas = [abs(x @ np.roll(y, 1) - y @ np.roll(x, 1)) / 2 for x, y in ((line - low).T for line in lines)]
    share = float(max(areas) / (np.prod(high - low) or np.inf))
    if len(lines) > 1 or share < 0.01:
        # The two lobes of an 8 cancel, so only a straight line is sure to enclose nothing.
        is_flat = all(np.linalg.matrix_rank(line - line[0], tol=1e-3 * (high - low).max()) < 2 for line in lines)
        return 0.0 if is_flat else 0.01
    return share


def _holds(box: Points, boxes: Floats, shares: Floats) -> bool:
    """Whether any of the others is written on it. A large, solid one is a hole in it, as in an O made of two discs."""
    (left, top), (right, bottom) = boxes.transpose(1, 2, 0)
    inside = (left >= box[0, 0]) & (top >= box[0, 1]) & (right <= box[1, 0]) & (bottom <= box[1, 1])
    sizes = np.ptp(boxes[inside], axis=1) / np.maximum(np.ptp(box, axis=0), 1e-100)
    return bool(((sizes < _BORDER).any(1) & ((shares[inside] < _SOLID) | (sizes.prod(1) < _DOT))).any())


def _without_doubles(lines: list[Points], pen: float) -> list[Points]:
    """Excalidraw's sketchy style goes twice over each line, in one path."""
    kept = lines[:1]
    for before, line in pairwise(lines):
        reach = max(0.06 * length(line), pen) if length(line) > 4 * pen else 0
        is_near = np.hypot(*(line[0] - before[0])) < reach
        if not (is_near and (gaps := np.hypot(*(spaced(line, 9) - spaced(before, 9)).T)).max() < reach) or (
            np.ptp(gaps) < 0.01 * gaps.max()
        ):
            kept.append(line)
    return kept


def _joined(pieces: list[Trace]) -> Iterator[Trace]:
    """Pieces that follow on are one stroke if the file is written in segments. Two lines that meet in an L are not."""
    chains: list[list[Trace]] = []
    for piece in pieces:
        if chains and _follows(chains[-1][-1], piece):
            chains[-1].append(piece)
        else:
            chains.append([piece])
    in_segments = any(map(_is_segmented, chains))
    for chain in chains:
        if in_segments and len(chain) > 1:
            points = np.concatenate([each.points for each in chain])
            moved = np.append(True, np.diff(points, axis=0).any(1))
            marks = list(dict.fromkeys(each.marks[0] for each in chain))
            yield Trace(points[moved], float(np.median([each.pen for each in chain])), marks)
        else:
            yield from chain


def _follows(before: Trace, piece: Trace) -> bool:
    first, second = before.marks[0], piece.marks[0]
    is_alike = first.colour is None or second.colour is None or np.abs(first.colour - second.colour).max() < _SHADE
    is_stamped = not first.pen and not second.pen  # Some brushes paint a line as discs that overlap.
    reach = min(before.pen, piece.pen) * (0.9 if is_stamped else 0.1)
    is_near = np.hypot(*(piece.points[0] - before.points[-1])) < reach
    return bool(is_near and is_alike) and (first.group, first.hiding) == (second.group, second.hiding)


def _is_segmented(chain: list[Trace]) -> bool:
    """Most of its joints are smooth, or its pieces too short to be strokes."""
    if len(chain) < 3:
        return False
    if np.median([length(each.points) / each.pen for each in chain]) < 2:
        return True
    lines = [each.points @ (1, 1j) for each in chain if len(each.points) > 1]
    turns = [abs(np.angle((b[1] - b[0]) * np.conj(a[-1] - a[-2]))) for a, b in pairwise(lines)]
    return len(turns) > 1 and bool(np.median(turns) < np.pi / 5)
