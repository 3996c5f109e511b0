"""What classification takes and gives."""

from dataclasses import dataclass, field

from gns_studio.core.geometry import Bitmap, Points
from gns_studio.core.spline import Stroke

_SURE = 0.8
"""Most queries are of some class. So high a bar doubts under one right answer in twenty, on validation alphabets."""


@dataclass(frozen=True, eq=False)
class Glyph:
    """A drawing with one parse, in the model's frame."""

    image: Bitmap
    strokes: tuple[Stroke, ...]
    log_prior: float


@dataclass(frozen=True, eq=False)
class Fit:
    """A class's program bent onto a query, in the query's frame."""

    start: tuple[Stroke, ...]
    """The program as it is, given only the query's place and size."""
    token: tuple[Stroke, ...]
    spare: Points
    """Places on the token with none of the query's ink along them."""
    missed: Points
    """Places on the query's ink with none of the token along them."""
    alone: float | None = None
    bending: float | None = None
    unmatched: float | None = None
    """The model's score is log(alone / (bending + unmatched)). These are nats, both ways, and None for other scores."""


@dataclass(frozen=True, eq=False)
class Match:
    label: str
    score: float
    """Higher is better."""
    probability: float
    """The chance that this is the query's class, given that one of them is."""
    example: int
    """The class's example that fits best, counted over the examples of all the classes."""
    fit: Fit | None = field(default=None, repr=False)


@dataclass(frozen=True, eq=False)
class Ranking:
    matches: tuple[Match, ...]
    """Best first."""
    unknown: float
    """The chance that the query is of none of the classes, if that was as likely as not beforehand."""

    @property
    def nothing_fits(self) -> bool:
        return self.unknown > _SURE
