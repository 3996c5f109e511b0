"""Imagine new concepts."""

from collections.abc import Generator
from dataclasses import dataclass

import numpy as np

from gns_studio.ink.spline import Stroke
from gns_studio.model.weights import Model, model_or_shipped
from gns_studio.tasks import settings
from gns_studio.tasks.settings import check_range

_BATCH = 25
"""Concepts sampled at once: about 50 ms of work."""


@dataclass(frozen=True, eq=False)
class Concept:
    strokes: tuple[Stroke, ...]
    log_prior: float
    """At temperature 1, in pixel units."""


def sample(
    n: int = settings.CONCEPTS,
    *,
    temperature: float = settings.TEMPERATURE,
    seed: int = 0,
    model: Model | None = None,
) -> list[Concept]:
    """Draw `n` concepts from the type prior. A lower temperature gives tidier, more typical ones."""
    return [concept for batch in sample_in_steps(model_or_shipped(model), n, temperature, seed) for concept in batch]


def sample_in_steps(model: Model, n: int, temperature: float, seed: int) -> Generator[list[Concept], None, None]:
    """The concepts of `sample`, a batch at a time. Concept i depends on the seed and i, and not on `n`."""
    check_range("n", n, 1, settings.MAX_CONCEPTS)
    check_range("The temperature", temperature, settings.MIN_TEMPERATURE, settings.MAX_TEMPERATURE)
    check_range("The seed", seed, 0, settings.MAX_SEED)
    for first in range(0, n, _BATCH):
        # Always a full batch: the networks round differently in a smaller one.
        rngs = [np.random.default_rng([seed, index]) for index in range(first, first + _BATCH)]
        traces = model.prior.sample(rngs, temperature)[: n - first]
        yield [Concept(trace.strokes, trace.log_prior) for trace in traces]
