"""What classification has learned: how to bend one drawing onto another, and how to judge the outcome."""

import math
from dataclasses import dataclass, field
from typing import NamedTuple

from gns_studio.model.tensor_file import Tensors
from gns_studio.model.tokens import TokenScales
from gns_studio.settings import Score

SCORES = tuple(score.value for score in Score)


@dataclass(frozen=True)
class Annealing:
    """How a refit matches beads. The defaults are where a fit starts."""

    first_sigma: float = 13.0
    last_sigma: float = 2.0
    """In pixels: how far a bead looks for partners, in the first round and in the last."""
    alignment: float = 0.7
    """How much a bead prefers partners that run its own way."""
    floor: float = 0.0002
    """A bead with less company than this is left unmatched."""
    pull: float = 0.05
    """What a pixel's length of line counts for, as an independent observation."""


class Suppleness(NamedTuple):
    """As much of a `Matcher` as a refit needs."""

    scales: TokenScales
    annealing: Annealing


class Costs(NamedTuple):
    """What it costs to depart from a type, in nats. The defaults are where a fit starts."""

    line: float = 0.2
    """For each pixel of line, and each nat by which the other drawing's ink along it falls short."""
    speck: float = 0.2
    """The same again, for a dot or an accent."""
    end: float = 0.4
    """For each pixel of line near a free end that the other lacks. People overshoot, so the gap is not counted."""
    free_end: float = 2.0
    """For each free end that one has over the other."""
    turn: float = 0.2
    """For each pixel of line, and each radian by which it is turned."""
    token: float = 1.0
    """For each nat by which the token is less likely than the type itself."""


class Odds(NamedTuple):
    """Turns a score into the log odds that a query is of a class, against its being of none."""

    scale: float = 1.0
    offset: float = 0.0


@dataclass(frozen=True, eq=False)
class Matcher:
    """`gns-studio fit matching` fits all of it."""

    scales: TokenScales = field(default_factory=TokenScales)
    """Those that match well, which are looser than those that sample well."""
    annealing: Annealing = field(default_factory=Annealing)
    costs: Costs = field(default_factory=Costs)
    judge: Tensors = field(default_factory=dict)
    """The weights of a `Judge`."""
    odds: dict[str, Odds] = field(default_factory=lambda: dict.fromkeys(SCORES, Odds()))

    def __post_init__(self) -> None:
        if not all(0 < value < math.inf for value in vars(self.annealing).values()):
            raise ValueError(f"its refit settings are impossible: {self.annealing}")
