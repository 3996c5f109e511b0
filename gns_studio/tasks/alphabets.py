"""Imagine new concepts in the style of a few examples."""

from collections.abc import Sequence
from itertools import islice

import numpy as np
from scipy.spatial.distance import cdist

from gns_studio.errors import InputError
from gns_studio.ink.geometry import Points
from gns_studio.ink.traits import Traits
from gns_studio.model.alphabets import AlphabetPrior, Alphabets, load_alphabets
from gns_studio.model.prior import Trace, Type, Value
from gns_studio.tasks.settings import MAX_LIKE

CANDIDATES = 8
"""Samples drawn for each concept that is kept."""
_ATTEMPTS, _FOR_PIECES = 12, 3
"""Rounds of candidates: the most to find one that is no copy, and one with the right number of pieces."""
_COPY = 0.06
"""A sample nearer than this to an example, in units of their size, is a copy of it. Half of people's redrawings are."""
_LEAN = 4.0
"""As fitted, the prior seldom reuses the examples' strokes. That predicts best, and hardly shows their style."""
_COSTS = np.array([0.25, 0.5, 1, 4, 0, 0])
"""Of a difference in each of the scaled `Traits`."""


class Like:
    """A `Prior`. Each concept is the one of several samples that is nearest in complexity to a random example.

    Samples that copy an example are passed over. The scores are the alphabet prior's, before this choice.
    """

    def __init__(self, examples: Sequence[Type], weights: Alphabets | None = None) -> None:
        check_examples(len(examples))
        self.weights = weights or load_alphabets()
        self.unfiltered = AlphabetPrior(self.weights.networks, examples, _LEAN)
        self._traits = [Traits.of(example) for example in examples]
        self._outlines = [_outline(example) for example in examples]

    def sample(
        self, rngs: Sequence[np.random.Generator], temperature: float, given: Sequence[Value] = ()
    ) -> list[Trace]:
        """Futures and replays are not filtered, since what was given may itself be a copy."""
        if given:
            return self.unfiltered.sample(rngs, temperature, given)
        wanted = [self._traits[rng.integers(len(self._traits))] for rng in rngs]
        kept: dict[int, tuple[Traits, Trace]] = {}
        for attempt in range(_ATTEMPTS):
            waiting = [
                index
                for index, traits in enumerate(wanted)
                if index not in kept or (attempt < _FOR_PIECES and kept[index][0].pieces != traits.pieces)
            ]
            if not waiting:
                break
            streams = [each for index in waiting for each in rngs[index].spawn(CANDIDATES)]
            drawn = ((Traits.of(trace.strokes), trace) for trace in self.unfiltered.sample(streams, temperature))
            for index in waiting:
                rivals = [*islice(drawn, CANDIDATES), *([kept[index]] if index in kept else [])]
                rivals.sort(key=lambda rival: _mismatch(rival[0], wanted[index]))
                if new := next((rival for rival in rivals if not self.is_copy(rival[1].strokes)), None):
                    kept[index] = new
        if len(kept) < len(rngs):
            raise InputError("Every sample was a copy of an example. Raise the temperature, or vary the examples.")
        return [kept[index][1] for index in range(len(rngs))]

    def is_copy(self, concept: Type) -> bool:
        outline = _outline(concept)
        return any(modified_hausdorff(outline, example) < _COPY for example in self._outlines)


def check_examples(count: int) -> None:
    if not 1 <= count <= MAX_LIKE:
        found = "more" if count else "none"
        raise InputError(f"An alphabet takes from 1 to {MAX_LIKE} example characters, and there are {found}.")


def _mismatch(found: Traits, wanted: Traits) -> float:
    return _COSTS @ np.abs(found.scaled() - wanted.scaled())


def _outline(concept: Type) -> Points:
    points = np.concatenate([stroke.curve for stroke in concept])[::2]
    return (points - points.mean(0)) / max(float(np.ptp(points, axis=0).max()), 1)


def modified_hausdorff(one: Points, other: Points) -> float:
    """The distance of Dubuisson and Jain (1994) between two sets of points."""
    between = cdist(one, other)
    return float(max(between.min(0).mean(), between.min(1).mean()))
