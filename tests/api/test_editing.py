import numpy as np
import pytest

from gns_studio.api import editing
from gns_studio.core.render import bitmap
from gns_studio.core.spline import minimal_spline
from gns_studio.inference.agreement import overlap
from tests.support import LOLLIPOP, line

STROKES = tuple(map(minimal_spline, [line(10, 10, 50, 10), line(90, 90, 90, 60), line(50, 50, 50, 10)]))


def ends(strokes):
    return np.array([stroke.curve[[0, -1]].ravel() for stroke in strokes]).round().tolist()


def test_reverse_and_reorder_move_one_stroke_and_keep_it_selected():
    first, second, third = editing.reverse(STROKES, 1)[0]
    assert (first, third) == STROKES[::2] and second.curve == pytest.approx(STROKES[1].curve[::-1])
    assert editing.reorder(STROKES, 2, -1) == ((STROKES[0], STROKES[2], STROKES[1]), 1)


@pytest.mark.parametrize(("index", "place", "joined"), [(0, 35, [10, 10, 50, 50]), (2, 35, [50, 50, 10, 10])])
def test_a_merge_joins_the_nearest_ends_in_the_selected_strokes_direction(index, place, joined):
    merged, selected = editing.merge(STROKES, index, place)
    np.testing.assert_allclose(ends(merged), [joined, [90, 90, 90, 60]], atol=1)
    assert selected == 0


@pytest.mark.parametrize("place", [1, 40, -2])
def test_a_split_leaves_the_ink_where_it_was(place):
    loop = minimal_spline(LOLLIPOP[0], 0.1)
    pieces, _ = editing.split((loop,), 0, place % len(loop.curve))
    assert len(pieces) == 2 and overlap(bitmap([each.curve for each in pieces]), bitmap([loop.curve])) > 0.8


def test_a_drag_leaves_the_original_alone():
    dragged, _ = editing.drag(STROKES, 0, 0, np.array([3.0, 4.0]))
    assert dragged[0].controls[0].tolist() == [3, 4] and STROKES[0].controls[0, 1] == pytest.approx(10)
    assert dragged[0].curve[0, 1] < 9
