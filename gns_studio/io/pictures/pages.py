"""Find the separate characters on a page."""

import numpy as np
from scipy import ndimage

from gns_studio.core.framing import Adjustment, Box
from gns_studio.core.geometry import Bitmap, Floats, Ints, weighted_quantile
from gns_studio.errors import InputError
from gns_studio.io.pictures.forms import Form
from gns_studio.io.pictures.marks import Marks, checked_crop, find_marks, grown

_GUESSED = Adjustment()
_MAX_MARKS = 2000
_DOT = 3.5
"""A dot's longer side is less than this many pen widths."""
_SPECK = 1.5
"""In pen widths. A box of a form that holds nothing larger was left empty."""
_MAX_DOTS = 8
"""More dots than this, and nothing else, are dust."""
_STRAIGHT = 1.25
"""A mark is one plain stroke if its line is less than this many times its diagonal."""

# These lengths are shares of a character's usual size on the page. They were chosen on background alphabets.
_TOUCHING = 0.07
_NEAR = 0.33
_SMALL = 0.33
_REACH = 0.9
"""How far a small mark may lie from the rest of its character."""
_WHOLE = 1.5
"""A piece with so long a line could be a character by itself..."""
_LARGEST_WHOLES = 1.4
"""...and two such are joined only if together they span less than this."""
_LARGEST = 1.8
_LARGEST_PLAIN = 2.5
"""The most that a character of plain strokes alone, such as =, may span."""
_COMPACT, _MAX_PARTS = 1.35, 3
"""So few parts that together span little more than the largest of them are one character, unless two are whole."""
_FRAME = 2.5
"""A mark so many times the usual size may be a frame round the characters."""
_ONE_OBJECT = 2.1
"""Marks that together span less than so many times the largest of them are one object."""
_MAX_PIECES = 20
_WORD = 2.3
"""Anything so much wider than its pieces, and than its height, is a row of letters."""
_EDGE_PENS, _EDGE_SIZES = 60, 3.0
"""A page's edge is longer than so many pen widths, and than so many times the largest other mark."""
_RECTILINEAR = 0.85
_RIM = 0.02
_MARGIN = 0.08


def find_characters(grey: np.ndarray, adjustment: Adjustment = _GUESSED, objects: bool = False) -> list[Box]:
    """A box round each character, in reading order. With a crop, only that part of the page is searched."""
    return survey(grey, adjustment, objects)[0]


def survey(grey: np.ndarray, adjustment: Adjustment, objects: bool = False) -> tuple[list[Box], bool]:
    """The characters' boxes, and whether their ink is light. With `objects`, an outline and its contents are one."""
    crop = checked_crop(grey, adjustment)
    marks = find_marks(grey, crop, adjustment)
    boxes = np.array([(x.start, y.start, x.stop, y.stop) for y, x in ndimage.find_objects(marks.labels)], dtype=float)
    if len(boxes) > _MAX_MARKS:
        raise InputError(
            f"This has {len(boxes)} separate marks, and the limit is {_MAX_MARKS}. "
            "It is noise or dense text: crop it to fewer characters."
        )
    areas = np.bincount(marks.labels.ravel())[1:].astype(float)
    written = np.ones(len(boxes), bool) if marks.form else ~_edges(boxes, marks, objects)
    whole = np.array([[*boxes[written, :2].min(0), *boxes[written, 2:].max(0)]])
    if marks.form:
        boxes = _on_form(boxes, areas, marks, marks.form)
    elif objects and _sizes(whole)[0] < _ONE_OBJECT * _sizes(boxes[written]).max():
        boxes = whole
    else:
        boxes = _characters(boxes[written], areas[written], marks.pen)
    # A margin stops half way to the next character.
    room = (_gaps(boxes, boxes) + np.diag(np.full(len(boxes), np.inf))).min(1) / 2**1.5
    margins = np.minimum(_MARGIN * _sizes(boxes) + marks.pen + 1, np.maximum(room, 1)) * marks.to_source.scale
    corners = (marks.to_source(boxes.reshape(-1, 2) - 0.5) + 0.5).reshape(-1, 4)
    return [grown(Box(*box), margin, grey) for box, margin in zip(corners, margins, strict=True)], marks.invert


