import numpy as np
import pytest
from PIL import Image, ImageDraw

from benchmarks.picture_kinds import PAPER, photographed
from gns_studio.core.framing import Adjustment
from gns_studio.errors import InputError
from gns_studio.io.pictures.decoding import decode_image
from gns_studio.io.pictures.framing import frame_picture
from gns_studio.io.pictures.pages import find_characters
from tests.pictures import boxed, drawn, moved, shows
from tests.support import CROSS, LOLLIPOP, TEE, line, ring

SQUARE = [line(22, 22, 82, 22, 82, 82, 22, 82, 22, 22)]
UMLAUT = [ring(52, 62, 22), line(42, 22, 42, 22), line(62, 22, 62, 22)]
ENCLOSED = {
    "hui": [*SQUARE, line(40, 40, 64, 40, 64, 64, 40, 64, 40, 40)],
    "tian": [*SQUARE, *CROSS],
    "mu": [*SQUARE, line(22, 42, 82, 42), line(22, 62, 82, 62)],
    "guo": [*SQUARE, line(34, 36, 70, 36), line(37, 52, 67, 52), line(32, 69, 72, 69), line(52, 36, 52, 69)],
    "dotted": [*SQUARE, line(52, 52, 52, 52)],
    "by hand": [line(22, 22, 50, 24, 83, 21, 81, 55, 84, 82, 50, 80, 21, 83, 24, 50, 22, 22), ring(52, 52, 14)],
}


@pytest.mark.parametrize(
    "options", [{}, {"margin": 0}, {"angle": 4}, {"pen": 3}, {"shift": 103}, {"shift": 125}], ids=str
)
def test_a_printed_box_round_a_character_is_left_out(options):
    assert shows(frame_picture(boxed(LOLLIPOP, **options)), LOLLIPOP)


@pytest.mark.parametrize("paths", ENCLOSED.values(), ids=ENCLOSED)
@pytest.mark.parametrize(("pen", "is_tight"), [(4, False), (18, True)])
def test_a_box_that_is_part_of_the_character_stays(paths, pen, is_tight):
    grey = drawn(moved(paths, 0, scale=4), (420, 420), pen)
    if is_tight:
        grey = grey[np.ix_((grey < 128).any(1), (grey < 128).any(0))]
    assert shows(frame_picture(grey), paths)


def form(characters, gap, wall):
    """Four boxes to a row, each with a number in its corner, under a heading."""
    image = Image.new("L", (800, 760), 255)
    draw, written = ImageDraw.Draw(image), []
    draw.text((80, 40), "Copy each letter into its box", 0, font_size=36)
    for index, paths in enumerate(characters):
        x, y = 80 + (140 + gap) * (index % 4), 150 + (140 + gap) * (index // 4)
        draw.rectangle((x, y, x + 139 + wall, y + 139 + wall), outline=0, width=wall)
        draw.text((x + 11, y + 9), str(index + 1), 0, font_size=18)
        written += moved(paths, x + 18, y + 22, 1.1)
    grey = Image.fromarray(np.minimum(image, drawn(written, (760, 800)))) if written else image
    return grey.rotate(2, Image.Resampling.BICUBIC, fillcolor=255)


@pytest.mark.parametrize(("gap", "wall", "is_photo"), [(24, 4, False), (0, 2, False), (24, 2, True), (0, 2, True)])
def test_a_form_gives_what_was_written_in_its_boxes_and_nothing_else(gap, wall, is_photo):
    over_the_wall = moved(CROSS, 38)
    characters = [TEE, UMLAUT, CROSS, SQUARE, LOLLIPOP, [], TEE, over_the_wall, UMLAUT, ENCLOSED["hui"], [], CROSS]
    image = form(characters, gap, wall)
    grey = np.asarray(image)
    if is_photo:
        page = Image.composite(Image.new("RGB", image.size, PAPER), Image.new("RGB", image.size), image)
        grey = decode_image(photographed(page, np.random.default_rng(0)))
    for box, paths in zip(find_characters(grey), filter(None, characters), strict=True):
        upright = [path @ np.array([[1, -0.035], [0.035, 1]]) for path in paths]
        assert shows(frame_picture(grey, Adjustment(box)), upright)


def test_a_form_that_was_not_filled_in_is_blank():
    with pytest.raises(InputError, match="blank"):
        find_characters(np.asarray(form([[]] * 12, 24, 2)))


def test_the_squares_of_a_sheet_that_is_written_across_are_no_form():
    paths = [*LOLLIPOP, line(78, 70, 78, 70)]
    grey = drawn(moved(paths, 137, 130, 3), (600, 600), pen=6)
    grey[50:551:50, 50:551] = grey[50:551, 50:551:50] = 180
    assert shows(frame_picture(np.minimum(grey, drawn(moved(paths, 137, 130, 3), (600, 600), pen=6))), paths)
