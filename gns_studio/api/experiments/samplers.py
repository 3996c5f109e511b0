"""A prior at one temperature, as a maker of images."""

from collections.abc import Generator, Sequence
from dataclasses import dataclass

import numpy as np

from gns_studio.core.geometry import Bitmap
from gns_studio.domains.characters.embedding import inked
from gns_studio.domains.priors import NamedPrior

_BATCH = 50


@dataclass(frozen=True, eq=False)
class Sampler:
    """A prior at one temperature."""

    named: NamedPrior
    temperature: float

    @property
    def key(self) -> str:
        return f"{self.named.name}_{self.temperature:g}"

    @property
    def title(self) -> str:
        return f"{self.named.title} at {self.temperature:g}"

    def images(self, n: int, seed: int) -> Generator[float, None, list[Bitmap]]:
        """Yields the share that is done. Nothing is left out or drawn again, not even a sample that is off the page."""
        images: list[Bitmap] = []
        for first in range(0, n, _BATCH):
            rngs = [np.random.default_rng([seed, index]) for index in range(first, min(first + _BATCH, n))]
            images += [inked(each.strokes) for each in self.named.prior.sample(rngs, self.temperature)]
            yield len(images) / n
        return images


def samplers(priors: Sequence[NamedPrior], temperatures: Sequence[float]) -> list[Sampler]:
    return [Sampler(named, temperature) for named in priors for temperature in dict.fromkeys(temperatures)]
