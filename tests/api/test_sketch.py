import numpy as np

from gns_studio.api.sketch import centring, on_page, with_stroke
from gns_studio.core.geometry import Drawing
from tests.support import TEE, line


def test_a_new_stroke_keeps_its_times_unless_the_others_have_none():
    stroke = Drawing(TEE[:1], [times := np.arange(len(TEE[0]), dtype=float)])
    assert [len(each) for each in with_stroke(with_stroke(None, stroke), stroke).times] == [len(times)] * 2
    assert with_stroke(Drawing(TEE), stroke).times is None


def test_a_mouse_has_no_pressure_unless_a_pen_has_drawn_too():
    mouse, pen = Drawing([[(1, 2)]]), Drawing([[(3, 4)]], pressures=[np.array([0.3])])
    assert with_stroke(mouse, mouse).pressures == ()
    assert np.concatenate(with_stroke(with_stroke(mouse, pen), mouse).pressures).tolist() == [1, 0.3, 1]


def test_a_character_that_leaves_the_page_is_shrunk_onto_it():
    np.testing.assert_array_equal(on_page(Drawing(TEE)).paths[0], TEE[0])
    (path,) = on_page(Drawing([line(-40, 50, 130, 60)])).paths
    assert path.min() > 0 and path.max() < 104


def test_a_drawing_in_any_units_is_shown_in_the_middle_of_the_page():
    path = np.array([[-3000.0, 900], [4000, 900]])
    np.testing.assert_allclose(centring(Drawing([path]))(path), [[17, 52], [87, 52]])
