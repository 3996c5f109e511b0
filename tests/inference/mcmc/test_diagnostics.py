from functools import cache

import numpy as np
import pytest

from gns_studio import parse
from gns_studio.inference.mcmc.diagnostics import diagnosis_of
from gns_studio.inference.mcmc.run import Recorder
from gns_studio.inference.move_kinds import Move, Ratio, State, Step
from gns_studio.model.joint import Terms
from tests.inference.enumeration import posterior_of

BAR_AND_STEM, HOOK_AND_ARM, THREE = ((1, 2), (4,)), ((1, 4), (2,)), ((1,), (2,), (4,))


@cache
def tee():
    posterior = posterior_of("tee")
    nodes = posterior.graph.origins
    middle = np.bincount(nodes).argmax()
    outwards = sorted(np.flatnonzero(nodes == middle).tolist(), key=lambda arc: posterior.graph.arc(arc)[-1] @ (1, 9))
    arcs = {2 * index + back: arc ^ back for index, arc in enumerate(outwards) for back in (0, 1)}
    return posterior, parse(~posterior.image).result, arcs


def diagnosis(*chains, length=500):
    """Each chain is a function from the step to the walks that it holds and their log joint."""
    posterior, result, arcs = tee()

    def state(walks, log_joint):
        return State(tuple(tuple(map(arcs.get, walk)) for walk in walks), Terms(log_joint, 0, 0))

    recorder = Recorder(lambda walk: posterior.fit(walk).path, [state(*chain(0)) for chain in chains])
    for step in range(1, length + 1):
        recorder.add([Step(Move.REGROW, state(*chain(step)), Ratio(0, 0, 0, 0), True) for chain in chains])
    return diagnosis_of(result, recorder.run())


def noisy(walks, seed, mean=0):
    rng = np.random.default_rng(seed)
    return lambda step: (walks, rng.normal(mean))


def test_independent_draws_have_mixed_and_visits_unlike_the_weights_are_named():
    found = diagnosis(noisy(THREE, 0), noisy(THREE, 1))
    assert found.mixed and found.rhat["log_joint"] < 1.01 and found.ess["log_joint"] == pytest.approx(800, rel=0.25)
    assert (
        found.rhat["stroke_count"] is found.ess["stroke_count"] is None and "differ from the weights" in found.sentence
    )


def test_chains_at_different_levels_have_not():
    found = diagnosis(noisy(THREE, 0), noisy(THREE, 1, mean=2))
    assert not found.mixed and found.rhat["log_joint"] > 1.3 and "more steps" in found.sentence


@pytest.mark.parametrize("other", [HOOK_AND_ARM, THREE, BAR_AND_STEM[::-1]])
def test_chains_stuck_apart_fail_though_their_log_joints_agree(other):
    found = diagnosis(noisy(BAR_AND_STEM, 0), noisy(other, 1))
    assert found.rhat["log_joint"] < 1.01 and found.disagreement == pytest.approx(1)
    assert not found.mixed and "stuck" in found.sentence


def test_frozen_chains_have_no_rhat_and_no_ess():
    found = diagnosis(*[lambda step: (THREE, 1.0)] * 2)
    assert "R-hat is undefined" in found.sentence
    assert set(found.rhat.values()) == set(found.ess.values()) == {None}


def test_shares_leave_out_the_warm_up_and_tell_orders_apart():
    def chain(step):
        return THREE if step <= 100 else BAR_AND_STEM if step % 4 else BAR_AND_STEM[::-1], float(step == 333)

    found = diagnosis(chain, chain)
    inside = tee()[1].space.share
    first, second, *_ = sorted(found.programs, key=lambda each: -each.share)
    assert (first.share, second.share, first.at[0]) == pytest.approx((0.75 * inside, 0.25 * inside, 333))
    assert found.disagreement == 0 and found.parts[0].share == pytest.approx(inside)


def test_chains_that_divide_their_time_differently_do_not_agree():
    def mostly(usual, rare, seed):
        rng = np.random.default_rng(seed)
        return lambda step: (rare if rng.random() < 0.2 else usual, rng.normal())

    found = diagnosis(mostly(BAR_AND_STEM, HOOK_AND_ARM, 0), mostly(HOOK_AND_ARM, BAR_AND_STEM, 1))
    assert found.rhat["log_joint"] < 1.01 and not found.mixed and "visits of two" in found.sentence


def test_too_little_is_not_judged():
    assert "Too few" in diagnosis(noisy(THREE, 0), noisy(THREE, 1), length=5).sentence
    assert "One chain" in diagnosis(noisy(THREE, 0)).sentence
