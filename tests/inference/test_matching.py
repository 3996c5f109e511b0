from dataclasses import replace

import numpy as np
import pytest
from scipy.spatial.distance import cdist

from benchmarks import plain_torch
from gns_studio.core.render import bitmap
from gns_studio.core.spline import minimal_spline
from gns_studio.core.spline_kernels import basis
from gns_studio.inference.matching.bending import company
from gns_studio.inference.matching.refit import Refit
from gns_studio.inference.matching.results import Glyph
from gns_studio.inference.matching.scores import SCORERS, Pair
from gns_studio.inference.matching.shape import Shape
from gns_studio.settings import Score
from tests.support import BAR, CROSS, LOLLIPOP, TEE, line

DOT = [np.array([[52.0, 52.0]])]


def glyph(paths):
    return Glyph(bitmap(paths), tuple(minimal_spline(path, 0.3) for path in paths), -40.0)


def shape(paths):
    return Shape.of(glyph(paths).strokes)


def warped(paths):
    return [(path - 52) @ [[0.8, 0.15], [-0.1, 1.1]] + 50 + 3 * np.sin(path[:, ::-1] / 15) for path in paths]


def test_the_kernel_agrees_with_the_plain_formula(model):
    source, target = shape(LOLLIPOP), shape(warped(LOLLIPOP))
    token = plain_torch.refit(source, target, model.matcher)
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
    fit = Pair(glyph(LOLLIPOP), glyph(query), model).forward.shown()
    ink = np.concatenate(query)
    before, after = (
        cdist(np.concatenate([s.curve for s in each]), ink).min(1).mean() for each in (fit.start, fit.token)
    )
    assert after < 0.8 < before and not (len(fit.spare) or len(fit.missed))
    pair = Pair(glyph(LOLLIPOP), glyph([*LOLLIPOP, line(80, 70, 95, 70)]), model)
    for marks in (pair.forward.shown().missed, pair.backward.shown().spare):
        assert len(marks) and marks[:, 0].min() > 65


@pytest.mark.parametrize("score", SCORERS)
def test_every_score_prefers_the_same_character_and_takes_a_dot(model, score):
    characters = [TEE, CROSS, LOLLIPOP, BAR, DOT]
    for index, paths in enumerate(characters):
        query = glyph(warped(paths))
        scores = SCORERS[score]([Pair(glyph(each), query, model) for each in characters])
        assert np.isfinite(scores).all() and np.argmax(scores) == index


def test_the_learned_score_ignores_size_place_order_direction_and_which_is_the_query(model):
    example, query = glyph(TEE), glyph(warped(TEE))
    moved = glyph([path[::-1] / 2 + 5 for path in TEE[::-1]])
    pairs = [Pair(*two, model) for two in ((example, query), (query, example), (moved, query))]
    scores = SCORERS["learned"](pairs)
    assert scores[1] == pytest.approx(scores[0], abs=1e-4) and scores[2] == pytest.approx(scores[0], abs=0.7)


def test_the_explanation_adds_up_to_the_models_score_and_the_prior_has_a_say_in_it(model):
    pair = Pair(glyph(TEE), glyph([*warped(TEE), line(70, 80, 90, 80)]), model)
    rarer = replace(pair, example=replace(pair.example, log_prior=-120.0))
    fit, scores = pair.shown(Score.MODEL), SCORERS["model"]([pair, rarer])
    assert scores[0] == pytest.approx(np.log(80 / (fit.bending + fit.unmatched))) and fit.alone == 80
    assert scores[1] - scores[0] == pytest.approx(np.log(2))
    assert fit.unmatched > 3 * Pair(glyph(TEE), glyph(warped(TEE)), model).shown(Score.MODEL).unmatched
    assert pair.shown(Score.LEARNED).alone is None
