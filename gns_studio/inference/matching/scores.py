"""The ways to score a class's example against a query. Higher is better."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from weakref import WeakKeyDictionary

import numpy as np
import torch
from scipy.ndimage import distance_transform_edt

from gns_studio.inference.matching.evidence import describe, gathered
from gns_studio.inference.matching.refit import Refit
from gns_studio.inference.matching.results import Glyph
from gns_studio.inference.matching.shape import Shape
from gns_studio.ink.geometry import SIZE, Bitmap
from gns_studio.ink.render import blur_taps, image_log_likelihood, stack
from gns_studio.ink.spline import Stroke
from gns_studio.model.matcher import Matcher

_BLURS = tuple(map(blur_taps, (0.5, 0.8, 1.2, 1.8, 2.7, 4.0, 6.0)))
_EPSILONS = (1e-4, 4e-4, 0.0015, 0.005, 0.015, 0.04, 0.1)


class _Ready:
    """What is worked out once for a glyph. It must not refer to the glyph, or neither would ever be freed."""

    def __init__(self, glyph: Glyph) -> None:
        self._image, self._strokes, self._log_prior = glyph.image, glyph.strokes, glyph.log_prior

    @cached_property
    def shape(self) -> Shape:
        return Shape.of(self._strokes)

    @cached_property
    def log_marginal(self) -> float:
        """log P(image), from its one parse."""
        return self._log_prior + _best_log_likelihood(self._strokes, self._image)

    @cached_property
    def centred(self) -> tuple[np.ndarray, np.ndarray]:
        """The rows and columns of its ink about their mean, on a page of twice the size; and distances from them."""
        pixels = np.array(np.nonzero(self._image))
        pixels += SIZE - pixels.mean(1, keepdims=True).round().astype(int)
        paper = np.ones((2 * SIZE, 2 * SIZE), bool)
        paper[*pixels] = False
        return pixels, distance_transform_edt(paper).astype(np.float32)


_READY: WeakKeyDictionary[Glyph, _Ready] = WeakKeyDictionary()


def _ready(glyph: Glyph) -> _Ready:
    return _READY.get(glyph) or _READY.setdefault(glyph, _Ready(glyph))


@dataclass(frozen=True, eq=False)
class Pair:
    example: Glyph
    query: Glyph
    matcher: Matcher

    @cached_property
    def forward(self) -> Refit:
        """The example bent onto the query."""
        return Refit.of(_ready(self.example).shape, _ready(self.query).shape, self.matcher)

    @cached_property
    def backward(self) -> Refit:
        return Refit.of(_ready(self.query).shape, _ready(self.example).shape, self.matcher)


def learned(pairs: Sequence[Pair]) -> list[float]:
    evidence = gathered([describe(refit) for pair in pairs for refit in (pair.forward, pair.backward)])
    with torch.inference_mode():
        return pairs[0].matcher.judge(evidence).tolist()


def beads(pairs: Sequence[Pair]) -> list[float]:
    return [-math.log(pair.forward.misfit + pair.backward.misfit + 1e-3) for pair in pairs]


def two_way(pairs: Sequence[Pair]) -> list[float]:
    """Feinman and Lake's log P(query | class) + log P(class | query) - log P(class)."""
    return [
        _log_predictive(pair.forward, pair.query.image, pair.matcher)
        + _log_predictive(pair.backward, pair.example.image, pair.matcher)
        - _ready(pair.example).log_marginal
        for pair in pairs
    ]


def hausdorff(pairs: Sequence[Pair]) -> list[float]:
    """Minus the modified Hausdorff distance of Dubuisson and Jain, between the centred images."""

    def distance(first: Glyph, second: Glyph) -> float:
        return float(_ready(second).centred[1][*_ready(first).centred[0]].mean())

    return [-max(distance(pair.example, pair.query), distance(pair.query, pair.example)) for pair in pairs]


SCORERS: dict[str, Callable[[Sequence[Pair]], list[float]]] = {
    "learned": learned,
    "beads": beads,
    "two-way": two_way,
    "hausdorff": hausdorff,
}


def _log_predictive(refit: Refit, image: Bitmap, matcher: Matcher) -> float:
    """log P(image | token) + log P(token | type)."""
    token = refit.source.strokes_of(refit.target.to_frame(refit.token))
    peak = np.linalg.slogdet(refit.source.precision(matcher.scales) / (2 * math.pi)).logabsdet  # For x and y.
    return _best_log_likelihood(token, image) + float(peak) - refit.cost


def _best_log_likelihood(strokes: Sequence[Stroke], image: Bitmap) -> float:
    """With the blur and the flip rate that suit it best, each found by climbing its ladder."""
    points, bounds = stack([stroke.curve for stroke in strokes])
    blur, _ = _climb(lambda rung: image_log_likelihood(points, bounds, image, _BLURS[rung], _EPSILONS[3]))
    return _climb(lambda rung: image_log_likelihood(points, bounds, image, _BLURS[blur], _EPSILONS[rung]))[1]


def _climb(height: Callable[[int], float]) -> tuple[int, float]:
    rung, best = 3, height(3)
    for step in (-1, 1):
        while 0 <= rung + step < len(_BLURS) and (beside := height(rung + step)) > best:
            rung, best = rung + step, beside
        if rung != 3:
            break
    return rung, best
