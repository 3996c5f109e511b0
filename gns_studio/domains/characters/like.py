"""New concepts in the style of a few examples, without copies of them."""

from collections.abc import Sequence

import numpy as np
from scipy.special import logsumexp

from gns_studio.core.geometry import Floats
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
_ATTEMPTS = 8
_SUPPLE = Suppleness(TokenScales(linear=0.1, warp=3.3, warp_reach=21.6, noise=4.8), Annealing(first_sigma=9.6))
_COPY = 0.035
"""A sample that bends so onto an example, with less misfit than this, is a copy. Most of people's redrawings are."""
_NEAR, _CROWDED, _KIN = 5.0, 3.0, 3
"""In pixels, the reach of shared ink and of a tangle; and how many examples a concept should share its ink with."""
_WEIGHTS = np.array([35.0, -10, -3, -6])
"""Nats for each of `Like.measures`. They were chosen on the validation alphabets."""


class Like:
    """A `Prior`. Each concept is one of several samples of a prior that was given the examples, chosen by its weight.

    Its scores are that prior's, before the choice.
    """

    candidates = CANDIDATES

    def __init__(self, unfiltered: ScoringPrior, examples: Sequence[Type]) -> None:
        self.unfiltered, self.score = unfiltered, unfiltered.score
        self._shapes = list(map(Shape.of, examples))
        self._crowding = np.median(list(map(_crowding, self._shapes)))

    def sample(
        self, rngs: Sequence[np.random.Generator], temperature: float, given: Sequence[Value] = ()
    ) -> list[Trace]:
        """Futures and replays are not chosen among, since what was given may itself be a copy."""
        if given:
            return self.unfiltered.sample(rngs, temperature, given)
        kept: dict[int, Trace] = {}
        for _ in range(_ATTEMPTS):
            waiting = [index for index in range(len(rngs)) if index not in kept]
            streams = [each for index in waiting for each in rngs[index].spawn(CANDIDATES)]
            drawn = self.unfiltered.sample(streams, temperature, given)
            for number, index in enumerate(waiting):
                rivals = drawn[number * CANDIDATES : (number + 1) * CANDIDATES]
                noisy = [self.measures(each.strokes) @ _WEIGHTS + rngs[index].gumbel() for each in rivals]
                ranked = (rivals[place] for place in np.argsort(noisy)[::-1])
                if new := next((each for each in ranked if not self.is_copy(each.strokes)), None):
                    kept[index] = new
            if len(kept) == len(rngs):
                return [kept[index] for index in range(len(rngs))]
        raise InputError("Every sample was a copy of an example. Raise the temperature, or vary the examples.")

    def measures(self, concept: Type) -> Floats:
        """The share of its ink that runs along the likest examples', its excess of tangle, and how odd its size and its
        number of pieces are.
        """
        shape = Shape.of(concept)
        shared = [np.r_[company(shape.beads, each.beads, _NEAR, ALIGNMENT)].clip(max=1).mean() for each in self._shapes]
        odd = np.abs(np.log([np.divide(_build(each), _build(shape)) for each in self._shapes])).min(0)
        return np.array([np.sort(shared)[-_KIN:].mean(), max(_crowding(shape) - self._crowding, 0), *odd])

    def log_chances(self, types: Sequence[Type], rng: np.random.Generator, rounds: int = 8) -> Floats:
        """What the choice adds to the log density of each type, at temperature 1, by Monte Carlo.

        The veto on copies is left out, since one type that it gives no chance would make any mean infinite.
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


def _build(shape: Shape) -> tuple[float, int]:
    return shape.to_frame.scale, shape.pieces


def _crowding(shape: Shape) -> float:
    """About 1 for a lone line."""
    return float(company(shape.beads, shape.beads, _CROWDED, 0.0)[0].mean())
