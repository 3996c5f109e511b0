"""Proposals, each with the chance of making it and of making the one that leads back."""

import math
from bisect import bisect
from collections.abc import Callable, Collection
from itertools import accumulate

import numpy as np

from gns_studio.core.geometry import Floats
from gns_studio.inference.graph import Graph, Walks
from gns_studio.inference.move_kinds import Move, Proposal
from gns_studio.inference.own import OwnPosterior
from gns_studio.inference.policy import actions_of
from gns_studio.inference.posterior import Posterior

_SHARES = {Move.REGROW: 14, Move.SPLIT: 1, Move.MERGE: 1, Move.REVERSE: 2, Move.REORDER: 2}
"""How often each move is tried. A move and its inverse have equal shares, which so cancel in the ratio."""
_AFRESH = 0.6
"""The share of regrowths that keep nothing."""
_POWERS = (1.0, 1.0, 0.8, 0.4)
"""A regrowth evens out the policy by one of these, there and back, so that it reaches what the policy neglects."""


def choose(moves: Collection[str], rng: np.random.Generator) -> Move:
    totals = list(accumulate(share * (move in moves) for move, share in _SHARES.items()))
    return list(_SHARES)[bisect(totals, rng.random() * totals[-1])]


def propose(
    move: Move, program: Walks, posterior: Posterior | OwnPosterior, rng: np.random.Generator
) -> Proposal | None:
    """None where the move is impossible, or would leave the space."""
    if not isinstance(posterior, Posterior):
        return posterior.propose(move, program, rng)
    proposal = _MOVES[move](program, posterior, rng)
    return proposal if proposal and posterior.allows(proposal.program) else None


def _regrow(program: Walks, posterior: Posterior, rng: np.random.Generator) -> Proposal:
    """Keep the opening of the program, as far as a random cut, and let the policy draw the rest."""
    old = actions_of(program)
    cut = 0 if rng.random() < _AFRESH else 1 + int(rng.random() * (len(old) - 1))
    power = _POWERS[int(rng.random() * len(_POWERS))]
    grown, log_probs = posterior.policy.grow(old[:cut], rng, power)
    if grown == program:
        return Proposal(program)
    new = actions_of(grown)
    shared = int(np.argmax(old[: len(new)] != new[: len(old)]))
    back = posterior.policy.log_probs(program, power)
    return Proposal(grown, _log_regrown(len(old), log_probs, shared), _log_regrown(len(new), back, shared))


def _log_regrown(length: int, log_probs: Floats, shared: int) -> float:
    """The chance of growing these actions from a program of `length`, by any cut in the opening that they share."""
    log_cuts = np.log([_AFRESH, *[(1 - _AFRESH) / (length - 1)] * shared])
    return float(np.logaddexp.reduce(log_cuts + log_probs[::-1].cumsum()[::-1][: shared + 1]))


def _split(program: Walks, posterior: Posterior, rng: np.random.Generator) -> Proposal | None:
    """Lift the pen at a node, and go on from there."""
    if not (cuts := _cuts(program)):
        return None
    index, cut = cuts[int(rng.random() * len(cuts))]
    split = (*program[:index], program[index][:cut], program[index][cut:], *program[index + 1 :])
    return Proposal(split, -math.log(len(cuts)), -math.log(len(_joins(split, posterior.graph))))


def _merge(program: Walks, posterior: Posterior, rng: np.random.Generator) -> Proposal | None:
    if not (joins := _joins(program, posterior.graph)):
        return None
    index = joins[int(rng.random() * len(joins))]
    merged = (*program[:index], program[index] + program[index + 1], *program[index + 2 :])
    return Proposal(merged, -math.log(len(joins)), -math.log(len(_cuts(merged))))


def _cuts(program: Walks) -> list[tuple[int, int]]:
    return [(index, cut) for index, walk in enumerate(program) for cut in range(1, len(walk))]


def _joins(program: Walks, graph: Graph) -> list[int]:
    """The strokes that end where the next begins."""
    nodes = graph.origins
    return [index for index in range(len(program) - 1) if nodes[program[index][-1] ^ 1] == nodes[program[index + 1][0]]]


def _reverse(program: Walks, posterior: Posterior, rng: np.random.Generator) -> Proposal | None:
    index = int(rng.random() * len(program))
    back = posterior.graph.reverse(program[index])
    return None if back == program[index] else Proposal((*program[:index], back, *program[index + 1 :]))


def _reorder(program: Walks, posterior: Posterior, rng: np.random.Generator) -> Proposal | None:
    if len(program) == 1:
        return None
    walks, index, place = list(program), int(rng.random() * len(program)), int(rng.random() * (len(program) - 1))
    walks.insert(place + (place >= index), walks.pop(index))
    return Proposal(tuple(walks))


_MOVES: dict[Move, Callable[[Walks, Posterior, np.random.Generator], Proposal | None]] = {
    Move.REGROW: _regrow,
    Move.SPLIT: _split,
    Move.MERGE: _merge,
    Move.REVERSE: _reverse,
    Move.REORDER: _reorder,
}
