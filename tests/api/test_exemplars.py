from dataclasses import replace

import numpy as np
import pytest
from scipy.spatial.distance import cdist

import gns_studio
from gns_studio.core.geometry import FRAME
from gns_studio.core.pen import Pen
from gns_studio.core.render import bitmap
from gns_studio.core.spline import Stroke, minimal_spline
from gns_studio.errors import InputError
from gns_studio.model.exemplars import tokens_of
from gns_studio.settings import MAX_VARIABILITY
from tests.support import LOLLIPOP, TEE, line


def fine(paths):
    """With a control point every few pixels, as a parse has, so that nothing but the model keeps a line straight."""
    return tuple(Stroke(path[np.linspace(0, len(path) - 1, len(path) // 4 + 2).astype(int)]) for path in paths)


def controls(strokes):
    return np.concatenate([stroke.controls for stroke in strokes])


def test_an_exemplar_depends_on_the_seed_and_its_index_and_morphs_with_variability(model):
    concept = fine(TEE)

    def moves(n, variability, seed=0):
        tokens = tokens_of(model, [concept], [1], n, variability, seed)
        return np.array([controls(each.strokes) - controls(concept) for each in tokens])

    assert np.array_equal(moves(3, 1), moves(9, 1)[:3])
    assert np.abs(moves(3, 1) - moves(3, 1, seed=1)).mean() > 1
    assert np.allclose(moves(9, 0.1), 2 * moves(9, 0.05), atol=0.125)  # The stretch is exponential in it.
    assert not moves(9, 0).any()


def test_types_are_chosen_by_their_weights(model):
    types = [fine(TEE[:1]), fine(TEE), fine(TEE + TEE[:1])]
    tokens = tokens_of(model, types, [3, 0, 1], 400, 1, 0)
    assert all(len(each.strokes) == each.parse + 1 for each in tokens)
    assert np.bincount([each.parse for each in tokens]) == pytest.approx([300, 0, 100], rel=0.25)


def test_joins_hold_and_loops_stay_closed_while_a_loose_stroke_wanders(model):
    concept = (*map(minimal_spline, LOLLIPOP), minimal_spline(line(64, 86, 84, 86)))
    tokens = [[stroke.curve for stroke in each.strokes] for each in tokens_of(model, [concept], [1], 60, 1.5, 0)]
    assert max(cdist(stem[:1], loop).min() for loop, stem, _ in tokens) < 3
    assert max(np.linalg.norm(loop[0] - loop[-1]) for loop, _, _ in tokens) < 4.8  # The type's own is 3.6.
    assert np.std([np.linalg.norm(stem[-1] - loose[0]) for _, stem, loose in tokens]) > 1.5


def test_lines_stay_straight_and_dots_stay_dots(model):
    concept = (*fine([line(20, 60, 85, 60)]), Stroke(np.array([[50.0, 30], [52, 30], [52, 32]])))
    bows, slopes = [], []
    for token in tokens_of(model, [concept], [1], 60, 1, 0):
        bar, dot = token.strokes
        slope, height = np.polyfit(*bar.curve.T, 1)
        bows.append(np.abs(bar.curve[:, 1] - slope * bar.curve[:, 0] - height).max())
        slopes.append(slope)
        steps = np.diff(dot.controls, axis=0)  # A token that would leave the page is shrunk whole.
        assert steps == pytest.approx(min(steps[0, 0], 2) * np.eye(2)) and steps[0, 0] > 1
    assert np.mean(bows) < 1
    assert 0.01 < np.std(slopes) < 0.08


def test_a_tilt_and_a_wobble_are_partly_undone_and_size_varies_as_peoples_does(model):
    x = np.linspace(22, 82, 13)
    bar = Stroke(np.column_stack([x, 50 + 0.12 * (x - 52) + 1.5 * np.cos((x - 52) / 4)]))
    curves = [each.strokes[0].curve for each in tokens_of(model, [(bar,)], [1], 200, 1, 0)]

    def wobble(curve):
        return np.std(curve[:, 1] - np.polyval(np.polyfit(*curve.T, 1), curve[:, 0]))

    tilted = tokens_of(model, [fine([line(22, 46, 82, 54)])], [1], 200, 1, 0)
    assert 0.04 < np.median([np.polyfit(*each.strokes[0].curve.T, 1)[0] for each in tilted]) < 0.9 * 8 / 60
    assert np.median(list(map(wobble, curves))) < wobble(bar.curve)
    assert 0.15 < np.std([np.log(np.ptp(each[:, 0])) for each in curves]) < 0.45


def test_a_token_that_shrinks_is_not_flattened_by_its_noise(model):
    wide = replace(model, tokens=replace(model.tokens, size=0.6, linear=0))
    spans = [np.ptp(controls(each.strokes), axis=0) for each in tokens_of(wide, [fine(TEE)], [1], 400, 1, 0)]
    shapes = np.log([width / height for width, height in sorted(spans, key=np.prod)])
    assert shapes[:80].std() < 1.3 * shapes[160:240].std()


def test_two_dots_stay_two(model):
    concept = (Stroke(np.array([[45.0, 30]])), Stroke(np.array([[58.0, 30]])), *fine([line(20, 60, 85, 60)]))
    tokens = tokens_of(model, [concept], [1], 200, 1, 0)
    assert min(np.linalg.norm(each.strokes[0].curve - each.strokes[1].curve) for each in tokens) > 6


def test_ink_stays_on_the_page(model):
    large = tokens_of(model, [fine([line(5, 5, 99, 5, 99, 99, 5, 99)])], [1], 50, MAX_VARIABILITY, 0)
    astray = tokens_of(model, [fine([line(60, 50, 130, 50)])], [1], 5, 0, 0)
    points = np.concatenate([each.strokes[0].curve for each in large + astray])
    assert 1 < points.min() < 3
    assert 101 < points.max() < 103


@pytest.mark.parametrize("bad", [{"n": 0}, {"variability": float("nan")}, {"variability": 9}, {"seed": -1}])
def test_bad_settings_are_refused(bad):
    with pytest.raises(InputError, match="must be"):
        gns_studio.exemplars(gns_studio.Drawing(TEE), **bad)


def test_any_pen_lays_its_width_of_ink_where_the_models_does():
    ink = 1 - Pen(FRAME, 210, 6.0).brightness([line(20, 40, 80, 40)]) / 255
    assert ink.sum() == pytest.approx(120 * 6 + np.pi * 3**2, rel=0.01)
    assert (ink.sum(1) @ np.arange(210)) / ink.sum() == pytest.approx(80.5)
    scaled = Pen(FRAME, 210).brightness(LOLLIPOP).reshape(105, 2, 105, 2).mean((1, 3)) < 128
    assert (scaled & bitmap(LOLLIPOP)).sum() / (scaled | bitmap(LOLLIPOP)).sum() > 0.85
