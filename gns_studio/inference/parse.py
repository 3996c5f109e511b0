"""Parses and their weights."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple, TypeAlias

from gns_studio.core.geometry import Bitmap, Transform
from gns_studio.core.spline import Stroke
from gns_studio.inference.agreement import EquivalenceClasses, NamedClasses, Outline
from gns_studio.inference.graph import Graph, Walks
from gns_studio.inference.matching.results import Ranking
from gns_studio.model.joint import Terms


class SevenTerms(NamedTuple):
    """Those of a parse in a session of format 3 or earlier."""

    prior: float
    image: float
    volume: float
    strokes: float
    points: float
    junctions: float
    lookalikes: float


AnyTerms: TypeAlias = Terms | SevenTerms


@dataclass(frozen=True, eq=False)
class Program:
    """One way to draw an image, with the plain scores of its strokes."""

    strokes: tuple[Stroke, ...]
    """The pen's path, in order, in the model's frame."""
    concept: tuple[Stroke, ...]
    """The type: the minimal splines of that path, as for any drawing that the prior scores."""
    walks: Walks
    log_prior: float
    """Of `concept`, in pixel units."""
    log_likelihood: float
    """Of the image, given `strokes`."""
    fit: float
    """Intersection over union of the image and the ink of `strokes`."""

    @cached_property
    def outline(self) -> Outline:
        return Outline.of([stroke.curve for stroke in self.strokes])


@dataclass(frozen=True, eq=False)
class Parse(Program):
    """A program that is offered to the user, standing for all that look like it."""

    terms: AnyTerms
    weight: float
    """Its share of the whole posterior: the chance that this is how the image was drawn."""


@dataclass(frozen=True, eq=False)
class Parts:
    """One way to cut the drawing, whatever the order and direction of its strokes."""

    weight: float
    orders: tuple[Parse, ...]
    """Its likeliest, best first."""

    @property
    def strokes(self) -> tuple[Stroke, ...]:
        return self.orders[0].strokes


@dataclass(frozen=True, eq=False)
class Space:
    """What a result's walks lie on, and how they were pooled."""

    graph: Graph | None
    """None for a doodle, whose programs name strokes that are given."""
    leaders: Walks
    """Of its `EquivalenceClasses`."""
    share: float
    """The chance that what was really drawn is in the space at all. Every weight has this factor."""
    traced: bool = False
    """A doodle's strokes were traced from a picture."""

    def classes(self) -> EquivalenceClasses | NamedClasses:
        return EquivalenceClasses(self.graph, self.leaders) if self.graph else NamedClasses()


@dataclass(frozen=True, eq=False)
class ParseResult:
    parses: tuple[Parse, ...]
    """Best first."""
    parts: tuple[Parts, ...]
    """Best first."""
    ambiguity: float
    """The entropy of the posterior, in bits, with programs that look the same as one."""
    image: Bitmap
    """What the model saw: a square, true where there is ink."""
    to_source: Transform
    """Takes points in the model's frame back to the source's own coordinates."""
    drawn: Parse | None
    """The program that was really drawn, listed or not. None if that is not known, or is outside the space."""
    space: Space | None
    """None in a session of format 3 or earlier, whose weights are shares of the parses listed."""
    categories: Ranking | None = None
    """A doodle's. Its weights, like these, are given that it is of one of them."""

    @property
    def other(self) -> float:
        """What is left for other ways to draw it."""
        return max(1 - sum(parse.weight for parse in self.parses), 0.0)
