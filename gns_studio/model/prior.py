"""The interface of a type prior, and the record of a sample."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, Protocol, TypeAlias

import numpy as np

from gns_studio.core.geometry import Floats, Ints
from gns_studio.core.parts import MAX_POINTS, labels_of
from gns_studio.core.spline import MAX_CONTROLS, Stroke
from gns_studio.errors import InputError
from gns_studio.model.distributions import Distribution

Type: TypeAlias = tuple[Stroke, ...]
"""A concept: strokes in the order drawn."""


@dataclass(frozen=True)
class Until:
    """Among given values, it leaves the choices free as far as the next of this name."""

    name: str


Value: TypeAlias = Floats | bool | str | Until
"""What a choice came to: a point, an offset, a flag or a word."""
MAX_STROKES = 40
"""Sampling stops here whatever the prior says."""
_STOPPING = ("end of stroke", "end of part", "lend", "stop")
_OPENING = ("category", "name", "parent", "place", "size")
"""The choices that come before a named part's first stroke."""


def cooling(name: str, temperature: float) -> float:
    """The temperature of a choice. Stopping is not cooled: a chance of under a half would then hardly ever come."""
    return 1.0 if name in _STOPPING else temperature


def is_cut(strokes: Sequence[Stroke]) -> bool:
    """Whether a sample ran into a limit, and so was ended by us and not by its prior."""
    most = MAX_POINTS if labels_of(strokes) else MAX_CONTROLS
    return len(strokes) >= MAX_STROKES or any(len(stroke.controls) >= most for stroke in strokes)


@dataclass(frozen=True, eq=False)
class Choice:
    """One random choice of a prior's program."""

    name: str
    """A stroke is a "start", then an "end" flag before each "offset"; a "stop" flag follows it."""
    value: Value
    distribution: Distribution
    log_prob: float
    """At temperature 1, whatever the temperature of the draw; densities are per px²."""
    given: bool = False
    """True if the value was handed to the sampler, and not drawn."""
    canvas: Floats | None = None
    """The memory that the choice was made from, as a square over the frame."""
    attention: Floats | None = None
    """Where the network looked, as a square over the frame that sums to 1."""


@dataclass(frozen=True, eq=False)
class Trace:
    """A sampled type and the choices that made it, in order."""

    strokes: Type
    choices: tuple[Choice, ...]
    temperature: float

    @property
    def log_prior(self) -> float:
        return sum(choice.log_prob for choice in self.choices)

    @property
    def cut(self) -> bool:
        return is_cut(self.strokes) and not self.choices[-1].given

    @property
    def owners(self) -> Ints:
        """The index of the stroke that each choice belongs to."""
        begun = np.cumsum([choice.name == "start" for choice in self.choices]) - 1
        return begun + [choice.name in _OPENING for choice in self.choices]


def given_in(choices: Sequence[Choice]) -> list[Value]:
    """The values of those that are `given`, with the others left free."""
    values: list[Value] = []
    for before, choice in zip([None, *choices], choices, strict=False):
        if choice.given:
            values += [choice.value] if before is None or before.given else [Until(choice.name), choice.value]
    return values


def values_of(concept: Type, stop: bool = True) -> list[Value]:
    """The choices that draw these strokes, and then stop or go on. A prior with other choices has its own method."""
    values: list[Value] = []
    for stroke in concept:
        values.append(stroke.controls[0])
        for offset in np.diff(stroke.controls, axis=0):
            values += [False, offset]
        values += [True, False]
    return [*values[:-1], stop]


class Prior(Protocol):
    """The least that a prior does: it samples.

    One that takes a condition, such as examples or a category, also has `conditioned(condition)`, which gives a prior.
    """

    def sample(
        self, rngs: Sequence["np.random.Generator"], temperature: float, given: Sequence[Value] = ()
    ) -> list[Trace]:
        """One trace from each generator. Each opens with the `given` values, which are scored but not drawn."""


class ScoringPrior(Prior, Protocol):
    """A prior that can also give the density of a type."""

    def score(self, types: Sequence[Type]) -> Floats:
        """The log density of each type, in pixel units."""


class ModelPrior(ScoringPrior, Protocol):
    """The prior in a model's weights file, which parsing scores by."""

    domain: str
    """Its folder in `domains`, whose `gns.build_prior` makes it again from the file."""
    sizes: Any
    """A dataclass, which the file keeps as its architecture."""

    @property
    def tensors(self) -> dict[str, np.ndarray]:
        """Its weights, as the file keeps them."""

    @property
    def networks(self) -> Any:
        """A torch module that has them."""

    def scorer(self) -> Callable[[Sequence[Type]], Sequence[float]]:
        """As `score`, for the many parses of one image. It may remember what they share."""


def scores_of(prior: Prior, types: Sequence[Type]) -> Floats:
    return prior.score(types) if hasattr(prior, "score") else replayed_scores(prior, types)


def replayed_scores(prior: Prior, types: Sequence[Type]) -> Floats:
    """Any prior can score a type, by being given its every choice."""
    return np.array([replayed(prior, concept).log_prior for concept in types])


def replayed(prior: Prior, concept: Type) -> Trace:
    """The choices by which the prior would have drawn `concept`."""
    values = getattr(prior, "values_of", values_of)(concept)
    (trace,) = prior.sample([np.random.default_rng(0)], 1.0, values)
    if [choice.given for choice in trace.choices] != [True] * len(values):
        raise InputError("This prior does not follow the choices that it is given. Pass `given` to its Tracer.")
    return trace


@dataclass(frozen=True, eq=False)
class Token:
    strokes: tuple[Stroke, ...]
    """In the model's frame."""
    parse: int
    """Which type it is a token of, counting from 0."""


@dataclass(frozen=True, eq=False)
class PriorSource:
    """A prior in a form that can be sent to a worker that shares no disk."""

    name: str = "gns"
    contents: bytes | Prior | None = None
    """Its file's, or the user's own object. None for the model's prior, or a shipped one."""
    condition: object = None
