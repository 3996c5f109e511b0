"""Imagine new concepts."""

from collections.abc import Generator, Sequence
from dataclasses import dataclass
from os import PathLike
from typing import TypeAlias

import numpy as np

from gns_studio.errors import InputError
from gns_studio.ink.drawing import Drawing
from gns_studio.ink.geometry import Points
from gns_studio.ink.spline import Stroke, as_type, type_of
from gns_studio.model.prior import MAX_STROKES, Prior, Trace, Type, Value, is_cut, replayed, values_of
from gns_studio.model.priors import find_prior
from gns_studio.model.weights import Model, model_or_shipped
from gns_studio.tasks import settings
from gns_studio.tasks.alphabets import CANDIDATES, Like, check_examples
from gns_studio.tasks.parsing import Source, best_glyph, framed
from gns_studio.tasks.settings import check_range

AnyPrior: TypeAlias = str | PathLike[str] | Prior

_BATCH = 25
"""Concepts sampled at once: about 50 ms of work."""


@dataclass(frozen=True, eq=False)
class Concept:
    strokes: tuple[Stroke, ...]
    log_prior: float
    """At temperature 1, in pixel units."""

    @property
    def cut(self) -> bool:
        """It ran into the limit of strokes or of control points."""
        return is_cut(self.strokes)


def sample(
    n: int = settings.CONCEPTS,
    *,
    temperature: float = settings.TEMPERATURE,
    seed: int = 0,
    model: Model | None = None,
    prior: AnyPrior | None = None,
    like: Sequence[Source] | None = None,
) -> list[Concept]:
    """Draw `n` concepts. A lower temperature gives tidier, more typical ones.

    They come from the model's own prior, or from another `prior`: its name, its file or an object with a `sample`
    method. Or they follow the style of up to ten characters that they should be `like`, given as for `parse`.
    """
    loaded = model_or_shipped(model)
    if like is not None:
        if prior is not None or not isinstance(like, list | tuple):
            raise InputError("Give `like` a list of characters, and no `prior` with it.")
        check_examples(len(like))
        prior = Like([type_of(best_glyph(loaded, framed(each).image, 0).strokes) for each in like])
    batches = traces_in_steps(chosen_prior(prior, loaded), n, temperature, seed)
    return [Concept(trace.strokes, trace.log_prior) for batch in batches for trace in batch]


def chosen_prior(prior: AnyPrior | None, model: Model) -> Prior:
    if prior is None:
        return model.prior
    if isinstance(prior, str | PathLike):
        return find_prior(prior, model).prior
    if isinstance(prior, type) or not hasattr(prior, "sample"):
        raise InputError("Give `prior` a name, a file or an object with a `sample` method. Weights go in `model`.")
    return prior


def traces_in_steps(
    prior: Prior, n: int, temperature: float, seed: int, given: Sequence[Value] = ()
) -> Generator[list[Trace], None, None]:
    """The traces behind `sample`, a batch at a time. Trace i depends on the seed and i, and not on `n`.

    Each opens with the `given` choices.
    """
    for first in batch_starts(prior, n, temperature, seed):
        yield batch_at(prior, n, temperature, seed, given, first)


def batch_starts(prior: Prior, n: int, temperature: float, seed: int) -> range:
    """The index of each batch's first concept, once the settings have been checked."""
    check_range("n", n, 1, settings.MAX_CONCEPTS)
    check_range("The temperature", temperature, settings.MIN_TEMPERATURE, settings.MAX_TEMPERATURE)
    check_range("The seed", seed, 0, settings.MAX_SEED)
    return range(0, n, _batch(prior))


def batch_at(prior: Prior, n: int, temperature: float, seed: int, given: Sequence[Value], first: int) -> list[Trace]:
    # Futures get numbers of their own, or the future with a concept's index would repeat the start of its luck.
    salt = [len(given)] if given else []
    # Always a full batch: the networks round differently in a smaller one.
    rngs = [np.random.default_rng([seed, index, *salt]) for index in range(first, first + _batch(prior))]
    return prior.sample(rngs, temperature, given)[: n - first]


def replay(prior: Prior, concept: Type) -> Trace:
    if len(concept) > MAX_STROKES:
        raise InputError(f"A character can have at most {MAX_STROKES} strokes, and this one has {len(concept)}.")
    return replayed(prior, concept)


def branching(trace: Trace, step: int) -> list[Value]:
    """The choices to keep so that `step` and all after it are drawn again."""
    return [choice.value for choice in trace.choices[:step]]


def steering(trace: Trace, step: int, start: Points) -> list[Value]:
    """The choices that put the next stroke's start, from `step` on, at `start`. In the last stroke, one is added."""
    for index, choice in enumerate(trace.choices[step:], step):
        if choice.name == "start":
            return [*branching(trace, index), start]
    _check_room(len(trace.strokes))
    return [*branching(trace, len(trace.choices) - 1), False, start]


def finishing(drawing: Drawing) -> list[Value]:
    """The choices that draw an unfinished character, given in the model's frame, and then go on."""
    _check_room(len(drawing.paths))
    return values_of(as_type(drawing), stop=False)


def _batch(prior: Prior) -> int:
    return _BATCH // CANDIDATES if isinstance(prior, Like) else _BATCH


def _check_room(strokes: int) -> None:
    if strokes >= MAX_STROKES:
        raise InputError(f"A character can have at most {MAX_STROKES} strokes, so no more can be added to this one.")
