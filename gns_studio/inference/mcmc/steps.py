"""Metropolis-Hastings steps, for several chains at once."""

from collections import deque
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from gns_studio.inference.mcmc.kinds import Move, Ratio
from gns_studio.inference.mcmc.moves import Proposal, Proposer
from gns_studio.inference.mcmc.target import Joint, State, Target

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
    proposal: Proposal
    log_uniform: float


def take_steps(
    target: Target, proposer: Proposer, states: Sequence[State], seed: int, numbers: range
) -> Iterator[list[tuple[Step, ...]]]:
    """Step a chain from each state. After each batch, yield the rounds (a step of every chain) that it completes.

    A batch holds each chain's next possible proposal, so that the prior scores them together. Each step has its own
    random numbers, so a run does not depend on where it was stopped and extended.
    """
    chains = [_Chain(state, (seed, index), numbers) for index, state in enumerate(states)]
    while active := [chain for chain in chains if chain.numbers and len(chain.steps) < _MOST_UNRECORDED]:
        tries = {chain: each for chain in active if (each := chain.propose(proposer))}
        scored = target.score([each.proposal.strokes for each in tries.values()], [chain.state for chain in tries])
        for (chain, each), proposed in zip(tries.items(), scored, strict=True):
            chain.decide(each, proposed)
        complete = min(len(chain.steps) for chain in chains)
        yield [tuple(chain.steps.popleft() for chain in chains) for _ in range(complete)]


def log_ratio(state: State, proposal: Proposal, proposed: State) -> Ratio:
    changes = {name: new - old for name, new, old in zip(Joint._fields, proposed.joint, state.joint, strict=True)}
    # The densities of the strokes that both have cancel.
    shapes = sum(each.log_density for each in state.strokes) - sum(each.log_density for each in proposed.strokes)
    return Ratio(**changes, choice=proposal.log_backward - proposal.log_forward, shapes=shapes)


class _Chain:
    def __init__(self, state: State, seed: tuple[int, int], numbers: range) -> None:
        self.state, self._seed, self.numbers = state, seed, numbers
        self.steps: deque[Step] = deque()

    def propose(self, proposer: Proposer) -> _Try | None:
        """Impossible moves on the way are taken as steps."""
        while self.numbers and len(self.steps) < _MOST_UNRECORDED:
            rng, self.numbers = np.random.default_rng([*self._seed, self.numbers[0]]), self.numbers[1:]
            move = proposer.choose(rng)
            if proposal := proposer.propose(move, self.state, rng):
                return _Try(move, proposal, -rng.exponential())
            self.steps.append(Step(move))
        return None

    def decide(self, tried: _Try, proposed: State) -> None:
        ratio = log_ratio(self.state, tried.proposal, proposed)
        accepted = tried.log_uniform < sum(ratio)
        self.steps.append(Step(tried.move, proposed, ratio, accepted))
        if accepted:
            self.state = proposed
