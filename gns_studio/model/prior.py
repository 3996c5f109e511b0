"""The interface of a type prior, and the record of a sample."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal, Protocol, TypeAlias

import numpy as np

from gns_studio.ink.geometry import Floats, Ints, Points
from gns_studio.ink.spline import Stroke
from gns_studio.model.distributions import Bernoulli, Mixture

Type: TypeAlias = tuple[Stroke, ...]
"""A concept: strokes in the order drawn."""


@dataclass(frozen=True, eq=False)
class Choice:
    """One random choice of a prior's program."""

    name: Literal["start", "end", "offset", "stop"]
    """A stroke is a start, then an end flag before each offset; a stop flag follows it."""
    value: Floats | bool
    distribution: Mixture | Bernoulli
    log_prob: float
    """At temperature 1, whatever the temperature of the draw; densities are per px²."""
    canvas: Floats | None = None
    """The memory that the choice was made from, as a square over the frame."""
    attention: Floats | None = None
    """Where the network looked, as a square over the frame that sums to 1."""


@dataclass(frozen=True, eq=False)
class Trace:
    """A sampled type and the choices that made it, in order."""

    strokes: Type
    choices: tuple[Choice, ...]

    @property
    def log_prior(self) -> float:
        return sum(choice.log_prob for choice in self.choices)


class Prior(Protocol):
    """The least that a prior does: it samples."""

    def sample(self, rngs: Sequence[np.random.Generator], temperature: float) -> list[Trace]:
        """One trace from each generator."""
        ...


class ScoringPrior(Prior, Protocol):
    """A prior that can also give the density of a type."""

    def score(self, types: Sequence[Type]) -> Floats:
        """The log density of each type, in pixel units."""
        ...


class Canvases(Protocol):
    """What a prior makes of some canvases. A `canvas` argument gives the row of each query's canvas."""

    def log_stop(self) -> Floats:
        """Shape (canvases, 2): the log probabilities of going on and of stopping."""
        ...

    def log_start(self, canvas: Ints, last_end: Points, query: Ints, start: Points) -> Floats:
        """The log density of each `start`, given the row of `canvas` and `last_end` that `query` names."""
        ...

    def log_shape(self, canvas: Ints, strokes: Sequence[Stroke]) -> Floats:
        """The log density of each stroke given its start."""
        ...


class CanvasPrior(ScoringPrior, Protocol):
    """A prior whose only memory is the canvas and the last stroke's end. The exact order search needs this."""

    def look(self, canvases: Floats) -> Canvases:
        """Each canvas is a sum of `stroke_ink`."""
        ...
