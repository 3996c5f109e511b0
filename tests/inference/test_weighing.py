import numpy as np
import pytest
from scipy.integrate import trapezoid

from gns_studio.inference.agreement import Outline, overlap
from gns_studio.inference.parse import SLACK, Program, best_parses
from gns_studio.inference.refine import hessian, refine
from gns_studio.ink.render import bitmap
from gns_studio.ink.spline import Stroke, minimal_spline
from gns_studio.model.calibration import Calibration
from gns_studio.model.image import log_likelihood
from tests.support import LOLLIPOP, TEE, line


def program(paths, log_prior, held=0.0):
    strokes = tuple(map(minimal_spline, paths))
    return Program(strokes, strokes, (), log_prior, -10.0, 0.0, np.array([held]), 1.0)


@pytest.mark.parametrize(
    ("other", "same_strokes", "same_program"),
    [
        ([path + (5.9, 0) for path in TEE], True, True),
        ([*TEE, line(5, 5, 5, 12)], True, True),
        ([path + (6.1, 0) for path in TEE], False, False),
        (TEE[::-1], True, False),
        ([TEE[0], TEE[1][::-1]], True, False),
        ([TEE[0], TEE[0]], False, False),
        (TEE[:1], False, False),
    ],
)
def test_agreement(other, same_strokes, same_program):
    assert Outline.of(TEE).same_strokes(Outline.of(other)) == same_strokes
    assert Outline.of(TEE).same_program(Outline.of(other)) == same_program


def test_lookalikes_pool_their_mass_and_can_overtake():
    twins = [program(TEE, np.log(0.3)), program([path + 1 for path in TEE], np.log(0.25))]
    parses = best_parses([program(TEE[::-1], np.log(0.45)), *twins], Calibration(), 5)
    assert [parse.weight for parse in parses] == pytest.approx([0.55, 0.45])
    assert parses[0].strokes is twins[0].strokes
    assert sum(parses[0].terms) - sum(parses[1].terms) == pytest.approx(np.log(0.55 / 0.45))


def test_the_volume_term_is_the_gaussian_integral():
    x = np.linspace(-30, 30, 6001)
    integral = trapezoid(np.exp(-0.5 * (0.1 * 7 * x**2 + (x / SLACK) ** 2)), x)
    assert program(TEE, 0, held=7).weighed(Calibration(beta=0.1)).volume == pytest.approx(np.log(integral))


def test_the_hessian_predicts_what_a_nudge_costs():
    image, rng = bitmap(LOLLIPOP), np.random.default_rng(0)
    ring, stem = refine(list(map(minimal_spline, LOLLIPOP)), image)
    nudges = rng.normal(0, 0.5, (200, *ring.controls.shape))
    nudged = [log_likelihood([Stroke(ring.controls + nudge), stem], image) for nudge in nudges]
    costs = log_likelihood([ring, stem], image) - np.array(nudged)
    predicted = np.array([nudge.ravel() @ hessian(ring) @ nudge.ravel() / 2 for nudge in nudges])
    assert costs.mean() == pytest.approx(predicted.mean(), rel=0.35)
    assert np.corrcoef(costs, predicted)[0, 1] > 0.7


def test_refinement_pulls_strokes_onto_the_ink():
    image = bitmap(LOLLIPOP)
    rng = np.random.default_rng(0)
    rough = [Stroke(each.controls + rng.normal(0, 1.5, each.controls.shape)) for each in map(minimal_spline, LOLLIPOP)]
    refined = refine(rough, image)
    before, after = (overlap(bitmap([stroke.curve for stroke in each]), image) for each in (rough, refined))
    assert before < 0.8 and after > 0.88
    assert log_likelihood(refined, image) > log_likelihood(rough, image)
