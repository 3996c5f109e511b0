import numpy as np
import pytest

from gns_studio.inference.mcmc.diagnostics import diagnose
from gns_studio.inference.mcmc.kinds import Move, Ratio
from gns_studio.inference.mcmc.rewrites import covering_of
from gns_studio.inference.mcmc.run import Recorder
from gns_studio.inference.mcmc.steps import Step
from gns_studio.inference.mcmc.target import Joint, State
from gns_studio.inference.mcmc.visits import Looks
from tests.inference.mcmc.toy import toy

BAR_AND_STEM, HOOK_AND_ARM, THREE = [(1, 2), (4,)], [(1, 4), (2,)], [(1,), (2,), (4,)]


def diagnosis(*chains, length=500):
    """Each chain is a function from the step to the walks that it holds and their log joint."""
    small = toy("tee")

    def state(walks, log_joint):
        strokes = tuple(map(small.target.shapes.fitted, walks))
        return State(strokes, walks, covering_of(walks), (), Joint(log_joint, 0, 0, 0, 0, 0))

    recorder = Recorder([state(*chain(0)) for chain in chains])
    for step in range(1, length + 1):
        recorder.add([Step(Move.JUMP, state(*chain(step)), Ratio(*[0] * 8), True) for chain in chains])
    return diagnose(recorder.run(), Looks(small.graph, ()))


def noisy(walks, seed, mean=0):
    rng = np.random.default_rng(seed)
    return lambda step: (walks, rng.normal(mean))


def test_independent_draws_have_mixed_and_a_constant_count_is_named():
    found = diagnosis(noisy(THREE, 0), noisy(THREE, 1))
    assert found.mixed and found.rhat["log_joint"] < 1.01 and found.ess["log_joint"] == pytest.approx(800, rel=0.25)
    assert found.rhat["stroke_count"] is found.ess["stroke_count"] is None and "same number" in found.sentence


def test_chains_at_different_levels_have_not():
    found = diagnosis(noisy(THREE, 0), noisy(THREE, 1, mean=2))
    assert not found.mixed and found.rhat["log_joint"] > 1.3 and "more steps" in found.sentence


@pytest.mark.parametrize("other", [HOOK_AND_ARM, THREE])
def test_chains_stuck_apart_fail_though_their_log_joints_agree(other):
    found = diagnosis(noisy(BAR_AND_STEM, 0), noisy(other, 1))
    assert found.rhat["log_joint"] < 1.01 and found.disagreement == pytest.approx(1)
    assert not found.mixed and "stuck" in found.sentence


def test_frozen_chains_have_no_rhat_and_no_ess():
    found = diagnosis(*[lambda step: (THREE, 1.0)] * 2)
    assert not found.mixed and "No chain has moved" in found.sentence
    assert set(found.rhat.values()) == set(found.ess.values()) == {None}


def test_shares_leave_out_the_warm_up_and_tell_orders_apart():
    def chain(step):
        return THREE if step <= 100 else BAR_AND_STEM if step % 4 else BAR_AND_STEM[::-1], float(step == 333)

    found = diagnosis(chain, chain)
    assert [each.share for each in found.programs] == pytest.approx([0.75, 0.25]) and found.programs[0].at[0] == 333
    assert found.disagreement == 0


def test_too_little_is_not_judged():
    assert "Too few" in diagnosis(noisy(THREE, 0), noisy(THREE, 1), length=5).sentence
    assert "One chain" in diagnosis(noisy(THREE, 0)).sentence
