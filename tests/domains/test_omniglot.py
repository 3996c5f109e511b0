import zipfile

import numpy as np
import pytest

from gns_studio.core.geometry import Drawing
from gns_studio.core.render import bitmap
from gns_studio.domains.characters.omniglot import Item, Omniglot, with_dots
from gns_studio.errors import DataError
from tests.support import TEE, line, png, stroke_text

NAME = "Alpha/character03/0709_12"


def write_one(root, text, image=None):
    for kind, suffix, content in (("images", "png", image or png(TEE)), ("strokes", "txt", text.encode())):
        with zipfile.ZipFile(root / f"{kind}_background.zip", "w") as archive:
            archive.writestr(f"{kind}_background/{NAME}.{suffix}", content)
            archive.writestr(f"__MACOSX/{kind}_background/Alpha/character03/._0709_13.{suffix}", b"junk")
            archive.writestr(f"{kind}_background/.DS_Store", b"junk")
    return Omniglot(root, "background")


@pytest.mark.parametrize(
    "retype",
    [str, str.strip, lambda text: "\ufeff" + text.replace("\n", "\r\n"), lambda text: text.replace("\n", "\n\n")],
)
def test_strokes_land_on_their_image(tmp_path, retype):
    data = write_one(tmp_path, retype(stroke_text(TEE)))
    (item,) = data.drawn_items()
    drawing = data.drawing(item)
    assert item == Item("Alpha", 3, 12)
    assert (data.image(item) == bitmap(drawing.paths)).all()
    np.testing.assert_array_equal(drawing.paths[1], TEE[1])
    assert drawing.times[0][:3].tolist() == [0, 10, 20]


@pytest.mark.parametrize("own_folder", [False, True])
def test_unpacked_archives_read_as_zipped_ones_do(omniglot, tmp_path, own_folder):
    for archive in omniglot.glob("*_background.zip"):
        with zipfile.ZipFile(archive) as opened:
            opened.extractall(tmp_path / archive.stem if own_folder else tmp_path)
    zipped, unpacked = Omniglot(omniglot, "background"), Omniglot(tmp_path, "background")
    assert unpacked.drawn_items() == zipped.drawn_items() and len(zipped.drawn_items()) == 16
    for item in zipped.drawn_items():
        assert (unpacked.image(item) == zipped.image(item)).all()
        np.testing.assert_array_equal(unpacked.drawing(item).paths[0], zipped.drawing(item).paths[0])


def test_missing_data_says_how_to_get_it(tmp_path):
    with pytest.raises(DataError, match="gns-studio data"):
        Omniglot(tmp_path / "nowhere", "background")


def test_a_damaged_archive_is_named(tmp_path):
    (tmp_path / "images_background.zip").write_bytes(b"PK cut short")
    with pytest.raises(DataError, match=r"images_background\.zip"):
        Omniglot(tmp_path, "background")


@pytest.mark.parametrize("text", ["", "START\n1,2\nBREAK", "START\n1,x,3\nBREAK", "START\n1,nan,3\nBREAK"])
def test_a_damaged_member_is_named(tmp_path, text):
    data = write_one(tmp_path, text, image=b"not an image")
    for read in (data.drawing, data.image):
        with pytest.raises(DataError, match=NAME):
            read(data.drawn_items()[0])


def test_a_dot_that_the_strokes_lack_is_put_back_and_a_missing_line_is_not():
    dots = np.array([[[30.0, 70]], [[75, 60]]])
    found = with_dots(Drawing([*TEE, dots[0]]), bitmap([*TEE, *dots, line(10, 98, 60, 98)]))
    np.testing.assert_allclose(found.paths[2:], dots, atol=0.5)
