"""The log joint of a program and an image: its terms, and the constants that calibrate them."""

import math
from collections.abc import Sequence
from dataclasses import astuple, dataclass
from typing import NamedTuple

import numpy as np

from gns_studio.core.geometry import Floats


class Evidence(NamedTuple):
    """Of one program, in nats where it is not a count."""

    log_prior: float
    """The prior's mass, and not its density: the control points are integrated out."""
    log_likelihood: float
    log_proposal: float
    strokes: int
    points: float
    """Every naming of a doodle has the same, so this is its category's evidence instead."""


class Terms(NamedTuple):
    """The parts of a parse's log weight, in nats."""

    prior: float
    image: float
    habit: float
    lookalikes: float = 0.0
    """What it gains by standing for the programs that look the same. The others add up to its own log joint."""


@dataclass(frozen=True)
class Calibration:
    """The defaults give Bayes' rule alone. `gns-studio calibrate` fits the ones in a weights file."""

    beta: float = 1.0
    """The power of the image likelihood. Neighbouring pixels are far from independent, so 1 overcounts them."""
    prior_temperature: float = 1.0
    per_stroke: float = 0.0
    per_point: float = 0.0
    habit: float = 0.0
    """The power of the proposal's probability."""
    outside: float = 0.0
    """The chance, for each edge of a skeleton, that it puts what was really drawn outside the space of programs."""

    def __post_init__(self) -> None:
        possible = self.beta >= 0 and self.prior_temperature > 0 and 0 <= self.outside < 1
        if not (possible and all(map(math.isfinite, astuple(self)))):
            raise ValueError(f"its calibration is impossible: {self}")

    @classmethod
    def of(cls, powers: Sequence[float], outside: float = 0.0) -> "Calibration":
        prior, beta, habit, per_stroke, per_point = powers
        return cls(beta, 1 / prior, per_stroke, per_point, habit, outside)

    @property
    def powers(self) -> Floats:
        """What each entry of `Evidence` is multiplied by."""
        return np.array([1 / self.prior_temperature, self.beta, self.habit, self.per_stroke, self.per_point])

    def terms(self, known: Evidence) -> Terms:
        tempered = known.log_prior / self.prior_temperature
        prior = tempered + self.per_stroke * known.strokes + self.per_point * known.points
        return Terms(prior, self.beta * known.log_likelihood, self.habit * known.log_proposal + 0.0)

    def inside(self, edges: int) -> float:
        """The chance that what was really drawn is a program of its skeleton at all."""
        return (1 - self.outside) ** edges
