"""Parses and their weights."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, fields
from functools import cached_property
from typing import NamedTuple

import numpy as np

from gns_studio.inference.agreement import Outline
from gns_studio.inference.graph import Walk
from gns_studio.ink.geometry import Bitmap, Floats, Transform
from gns_studio.ink.spline import Stroke
from gns_studio.model.calibration import Calibration

SLACK = 1.5
"""How far, in pixels, a control point may wander where the image does not hold it, as along its own line."""


class Terms(NamedTuple):
    """The parts of a parse's log weight, in nats."""

    prior: float
    image: float
    volume: float
    strokes: float
    points: float
    junctions: float
    lookalikes: float = 0.0


@dataclass(frozen=True, eq=False)
class Program:
    """One way to draw an image, with its plain scores."""

    strokes: tuple[Stroke, ...]
    """The pen's path as the parser reconstructs it, in order, in the model's frame."""
    concept: tuple[Stroke, ...]
    """The type: the minimal splines of that path, as for any drawing that the prior scores."""
    walks: tuple[Walk, ...]
    log_prior: float
    """Of `concept`, in pixel units."""
    log_likelihood: float
    """Of the image, given `strokes`."""
    log_odds: float
    """Of `walks`, by the junction odds."""
    curvatures: Floats
    """One for each coordinate of `concept`: how tightly the image holds it."""
    fit: float
    """Intersection over union of the image and the ink of `strokes`."""

    @cached_property
    def outline(self) -> Outline:
        return Outline.of([stroke.curve for stroke in self.strokes])

    def weighed(self, calibration: Calibration) -> Terms:
        """Mass, not peak density: densities over different numbers of control points do not compare."""
        precisions = calibration.beta * self.curvatures + 1 / SLACK**2
        sizes = [len(stroke.controls) for stroke in self.concept]
        shared = calibration.terms(self.log_prior, self.log_likelihood, self.log_odds, sizes)
        return Terms(volume=0.5 * float(np.log(2 * math.pi / precisions).sum()), **shared)


@dataclass(frozen=True, eq=False)
class Parse(Program):
    """A program that is offered to the user, standing for all that look like it."""

    terms: Terms
    weight: float
    """The chance that this is how the image was drawn, given that one of the parses offered is."""


@dataclass(frozen=True, eq=False)
class ParseResult:
    parses: tuple[Parse, ...]
    """Best first."""
    image: Bitmap
    """What the model saw: shape (105, 105), true where there is ink."""
    to_source: Transform
    """Takes points in the model's frame back to the source's own coordinates."""
    refined: bool
    """False for the draft that the window shows while the search goes on."""


def best_parses(programs: Sequence[Program], calibration: Calibration, count: int) -> tuple[Parse, ...]:
    """Up to `count` parses that differ visibly, best first, with weights that sum to 1."""
    terms = {program: program.weighed(calibration) for program in programs}
    totals = {program: sum(own) for program, own in terms.items()}
    masses: dict[Program, float] = {}
    for program in sorted(programs, key=totals.__getitem__, reverse=True):
        leader = next((other for other in masses if other.outline.same_program(program.outline)), program)
        masses[leader] = float(np.logaddexp(masses.get(leader, -math.inf), totals[program]))
    shown = sorted(masses, key=masses.__getitem__, reverse=True)[:count]
    total = np.logaddexp.reduce([masses[program] for program in shown])
    return tuple(
        Parse(
            **{field.name: getattr(program, field.name) for field in fields(Program)},
            terms=terms[program]._replace(lookalikes=masses[program] - totals[program]),
            weight=math.exp(masses[program] - total),
        )
        for program in shown
    )
