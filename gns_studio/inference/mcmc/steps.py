"""Metropolis-Hastings."""

from collections.abc import Collection, Iterator, Sequence

import numpy as np

from gns_studio.inference.mcmc.moves import choose, propose
from gns_studio.inference.move_kinds import Move, Ratio, State, Step
from gns_studio.inference.own import OwnPosterior
from gns_studio.inference.posterior import Posterior
from gns_studio.model.batching import batched, together


async def mh_step(
    state: State, move: Move, posterior: Posterior | OwnPosterior, rng: np.random.Generator
) -> tuple[State, Step]:
    """Accept with chance min(1, p(x', image) q(x | x') / (p(x, image) q(x' | x))). Gives the new state and a record."""
    proposal = propose(move, state.program, posterior, rng)
    if proposal is None:
        return state, Step(move)
    proposed = State(proposal.program, await batched(posterior.log_joint, proposal.program))
    log_ratio = Ratio(
        prior=proposed.terms.prior - state.terms.prior,
        image=proposed.terms.image - state.terms.image,
        habit=proposed.terms.habit - state.terms.habit,
        choice=proposal.log_reverse - proposal.log_forward,
    )
    accepted = -rng.exponential() < sum(log_ratio)
    return proposed if accepted else state, Step(move, proposed, log_ratio, accepted)


def take_steps(
    posterior: Posterior | OwnPosterior, states: Sequence[State], moves: Collection[str], seed: int, numbers: range
) -> Iterator[Sequence[Step]]:
    """A step of every chain for each number, each with its own random numbers, so a run can be stopped and extended."""
    for number in numbers:
        rngs = (np.random.default_rng([seed, chain, number]) for chain in range(len(states)))
        chains = [mh_step(state, choose(moves, rng), posterior, rng) for state, rng in zip(states, rngs, strict=True)]
        states, steps = zip(*together(chains), strict=True)
        yield steps