def _edges(boxes: Floats, marks: Marks, objects: bool) -> Bitmap:
    """Which marks are the page's edges: straight lines that dwarf the writing, and what lies on the rim far from it."""
    sizes = _sizes(boxes)
    down, across = (
        ndimage.gaussian_filter((marks.labels > 0).astype(np.float32), 1.5, each) for each in ((1, 0), (0, 1))
    )
    labels, slopes = marks.labels[marks.labels > 0] - 1, (across + 1j * down)[marks.labels > 0]
    # Directions that are a right angle apart agree in their fourth power.
    agreement = np.zeros(len(boxes), dtype=complex)
    np.add.at(agreement, labels, slopes**4)
    is_straight = np.abs(agreement) > _RECTILINEAR * np.bincount(labels, np.abs(slopes) ** 4)
    is_long = is_straight & (sizes > _EDGE_PENS * marks.pen)
    on_rim = np.hstack([boxes[:, :2], marks.labels.shape[::-1] - boxes[:, 2:]]).min(1) < _RIM * max(marks.labels.shape)
    is_writing = ~is_long & ~on_rim & (sizes >= _DOT * marks.pen)
    if not is_writing.any():
        return np.zeros(len(boxes), dtype=bool)
    limit = _EDGE_SIZES * sizes[is_writing].max()
    is_far = _gaps(boxes, boxes[is_writing]).min(1) > limit
    dwarfs = is_long & (sizes > limit) & (not objects)  # A suitcase dwarfs its catch.
    return dwarfs | (is_far & (is_long | on_rim))


def _on_form(boxes: Floats, areas: Floats, marks: Marks, form: Form) -> Floats:
    """The writing in each of a form's boxes is one character, unless the box has room for more."""
    owners = form.owners_at(marks.labels.shape, marks.to_source)
    owners = ndimage.labeled_comprehension(owners, marks.labels, np.arange(len(boxes)) + 1, _commonest, int, 0)
    is_dot = _sizes(boxes) < _DOT * marks.pen
    found = []
    places = np.array([[*cell.corners.min(0), *cell.corners.max(0)] for cell in form.cells])
    for index in _reading_order(places):
        own, is_for_one = owners == index + 1, not form.cells[index].is_oblong
        if not own.any() or (not is_dot.all() and _sizes(boxes[own]).max() < _SPECK * marks.pen):
            continue
        if is_for_one and len(form.cells) > 1:
            found.append(_union(boxes[own]))
        else:
            parts = _characters(boxes[own], areas[own], marks.pen)
            found += [_union(parts)] if is_for_one and len(parts) < _MAX_PARTS else list(parts)
    return np.array(found) if found else _characters(boxes, areas, marks.pen)


def _commonest(numbers: Ints) -> int:
    return int(np.bincount(numbers).argmax())


def _characters(boxes: Floats, areas: Floats, pen: float) -> Floats:
    """The marks' boxes joined into the characters', in reading order. A box is a row of left, top, right and bottom."""
    characters = _grouped(boxes, areas, pen)
    strokes = _sizes(boxes)[_sizes(boxes) >= _DOT * pen]
    if len(characters) == 1 and len(strokes) > _MAX_PARTS + 1:
        # A frame or a steep rule spans a page's characters, and has joined them all.
        inner = _sizes(boxes) < _FRAME * np.median(strokes)
        if not inner.all() and len(within := _grouped(boxes[inner], areas[inner], pen)) > _MAX_PARTS:
            characters = within
        elif len(strokes) > _MAX_PIECES:
            raise InputError(f"This has {len(strokes)} separate marks, too many for one character. Crop it to one.")
    return characters[_reading_order(characters)]


