import io
import struct

import numpy as np
import pytest
import tifffile
from PIL import Image

from benchmarks.picture_kinds import encoded
from gns_studio.core.atomic import replacing
from gns_studio.core.render import bitmap
from gns_studio.errors import InputError
from gns_studio.io.pictures.decoding import decode_image, preview_image
from gns_studio.io.pictures.framing import frame_picture
from tests.support import TEE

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


def tiff(values, **options):
    file = io.BytesIO()
    tifffile.imwrite(file, values, **options)
    return file.getvalue()


@pytest.mark.parametrize("options", [{}, {"byteorder": ">", "compression": "zlib"}], ids=["plain", "packed"])
@pytest.mark.parametrize(
    ("dtype", "ink", "paper"),
    [
        ("float16", 0, 1),
        ("float32", -1, 1),
        ("float64", 1e-60, 2e-60),
        ("float64", 1e9, 1e9 + 1),
        ("int8", -100, 100),
        ("int32", -5, 70_000),
        ("uint32", 7, 4_000_000_000),
        ("int64", 0, 255),
    ],
)
def test_a_tiff_of_any_kind_of_number_is_read(dtype, ink, paper, options):
    values = np.where(INK, ink, paper).astype(dtype)
    for data in (tiff(values, **options), tiff(np.dstack([values] * 3), photometric="rgb", **options)):
        assert (decode_image(data) == 255 * ~INK).all()


def test_a_tiff_of_floats_may_be_turned_or_in_planes_or_compressed_by_lzw():
    values = 1.0 * ~INK
    for data in (
        tiff(np.rot90(values), extratags=[(274, "H", 1, 6)]),
        tiff(np.stack([values] * 3), photometric="rgb", planarconfig="separate"),
        encoded(Image.fromarray(values.astype(np.float32)), "TIFF", compression="tiff_lzw"),
    ):
        assert ((decode_image(data) == 0) == INK).all()


@pytest.mark.parametrize("file_format", ["PNG", "HEIF", "AVIF"])
def test_rotation_is_applied_once_to_the_picture_and_its_preview(file_format):
    exif = Image.Exif()
    exif[0x0112] = 6
    data = encoded(tones(0, 255).crop((0, 0, 105, 90)).rotate(90, expand=True), file_format, exif=exif.tobytes())
    assert ((decode_image(data) < 128) == INK[:90]).all()
    preview, size = preview_image(data, 35)
    assert preview.shape == (30, 35, 3) and size == (105, 90)


@pytest.mark.parametrize("image", [tones(5000, 60000, np.uint16), tones((255,) * 4, (0,) * 4)], ids=["deep", "clear"])
def test_a_preview_shows_ink_that_plain_conversion_loses(image):
    preview = preview_image(encoded(image, "PNG"), 200)[0].astype(int)
    assert abs(preview[INK].mean() - preview[~INK].mean()) == 255


def test_ink_as_bright_as_its_paper_is_told_by_its_colour():
    image = tones((230, 40, 40), (30, 145, 30))
    assert np.ptp(np.asarray(image.convert("L"))) < 2
    assert np.ptp(decode_image(encoded(image, "PNG"))) == 200


@pytest.mark.parametrize("data", [b"", b"text", encoded(tones(0, 255), "PPM")], ids=["empty", "text", "ppm"])
def test_other_files_are_refused(data):
    with pytest.raises(InputError, match="not a PNG"):
        decode_image(data)


@pytest.mark.parametrize("file_format", ["PNG", "JPEG", "TIFF", "BMP", "GIF", "WEBP", "HEIF", "AVIF"])
def test_a_truncated_file_is_called_so(file_format):
    data = encoded(tones(0, 255), file_format)
    for end in (14, len(data) // 2, len(data) * 3 // 4):
        with pytest.raises(InputError, match="truncated"):
            decode_image(data[:end])


@pytest.mark.parametrize(("file_format", "words"), [("TIFF", "2 pages"), ("GIF", "animation")])
def test_no_frame_of_several_is_read_silently(file_format, words):
    with pytest.raises(InputError, match=words):
        decode_image(encoded(tones(0, 255), file_format, save_all=True, append_images=[tones(255, 0)]))


@pytest.mark.parametrize("side", [10_001, 60_000])
def test_an_image_past_the_limit_is_refused_from_its_header(side):
    header = bytearray(encoded(tones(0, 255), "BMP"))
    struct.pack_into("<ii", header, 18, side, side)
    with pytest.raises(InputError, match="100 megapixels"):
        decode_image(bytes(header))


def test_a_write_that_fails_leaves_the_old_file(tmp_path):
    (tmp_path / "a").write_bytes(b"old")
    with pytest.raises(OSError, match="full"), replacing(tmp_path / "a") as file:
        file.write(b"new")
        raise OSError("full")
    assert [path.read_bytes() for path in tmp_path.iterdir()] == [b"old"]
