"""New concepts in the style of a few examples, without copies of them."""

from collections.abc import Sequence
from itertools import islice
from typing import NamedTuple

import numpy as np
from scipy.special import logsumexp

from gns_studio.core.geometry import Floats
from gns_studio.domains.characters.style import Traits
from gns_studio.errors import InputError
from gns_studio.inference.matching.bending import company
from gns_studio.inference.matching.refit import ALIGNMENT, Refit
from gns_studio.inference.matching.shape import Shape
from gns_studio.model.matcher import Annealing, Suppleness
from gns_studio.model.prior import ScoringPrior, Trace, Type, Value
from gns_studio.model.tokens import TokenScales
from gns_studio.settings import MAX_LIKE

CANDIDATES = 12
"""Samples drawn for each concept that is kept."""
_ATTEMPTS, _FOR_PIECES = 8, 5
"""Rounds of candidates: the most to find one that is no copy, and one with as many pieces as some example."""
_SUPPLE = Suppleness(TokenScales(linear=0.1, warp=3.3, warp_reach=21.6, noise=4.8), Annealing(first_sigma=9.6))
_COPY = 0.035
"""A sample that bends so onto an example, with less misfit than this, is a copy. Most of people's redrawings are."""
_NEAR, _CROWDED, _KIN = 5.0, 3.0, 3
"""In pixels, the reach of shared ink and of a tangle; and how many examples a concept should share its ink with."""
_WEIGHTS = np.array([35.0, -10, -3, -15])
"""Nats for each of `Like.measures`. They were chosen on the validation alphabets."""


class _Rival(NamedTuple):
    trace: Trace
    draw: float
    """Its log weight with Gumbel noise, so that the highest is a choice by weight."""
    odd: bool
    """No example has its number of pieces."""


class Like:
    """A `Prior`. Each concept is one of several samples of a prior that was given the examples, chosen by its weight.

    Its scores are that prior's, before the choice.
    """

    candidates = CANDIDATES

    def __init__(self, unfiltered: ScoringPrior, examples: Sequence[Type]) -> None:
        self.unfiltered, self.score = unfiltered, unfiltered.score
        self._shapes = list(map(Shape.of, examples))
        self._builds = np.array(list(map(_build, examples, self._shapes)))
        self._crowding = np.median(list(map(_crowding, self._shapes)))

    def sample(
        self, rngs: Sequence[np.random.Generator], temperature: float, given: Sequence[Value] = ()
    ) -> list[Trace]:
        """Futures and replays are not chosen among, since what was given may itself be a copy."""
        if given:
            return self.unfiltered.sample(rngs, temperature, given)
        kept: dict[int, _Rival] = {}
        waiting = list(range(len(rngs)))
        for attempt in range(1, _ATTEMPTS + 1):
            streams = [each for index in waiting for each in rngs[index].spawn(CANDIDATES)]
            drawn = iter(self.unfiltered.sample(streams, temperature, given))
            for index in waiting:
                rivals = [self._rival(trace, rngs[index]) for trace in islice(drawn, CANDIDATES)]
                rivals = sorted(rivals + [kept[index]] if index in kept else rivals, key=lambda each: -each.draw)
                if new := next((each for each in rivals if not self.is_copy(each.trace.strokes)), None):
                    kept[index] = new
            waiting = [each for each in waiting if each not in kept or (kept[each].odd and attempt < _FOR_PIECES)]
            if not waiting:
                return [kept[index].trace for index in range(len(rngs))]
        raise InputError("Every sample was a copy of an example. Raise the temperature, or vary the examples.")

    def _rival(self, trace: Trace, rng: np.random.Generator) -> _Rival:
        measures = self.measures(trace.strokes)
        return _Rival(trace, float(measures @ _WEIGHTS + rng.gumbel()), bool(measures[-1]))

    def measures(self, concept: Type) -> Floats:
        """The share of its ink that runs along the likest examples', its excess of tangle, and how odd its size and its
        number of pieces are.
        """
        shape = Shape.of(concept)
        shared = [np.r_[company(shape.beads, each.beads, _NEAR, ALIGNMENT)].clip(max=1).mean() for each in self._shapes]
        odd = np.abs(np.log(self._builds / _build(concept, shape))).min(0)
        return np.array([np.sort(shared)[-_KIN:].mean(), max(_crowding(shape) - self._crowding, 0), *odd])

    def log_chances(self, types: Sequence[Type], rng: np.random.Generator, rounds: int = 8) -> Floats:
        """What the choice adds to the log density of each type, at temperature 1, by Monte Carlo.

        It is of one round, without the veto on copies: a type that had no chance would make any mean infinite.
        """
        rivals = [each.strokes for each in self.unfiltered.sample(rng.spawn(rounds * (CANDIDATES - 1)), 1.0)]
        own, others = (np.array(list(map(self.measures, part))) @ _WEIGHTS for part in (types, rivals))
        shares = own[:, None] - np.logaddexp(own[:, None], logsumexp(others.reshape(rounds, -1), 1))
        return logsumexp(shares, 1) + np.log(CANDIDATES / rounds)

    def is_copy(self, concept: Type) -> bool:
        shape = Shape.of(concept)
        return any(Refit.of(shape, example, _SUPPLE).misfit < _COPY for example in self._shapes)


def check_examples(count: int) -> None:
    if not 1 <= count <= MAX_LIKE:
        found = "more" if count else "none"
        raise InputError(f"An alphabet takes from 1 to {MAX_LIKE} example characters, and there are {found}.")


def _build(concept: Type, shape: Shape) -> tuple[float, int]:
    """Its size, and its pieces as inked: centre lines can lie apart where the ink touches."""
    return shape.to_frame.scale, Traits.of(concept).pieces or shape.pieces  # Off the page there is no ink.


def _crowding(shape: Shape) -> float:
    """About 1 for a lone line."""
    return float(company(shape.beads, shape.beads, _CROWDED, 0.0)[0].mean())
