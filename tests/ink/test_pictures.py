import numpy as np
import pytest
from PIL import Image
from scipy.ndimage import label

from gns_studio.errors import InputError
from gns_studio.files.images import decode_image
from gns_studio.ink.adjustment import Adjustment, Box
from gns_studio.ink.drawing import Drawing
from gns_studio.ink.framing import frame_drawing, frame_picture
from gns_studio.lab.pictures import KINDS, PAPER, photographed, ruled
from tests.ink.support import drawn, moved, nearly_same
from tests.support import CROSS, LOLLIPOP, TEE, line

DOTTED = [*LOLLIPOP, line(78, 70, 78, 70)]
SQUARE = [line(22, 22, 82, 22, 82, 82, 22, 82, 22, 22)]


def shows(framed, paths):
    return nearly_same(framed.image, frame_drawing(Drawing(paths)).image)


@pytest.mark.parametrize("kind", KINDS, ids=lambda kind: kind.name)
def test_every_kind_of_picture_gives_the_pens_paths_with_their_dot(kind):
    assert shows(frame_picture(decode_image(kind.make(Drawing(DOTTED), np.random.default_rng(1)))), DOTTED)


@pytest.mark.parametrize("paths", [TEE, CROSS, SQUARE], ids=["tee", "cross", "square"])
def test_straight_strokes_cropped_to_their_ink_are_not_rules_or_borders(paths):
    grey = drawn(moved(paths, 0, scale=2), (210, 210), pen=5)
    assert shows(frame_picture(grey[np.ix_((grey < 128).any(1), (grey < 128).any(0))]), paths)


def test_the_dot_of_an_upright_stroke_is_not_dust():
    paths = [line(150, 110, 150, 250), line(150, 50, 150, 50)]
    assert shows(frame_picture(drawn(paths, (300, 300), pen=8)), paths)


def test_the_guesses_are_reported_and_give_the_same_image_again():
    grey = 255 - drawn(moved(TEE, 200, 100), (240, 360))
    framed = frame_picture(grey)
    crop = framed.used.crop
    assert (framed.used.threshold, framed.used.invert) == (0.5, True)
    assert 200 < crop.left < 220 and 284 < crop.right < 300 and 105 < crop.top < 122 and 186 < crop.bottom < 205
    assert (frame_picture(grey, framed.used).image == framed.image).all()
    np.testing.assert_allclose(framed.to_source(np.array([52.0, 52.0])), (252, 154), atol=1)


def test_a_lower_threshold_takes_in_fainter_ink():
    faint = drawn([line(110, 30, 110, 80)], (120, 140))
    grey = np.minimum(drawn(TEE, (120, 140)), 205 + 50 * (faint / 255))
    pieces = [label(frame_picture(grey, Adjustment(Box(0, 0, 140, 120), each)).image)[1] for each in (0.5, 0.15)]
    assert pieces == [1, 2]


def test_invert_chooses_between_light_and_dark_ink():
    grey = 128 + drawn(TEE, (110, 220)) / 2 - drawn(moved(LOLLIPOP, 110), (110, 220)) / 2
    assert shows(frame_picture(grey, Adjustment(invert=False)), TEE)
    assert shows(frame_picture(grey, Adjustment(invert=True)), LOLLIPOP)


def test_nothing_far_from_a_crop_is_read():
    grey = np.full((1000, 1000), np.nan)
    grey[:300, :300] = drawn(moved(TEE, 100, 100), (300, 300))
    assert shows(frame_picture(grey, Adjustment(Box(110, 110, 200, 200))), TEE)


@pytest.mark.parametrize(
    ("adjustment", "words"),
    [
        (Adjustment(Box(300, 0, 400, 50)), "no part of the image"),
        (Adjustment(Box(140, 140, 200, 200)), "blank"),
        (Adjustment(threshold=1.5), "from 0 to 1"),
    ],
)
def test_an_adjustment_that_cannot_work_is_refused(adjustment, words):
    with pytest.raises(InputError, match=words):
        frame_picture(drawn(TEE, (200, 200)), adjustment)


@pytest.mark.parametrize("is_squared", [False, True])
def test_a_photo_of_empty_paper_is_blank(is_squared):
    rng = np.random.default_rng(0)
    page = ruled((450, 600), 40, True, rng) if is_squared else Image.new("RGB", (600, 450), PAPER)
    with pytest.raises(InputError, match="blank"):
        frame_picture(decode_image(photographed(page, rng)))


@pytest.mark.parametrize(("shape", "tones"), [((28, 28), 256), ((105, 105), 2), ((300, 300), 2), ((300, 6000), 256)])
def test_noise_of_any_size_is_called_noise(shape, tones):
    with pytest.raises(InputError, match="noise"):
        frame_picture(np.random.default_rng(0).integers(tones, size=shape, dtype=np.uint8))
