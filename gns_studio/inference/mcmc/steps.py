"""Metropolis-Hastings steps, for several chains at once."""

from collections.abc import Collection, Iterator, Sequence
from typing import NamedTuple

import numpy as np

from gns_studio.inference.graph import Walks
from gns_studio.inference.mcmc.kinds import Move, Ratio
from gns_studio.inference.mcmc.moves import Proposal, choose, propose
from gns_studio.inference.posterior import Posterior
from gns_studio.model.calibration import Terms


class State(NamedTuple):
    program: Walks
    terms: Terms
    """Of its log joint."""


class Step(NamedTuple):
    move: Move
    proposal: State | None = None
    """None where the move was impossible, which counts as a rejection."""
    ratio: Ratio | None = None
    accepted: bool = False


def mh_step(state: State, move: Move, proposal: Proposal, terms: Terms, rng: np.random.Generator) -> Step:
    """`terms` are those of the proposal's log joint."""
    ratio = Ratio(
        prior=terms.prior - state.terms.prior,
        image=terms.image - state.terms.image,
        habit=terms.habit - state.terms.habit,
        choice=proposal.log_reverse - proposal.log_forward,
    )
    return Step(move, State(proposal.program, terms), ratio, accepted=-rng.exponential() < sum(ratio))


def take_steps(
    posterior: Posterior, states: Sequence[State], moves: Collection[str], seed: int, numbers: range
) -> Iterator[list[Step]]:
    """A step of every chain for each number. Their proposals are scored in one batch.

    Each step has its own random numbers, so a run does not depend on where it was stopped and extended.
    """
    for number in numbers:
        rngs = [np.random.default_rng([seed, chain, number]) for chain in range(len(states))]
        tried = [choose(moves, rng) for rng in rngs]
        proposals = [
            propose(move, state.program, posterior, rng) for move, state, rng in zip(tried, states, rngs, strict=True)
        ]
        scored = iter(posterior.log_joint([each.program for each in proposals if each]))
        steps = [
            mh_step(state, move, proposal, next(scored), rng) if proposal else Step(move)
            for state, move, proposal, rng in zip(states, tried, proposals, rngs, strict=True)
        ]
        states = [
            step.proposal if step.proposal and step.accepted else state
            for state, step in zip(states, steps, strict=True)
        ]
        yield steps
