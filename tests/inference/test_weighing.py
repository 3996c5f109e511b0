import numpy as np
import pytest

from gns_studio.core.geometry import FRAME
from gns_studio.core.render import bitmap
from gns_studio.core.spline import Stroke, minimal_spline
from gns_studio.inference.agreement import Outline, overlap
from gns_studio.inference.refine import hessian, refine
from gns_studio.model.likelihood import log_likelihood
from tests.support import LOLLIPOP, TEE, line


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
    degree = "program" if same_program else "parts" if same_strokes else "count" if len(other) == 2 else "none"
    assert Outline.of(TEE).agreement(Outline.of(other)) == degree


def test_the_hessian_predicts_what_a_nudge_costs():
    image, rng = bitmap(LOLLIPOP), np.random.default_rng(0)
    ring, stem = refine(list(map(minimal_spline, LOLLIPOP)), image, FRAME)
    nudges = rng.normal(0, 0.5, (200, *ring.controls.shape))
    nudged = [log_likelihood([Stroke(ring.controls + nudge), stem], image, FRAME) for nudge in nudges]
    costs = log_likelihood([ring, stem], image, FRAME) - np.array(nudged)
    predicted = np.array([nudge.ravel() @ hessian(ring) @ nudge.ravel() / 2 for nudge in nudges])
    assert costs.mean() == pytest.approx(predicted.mean(), rel=0.35)
    assert np.corrcoef(costs, predicted)[0, 1] > 0.7


def test_refinement_pulls_strokes_onto_the_ink():
    image = bitmap(LOLLIPOP)
    rng = np.random.default_rng(0)
    rough = [Stroke(each.controls + rng.normal(0, 1.5, each.controls.shape)) for each in map(minimal_spline, LOLLIPOP)]
    refined = refine(rough, image, FRAME)
    before, after = (overlap(bitmap([stroke.curve for stroke in each]), image) for each in (rough, refined))
    assert before < 0.8 and after > 0.88
    assert log_likelihood(refined, image, FRAME) > log_likelihood(rough, image, FRAME)
