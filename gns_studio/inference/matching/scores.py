"""The ways to score a class's example against a query. Higher is better."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache
from weakref import WeakKeyDictionary

import numpy as np
import torch
from scipy.spatial import KDTree

from gns_studio.core.geometry import Bitmap, Floats, Frame
from gns_studio.core.render import blur_taps, image_log_likelihood, stack
from gns_studio.core.spline import Stroke
from gns_studio.inference.matching.evidence import describe, gathered
from gns_studio.inference.matching.refit import Refit
from gns_studio.inference.matching.results import Fit, Glyph
from gns_studio.inference.matching.shape import Shape
from gns_studio.model.judge import Judge
from gns_studio.model.matcher import Matcher
from gns_studio.model.tensor_file import loaded
from gns_studio.model.weights import Model
from gns_studio.settings import Score

LEAST_NATS = 1.0
"""It costs this to say that a drawing is just like another, which keeps the score finite."""
_BLURS = tuple(map(blur_taps, (0.5, 0.8, 1.2, 1.8, 2.7, 4.0, 6.0)))
_EPSILONS = (1e-4, 4e-4, 0.0015, 0.005, 0.015, 0.04, 0.1)


class _Ready:
    """What is worked out once for a glyph. It must not refer to the glyph, or neither would ever be freed."""

    def __init__(self, glyph: Glyph, frame: Frame) -> None:
        self._image, self._strokes, self._log_prior, self._frame = glyph.image, glyph.strokes, glyph.log_prior, frame

    @cached_property
    def shape(self) -> Shape:
        return Shape.of(self._strokes)

    @cached_property
    def log_marginal(self) -> float:
        """log P(image), from its one parse."""
        return self._log_prior + _best_log_likelihood(self._strokes, self._image, self._frame)

    @cached_property
    def centred(self) -> KDTree:
        """Its ink's pixels about their mean, which is not rounded to a pixel."""
        pixels = np.argwhere(self._image)
        return KDTree(pixels - pixels.mean(0))


_READY: WeakKeyDictionary[Glyph, _Ready] = WeakKeyDictionary()


@dataclass(frozen=True, eq=False)
class Pair:
    example: Glyph
    query: Glyph
    model: Model

    def ready(self, glyph: Glyph) -> _Ready:
        return _READY.get(glyph) or _READY.setdefault(glyph, _Ready(glyph, self.model.frame))

    @cached_property
    def forward(self) -> Refit:
        """The example bent onto the query."""
        return Refit.of(self.ready(self.example).shape, self.ready(self.query).shape, self.model.matcher)

    @cached_property
    def backward(self) -> Refit:
        return Refit.of(self.ready(self.query).shape, self.ready(self.example).shape, self.model.matcher)

    @property
    def alone(self) -> float:
        """The nats in which the prior describes the two, each from scratch."""
        return -self.example.log_prior - self.query.log_prior

    @property
    def departures(self) -> Floats:
        return np.add(self.forward.departures, self.backward.departures)

    @property
    def given(self) -> tuple[float, float]:
        """The nats that describe each given the other: to bend it, and for the ink that is then unmatched."""
        *unmatched, turn, token = self.departures * self.model.matcher.costs
        return float(LEAST_NATS + turn + token), float(sum(unmatched))

    def shown(self, score: Score) -> Fit:
        if score is not Score.MODEL:
            return self.forward.shown()
        return replace(self.forward.shown(), alone=self.alone, bending=self.given[0], unmatched=self.given[1])


def by_model(pairs: Sequence[Pair]) -> list[float]:
    """How many times shorter each makes the other's description, as a logarithm."""
    return [math.log(pair.alone / sum(pair.given)) for pair in pairs]


def learned(pairs: Sequence[Pair]) -> list[float]:
    evidence = gathered([describe(refit) for pair in pairs for refit in (pair.forward, pair.backward)])
    with torch.inference_mode():
        return _judge(pairs[0].model.matcher)(evidence).tolist()


@lru_cache(maxsize=1)
def _judge(matcher: Matcher) -> Judge:
    return loaded(Judge, matcher.judge)


def beads(pairs: Sequence[Pair]) -> list[float]:
    return [-math.log(pair.forward.misfit + pair.backward.misfit + 1e-3) for pair in pairs]


def two_way(pairs: Sequence[Pair]) -> list[float]:
    """Feinman and Lake's log P(query | class) + log P(class | query) - log P(class)."""
    return [
        _log_predictive(pair.forward, pair.query.image, pair.model)
        + _log_predictive(pair.backward, pair.example.image, pair.model)
        - pair.ready(pair.example).log_marginal
        for pair in pairs
    ]


def hausdorff(pairs: Sequence[Pair]) -> list[float]:
    """Minus the modified Hausdorff distance of Dubuisson and Jain, between the centred images."""
    trees = ((pair.ready(pair.example).centred, pair.ready(pair.query).centred) for pair in pairs)
    return [-float(max(one.query(other.data)[0].mean(), other.query(one.data)[0].mean())) for one, other in trees]


SCORERS: dict[str, Callable[[Sequence[Pair]], list[float]]] = {
    "model": by_model,
    "learned": learned,
    "beads": beads,
    "two-way": two_way,
    "hausdorff": hausdorff,
}


def _log_predictive(refit: Refit, image: Bitmap, model: Model) -> float:
    """log P(image | token) + log P(token | type)."""
    token = refit.source.strokes_of(refit.target.to_frame(refit.token))
    # The peak of the density, for x and y together.
    peak = np.linalg.slogdet(refit.source.precision(model.matcher.scales) / (2 * math.pi)).logabsdet
    return _best_log_likelihood(token, image, model.frame) + float(peak) - refit.cost


def _best_log_likelihood(strokes: Sequence[Stroke], image: Bitmap, frame: Frame) -> float:
    """With the blur and the flip rate that suit it best, each found by climbing its ladder."""
    points, bounds = stack([stroke.curve for stroke in strokes])
    blur, _ = _climb(lambda rung: image_log_likelihood(points, bounds, image, frame.pen, _BLURS[rung], _EPSILONS[3]))
    return _climb(lambda rung: image_log_likelihood(points, bounds, image, frame.pen, _BLURS[blur], _EPSILONS[rung]))[1]


def _climb(height: Callable[[int], float]) -> tuple[int, float]:
    rung, best = 3, height(3)
    for step in (-1, 1):
        while 0 <= rung + step < len(_BLURS) and (beside := height(rung + step)) > best:
            rung, best = rung + step, beside
        if rung != 3:
            break
    return rung, best
