import numpy as np
import pytest
from hypothesis import given, strategies as st
from PIL import Image, ImageDraw
from scipy.ndimage import label

from gns_studio.core.framing import frame_drawing
from gns_studio.core.geometry import Drawing, Transform
from gns_studio.core.render import bitmap
from gns_studio.errors import InputError
from gns_studio.io.pictures.framing import frame_picture
from tests.pictures import nearly_same
from tests.support import LOLLIPOP, TEE


@given(st.floats(0.01, 100), st.floats(-1000, 1000), st.floats(-1000, 1000))
def test_a_drawing_is_framed_alike_at_any_size_and_place(scale, x, y):
    moved = Drawing(LOLLIPOP).transformed(Transform(scale, (x, y)))
    framed, original = frame_drawing(moved), frame_drawing(Drawing(LOLLIPOP))
    assert (framed.image != original.image).sum() <= 2
    points = np.concatenate(moved.transformed(framed.to_source.inverse()).paths)
    assert np.ptp(points, axis=0).max() == pytest.approx(62)
    np.testing.assert_allclose((points.min(0) + points.max(0)) / 2, 52)


@pytest.mark.parametrize("drawing", [Drawing([[[3, 4]]]), Drawing([[[3, 4], [4, 5]]], pen_width=2)])
def test_a_dot_is_not_enlarged(drawing):
    framed = frame_drawing(drawing)
    assert 0 < framed.image.sum() < 40
    np.testing.assert_allclose(framed.to_source(np.array([52.0, 52.0])), drawing.paths[0].mean(0))


@pytest.mark.parametrize("tones", [(255, 0), (0, 255), (True, False), (0.2, 0.9)])
def test_a_two_tone_image_in_the_frame_passes_unchanged(tones):
    image = bitmap([path * 0.5 for path in TEE])
    framed = frame_picture(np.where(image, *tones))
    assert (framed.image == image).all() and framed.to_source == Transform()


@pytest.mark.parametrize(("size", "scale", "pen"), [(28, 0.26, 2), (400, 3, 30), (3000, 20, 1), (1500, 2, 5)])
def test_any_other_picture_is_inked_again_with_the_models_pen(size, scale, pen):
    y, x = np.ogrid[:size, :size]
    (left, top), (right, _), (middle, bottom) = np.array([TEE[0][0], TEE[0][-1], TEE[1][-1]]) * scale
    to_bar, to_stem = np.hypot(x - np.clip(x, left, right), y - top), np.hypot(x - middle, y - np.clip(y, top, bottom))
    framed = frame_picture(40 + 190 * np.clip(np.minimum(to_bar, to_stem) - pen / 2 + 0.5, 0, 1))
    # Thinning dents the bar where the stem joins it, by up to a third of the pen's width.
    assert nearly_same(framed.image, frame_drawing(Drawing(TEE)).image, max(2, round(pen / scale / 3)))
    centre = framed.to_source(np.array([52.0, 52.0]))
    np.testing.assert_allclose(centre, np.multiply((52, 54), scale), atol=pen / 2 + 0.1 * scale + 1)


def test_a_pictures_dots_survive():
    page = Image.new("L", (600, 600), 255)
    ImageDraw.Draw(page).line([(300, 250), (300, 500)], fill=0, width=24)
    ImageDraw.Draw(page).ellipse([284, 130, 316, 162], fill=0)
    assert label(frame_picture(np.asarray(page)).image)[1] == 2


@pytest.mark.parametrize(
    ("picture", "words"),
    [
        (np.zeros((105, 105)), "blank"),
        (np.zeros((5, 5, 3)), "2-D"),
        (np.zeros((0, 5)), "2-D"),
        (np.full((5, 5), np.nan), "finite"),
        (np.random.default_rng(0).random((240, 240)), "noise"),
    ],
)
def test_a_picture_of_no_character_is_refused(picture, words):
    with pytest.raises(InputError, match=words):
        frame_picture(picture)


@pytest.mark.parametrize("paths", [[[]], [[1, 2]], [[[1, 2, 3]]], [[[1, np.inf]]], [[["a", "b"]]], [[[1, 2], [3]]], 7])
def test_malformed_strokes_are_refused(paths):
    with pytest.raises(InputError, match="list of one or more"):
        Drawing(paths)


@pytest.mark.parametrize(
    ("make", "words"),
    [
        (lambda: Drawing(TEE, times=3), "list of milliseconds"),
        (lambda: Drawing(TEE, pen_width=-1), "0 or more"),
        (lambda: Drawing(TEE, pen_width="thick"), "0 or more"),
        (lambda: Drawing([[[0, 0], [1e-320, 0]]]), "coordinates up"),
        (lambda: Drawing([[[0, 0]]], pen_width=1e-320), "coordinates up"),
        (lambda: Drawing([[[-1e308, 0], [1e308, 0]]]), "coordinates down"),
    ],
)
def test_impossible_numbers_are_refused(make, words):
    with pytest.raises(InputError, match=words):
        frame_drawing(make())


def test_a_transform_takes_lists():
    assert Transform(2, (1, 0))([[1, 2]]).tolist() == [[3, 4]]
