from collections import Counter

import numpy as np
import pytest
import torch

from gns_studio.core.framing import frame_drawing
from gns_studio.domains.characters.training.proposal import Example, log_probs
from gns_studio.inference.policy import Policy, actions_of
from gns_studio.inference.skeleton import skeleton_graph
from gns_studio.inference.survey import survey
from gns_studio.io.examples import example_drawings
from gns_studio.model.proposal import Proposal
from gns_studio.model.tensor_file import loaded
from tests.inference.enumeration import SMALL, every_covering, posterior_of

START = np.zeros(0, np.int64)


@pytest.mark.parametrize("name", SMALL)
def test_it_is_a_distribution_that_draws_as_it_scores_and_knows_its_likeliest(name):
    posterior, rng = posterior_of(name), np.random.default_rng(0)
    policy = posterior.policy
    chances = Counter({each: np.exp(policy.log_probs(each).sum()) for each in every_covering(posterior.graph)})
    assert chances.total() == pytest.approx(1)
    drawn = Counter(policy.grow(START, rng)[0] for _ in range(2000))
    assert drawn.keys() <= chances.keys() and max(abs(drawn[each] / 2000 - chances[each]) for each in drawn) < 0.035
    assert policy.likeliest(24)[:3] == [each for each, _ in chances.most_common(3)]


@pytest.mark.parametrize(("count", "least", "power"), [(4, 1e-9, 1.0), (1000, 0.05, 0.7)])
def test_draws_without_replacement_stand_for_all_programs(count, least, power):
    policy, rng, totals = posterior_of("tee").policy, np.random.default_rng(0), Counter()
    for _ in range(600):
        drawn = policy.sample(count, least, rng, power)
        assert len(drawn) <= count
        totals.update({program: np.exp(-log_chance) / 600 for program, log_chance in drawn.items()})
    chances = {program: np.exp(policy.log_probs(program, power).sum()) for program in totals}
    assert sum(chances[each] * totals[each] for each in totals) == pytest.approx(1, abs=0.01)
    assert [totals[each] for each in policy.likeliest(5)] == pytest.approx([1] * 5, abs=0.25)


def test_orders_keep_the_parts():
    posterior = posterior_of("dotted equals")
    (best,) = posterior.policy.likeliest(1)
    orders = posterior.policy.orders(best, 100)
    assert len(set(orders)) == len(orders) == 6 * 2 * 2 and set(map(posterior.parts, orders)) == {posterior.parts(best)}


def test_the_kernels_give_the_probabilities_that_training_maximises(model):
    rng, examples, expected = np.random.default_rng(0), [], []
    for drawing in example_drawings().values():
        graph = skeleton_graph(image := frame_drawing(drawing).image)
        for program, own in (Policy(model.proposal, graph, image).grow(START, rng) for _ in range(3)):
            examples.append(Example(survey(graph, image), actions_of(program), np.ones(len(graph.origins), np.int64)))
            expected.append(own.sum())
    with torch.no_grad():
        assert log_probs(loaded(Proposal, model.proposal).eval(), examples) == pytest.approx(expected, abs=0.01)
