"""A drawing made ready for matching: brought to a standard size, with beads along its strokes."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np
from scipy.linalg import inv
from scipy.sparse.csgraph import connected_components
from scipy.spatial.distance import cdist

from gns_studio.core.geometry import Floats, Ints, Points, Transform, arc_lengths, resample
from gns_studio.core.spline import Stroke
from gns_studio.core.spline_kernels import basis
from gns_studio.inference.matching.bending import ALONG_X, ALONG_Y, LENGTH, place
from gns_studio.model.tokens import TokenScales

SPACING = 3.0
MIDDLE = 52.0
"""Where every shape is centred, whatever its frame."""
_RADIUS, _LEAST_RADIUS = 24.0, 4.0
"""The ink's root mean square distance from its centre: as it is made, and the least that it is taken to have had."""
_BAND = 5
"""How many control points act on a bead or on its tangent."""
_TOUCHING, _COINCIDING = 4.5, 1.9
_SPECK = 12.0
"""A separate piece with less ink than this is a dot or an accent."""


@dataclass(frozen=True, eq=False)
class Shape:
    """Size and place are taken out, so that a framed drawing and an image taken as it is are matched alike."""

    strokes: tuple[Stroke, ...]
    to_frame: Transform
    """Back to where the drawing lay."""
    controls: Points
    firsts: Ints
    weights: Floats
    slopes: Floats
    beads: Floats
    """These four are as `bending.bend` takes them. A line that is drawn twice counts once."""
    traits: Floats
    """For each bead: its nearness to a free end, the log length of its piece of ink, and whether that is a speck."""
    pieces: int
    free_ends: int
    _precisions: dict[TokenScales, Floats] = field(default_factory=dict, repr=False)

    @classmethod
    def of(cls, strokes: Sequence[Stroke]) -> "Shape":
        to_standard = _standardising(np.concatenate([resample(stroke.curve) for stroke in strokes]))
        strokes = tuple(Stroke(to_standard(stroke.controls)) for stroke in strokes)
        controls = np.concatenate([stroke.controls for stroke in strokes])
        strung = list(map(_strung, strokes))
        owners = np.repeat(np.arange(len(strokes)), [len(each[0]) for each in strung])
        firsts, weights, slopes, lengths = map(np.concatenate, zip(*strung, strict=True))
        firsts += np.cumsum([0, *(len(stroke.controls) for stroke in strokes)])[owners]
        beads = np.empty((5, len(owners)))
        place(controls, firsts, weights, slopes, beads)

        apart, along, same = cdist(beads[:2].T, beads[:2].T), np.cumsum(lengths), owners[:, None] == owners
        elsewhere = ~same | (np.abs(along[:, None] - along) > 2 * apart + SPACING)
        sines = np.outer(beads[ALONG_X], beads[ALONG_Y]) - np.outer(beads[ALONG_Y], beads[ALONG_X])
        beads[LENGTH] = lengths / (1 + (elsewhere & (apart < _COINCIDING) & (np.abs(sines) < 0.4)).any(1))
        turns = np.diff(owners, prepend=-1, append=-1) != 0
        free = (turns[1:] | turns[:-1]) & ~(elsewhere & (apart < _TOUCHING)).any(1)
        pieces, piece = connected_components(same | (apart < _TOUCHING), directed=False)
        ink = np.bincount(piece, beads[LENGTH])[piece]
        beads[LENGTH] *= np.maximum(_SPECK / ink, 1)  # A dot tells more than its ink would say.
        to_free_end = np.where(free, apart, np.inf).min(1)
        traits = np.column_stack([np.exp(-to_free_end / 5), np.log(ink / 100) / 2, ink < _SPECK])
        return cls(strokes, to_standard.inverse(), controls, firsts, weights, slopes, beads, traits, pieces, free.sum())

    @cached_property
    def length(self) -> float:
        return float(self.beads[LENGTH].sum())

    @cached_property
    def centre(self) -> Floats:
        return self.beads[:2] @ self.beads[LENGTH] / self.length

    @cached_property
    def spread(self) -> Floats:
        """In x and in y."""
        return np.sqrt((self.beads[:2] - self.centre[:, None]) ** 2 @ self.beads[LENGTH] / self.length)

    def precision(self, scales: TokenScales) -> Floats:
        """Of its tokens' control points. The last is kept, as a class meets many queries."""
        if scales not in self._precisions:
            self._precisions.clear()
            self._precisions[scales] = inv(scales.covariance(self.strokes))
        return self._precisions[scales]

    def beads_of(self, token: Points) -> Floats:
        beads = self.beads.copy()
        place(token, self.firsts, self.weights, self.slopes, beads)
        return beads

    def strokes_of(self, token: Points) -> tuple[Stroke, ...]:
        return tuple(map(Stroke, np.split(token, np.cumsum([len(stroke.controls) for stroke in self.strokes])[:-1])))


def _standardising(ink: Points) -> Transform:
    scale = _RADIUS / max(float(np.sqrt(ink.var(0).sum())), _LEAST_RADIUS)
    x, y = (MIDDLE - scale * ink.mean(0)).tolist()
    return Transform(scale, (x, y))


def _strung(stroke: Stroke) -> tuple[Ints, Floats, Floats, Floats]:
    """The first control points, weights, slopes and lengths of evenly spaced beads. A dot is one, without a slope."""
    fine = basis(len(stroke.controls), 8 * len(stroke.curve) + 1)
    along = arc_lengths(fine @ stroke.controls)
    count = max(round(along[-1] / SPACING), 1)
    rows = np.searchsorted(along, (np.arange(count) + 0.5) * along[-1] / count).clip(1, len(fine) - 2)
    both = np.zeros((2, count, fine.shape[1] + _BAND))
    both[:, :, :-_BAND] = fine[rows], (fine[rows + 1] - fine[rows - 1]) * (along[-1] > SPACING)
    firsts = both.any(0).argmax(1)
    weights, slopes = both[:, np.arange(count)[:, None], firsts[:, None] + np.arange(_BAND)]
    return firsts, weights, slopes, np.full(count, max(along[-1], SPACING) / count)
