from collections import Counter
from functools import cache

import numpy as np
import pytest

from gns_studio.inference.mcmc import moves, steps
from gns_studio.inference.mcmc.arranging import Arranger
from gns_studio.inference.mcmc.kinds import MOVES, Move
from gns_studio.inference.mcmc.moves import Proposer
from gns_studio.inference.mcmc.rewrites import covering_of
from gns_studio.inference.mcmc.steps import log_ratio, take_steps
from gns_studio.inference.parse import SLACK
from tests.inference.mcmc.toy import EDGES, toy

STEPS, TOLERANCE = 3000, 0.06
FEATURES = (len, covering_of, lambda walks: sum(map(len, walks)), lambda walks: walks[0][0], lambda walks: walks[-1])


@pytest.fixture
def equal_shares(monkeypatch):
    """So that the rare moves get their share of these short runs."""
    assert all(moves._SHARES[move] == moves._SHARES[move.inverse] for move in MOVES)
    monkeypatch.setattr(moves, "_SHARES", dict.fromkeys(MOVES, 1))


@cache
def posterior(name):
    return toy(name).posterior()


def fitted(target, walks):
    return target.score([tuple(map(target.shapes.fitted, walks))], [None])[0]


def widest_gap(name):
    """Between the share of visits and the true chance, over every value of every feature."""
    small, exact = toy(name), posterior(name)
    pool = [covering_of(walks) for walks, _ in Counter(exact).most_common(20)]
    states, visits = [fitted(small.target, small.coverings[-1])] * 4, Counter()
    for rounds in take_steps(small.target, Proposer(small.target, pool), states, 0, range(STEPS)):
        for taken in rounds:
            states = [step.proposal if step.accepted else state for step, state in zip(taken, states, strict=True)]
            visits.update(state.walks for state in states)
    assert visits.keys() <= exact.keys()
    gaps = Counter()
    for walks, chance in exact.items():
        for feature in FEATURES:
            gaps[feature, feature(walks)] += chance - visits[walks] / visits.total()
    return max(map(abs, gaps.values()))


@pytest.mark.parametrize("name", EDGES)
def test_long_chains_match_the_posterior_found_by_enumeration(name, equal_shares):
    assert widest_gap(name) < TOLERANCE


@pytest.mark.parametrize("term", ["choice", "shapes"])
def test_they_do_not_if_a_proposal_term_is_dropped(term, equal_shares, monkeypatch):
    monkeypatch.setattr(steps, "log_ratio", lambda *parts: log_ratio(*parts)._replace(**{term: 0.0}))
    assert widest_gap("tee") > 2 * TOLERANCE


@pytest.mark.parametrize("move", MOVES)
def test_each_moves_reverse_restores_the_state(move):
    """Control points are drawn afresh, so of those it is the density that must agree."""
    rng, tried = np.random.default_rng(0), 0
    for name in ("tee", "loop with a tail"):
        small = toy(name)
        proposer = Proposer(small.target, small.coverings[::12])
        for covering in small.coverings[::12]:
            state = fitted(small.target, covering)
            if (there := proposer.propose(move, state, rng)) is None:
                continue
            (proposed,) = small.target.score([there.strokes], [state])
            backs = (proposer.propose(move.inverse, proposed, rng) for _ in range(20_000))
            back = next(each for each in backs if each and tuple(p.walk for p in each.strokes) == state.walks)
            assert (back.log_forward, back.log_backward) == pytest.approx((there.log_backward, there.log_forward))
            restored = [small.target.shapes.place(each.walk, each.stroke.controls) for each in state.strokes]
            (again,) = small.target.score([tuple(restored)], [proposed])
            np.testing.assert_allclose(
                log_ratio(proposed, back, again), np.negative(log_ratio(state, there, proposed)), atol=1e-9
            )
            tried += 1
    assert tried >= 3


@pytest.mark.parametrize("move", [move for move in MOVES if move.restructures])
def test_a_move_is_made_as_often_as_it_claims(move):
    small, rng = toy("loop with a tail"), np.random.default_rng(0)
    proposer = Proposer(small.target, small.coverings[::20])
    covering = max(
        small.coverings[::20] if move is Move.JUMP else small.coverings,
        key=lambda each: len(proposer.options(move, each)),
    )
    state = fitted(small.target, covering)
    proposals = [proposer.propose(move, state, rng) for _ in range(1000)]
    made = Counter((tuple(each.walk for each in p.strokes), round(p.log_forward, 9)) for p in proposals)
    for (_, log_chance), count in made.items():
        expected = 1000 * np.exp(log_chance)
        assert abs(count - expected) < 2 + 4 * np.sqrt(expected)


def test_the_chances_of_all_arrangements_sum_to_one():
    small = toy("tee")
    for covering in small.coverings[::7]:
        arranger = Arranger([(3, 0), (4,)], covering)
        made = {tuple(arranger.sample(np.random.default_rng(seed))) for seed in range(600)}
        assert sum(np.exp(arranger.log_prob(walks)) for walks in made) == pytest.approx(1, abs=0.03)


@pytest.mark.parametrize("name", EDGES)
def test_local_moves_alone_reach_every_covering_and_no_other(name):
    small = toy(name)
    proposer, reached = Proposer(small.target, []), [small.coverings[0]]
    for covering in reached:
        for move in (move for move in MOVES if move.restructures):
            reached += proposer.options(move, covering).keys() - set(reached)
    assert sorted(reached) == sorted(small.coverings)


def test_nudges_sample_the_control_points_of_the_target():
    small, rng = toy("line"), np.random.default_rng(0)
    state, strays = fitted(small.target, [(0, 2)]), []
    for rounds in take_steps(small.target, Proposer(small.target, [], [Move.NUDGE]), [state], 0, range(2000)):
        for (step,) in rounds:
            state = step.proposal if step.accepted else state
            strays.append(state.joint.tie)
    centre = small.target.shapes.fitted((0, 2)).stroke.controls
    drawn = [small.target.shapes.place((0, 2), centre + SLACK * rng.normal(size=centre.shape)) for _ in range(3000)]
    joints = [each.joint for each in small.target.score([(each,) for each in drawn], [None] * len(drawn))]
    weights = np.exp([joint.prior + joint.image for joint in joints])
    assert np.mean(strays) == pytest.approx(np.average([joint.tie for joint in joints], weights=weights), rel=0.1)