def _grouped(boxes: Floats, areas: Floats, pen: float) -> Floats:
    is_dot = _sizes(boxes) < _DOT * pen
    if is_dot.all():
        if len(boxes) > _MAX_DOTS:
            raise InputError("There is no character here, only specks. If some of them are one, crop it to those.")
        return _union(boxes)[None]
    size = weighted_quantile(_sizes(boxes), 0.6, areas)  # That of a usual character.
    # Dust as large as a dot is told from one only by lying far from everything.
    kept = ~is_dot | (_gaps(boxes, boxes[~is_dot]).min(1) < _REACH * size)
    boxes, areas = boxes[kept], areas[kept]
    is_plain = is_dot[kept] | (areas < _STRAIGHT * pen * np.hypot(*(boxes[:, 2:] - boxes[:, :2]).T))
    if is_plain.all() and _sizes(_union(boxes)) < _LARGEST_PLAIN * size:
        return _union(boxes)[None]
    characters, weights = _joined(boxes, areas, size, pen)
    is_compact = _sizes(_union(characters)) < _COMPACT * _sizes(boxes).max()
    if is_compact and len(characters) <= _MAX_PARTS and (weights > _WHOLE * pen * size).sum() < 2:
        return _union(characters)[None]
    widths, heights = (characters[:, 2:] - characters[:, :2]).T
    are_words = np.average((widths > _WORD * size) & (widths > _WORD * heights), weights=weights) > 0.5
    return _joined(boxes, areas, size, pen, stacked=True)[0] if are_words else characters


def _joined(boxes: Floats, areas: Floats, size: float, pen: float, stacked: bool = False) -> tuple[Floats, Floats]:
    """Join the nearest two that could be one character, and so on. With `stacked`, only one above the other."""
    boxes, areas = boxes.copy(), areas.copy()
    gaps = _gaps(boxes, boxes) / size
    if stacked:
        middles = (boxes[:, :1] + boxes[:, 2:3]) / 2
        over = (middles > boxes[:, 0]) & (middles < boxes[:, 2])
        gaps[~(over | over.T)] = np.inf
    first, second = np.nonzero(np.triu(gaps < _REACH, 1))
    order = np.argsort(gaps[first, second], kind="stable")
    owners = np.arange(len(boxes))
    for one, other in zip(first[order], second[order], strict=True):
        gap, pair = gaps[one, other], owners[[one, other]]
        if pair[0] == pair[1]:
            continue
        union = _union(boxes[pair])
        reach = _REACH if _sizes(boxes[pair]).min() < max(_SMALL * size, _DOT * pen) else _NEAR
        largest = _LARGEST_WHOLES if areas[pair].min() > _WHOLE * pen * size else _LARGEST
        if gap < _TOUCHING or (gap < reach and _sizes(union) < largest * size):
            boxes[pair[0]], areas[pair[0]] = union, areas[pair].sum()
            owners[owners == pair[1]] = pair[0]
    return boxes[np.unique(owners)], areas[np.unique(owners)]


def _sizes(boxes: Floats) -> Floats:
    return (boxes[..., 2:] - boxes[..., :2]).max(-1)


def _union(boxes: Floats) -> Floats:
    return np.concatenate([boxes[:, :2].min(0), boxes[:, 2:].max(0)])


def _gaps(boxes: Floats, others: Floats) -> Floats:
    """The distance from each box to each of the others."""
    apart = np.maximum(boxes[:, None, :2] - others[:, 2:], others[:, :2] - boxes[:, None, 2:]).clip(0)
    return np.hypot(apart[..., 0], apart[..., 1])


def _reading_order(boxes: Floats) -> list[int]:
    """Rows from the top, each from the left. A row is followed from neighbour to neighbour, so that it may slope."""
    middles, reach = (boxes[:, 1] + boxes[:, 3]) / 2, 0.6 * np.median(_sizes(boxes))
    rows: list[list[int]] = []
    for index in np.argsort(boxes[:, 0], kind="stable").tolist():
        offsets = [abs(middles[row[-2:]].mean() - middles[index]) for row in rows]
        if min(offsets, default=np.inf) < reach:
            rows[int(np.argmin(offsets))].append(index)
        else:
            rows.append([index])
    return [index for row in sorted(rows, key=lambda row: middles[row].mean()) for index in row]
