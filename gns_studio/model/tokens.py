"""The token model: how one drawing of a concept differs from another.

A token's control points are the type's, moved by one Gaussian, and stretched.
Every token keeps the type's joins, its lines, its dots and its place on the page.
"""

import math
from collections.abc import Sequence
from dataclasses import astuple, dataclass, replace
from itertools import permutations

import numpy as np
from scipy.linalg import block_diag
from scipy.spatial import KDTree

from gns_studio.core.geometry import Floats, Frame, Points, arc_lengths, length
from gns_studio.core.spline import Stroke
from gns_studio.model.variation import LEVEL, TOUCH, Ways

_JITTER = 1e-6
"""In px²: keeps a covariance without noise positive definite."""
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
_TILT_GIVE = 0.8
"""How far a level or plumb line tilts over about 15 px, in pixels."""
_DOT_GIVE = 0.2
"""How far a dot's offset from another stroke gives, as a share of itself."""
_MARGIN = 2.0
"""How far the pen's ink reaches from its curve."""


@dataclass(frozen=True)
class TokenScales:
    """Standard deviations and reaches, in pixels. The defaults are where a fit starts."""

    translation: float = 8.0
    linear: float = 0.2
    """Of each entry of a linear map about the centre: stretch, rotation and shear. It has no unit."""
    warp: float = 4.0
    """A smooth warp of the plane, which moves points that are close together alike."""
    warp_reach: float = 16.0
    stroke_shift: float = 2.0
    stroke_warp: float = 2.0
    """A smooth warp along each stroke."""
    stroke_reach: float = 16.0
    noise: float = 3.2
    """Of each control point by itself."""
    size: float = 0.0
    aspect: float = 0.0
    slant: float = 0.0
    """These three add to the linear map, and have no unit."""
    proportion: float = 0.0
    """A smooth warp of x by x alone, and of y by y alone. It moves bars and stems, and keeps them parallel."""
    proportion_reach: float = 16.0
    overshoot: float = 0.0
    """Of each free end, along its line."""
    upright: float = 0.0
    straight: float = 0.0
    usual: float = 0.0
    """The shares of a drawing's tilt, wobble and odd size that are its drawer's own, and that a token undoes."""

    def __post_init__(self) -> None:
        reaches = self.warp_reach, self.stroke_reach, self.proportion_reach
        if not (all(0 <= each < math.inf for each in astuple(self)) and all(reaches)):
            raise ValueError(f"its token scales are impossible: {self}")

    def covariance(self, strokes: Sequence[Stroke]) -> Floats:
        """What x and y share: shape (n, n), for the n control points of all the strokes in order."""
        points = np.concatenate([stroke.controls for stroke in strokes])
        along = np.concatenate([arc_lengths(stroke.controls) for stroke in strokes])
        owner = np.repeat(np.arange(len(strokes)), [len(stroke.controls) for stroke in strokes])
        centred = points - np.concatenate([stroke.curve for stroke in strokes]).mean(0)
        apart = ((points[:, None] - points) ** 2).sum(-1)
        own = self.stroke_shift**2 + self.stroke_warp**2 * _nearness((along[:, None] - along) ** 2, self.stroke_reach)
        return (
            self.translation**2
            + self.linear**2 * centred @ centred.T
            + self.warp**2 * _nearness(apart, self.warp_reach)
            + own * (owner[:, None] == owner)
            + self.noise**2 * np.eye(len(points))
        )

    def of_moves(self, strokes: Sequence[Stroke], ways: Ways) -> tuple[Floats, Floats]:
        """The mean and the covariance of a flat move, with the `ways` of these strokes."""
        axes, shared = np.concatenate([stroke.controls for stroke in strokes]).T, self.covariance(strokes)
        bands = (self.proportion**2 * _nearness((each[:, None] - each) ** 2, self.proportion_reach) for each in axes)
        linear = self.size * ways.size, self.aspect * ways.aspect, self.slant * ways.slant
        factors = np.vstack([*linear, self.overshoot * ways.overshoots])
        covariance, count = factors.T @ factors, len(shared)
        for first, band in zip((0, count), bands, strict=True):
            covariance[first : first + count, first : first + count] += shared + band
        return self.upright * ways.upright + self.straight * ways.straight + self.usual * ways.usual, covariance


