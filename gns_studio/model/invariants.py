"""What every token of a type keeps: its joins, its lines, its dots and its place on the page."""

from collections.abc import Sequence
from itertools import permutations

import numpy as np
from scipy.linalg import block_diag
from scipy.spatial import KDTree

from gns_studio.core.geometry import Floats, Points, arc_lengths, length
from gns_studio.core.spline import Stroke

_TOUCH = 6.0
"""Curves this close, in pixels, can share ink: the pen is about 5 px wide."""
_DOT = 5.0
"""A stroke up to this long is a dot, and moves without changing shape."""
_SAME_JOIN = 10.0
"""Contacts this close along both curves are one join. Nearer than this along itself, a stroke does not touch itself."""
_SLACK = 0.2
"""How far a join or a line gives, in pixels. With none, three strokes that meet would also have their angles fixed."""
_REACH = 5
"""A bend is measured between the curve points this many before and after, about 8 px each way."""
_GIVE = 0.5
"""How far a bend gives, as a share of itself."""
_DOT_GIVE = 0.2
"""How far a dot's offset from another stroke gives, as a share of itself."""
_MARGIN = 2.0
"""How far the pen's ink reaches from its curve."""


def held(strokes: Sequence[Stroke]) -> Floats:
    """Shape (measures, control points): each row takes a move of the control points to a change that should be small.

    They are those of each join's gap, each bend and each dot's place, in units of how far each may give.
    """
    return np.vstack([_gaps(strokes) / _SLACK, block_diag(*map(_bends, strokes)), _dot_places(strokes)])


def _bends(stroke: Stroke) -> Floats:
    """A bend is a point's offset from the chord around it. It gives in proportion to itself, so a line stays a line."""
    along, curve = arc_lengths(stroke.curve), stroke.curve
    middle = np.arange(_REACH, len(curve) - _REACH, _REACH)
    before, after = middle - _REACH, middle + _REACH
    share = ((along[middle] - along[before]) / np.maximum(along[after] - along[before], 1e-9))[:, None]
    rows = stroke.basis[middle] - (1 - share) * stroke.basis[before] - share * stroke.basis[after]
    return rows / (_SLACK + _GIVE * np.linalg.norm(rows @ stroke.controls, axis=1, keepdims=True))


def _gaps(strokes: Sequence[Stroke]) -> Floats:
    """A join is where two curves touch or cross, or one touches itself. A retraced line has one every 10 px or so."""
    points = np.concatenate([stroke.curve for stroke in strokes])
    lengths = [arc_lengths(stroke.curve) for stroke in strokes]
    # With the strokes laid far apart on one line, a single distance tells the neighbours along a curve.
    spacing = max(each[-1] for each in lengths) + 2 * _SAME_JOIN
    along = np.concatenate([each + index * spacing for index, each in enumerate(lengths)])
    is_end = np.concatenate([(each == 0) | (each == each[-1]) for each in lengths])
    pairs = KDTree(points).query_pairs(_TOUCH, output_type="ndarray")
    pairs = pairs[along[pairs[:, 1]] - along[pairs[:, 0]] > _SAME_JOIN]
    apart = np.linalg.norm(points[pairs[:, 0]] - points[pairs[:, 1]], axis=1)
    pairs = pairs[np.lexsort((pairs[:, 1], pairs[:, 0], apart.round(6), -is_end[pairs].sum(1)))]
    joins = []
    while len(pairs):
        joins.append(pairs[0])
        pairs = pairs[(np.abs(along[pairs] - along[pairs[0]]) > _SAME_JOIN).any(1)]
    first, second = np.array(joins, dtype=np.int64).reshape(-1, 2).T
    basis = block_diag(*(stroke.basis for stroke in strokes))
    return basis[first] - basis[second]


def _dot_places(strokes: Sequence[Stroke]) -> Floats:
    """Each dot's offset from the nearest point of each other stroke. Left to themselves, two dots can land on one."""
    basis = block_diag(*(stroke.basis for stroke in strokes))
    starts = np.cumsum([0, *(len(stroke.curve) for stroke in strokes)])
    rows = []
    for dot, other in permutations(range(len(strokes)), 2):
        if length(strokes[dot].curve) <= _DOT:
            apart = np.linalg.norm(strokes[other].curve - strokes[dot].curve[0], axis=1)
            offset = basis[starts[dot]] - basis[starts[other] + apart.argmin()]
            rows.append(offset / (_SLACK + _DOT_GIVE * apart.min()))
    return np.array(rows).reshape(-1, basis.shape[1])


def rigid_dots(strokes: Sequence[Stroke]) -> Floats:
    """Shape (control points, control points): gives each point of a dot their mean move, and leaves the others."""
    sizes = [(len(stroke.controls), length(stroke.curve) <= _DOT) for stroke in strokes]
    return block_diag(*(np.full((size, size), 1 / size) if dot else np.eye(size) for size, dot in sizes))


def room(curves: Points, size: int) -> Points:
    """The low and high corners that tokens stay between. A type that runs to the page's edge may go on doing so."""
    low, high = np.minimum(curves.min(0), _MARGIN), np.maximum(curves.max(0), size - 1 - _MARGIN)
    return np.array(
        [np.where(low < -_MARGIN, _MARGIN, low), np.where(high > size - 1 + _MARGIN, size - 1 - _MARGIN, high)]
    )


def kept_inside(controls: Points, curves: Points, corners: Points) -> Points:
    """The control points, shrunk and shifted as little as brings their curves between the corners."""
    low, high = curves.min(0), curves.max(0)
    scale = float(((corners[1] - corners[0]) / np.maximum(high - low, 1)).min())
    if scale < 1:
        centre = (low + high) / 2
        controls, low, high = (centre + scale * (each - centre) for each in (controls, low, high))
    return controls + np.maximum(corners[0] - low, 0) + np.minimum(corners[1] - high, 0)
