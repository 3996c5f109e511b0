import numpy as np
import pytest
from PIL import Image

from gns_studio.errors import InputError
from gns_studio.files import images
from gns_studio.files.atomic import replacing
from gns_studio.files.images import decode_image
from gns_studio.ink.framing import frame_picture
from gns_studio.ink.render import bitmap
from tests.support import TEE, png

INK = bitmap(TEE)


def tones(ink, paper, dtype=np.uint8):
    return Image.fromarray(np.array([paper, ink], dtype=dtype)[INK.astype(int)])


def palette_image():
    image = tones(0, 1).convert("P")
    image.putpalette([10, 10, 90, 250, 250, 240])
    return image


@pytest.mark.parametrize(
    ("name", "image"),
    [
        ("colour.bmp", tones((200, 0, 0), (255, 255, 200))),
        ("light on dark.gif", tones(255, 0)),
        ("16-bit.png", tones(5000, 60000, np.uint16)),
        ("black on clear.png", tones((0, 0, 0, 255), (0, 0, 0, 0))),
        ("white on clear.png", tones((255, 255, 255, 255), (0, 0, 0, 0))),
        ("palette.png", palette_image()),
        ("cmyk.tif", tones(0, 255).convert("CMYK")),
    ],
)
def test_every_kind_of_file_gives_the_same_ink(tmp_path, name, image):
    image.save(tmp_path / name)
    assert (frame_picture(decode_image((tmp_path / name).read_bytes())).image == INK).all()


def test_exif_rotation_is_applied(tmp_path):
    exif = Image.Exif()
    exif[0x0112] = 6
    tones(0, 255).rotate(90).save(tmp_path / "phone.png", exif=exif)
    assert ((decode_image((tmp_path / "phone.png").read_bytes()) == 0) == INK).all()


@pytest.mark.parametrize(
    ("content", "words"), [(b"", "not a PNG"), (b"text", "not a PNG"), (png(TEE)[:90], "truncated")]
)
def test_a_bad_file_gives_its_cause(tmp_path, content, words):
    (tmp_path / "a.png").write_bytes(content)
    with pytest.raises(InputError, match=words):
        decode_image((tmp_path / "a.png").read_bytes())


def test_an_image_past_the_limit_is_refused_before_it_is_decoded(tmp_path, monkeypatch):
    monkeypatch.setattr(images, "MAX_PIXELS", 100)
    (tmp_path / "a.png").write_bytes(png(TEE)[:90])
    with pytest.raises(InputError, match="megapixels"):
        decode_image((tmp_path / "a.png").read_bytes())


def test_a_write_that_fails_leaves_the_old_file(tmp_path):
    (tmp_path / "a").write_bytes(b"old")
    with pytest.raises(OSError, match="full"), replacing(tmp_path / "a") as file:
        file.write(b"new")
        raise OSError("full")
    assert [path.read_bytes() for path in tmp_path.iterdir()] == [b"old"]
