import numpy as np
import pytest

from gns_studio.core.framing import Adjustment, Box, frame_drawing
from gns_studio.core.geometry import Drawing
from gns_studio.errors import InputError, SeveralCharacters
from gns_studio.io.pictures.framing import frame_picture
from gns_studio.io.pictures.pages import find_characters
from tests.pictures import drawn, moved, nearly_same
from tests.support import CROSS, LOLLIPOP, TEE, line, ring

UMLAUT = [ring(52, 62, 22), line(42, 22, 42, 22), line(62, 22, 62, 22)]


def page(characters, columns, pitch=110):
    """The picture, and each character's paths in it."""
    places = [divmod(index, columns) for index in range(len(characters))]
    each = [moved(paths, 30 + pitch * x, 30 + pitch * y) for paths, (y, x) in zip(characters, places, strict=True)]
    shape = (pitch * (places[-1][0] + 1) + 80, pitch * columns + 80)
    return drawn([path for paths in each for path in paths], shape), each


def contents(boxes, characters):
    """For each box, the characters that lie wholly in it."""
    points = [np.concatenate(paths) for paths in characters]
    return [
        [index for index, each in enumerate(points) if ((each > box[:2]) & (each < box[2:])).all()] for box in boxes
    ]


@pytest.mark.parametrize("pitch", [80, 130])
def test_a_page_is_refused_with_boxes_that_keep_its_dots_in_reading_order(pitch):
    grey, characters = page([TEE, UMLAUT, CROSS, UMLAUT, TEE, LOLLIPOP], 3, pitch)
    with pytest.raises(SeveralCharacters, match="6 separate") as raised:
        frame_picture(grey)
    assert contents(raised.value.boxes, characters) == [[index] for index in range(6)]


def test_a_proposed_box_frames_its_character_alone():
    grey = page([TEE, UMLAUT], 2)[0]
    framed = frame_picture(grey, Adjustment(find_characters(grey)[1]))
    assert nearly_same(framed.image, frame_drawing(Drawing(UMLAUT)).image)


def test_a_crop_is_one_character_to_frame_and_a_smaller_page_to_search():
    grey, characters = page([TEE, CROSS, UMLAUT], 3)
    crop = Adjustment(Box(135, 0, 410, 190))
    assert contents(find_characters(grey, crop), characters) == [[1], [2]]
    assert frame_picture(grey, crop).used.crop == crop.crop


@pytest.mark.parametrize(
    "paths",
    [
        UMLAUT,
        [line(22, 38, 82, 38), line(22, 66, 82, 66)],
        [line(26, 22, 78, 22), line(32, 52, 72, 52), line(22, 82, 82, 82)],
        [line(22, 22, 22, 82), line(48, 36, 84, 36), line(68, 22, 68, 66, 54, 82)],
        [line(40, 30, 40, 30), line(40, 52, 40, 52), line(62, 74, 62, 74)],
    ],
    ids=["umlaut", "equals", "three", "ke", "braille"],
)
def test_a_character_of_several_pieces_is_not_a_page(paths):
    grey, characters = page([paths], 1)
    assert contents(find_characters(grey), characters) == [[0]]


def test_the_lines_of_a_grid_do_not_join_its_characters():
    characters = [
        moved(paths, x, y) for paths, x, y in [(TEE, -22, 0), (CROSS, 105, 0), (TEE, 0, 105), (TEE, 105, 105)]
    ]
    grey = drawn([path for paths in characters for path in paths], (211, 211))
    grey[105] = grey[:, 105] = 0
    assert len(find_characters(grey)) == 4


def test_a_frame_drawn_round_a_page_does_not_join_its_characters():
    grey, characters = page([TEE, UMLAUT, CROSS, TEE], 2)
    grey = np.minimum(grey, drawn([ring(138, 138, 132)], grey.shape))
    assert contents(find_characters(grey), characters) == [[0], [1], [2], [3]]


@pytest.mark.parametrize("count", [1, 3])
def test_the_edges_of_a_scanned_page_are_no_characters(count):
    characters = [moved(LOLLIPOP, 150 + 120 * index, 200) for index in range(count)]
    edges = [line(640, 40, 650, 700, 30, 712)]
    grey = drawn([*edges, *(path for paths in characters for path in paths)], (900, 700), pen=3)
    assert contents(find_characters(grey), characters) == [[index] for index in range(count)]


def test_dust_alone_is_no_character():
    specks = [line(x, y, x, y) for x in (40, 130, 260) for y in (30, 90, 170, 250)]
    with pytest.raises(InputError, match="specks"):
        find_characters(drawn(specks, (300, 300)))
