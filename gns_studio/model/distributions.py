"""The distributions that a prior's choices are drawn from."""

import math
from dataclasses import dataclass

import numpy as np

from gns_studio.ink.geometry import Floats, Points


@dataclass(frozen=True)
class Bernoulli:
    """A yes-or-no choice."""

    logit: float

    @property
    def probability(self) -> float:
        return math.exp(self.log_prob(True))

    def log_prob(self, value: bool) -> float:
        return -float(np.logaddexp(0, -self.logit if value else self.logit))

    def sample(self, rng: np.random.Generator, temperature: float) -> bool:
        return rng.logistic() < self.logit / temperature


@dataclass(frozen=True, eq=False)
class Mixture:
    """A mixture of K Gaussians over a point or an offset, in pixels."""

    log_weights: Floats
    """Shape (K,), normalised."""
    means: Points
    """Shape (K, 2)."""
    covariances: Floats
    """Shape (K, 3): the xx, xy and yy entries."""

    def log_prob(self, value: Floats) -> float:
        dx, dy = (value - self.means).T
        xx, xy, yy = self.covariances.T
        determinant = xx * yy - xy * xy
        distance = (yy * dx * dx - 2 * xy * dx * dy + xx * dy * dy) / determinant
        terms = self.log_weights - 0.5 * (distance + np.log(determinant))
        return float(np.logaddexp.reduce(terms)) - math.log(2 * math.pi)

    def sample(self, rng: np.random.Generator, temperature: float) -> Floats:
        """Temperature divides the logits and multiplies the variances."""
        component = np.argmax(self.log_weights / temperature + rng.gumbel(size=len(self.log_weights)))
        xx, xy, yy = temperature * self.covariances[component]
        first, second = rng.standard_normal(2)
        x = math.sqrt(xx) * first
        return self.means[component] + (x, x * xy / xx + math.sqrt(yy - xy * xy / xx) * second)
