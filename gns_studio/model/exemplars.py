"""Draw a concept again: choose one of its types, then a token of that."""

import zlib
from collections.abc import Iterator, Sequence
from functools import cache

import numpy as np

from gns_studio import settings
from gns_studio.core.parts import labels_of
from gns_studio.errors import InputError
from gns_studio.model.prior import Token, Type
from gns_studio.model.tokens import TokenSampler
from gns_studio.model.weights import Model
from gns_studio.settings import check_range


def tokens_of(
    model: Model, types: Sequence[Type], weights: Sequence[float], n: int, variability: float, seed: int
) -> list[Token]:
    """Each exemplar picks a type in proportion to `weights`. Exemplar i depends on the seed and i, and not on `n`.

    `variability` multiplies the standard deviations, so with one seed it morphs the same exemplars.
    """
    check_tokens(n, variability, seed)
    return list(tokens_at(model, types, weights, range(n), variability, seed))


def tokens_at(
    model: Model, types: Sequence[Type], weights: Sequence[float], indices: range, variability: float, seed: int
) -> Iterator[Token]:
    """Those of `tokens_of` that have these indices."""
    if not (types and all(types) and len(types) == len(weights) and min(weights) >= 0 and sum(weights) > 0):
        raise InputError("Exemplars need at least one parse, with strokes and a weight above zero.")
    model.require("doodles" if labels_of(types[0]) else "characters")
    bounds = np.cumsum(weights) / np.sum(weights)
    sampler = cache(lambda index: TokenSampler(model.tokens, types[index], model.frame))
    # Each concept has luck of its own, or in a data set every class's first exemplar would lean the same way.
    salt = zlib.crc32(np.concatenate([stroke.controls for stroke in types[0]]).round().astype("<i4").tobytes())
    for index in indices:
        rng = np.random.default_rng([seed, index, salt])
        chosen = int(np.searchsorted(bounds[:-1], rng.random(), side="right"))
        yield Token(sampler(chosen).sample(rng, variability), chosen)


def check_tokens(n: int, variability: float, seed: int) -> None:
    check_range("n", n, 1, settings.MAX_EXEMPLARS)
    check_range("The variability", variability, 0.0, settings.MAX_VARIABILITY)
    check_range("The seed", seed, 0, settings.MAX_SEED)
