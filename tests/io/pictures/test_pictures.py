import io

import numpy as np
import pytest
from matplotlib.figure import Figure
from PIL import Image, ImageDraw
from scipy.ndimage import label

from benchmarks.picture_kinds import KINDS, PAPER, photographed, ruled
from gns_studio.core.framing import Adjustment, Box
from gns_studio.core.geometry import Drawing
from gns_studio.core.render import bitmap
from gns_studio.errors import InputError
from gns_studio.io.pictures.decoding import decode_image
from gns_studio.io.pictures.framing import frame_picture
from gns_studio.io.pictures.pages import find_characters
from tests.pictures import boxed, drawn, moved, shows
from tests.support import CROSS, LOLLIPOP, TEE, line

DOTTED = [*LOLLIPOP, line(78, 70, 78, 70)]
SQUARE = [line(22, 22, 82, 22, 82, 82, 22, 82, 22, 22)]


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


def test_a_picture_that_is_changed_in_place_is_read_anew():
    grey = boxed(TEE)
    assert shows(frame_picture(grey), TEE)
    grey[:] = drawn(moved(SQUARE, 20, 20, 3.5), grey.shape, pen=8)
    assert shows(frame_picture(grey), SQUARE)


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


def digit(paths):
    """28x28, light on dark."""
    return 255 - np.asarray(Image.fromarray(drawn(moved(paths, -18, -22, 2.5), (224, 224), pen=16)).reduce(8))


def saved(figure):
    file = io.BytesIO()
    figure.savefig(file)
    return decode_image(file.getvalue())


@pytest.mark.parametrize("colours", ["gray", "gray_r", "viridis"])
@pytest.mark.parametrize("has_axes", [True, False])
@pytest.mark.parametrize("is_digit", [True, False])
def test_a_plot_of_an_image_gives_its_character_without_the_figure(colours, has_axes, is_digit):
    figure = Figure()
    axes = figure.subplots()
    figure.colorbar(axes.imshow(digit(LOLLIPOP) if is_digit else bitmap(LOLLIPOP), cmap=colours))
    axes.set_title("Label: 9" * has_axes)
    axes.axis(has_axes)
    assert shows(frame_picture(saved(figure)), LOLLIPOP)


def test_subplots_are_a_page():
    figure, characters = Figure(), [TEE, LOLLIPOP, CROSS]
    for axes, paths in zip(figure.subplots(1, 3), characters, strict=True):
        axes.imshow(digit(paths))
    grey = saved(figure)
    for box, paths in zip(find_characters(grey), characters, strict=True):
        assert shows(frame_picture(grey, Adjustment(box)), paths)


def test_a_bold_letter_is_not_a_panel_with_white_ink():
    grey = np.full((300, 300), 255, dtype=np.uint8)
    grey[80:220, 100:200] = 0
    grey[112:134, 135:200] = grey[166:188, 135:200] = 255
    assert frame_picture(grey).used.invert is False


@pytest.mark.parametrize("paths", [TEE, [line(22, 22, 22, 82, 70, 82)]], ids=["tee", "ell"])
@pytest.mark.parametrize("margins", [((0, 140), (1, 140)), ((60, 0), (30, 30)), ((0, 0), (40, 40))])
@pytest.mark.parametrize("is_light", [True, False])
def test_ink_may_lie_along_the_edge(paths, margins, is_light):
    ink = drawn(moved(paths, 0, scale=2), (210, 210), pen=10) < 128
    assert shows(frame_picture(np.pad(ink[np.ix_(ink.any(1), ink.any(0))], margins) == is_light), paths)


@pytest.mark.parametrize("is_light", [True, False])
def test_ink_along_three_edges_of_the_models_frame_passes_unchanged(is_light):
    ink = np.zeros((105, 105), dtype=bool)
    ink[:, :3] = ink[:, -3:] = ink[-3:] = True
    assert (frame_picture(ink == is_light).image == ink).all()


@pytest.mark.parametrize(("side", "radius"), [(20, 9), (24, 9), (200, 3), (400, 30)])
def test_a_full_stop_is_a_dot(side, radius):
    assert shows(frame_picture(drawn([line(*[(side - 1) / 2] * 4)], (side, side), 2 * radius)), [line(0, 0, 0, 0)])


@pytest.mark.parametrize(
    ("side", "corners"),
    [(400, (100, 100, 300, 300)), (400, (20, 20, 380, 380)), (600, (100, 220, 500, 340)), (105, (20, 20, 85, 85))],
)
def test_a_black_block_is_refused(side, corners):
    image = Image.new("L", (side, side), 255)
    ImageDraw.Draw(image).rectangle(corners, 0)
    with pytest.raises(InputError, match=r"solid shape.*Crop"):
        frame_picture(np.asarray(image))


@pytest.mark.parametrize(("loops", "crop"), [(5, None), (8, Box(0, 0, 500, 160))])
def test_a_joined_up_word_is_refused(loops, crop):
    turn = np.linspace(0, 2 * np.pi * loops, 600)
    word = np.column_stack([50 + 8 * turn + 22 * np.sin(turn), 80 + 35 * np.cos(turn)])
    with pytest.raises(InputError, match=r"word.*Crop"):
        frame_picture(drawn([word], (160, 500)), Adjustment(crop))
