"""Proposals, each with the odds of making it and of making the one that leads back."""

import math
from collections import defaultdict
from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from gns_studio.inference.graph import reverse
from gns_studio.inference.mcmc import rewrites
from gns_studio.inference.mcmc.arranging import Arranger, pick
from gns_studio.inference.mcmc.kinds import MOVES, Move
from gns_studio.inference.mcmc.rewrites import Covering, Origins, Rewrite, rewritten
from gns_studio.inference.mcmc.target import State, Strokes, Target

_SHARES = {
    Move.SPLIT: 14,
    Move.MERGE: 14,
    Move.RECONNECT: 4,
    Move.ADD_RETRACE: 5,
    Move.DROP_RETRACE: 5,
    Move.LOOP_START: 2,
    Move.REVERSE: 7,
    Move.REORDER: 7,
    Move.NUDGE: 16,
    Move.JUMP: 26,
}
"""How often each move is tried, as tuned on validation alphabets: the stroke count is the slowest thing to mix.

A move and its inverse have equal shares, which so cancel in the ratio.
"""
_REWRITES: dict[Move, Callable[[Covering, Origins], Iterator[Rewrite]]] = {
    Move.SPLIT: rewrites.splits,
    Move.MERGE: rewrites.merges,
    Move.RECONNECT: rewrites.reconnections,
    Move.ADD_RETRACE: rewrites.added_retraces,
    Move.DROP_RETRACE: rewrites.dropped_retraces,
    Move.LOOP_START: rewrites.loop_starts,
}
_LOCAL_TRUST, _JUMP_TRUST = 0.4, 0.5
"""A new covering is chosen in proportion to its junction odds, raised to this power."""
_NUDGES = (0.3, 0.6, 1.0)


@dataclass(frozen=True, eq=False)
class Proposal:
    strokes: Strokes
    log_forward: float = 0.0
    """The log chance of these walks, in this order and direction, summed over every choice that gives them."""
    log_backward: float = 0.0
    """The same for the inverse move, from the proposal to the state that it came from."""


class Proposer:
    def __init__(self, target: Target, pool: Sequence[Covering], moves: Collection[Move] = MOVES) -> None:
        """A jump goes from one covering of `pool` to another. `moves` must hold the inverse of each."""
        self._target, self._pool, self._origins = target, set(pool), target.graph.origins.tolist()
        self._shares = [_SHARES[move] * (move in moves) for move in MOVES]
        self.options = lru_cache(maxsize=1024)(self._options)

    def choose(self, rng: np.random.Generator) -> Move:
        return MOVES[pick(self._shares, rng)]

    def propose(self, move: Move, state: State, rng: np.random.Generator) -> Proposal | None:
        """None where the move is impossible."""
        strokes = list(state.strokes)
        index = int(rng.random() * len(strokes))
        if move is Move.NUDGE:
            strokes[index] = self._target.shapes.nudge(strokes[index], _NUDGES[int(rng.random() * len(_NUDGES))], rng)
        elif move is Move.REVERSE:
            if state.walks[index] == reverse(state.walks[index]):
                return None
            strokes[index] = strokes[index].reversed()
        elif move is Move.REORDER:
            if len(strokes) == 1:
                return None
            place = int(rng.random() * (len(strokes) - 1))
            strokes.insert(place + (place >= index), strokes.pop(index))
        else:
            return self._restructure(move, state, rng)
        return Proposal(tuple(strokes))

    def _restructure(self, move: Move, state: State, rng: np.random.Generator) -> Proposal | None:
        forward = self.options(move, state.covering)
        if not forward:
            return None
        covering = list(forward)[pick(list(forward.values()), rng)]
        arranger = Arranger(state.walks, covering)
        walks = arranger.sample(rng)
        kept = dict(zip(state.walks, state.strokes, strict=True))
        way_back = self.options(move.inverse, covering)[state.covering]
        return Proposal(
            tuple(kept.get(walk) or self._target.shapes.draw(walk, rng) for walk in walks),
            log_forward=math.log(forward[covering]) + arranger.log_prob(walks),
            log_backward=math.log(way_back) + Arranger(walks, state.covering).log_prob(state.walks),
        )

    def _options(self, move: Move, covering: Covering) -> dict[Covering, float]:
        """The chance of each covering that `move` can make of this one."""
        if move is Move.JUMP:
            reached, trust = sorted(self._pool) if covering in self._pool else [], _JUMP_TRUST
        else:
            reached = [rewritten(covering, each) for each in _REWRITES[move](covering, self._origins)]
            trust = _LOCAL_TRUST
        reached = [other for other in reached if other != covering and self._target.allows(other)]
        log_odds = trust * np.array([self._target.log_odds(other) for other in reached])
        # The floor keeps a way back from underflowing to nothing.
        odds = np.exp(np.maximum(log_odds - log_odds.max(initial=-np.inf), -100))
        chances: dict[Covering, float] = defaultdict(float)
        for other, chance in zip(reached, (odds / odds.sum()).tolist(), strict=True):
            chances[other] += chance
        return dict(chances)
