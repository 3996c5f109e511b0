"""The distributions that a prior's choices are drawn from."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import TypeAlias

import numpy as np
from numpy.typing import ArrayLike

from gns_studio.core.geometry import Floats, Points
from gns_studio.errors import InputError

_NEGLIGIBLE = math.log(1e-4)
"""The log weight of a component that no picture would show."""


@dataclass(frozen=True)
class Bernoulli:
    """A yes-or-no choice."""

    logit: float

    @property
    def probability(self) -> float:
        return math.exp(self.log_prob(True))

    def log_prob(self, value: bool) -> float:
        return -float(np.logaddexp(0, -self.logit if value else self.logit))

    def tempered(self, temperature: float) -> "Bernoulli":
        return Bernoulli(self.logit / temperature)

    def entropy(self) -> float:
        return -sum(math.exp(self.log_prob(value)) * self.log_prob(value) for value in (False, True))

    def sample(self, rng: "np.random.Generator", temperature: float) -> bool:
        return rng.logistic() < self.logit / temperature


@dataclass(frozen=True, eq=False)
class Categorical:
    """A choice among words."""

    options: tuple[str, ...]
    log_weights: Floats
    """Normalised."""

    @classmethod
    def of(cls, options: Sequence[str], logits: ArrayLike = 0.0) -> "Categorical":
        each = np.broadcast_to(np.asarray(logits, float), len(options))
        return cls(tuple(options), each - np.logaddexp.reduce(each))

    def log_prob(self, value: str) -> float:
        if value not in self.options:
            raise InputError(f"{value!r} was given where the choice is among {', '.join(self.options)}.")
        return float(self.log_weights[self.options.index(value)])

    def tempered(self, temperature: float) -> "Categorical":
        return Categorical.of(self.options, self.log_weights / temperature)

    def entropy(self) -> float:
        return -float(np.exp(self.log_weights) @ self.log_weights)

    def sample(self, rng: "np.random.Generator", temperature: float) -> str:
        return self.options[np.argmax(self.log_weights / temperature + rng.gumbel(size=len(self.options)))]


@dataclass(frozen=True, eq=False)
class Mixture:
    """A mixture of K Gaussians over a point or an offset, in pixels."""

    log_weights: Floats
    """Shape (K,), normalised."""
    means: Points
    """Shape (K, 2)."""
    covariances: Floats
    """Shape (K, 3): the xx, xy and yy entries."""

    @classmethod
    def of(cls, means: ArrayLike, deviations: ArrayLike, weights: ArrayLike = 1.0) -> "Mixture":
        """Round Gaussians, from one mean or K. A single deviation or weight serves them all."""
        centres = np.asarray(means, dtype=float).reshape(-1, 2)
        spreads, shares = (np.broadcast_to(np.asarray(each, float), len(centres)) for each in (deviations, weights))
        if not ((spreads > 0).all() and (shares > 0).all()):
            raise InputError("A mixture's deviations and weights must be above 0.")
        return cls(np.log(shares / shares.sum()), centres, spreads[:, None] ** 2 * (1, 0, 1))

    def log_prob(self, value: Floats) -> float:
        return float(np.logaddexp.reduce(self._log_terms(value - self.means)))

    def tempered(self, temperature: float) -> "Mixture":
        """The mixture that `sample` draws from at this temperature."""
        logits = self.log_weights / temperature
        return Mixture(logits - np.logaddexp.reduce(logits), self.means, temperature * self.covariances)

    def transformed(self, scale: ArrayLike, shift: ArrayLike) -> "Mixture":
        """Of `scale * value + shift`. The scale may differ between the axes."""
        x, y = np.broadcast_to(scale, 2)
        return Mixture(
            self.log_weights, self.means * (x, y) + np.asarray(shift, float), self.covariances * (x * x, x * y, y * y)
        )

    def entropy(self) -> float:
        """By cubature, at four points of each component. That is exact for components that do not overlap."""
        main = self._main_components()
        xx, xy, yy = main.covariances.T
        axes = np.array([[np.sqrt(xx), xy / np.sqrt(xx)], [0 * xx, np.sqrt(yy - xy * xy / xx)]]).transpose(0, 2, 1)
        points = main.means + math.sqrt(2) * np.concatenate([axes, -axes])
        log_probs = np.log(np.exp(main._log_terms(points[:, :, None] - main.means)).sum(-1))
        return -float(np.average(log_probs.mean(0), weights=np.exp(main.log_weights)))

    def on_grid(self, xs: Floats, ys: Floats) -> Floats:
        """The density at [y, x] for rising `xs` and `ys`, leaving out what lies past four standard deviations."""
        main, density = self._main_components(), np.zeros((len(ys), len(xs)))
        for log_weight, (x, y), (xx, xy, yy) in zip(main.log_weights, main.means, main.covariances, strict=True):
            columns = slice(*np.searchsorted(xs, (x - 4 * math.sqrt(xx), x + 4 * math.sqrt(xx))))
            rows = slice(*np.searchsorted(ys, (y - 4 * math.sqrt(yy), y + 4 * math.sqrt(yy))))
            density[rows, columns] += np.exp(log_weight + _log_normal(xs[columns] - x, ys[rows, None] - y, xx, xy, yy))
        return density

    def _main_components(self) -> "Mixture":
        kept = self.log_weights > _NEGLIGIBLE
        return Mixture(self.log_weights[kept], self.means[kept], self.covariances[kept])

    def _log_terms(self, away: Floats) -> Floats:
        """Each component's share of the density, where `away` (..., K, 2) is measured from its mean."""
        return self.log_weights + _log_normal(away[..., 0], away[..., 1], *self.covariances.T)

    def sample(self, rng: "np.random.Generator", temperature: float) -> Floats:
        """Temperature divides the logits and multiplies the variances."""
        component = np.argmax(self.log_weights / temperature + rng.gumbel(size=len(self.log_weights)))
        xx, xy, yy = temperature * self.covariances[component]
        first, second = rng.standard_normal(2)
        x = math.sqrt(xx) * first
        return self.means[component] + (x, x * xy / xx + math.sqrt(yy - xy * xy / xx) * second)


Distribution: TypeAlias = Bernoulli | Categorical | Mixture


def _log_normal(dx: Floats, dy: Floats, xx: Floats, xy: Floats, yy: Floats) -> Floats:
    determinant = xx * yy - xy * xy
    distance = (yy * dx * dx - 2 * xy * dx * dy + xx * dy * dy) / determinant
    return -0.5 * (distance + np.log(determinant)) - math.log(2 * math.pi)
