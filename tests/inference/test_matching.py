import numpy as np
import pytest
from scipy.spatial.distance import cdist

from gns_studio.inference.matching.bending import company
from gns_studio.inference.matching.refit import Refit
from gns_studio.inference.matching.results import Glyph
from gns_studio.inference.matching.scores import SCORERS, Pair
from gns_studio.inference.matching.shape import Shape
from gns_studio.ink.render import bitmap
from gns_studio.ink.spline import basis, minimal_spline
from tests.support import BAR, CROSS, LOLLIPOP, TEE, line

DOT = [np.array([[52.0, 52.0]])]


def glyph(paths):
    return Glyph(bitmap(paths), tuple(minimal_spline(path, 0.3) for path in paths), 0.0)


def shape(paths):
    return Shape.of(glyph(paths).strokes)


def warped(paths):
    return [(path - 52) @ [[0.8, 0.15], [-0.1, 1.1]] + 50 + 3 * np.sin(path[:, ::-1] / 15) for path in paths]


def plain_round(source, target, token, matcher, sigma):
    """One round of a refit, with dense matrices and the true exponential."""
    how, beads = matcher.annealing, source.beads_of(token)
    weights = np.zeros((len(source.firsts), len(token) + 5))
    np.put_along_axis(weights, source.firsts[:, None] + np.arange(5), source.weights, 1)
    weights = weights[:, : len(token)]
    cosines = beads[2:4].T @ target.beads[2:4]
    near = np.exp(-(cdist(beads[:2].T, target.beads[:2].T) ** 2) / 2 / sigma**2 + 2 * how.alignment * (cosines**2 - 1))
    shares = 1 / (near @ target.beads[4] + how.floor * sigma)[:, None] + 1 / (beads[4] @ near + how.floor * sigma)
    ties = how.pull / sigma**2 * np.outer(beads[4], target.beads[4]) * near * shares
    system = np.linalg.inv(matcher.scales.covariance(source.strokes)) + weights.T * ties.sum(1) @ weights
    pull = ties @ target.beads[:2].T - ties.sum(1)[:, None] * source.beads[:2].T
    return source.controls + np.linalg.solve(system, weights.T @ pull)


def test_the_kernel_agrees_with_the_plain_formula(model):
    source, target, how = shape(LOLLIPOP), shape(warped(LOLLIPOP)), model.matcher.annealing
    token = (source.controls - source.centre) * (target.spread + 2) / (source.spread + 2) + target.centre
    for sigma in np.geomspace(how.first_sigma, how.last_sigma, 16):
        token = plain_round(source, target, token, model.matcher, sigma)
    assert np.abs(token - source.controls).max() > 3
    np.testing.assert_allclose(Refit.of(source, target, model.matcher).token, token, atol=0.3)


def test_beads_lie_evenly_on_the_curve_and_a_retraced_line_counts_once():
    ring = shape(LOLLIPOP[:1])
    curve = basis(len(ring.controls), 3000) @ ring.controls
    assert cdist(ring.beads[:2].T, curve).min(1).max() < 0.1
    np.testing.assert_allclose(np.hypot(*np.diff(ring.beads[:2])), 3, atol=0.3)
    np.testing.assert_allclose(company(ring.beads, ring.beads, 3.0, 1.5)[0][3:-3], 1, atol=0.15)
    assert shape(BAR * 2).length == pytest.approx(shape(BAR).length)


def test_a_refit_lands_on_the_query_and_marks_what_either_lacks(model):
    query = warped(LOLLIPOP)
    fit = Pair(glyph(LOLLIPOP), glyph(query), model.matcher).forward.shown()
    ink = np.concatenate(query)
    before, after = (
        cdist(np.concatenate([s.curve for s in each]), ink).min(1).mean() for each in (fit.start, fit.token)
    )
    assert after < 0.8 < before and not (len(fit.spare) or len(fit.missed))
    pair = Pair(glyph(LOLLIPOP), glyph([*LOLLIPOP, line(80, 70, 95, 70)]), model.matcher)
    for marks in (pair.forward.shown().missed, pair.backward.shown().spare):
        assert len(marks) and marks[:, 0].min() > 65


@pytest.mark.parametrize("score", SCORERS)
def test_every_score_prefers_the_same_character_and_takes_a_dot(model, score):
    characters = [TEE, CROSS, LOLLIPOP, BAR, DOT]
    for index, paths in enumerate(characters):
        query = glyph(warped(paths))
        scores = SCORERS[score]([Pair(glyph(each), query, model.matcher) for each in characters])
        assert np.isfinite(scores).all() and np.argmax(scores) == index


def test_the_learned_score_ignores_size_place_order_direction_and_which_is_the_query(model):
    example, query = glyph(TEE), glyph(warped(TEE))
    moved = glyph([path[::-1] / 2 + 5 for path in TEE[::-1]])
    pairs = [Pair(*two, model.matcher) for two in ((example, query), (query, example), (moved, query))]
    scores = SCORERS["learned"](pairs)
    assert scores[1] == pytest.approx(scores[0], abs=1e-4) and scores[2] == pytest.approx(scores[0], abs=0.7)
