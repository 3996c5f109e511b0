import numpy as np
import pytest

from gns_studio.core.geometry import FRAME, length
from gns_studio.plot.picture import Picture, View, in_lanes
from tests.support import TEE, line


def test_a_replay_draws_the_strokes_in_turn():
    picture = Picture(View.of(FRAME).scaled(TEE))
    first, second = picture.stroke_ends
    assert picture.until(0) == []
    assert len(picture.until(first)) == 1
    whole, part = picture.until(second - 0.1)
    assert length(whole) == pytest.approx(60 / 105) and length(part) == pytest.approx(60 / 105 - 0.1)


def test_the_passes_of_a_retrace_are_shown_apart_and_other_lines_stay():
    paths = [line(50, 10, 50, 90, 50, 10), line(10, 10, 30, 90, 45, 10)]
    retrace, vee = map(in_lanes, View(50, 50, 100).scaled(paths))
    quarter = len(retrace) // 4
    assert abs(retrace[quarter, 0] - retrace[-quarter, 0]) > 0.02
    assert abs(vee[:, 1].max() - 0.9) < 0.01 and np.abs(vee[0] - 0.1).max() < 1e-9
