"""Find the heavy programs of a posterior, and estimate the mass of all the others."""

import math
from collections import defaultdict
from collections.abc import Callable, Generator, Iterable, Sequence
from dataclasses import dataclass
from typing import NamedTuple, TypeVar

import numpy as np

from gns_studio.core.geometry import Floats
from gns_studio.errors import InputError
from gns_studio.inference.agreement import EquivalenceClasses, NamedClasses, Signature, parts_of
from gns_studio.inference.graph import Walks
from gns_studio.inference.posterior import Posterior
from gns_studio.model.prior import MAX_STROKES

ORDERS = 5
"""The most that are sought for each way to cut the drawing."""
_BEAM, _DRAWS = 3, 40
"""The proposal's likeliest programs for each answer, and the most that are drawn from it."""
_RARE = 0.004
"""A program with this probability, once evened out, is drawn about every other time, unless the draws run out."""
_POWER = 0.7
"""The draws even out each of the proposal's choices by this, as the posterior is flatter than the proposal."""
_EDGES = 25
"""A larger skeleton gets a smaller search, which keeps the cost level."""
_AT_ONCE = 200
"""Strokes scored between pauses."""

_Result = TypeVar("_Result")


class Pool(NamedTuple):
    """Some programs that are one answer."""

    members: list[int]
    """Their indices, the heaviest first."""
    mass: float
    """Their share of the space. The heaviest counts for itself alone, though it may have been drawn for many."""
    estimate: float
    """With what that one was drawn for, too. These sum to 1."""


@dataclass(frozen=True, eq=False)
class Candidates:
    """Some were found, and count exactly. The others were drawn from the proposal, and stand for all that were not."""

    programs: list[Walks]
    evidence: Floats
    """A row of `Evidence` for each."""
    log_counts: Floats
    """0 for one that was found, and its importance weight for one that was drawn."""
    classes: EquivalenceClasses | NamedClasses

    def log_total(self, log_joints: Floats) -> float:
        return float(np.logaddexp.reduce(log_joints + self.log_counts))

    def pools(self, log_joints: Floats, by: Callable[[Signature], Signature] = tuple) -> dict[Signature, Pool]:
        """The heaviest first. They are pooled by their signatures, or by what `by` makes of those."""
        members, own = defaultdict(list), np.exp(log_joints - self.log_total(log_joints))
        shares = own * np.exp(self.log_counts)
        for index in np.argsort(-log_joints, kind="stable").tolist():
            members[by(self.classes.of(self.programs[index]))].append(index)
        pools = {}
        for signature, each in members.items():
            mass = min(own[each[0]], shares[each[0]]) + shares[each[1:]].sum()
            pools[signature] = Pool(each, float(mass), float(shares[each].sum()))
        return dict(sorted(pools.items(), key=lambda each: -each[1].mass))


def search(posterior: Posterior, count: int, rng: np.random.Generator) -> Generator[None, None, Candidates]:
    """For `count` answers. It yields None every few tens of milliseconds."""
    policy, effort = posterior.policy, min(1.0, _EDGES / len(posterior.graph.edges))
    found = dict.fromkeys(filter(posterior.allows, policy.likeliest(math.ceil(effort * _BEAM * count))))
    sample = policy.sample(math.ceil(effort * _DRAWS), _RARE, rng, _POWER)
    drawn = {program: -log_chance for program, log_chance in sample.items() if posterior.allows(program)}
    if not (found or drawn):
        raise InputError(
            f"This is too dense to be one drawing: it would take more than {MAX_STROKES} strokes. "
            "Try fewer strokes, or one drawing at a time."
        )
    classes = EquivalenceClasses(posterior.graph)
    first = yield from _weighed(posterior, found, drawn, classes)
    # A way to cut that was met only by chance was not met in its likeliest order.
    for pool in list(first.pools(first.evidence @ posterior.calibration.powers, parts_of).values())[:count]:
        found |= dict.fromkeys(policy.orders(first.programs[pool.members[0]], math.ceil(effort * ORDERS)))
        yield
    return (yield from _weighed(posterior, found, drawn, classes))


def _weighed(
    posterior: Posterior, found: Iterable[Walks], drawn: dict[Walks, float], classes: EquivalenceClasses
) -> Generator[None, None, Candidates]:
    log_counts = drawn | dict.fromkeys(found, 0.0)
    programs, known = list(log_counts), []
    size = max(_AT_ONCE // max(map(len, programs)), 1)
    for first in range(0, len(programs), size):
        known += posterior.evidence(programs[first : first + size])
        yield
    evidence = np.array(known)
    for index in np.argsort(-evidence @ posterior.calibration.powers, kind="stable"):  # The heaviest lead.
        classes.of(programs[index])
    return Candidates(programs, evidence, np.array(list(log_counts.values())), classes)


def entropy(pools: Sequence[Pool]) -> float:
    """In bits, over the whole space."""
    return max(-sum(pool.estimate * math.log2(pool.mass) for pool in pools if pool.mass > 0), 0.0)


def finish(steps: Generator[object, None, _Result]) -> _Result:
    """Run a generator to its end, for its result."""
    while True:
        try:
            next(steps)
        except StopIteration as end:
            return end.value
