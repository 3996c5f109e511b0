"""Imagine new concepts in the style of a few examples."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from itertools import islice

import numpy as np
import torch

from gns_studio.core.distances import modified_hausdorff
from gns_studio.core.geometry import Floats, Points
from gns_studio.domains.characters.gns import Characters
from gns_studio.domains.characters.networks import Architecture, Networks
from gns_studio.domains.characters.priors.style import StyleNetworks
from gns_studio.domains.characters.scoring import in_chunks, log_priors
from gns_studio.domains.characters.traits import Traits
from gns_studio.errors import InputError
from gns_studio.model.prior import Trace, Type, Value
from gns_studio.model.weights_file import Header, Tensors
from gns_studio.settings import MAX_LIKE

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


class AlphabetPrior(Characters):
    """A `ScoringPrior`: GNS, given some example characters."""

    @torch.no_grad()
    def __init__(self, networks: StyleNetworks, examples: Sequence[Type], lean: float = 0.0) -> None:
        super().__init__(networks.like(examples, lean))

    def score(self, types: Sequence[Type]) -> Floats:
        return in_chunks(partial(log_priors, self.parts), types)


class Like:
    """A `Prior`. Each concept is the one of several samples that is nearest in complexity to a random example.

    Samples that copy an example are passed over. The scores are the alphabet prior's, before this choice.
    """

    candidates = CANDIDATES

    def __init__(self, examples: Sequence[Type], networks: StyleNetworks) -> None:
        check_examples(len(examples))
        self.unfiltered = AlphabetPrior(networks, examples, _LEAN)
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
            drawn = ((Traits.of(trace.strokes), trace) for trace in self.unfiltered.sample(streams, temperature, given))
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


@dataclass(frozen=True, eq=False)
class Alphabets:
    """The alphabet prior's weights. Its condition is a few example characters."""

    networks: StyleNetworks

    @classmethod
    def of(cls, tensors: Tensors, header: Header) -> "Alphabets":
        networks = StyleNetworks(Networks(Architecture(**header["architecture"])))
        networks.load_state_dict(tensors)
        return cls(networks.eval())

    def conditioned(self, examples: Sequence[Type]) -> Like:
        return Like(examples, self.networks)


def check_examples(count: int) -> None:
    if not 1 <= count <= MAX_LIKE:
        found = "more" if count else "none"
        raise InputError(f"An alphabet takes from 1 to {MAX_LIKE} example characters, and there are {found}.")


def _mismatch(found: Traits, wanted: Traits) -> float:
    return _COSTS @ np.abs(found.scaled() - wanted.scaled())


def _outline(concept: Type) -> Points:
    points = np.concatenate([stroke.curve for stroke in concept])[::2]
    return (points - points.mean(0)) / max(float(np.ptp(points, axis=0).max()), 1)
