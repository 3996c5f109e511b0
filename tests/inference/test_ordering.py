from itertools import permutations, product

import numpy as np
import pytest

from gns_studio.inference.ordering import EXACT_BEAM, best_orders
from gns_studio.inference.search import finish
from gns_studio.ink.spline import Stroke


def random_strokes(count, seed=0):
    rng = np.random.default_rng(seed)
    return [
        Stroke(np.linspace(*rng.uniform(0, 45, (2, 2)) + [[10], [55]], 3) + rng.normal(0, 4, (3, 2)))
        for _ in range(count)
    ]


def arranged(strokes, steps):
    return tuple(strokes[index].reversed() if back else strokes[index] for index, back in steps)


@pytest.mark.parametrize("count", [1, 2, 3, 4])
def test_the_best_orders_are_those_of_brute_force(model, count):
    strokes = random_strokes(count, seed=count)
    every = [
        tuple(zip(order, backs, strict=True))
        for order in permutations(range(count))
        for backs in product([False, True], repeat=count)
    ]
    scores = model.prior.score([arranged(strokes, steps) for steps in every])
    best = np.argsort(-scores)[:5]

    orders = finish(best_orders(model.prior, strokes, 5, EXACT_BEAM))

    assert [order.steps for order in orders] == [every[index] for index in best]
    np.testing.assert_allclose([order.log_prior for order in orders], scores[best], atol=0.01)


def test_the_beam_for_six_strokes_loses_nothing(model):
    strokes = random_strokes(6)
    exact, unlimited = (finish(best_orders(model.prior, strokes, 5, beam)) for beam in (EXACT_BEAM, 10**6))
    assert exact == unlimited


def test_a_narrow_beam_still_gives_whole_programs_with_true_scores(model):
    strokes = random_strokes(12)
    orders = finish(best_orders(model.prior, strokes, 3, beam=2))
    assert all(sorted(index for index, _ in order.steps) == list(range(12)) for order in orders)
    scores = model.prior.score([arranged(strokes, order.steps) for order in orders])
    np.testing.assert_allclose([order.log_prior for order in orders], scores, atol=0.01)


def test_the_order_of_dots_does_not_crowd_out_visible_differences(model):
    strokes = [*random_strokes(1), Stroke(np.array([[30.0, 15]])), Stroke(np.array([[60.0, 15]]))]
    orders = finish(best_orders(model.prior, strokes, 5, EXACT_BEAM))
    assert sorted(dict(order.steps)[0] for order in orders) == [False, True]
