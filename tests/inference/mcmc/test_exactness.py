from collections import Counter

import numpy as np
import pytest

from gns_studio.inference.mcmc import moves, steps
from gns_studio.inference.mcmc.moves import Proposal, propose
from gns_studio.inference.mcmc.steps import take_steps
from gns_studio.inference.move_kinds import MOVES, Move, State
from gns_studio.model.joint import Calibration
from tests.inference.enumeration import SMALL, exact, posterior_of

STEPS, TOLERANCE = 3000, 0.05
FEATURES = (len, tuple, lambda walks: sum(map(len, walks)), lambda walks: walks[0][0], lambda walks: walks[-1])
BROAD = Calibration(beta=0.01, prior_temperature=6, per_stroke=0.5, habit=0.5)
"""Far from the proposal, so that the ratio has work to do."""


@pytest.fixture
def equal_shares(monkeypatch):
    """So that the rare moves get their share of these short runs."""
    assert all(moves._SHARES[move] == moves._SHARES[move.inverse] for move in MOVES)
    monkeypatch.setattr(moves, "_SHARES", dict.fromkeys(MOVES, 1))


def widest_gap(name):
    """Between the share of visits and the true chance, over every value of every feature."""
    posterior, chances = posterior_of(name, BROAD), exact(name, BROAD)
    worst = min(chances, key=chances.get)
    states, visits = [State(worst, *posterior.log_joint([worst]))] * 4, Counter()
    for taken in take_steps(posterior, states, MOVES, 0, range(STEPS)):
        states = [step.proposal if step.accepted else state for step, state in zip(taken, states, strict=True)]
        visits.update(state.program for state in states)
    assert visits.keys() <= chances.keys()
    gaps = Counter()
    for walks, chance in chances.items():
        for feature in FEATURES:
            gaps[feature, feature(walks)] += chance - visits[walks] / visits.total()
    return max(map(abs, gaps.values()))


@pytest.mark.parametrize("name", SMALL)
def test_long_chains_match_the_posterior_found_by_enumeration(name, equal_shares):
    assert widest_gap(name) < TOLERANCE


def test_they_do_not_if_the_proposals_odds_are_dropped(equal_shares, monkeypatch):
    def careless(*arguments):
        proposal = propose(*arguments)
        return proposal and Proposal(proposal.program)

    monkeypatch.setattr(steps, "propose", careless)
    assert widest_gap("dotted equals") > 2 * TOLERANCE


@pytest.mark.parametrize("move", [Move.REGROW, Move.SPLIT, Move.MERGE])
def test_a_move_is_made_as_often_as_it_claims_and_so_is_the_way_back(move, monkeypatch):
    monkeypatch.setattr(moves, "_POWERS", (0.7,))
    posterior, rng, checked = posterior_of("tee"), np.random.default_rng(0), 0

    def made_from(program, kind):
        proposals = Counter(propose(kind, program, posterior, rng) for _ in range(1500))
        return {each.program: (each, count) for each, count in proposals.items() if each and each.program != program}

    likely = [each for each, _ in Counter(exact("tee")).most_common(40)]
    for program in [each for each in likely if propose(move, each, posterior, rng)][:3]:
        for there, count in sorted(made_from(program, move).values(), key=lambda each: -each[1])[:3]:
            back, returns = made_from(there.program, move.inverse).get(program, (None, 0))
            for times, log_chance in ((count, there.log_forward), (returns, there.log_reverse)):
                assert abs(times - 1500 * np.exp(log_chance)) < 2 + 4 * np.sqrt(1500 * np.exp(log_chance))
            assert back is None or back[1:] == pytest.approx(there[:0:-1])
            checked += 1
    assert checked >= 3
