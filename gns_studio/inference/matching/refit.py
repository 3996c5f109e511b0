"""Refit one drawing to another, moving the token only."""

from dataclasses import dataclass
from functools import cache, cached_property

import numpy as np

from gns_studio.core.geometry import Floats, Points
from gns_studio.inference.matching.bending import ALONG_X, LENGTH, bend, company
from gns_studio.inference.matching.results import Fit
from gns_studio.inference.matching.shape import Shape
from gns_studio.model.matcher import Costs, Matcher, Suppleness

ROUNDS = 16
SIGMA, ALIGNMENT = 3.0, 1.5
"""Those with which a finished refit is judged."""
_FLOOR, _PULL = 1e-5, 0.075
"""The least company that a bead is taken to have, and what a pixel of line counts for, in the energy."""
_CLOSE = 2.0
"""The sigma with which the model's own score judges it."""
_THIN = 2.0
"""Added to each spread, in pixels, so that a straight line is not stretched across."""
_LONELY = 0.2
"""A bead with less company than this is shown as a misfit."""

_sigmas = cache(np.geomspace)


def first_token(source: Shape, target: Shape) -> Points:
    """The source's control points, moved and stretched to the target's centre and spread."""
    return (source.controls - source.centre) * (target.spread + _THIN) / (source.spread + _THIN) + target.centre


@dataclass(frozen=True, eq=False)
class Refit:
    source: Shape
    target: Shape
    token: Points
    """The source's control points, moved onto the target."""
    cost: float
    """Minus the log density of the token, above that of the type itself."""

    @classmethod
    def of(cls, source: Shape, target: Shape, matcher: Matcher | Suppleness, rounds: int = ROUNDS) -> "Refit":
        how, precision = matcher.annealing, source.precision(matcher.scales)
        start = first_token(source, target)
        token = bend(
            *(source.controls, start, precision, source.firsts, source.weights, source.slopes, source.beads),
            *(target.beads, _sigmas(how.first_sigma, how.last_sigma, rounds), how.alignment, how.floor, how.pull),
        )
        moved = token - source.controls
        return cls(source, target, token, float(np.vdot(moved, precision @ moved)) / 2)

    @cached_property
    def beads(self) -> Floats:
        return self.source.beads_of(self.token)

    @cached_property
    def _company(self) -> tuple[Floats, Floats]:
        return company(self.beads, self.target.beads, SIGMA, ALIGNMENT)

    @cached_property
    def energy(self) -> float:
        """How much ink, of either drawing, has none of the other's along it."""
        lengths = np.concatenate([self.beads[LENGTH], self.target.beads[LENGTH]])
        return -_PULL * float(lengths @ np.log(np.concatenate(self._company).clip(_FLOOR, 1)))

    @cached_property
    def turns(self) -> Floats:
        """How far each bead has turned: the chord of its angle."""
        return 2 * np.sqrt(np.maximum(1 - (self.beads * self.source.beads)[ALONG_X:LENGTH].sum(0), 0))

    @cached_property
    def _close_company(self) -> tuple[Floats, Floats]:
        return company(self.beads, self.target.beads, _CLOSE, ALIGNMENT)

    @cached_property
    def departures(self) -> Costs:
        """How much there is of each thing that has a cost."""
        source, target, met = self.source, self.target, np.concatenate(self._close_company).clip(_FLOOR, 1)
        (end, _, speck), lengths = (
            np.vstack([source.traits, target.traits]).T,
            np.r_[self.beads[LENGTH], target.beads[LENGTH]],
        )
        short = -lengths * np.log(met)
        free_ends, turn = abs(source.free_ends - target.free_ends), self.turns @ self.beads[LENGTH]
        return Costs(short @ (1 - end), short @ speck, lengths @ (end * (1 - met)), free_ends, turn, self.cost)

    @property
    def misfit(self) -> float:
        """The energy and the token's cost, for each pixel of ink."""
        return (self.energy + self.cost) / (self.source.length + self.target.length)

    def shown(self) -> Fit:
        to_frame, (mine, theirs) = self.target.to_frame, self._close_company
        return Fit(
            start=self.source.strokes_of(to_frame(self.source.controls)),
            token=self.source.strokes_of(to_frame(self.token)),
            spare=to_frame(self.beads[:2, mine < _LONELY].T.copy()),
            missed=to_frame(self.target.beads[:2, theirs < _LONELY].T.copy()),
        )
