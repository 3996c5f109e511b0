from dataclasses import replace

import numpy as np
import pytest
from scipy.spatial import KDTree

from gns_studio.core.geometry import Drawing, Transform, resample
from gns_studio.io.sessions.items import Character
from gns_studio.plot.scene import drawn_paths, scene_of
from tests.support import CROSS


@pytest.mark.parametrize("index", [0, 1], ids=["drawing", "picture"])
def test_a_parse_lies_on_the_ink(items, index):
    picture = scene_of(items[index]).picture([stroke.curve for stroke in items[index].program.strokes])
    ink = KDTree(np.concatenate([resample(path, 0.005) for path in picture.ink]))
    assert ink.query(np.concatenate(picture.strokes))[0].max() < 0.03


def test_strokes_drawn_in_a_pictures_pixels_come_back_in_the_models_frame(items):
    cross, to_source = items[1], Transform(12.0, (300.0, 40.0))
    parsed = replace(cross.parsed, result=replace(cross.parsed.result, to_source=to_source))
    photo = replace(cross, parsed=parsed, drawing=Drawing(CROSS).transformed(to_source))
    assert drawn_paths(cross) == ()
    assert np.concatenate(drawn_paths(photo)) == pytest.approx(np.concatenate(CROSS))
    assert np.concatenate(scene_of(photo).ink) == pytest.approx(np.concatenate(scene_of(cross).ink))


def test_a_lone_dot_from_an_unknown_pen_is_centred():
    assert scene_of(Character("Dot", drawing=Drawing([[(3, 4)]]))).ink[0].tolist() == [[0.5, 0.5]]
