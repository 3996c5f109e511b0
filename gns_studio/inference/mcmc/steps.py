"""Metropolis-Hastings steps, for several chains at once."""

import math
from collections import deque
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from gns_studio.inference.mcmc.kinds import Move, Ratio
from gns_studio.inference.mcmc.moves import Proposal, Proposer
from gns_studio.inference.mcmc.target import State, Target

_BATCH = 8
"""Proposals given to the prior at once. A call costs as much as several of them, so it pays to look ahead."""
_MOST_AHEAD = 2
_MOST_UNRECORDED = 100
"""A chain this many steps ahead of the slowest waits for it."""


@dataclass(frozen=True, eq=False)
class Step:
    move: Move
    proposal: State | None = None
    """None where the move was impossible, which counts as a rejection."""
    ratio: Ratio | None = None
    accepted: bool = False


@dataclass(frozen=True, eq=False)
class _Try:
    move: Move
    proposal: Proposal | None
    log_uniform: float


def take_steps(
    target: Target, proposer: Proposer, states: Sequence[State], seed: int, numbers: range
) -> Iterator[list[tuple[Step, ...]]]:
    """Step a chain from each state. After each batch, yield the rounds (a step of every chain) that it completes.

    Most proposals are rejected, so a chain makes its next few from the same state, and all are scored in one
    batch. Those after an accepted one are thrown away. Each step has its own random numbers, so the result is
    that of taking the steps one by one.
    """
    chains = [_Chain(state, (seed, index), numbers) for index, state in enumerate(states)]
    while active := [chain for chain in chains if chain.numbers and len(chain.steps) < _MOST_UNRECORDED]:
        ahead = min(math.ceil(_BATCH / len(active)), _MOST_AHEAD)
        tries = {chain: chain.look_ahead(proposer, ahead) for chain in active}
        parents = {each.proposal: chain.state for chain in active for each in tries[chain] if each.proposal}
        scored = target.score([proposal.strokes for proposal in parents], list(parents.values()))
        proposed = dict(zip(parents, scored, strict=True))
        for chain in active:
            chain.decide(tries[chain], proposed)
        complete = min(len(chain.steps) for chain in chains)
        yield [tuple(chain.steps.popleft() for chain in chains) for _ in range(complete)]


def log_ratio(state: State, proposal: Proposal, proposed: State) -> Ratio:
    prior, image, tie, strokes, points, junctions = (
        new - old for new, old in zip(proposed.joint, state.joint, strict=True)
    )
    # The densities of the strokes that both have cancel.
    shapes = sum(each.log_density for each in state.strokes) - sum(each.log_density for each in proposed.strokes)
    return Ratio(prior, image, tie, strokes, points, junctions, proposal.log_backward - proposal.log_forward, shapes)


class _Chain:
    def __init__(self, state: State, seed: tuple[int, int], numbers: range) -> None:
        self.state, self._seed, self.numbers = state, seed, numbers
        self.steps: deque[Step] = deque()

    def look_ahead(self, proposer: Proposer, possible: int) -> list[_Try]:
        """The next steps' proposals, as far as the last of so many possible ones."""
        tries = []
        for number in self.numbers[:_MOST_UNRECORDED]:
            rng = np.random.default_rng([*self._seed, number])
            move = proposer.choose(rng)
            tries.append(_Try(move, proposer.propose(move, self.state, rng), -rng.exponential()))
            possible -= tries[-1].proposal is not None
            if not possible:
                break
        return tries

    def decide(self, tries: Sequence[_Try], proposed: dict[Proposal, State]) -> None:
        for each in tries:
            self.numbers = self.numbers[1:]
            if each.proposal is None:
                self.steps.append(Step(each.move))
                continue
            ratio = log_ratio(self.state, each.proposal, proposed[each.proposal])
            accepted = each.log_uniform < sum(ratio)
            self.steps.append(Step(each.move, proposed[each.proposal], ratio, accepted))
            if accepted:
                self.state = proposed[each.proposal]
                return