class TokenSampler:
    """The tokens of one type: the Gaussian of `scales`, given that its joins and lines hold."""

    def __init__(self, scales: TokenScales, strokes: Sequence[Stroke], frame: Frame) -> None:
        self._strokes, self._controls = strokes, np.concatenate([stroke.controls for stroke in strokes])
        self._bounds = np.cumsum([len(stroke.controls) for stroke in strokes])[:-1]
        self._basis = block_diag(*(stroke.basis for stroke in strokes))
        self._room = _room(self._basis @ self._controls, frame.size)
        # Each row takes a move of the control points to a change that should be small, in units of how far it may give.
        gaps, bends = _gaps(strokes, self._basis) / _SLACK, block_diag(*map(_bends, strokes))
        rows, rigid = (
            np.vstack([gaps, bends, _dot_places(strokes, self._basis)]),
            np.kron(np.eye(2), _rigid_dots(strokes)),
        )
        slopes = (block_diag(*(_slopes(stroke, axis) for stroke in strokes)) for axis in (0, 1))
        # Only a drawer who is known to aim at the axes keeps to them.
        held = block_diag(*(np.vstack([rows, each]) if scales.upright else rows for each in slopes))
        ways = Ways.of(strokes)
        mean, covariance = replace(scales, size=0, aspect=0).of_moves(strokes, ways)
        shared = held @ (covariance := rigid @ covariance @ rigid.T)
        gain = np.linalg.solve(shared @ held.T + np.eye(len(held)), shared).T
        # The mean and the stretches keep lines as lines, and so are not held back. They only have their joins mended.
        free = rigid @ np.column_stack([mean, (ways.size + ways.aspect) / 2, (ways.size - ways.aspect) / 2])
        free -= gain @ (held @ free * np.tile(np.arange(len(held) // 2) < len(gaps), 2)[:, None])
        self._mean, self._stretches = free[:, 0], free[:, 1:]
        self._log_stretches = np.array([[scales.size, scales.aspect], [scales.size, -scales.aspect]])
        self._root = rigid @ np.linalg.cholesky(covariance - gain @ shared + _JITTER * np.eye(len(covariance)))

    def sample(self, rng: np.random.Generator, variability: float) -> tuple[Stroke, ...]:
        """`variability` multiplies the standard deviations, and has no effect on the numbers taken from `rng`."""
        noise = self._root @ rng.standard_normal(self._controls.shape).T.ravel()
        # The factors are log-normal and stretch the noise too, so that no token shrinks to nothing.
        factors = np.exp(variability * self._log_stretches @ rng.standard_normal(2))
        move = (min(variability, 1) * self._mean + variability * noise).reshape(2, -1).T
        controls = self._controls + factors * move + (self._stretches @ (factors - 1)).reshape(2, -1).T
        controls = kept_inside(controls, self._basis @ controls, self._room)
        moved = zip(self._strokes, np.split(controls, self._bounds), strict=True)
        return tuple(replace(stroke, controls=own) for stroke, own in moved)


def _nearness(squared_distance: Floats, reach: float) -> Floats:
    return np.exp(-0.5 * squared_distance / reach**2)


def _bends(stroke: Stroke) -> Floats:
    """A bend is a point's offset from the chord around it. It gives in proportion to itself, so a line stays a line."""
    along, curve = arc_lengths(stroke.curve), stroke.curve
    middle = np.arange(_REACH, len(curve) - _REACH, _REACH)
    before, after = middle - _REACH, middle + _REACH
    share = ((along[middle] - along[before]) / np.maximum(along[after] - along[before], 1e-9))[:, None]
    rows = stroke.basis[middle] - (1 - share) * stroke.basis[before] - share * stroke.basis[after]
    return rows / (_SLACK + _GIVE * np.linalg.norm(rows @ stroke.controls, axis=1, keepdims=True))


def _slopes(stroke: Stroke, axis: int) -> Floats:
    """A chord's run in one axis. Where that is next to nothing, the line is level or plumb, and it stays so."""
    first = np.arange(0, len(stroke.curve) - 2 * _REACH, _REACH)
    rows = stroke.basis[first + 2 * _REACH] - stroke.basis[first]
    chords = np.abs(rows @ stroke.controls)
    angles = np.arctan2(chords[:, axis], chords[:, 1 - axis])
    return rows * (np.exp(-0.5 * (angles / LEVEL) ** 2) / (_TILT_GIVE + _GIVE * chords[:, axis]))[:, None]


def _gaps(strokes: Sequence[Stroke], basis: Floats) -> Floats:
    """A join is where two curves touch or cross, or one touches itself. A retraced line has one every 10 px or so."""
    points = np.concatenate([stroke.curve for stroke in strokes])
    lengths = [arc_lengths(stroke.curve) for stroke in strokes]
    # With the strokes laid far apart on one line, a single distance tells the neighbours along a curve.
    spacing = max(each[-1] for each in lengths) + 2 * _SAME_JOIN
    along = np.concatenate([each + index * spacing for index, each in enumerate(lengths)])
    is_end = np.concatenate([(each == 0) | (each == each[-1]) for each in lengths])
    pairs = KDTree(points).query_pairs(TOUCH, output_type="ndarray")
    pairs = pairs[along[pairs[:, 1]] - along[pairs[:, 0]] > _SAME_JOIN]
    apart = np.linalg.norm(points[pairs[:, 0]] - points[pairs[:, 1]], axis=1)
    pairs = pairs[np.lexsort((pairs[:, 1], pairs[:, 0], apart.round(6), -is_end[pairs].sum(1)))]
    joins = []
    while len(pairs):
        joins.append(pairs[0])
        pairs = pairs[(np.abs(along[pairs] - along[pairs[0]]) > _SAME_JOIN).any(1)]
    first, second = np.array(joins, dtype=np.int64).reshape(-1, 2).T
    return basis[first] - basis[second]


def _dot_places(strokes: Sequence[Stroke], basis: Floats) -> Floats:
    """Each dot's offset from the nearest point of each other stroke. Left to themselves, two dots can land on one."""
    starts = np.cumsum([0, *(len(stroke.curve) for stroke in strokes)])
    rows = []
    for dot, other in permutations(range(len(strokes)), 2):
        if length(strokes[dot].curve) <= _DOT:
            apart = np.linalg.norm(strokes[other].curve - strokes[dot].curve[0], axis=1)
            offset = basis[starts[dot]] - basis[starts[other] + apart.argmin()]
            rows.append(offset / (_SLACK + _DOT_GIVE * apart.min()))
    return np.array(rows).reshape(-1, basis.shape[1])


def _rigid_dots(strokes: Sequence[Stroke]) -> Floats:
    """Shape (control points, control points): gives each point of a dot their mean move, and leaves the others."""
    sizes = [(len(stroke.controls), length(stroke.curve) <= _DOT) for stroke in strokes]
    return block_diag(*(np.full((size, size), 1 / size) if dot else np.eye(size) for size, dot in sizes))


def _room(curves: Points, size: int) -> Points:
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
