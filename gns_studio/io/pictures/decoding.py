"""Read image files as brightness. The errors leave it to callers to name the file."""

import io
import logging
import re
import struct
import warnings
import zlib
from collections.abc import Iterator
from contextlib import contextmanager

import numpy as np
import tifffile
from PIL import ExifTags, Image, ImageOps, UnidentifiedImageError
from pillow_heif import register_heif_opener

from gns_studio.errors import InputError
from gns_studio.io.pictures import IMAGE_START

MAX_PIXELS = 100_000_000
_FORMATS = ["PNG", "JPEG", "TIFF", "BMP", "GIF", "WEBP", "AVIF", "HEIF"]
_TOO_LARGE = f"The image has more than {MAX_PIXELS // 10**6} megapixels. Crop or shrink it."
_BROKEN = (OSError, ValueError, SyntaxError, EOFError, TypeError, LookupError, RuntimeError, struct.error, zlib.error)
"""The decoders raise all of these on broken files."""
_PALE = 200
"""Ink this light does not show on white."""
_SURVEY_SIDE = 400
_LINE_WIDTHS = (2, 8, 32)
"""In pixels of the survey, from a fine pen to a brush."""
_CHANNEL_ADVANTAGE = 1.6
"""Luminance has the least noise and, in a JPEG, the most detail, so a colour channel must be this much clearer."""

register_heif_opener()
logging.getLogger("tifffile").addHandler(logging.NullHandler())  # What matters of its complaints is an error here.


def decode_image(data: bytes) -> np.ndarray:
    """A 2-D array of brightness, upright as a viewer would show it.

    It is the luminance, unless the ink is much clearer in the red, green or blue channel.
    """
    with _opened(data) as image:
        return _brightness(image)


def preview_image(data: bytes, side: int) -> tuple[np.ndarray, tuple[int, int]]:
    """Upright uint8 RGB that fits in `side` x `side` and shows the ink, and the full upright (width, height)."""
    with _opened(data) as image:
        shown = (_stretched(np.asarray(image)) if _is_deep(image) else _opaque(image)).convert("RGB")
        shown.thumbnail((side, side))
        return np.asarray(shown), image.size


@contextmanager
def _opened(data: bytes) -> Iterator[Image.Image]:
    try:
        # Pillow warns of large images and of damaged metadata. What matters of either is an error below.
        with warnings.catch_warnings(action="ignore"), _open(data) as image:
            if image.width * image.height > MAX_PIXELS:
                raise InputError(_TOO_LARGE)
            # The other frames of a phone's JPEG, which Pillow calls MPO, and of a TIFF here are previews or depth maps.
            if image.format not in ("MPO", "TIFF") and getattr(image, "is_animated", False):
                raise InputError("This is an animation. Save the frame that shows the character as a file of its own.")
            ImageOps.exif_transpose(image, in_place=True)
            yield image
    except Image.DecompressionBombError as error:
        raise InputError(_TOO_LARGE) from error
    except UnidentifiedImageError as error:
        if re.match(IMAGE_START, data):
            raise InputError("The image is truncated, damaged, or of a variety that cannot be read.") from error
        raise InputError("This is not a PNG, JPEG, HEIC, AVIF, TIFF, BMP, GIF or WebP image.") from error
    except _BROKEN as error:
        raise InputError(f"The image is truncated or damaged ({error}).") from error


def _open(data: bytes) -> Image.Image:
    if data.startswith((b"II", b"MM")) and re.match(IMAGE_START, data):
        with tifffile.TiffFile(io.BytesIO(data)) as tiff:
            page = tiff.pages.first
            if (count := sum(not each.aspage().is_reduced for each in tiff.pages)) > 1:
                raise InputError(f"This TIFF has {count} pages. Save each as a file of its own.")
            # Pillow refuses or garbles most samples that are signed or wide, but it knows more compressions.
            is_numeric = page.sampleformat != tifffile.SAMPLEFORMAT.UINT or page.bitspersample > 16
            if is_numeric and page.compression in tifffile.TIFF.DECOMPRESSORS and page.predictor <= 2:
                return _of_numbers(page)
    return Image.open(io.BytesIO(data), formats=_FORMATS)


def _of_numbers(page: tifffile.TiffPage) -> Image.Image:
    """Samples of any type and range, from black at the least to white at the greatest. What is not finite counts 0."""
    if page.size > 4 * MAX_PIXELS or page.imagewidth * page.imagelength > MAX_PIXELS:
        raise InputError(_TOO_LARGE)
    values = page.asarray()
    if page.axes == "SYX":
        values = np.moveaxis(values, 0, -1)
    image = _stretched(values)
    image.getexif()[ExifTags.Base.Orientation] = int(page.tags.valueof("Orientation", 1))
    return image


def _is_deep(image: Image.Image) -> bool:
    """Whether it has more than 8 bits, which converting would clip to white."""
    return image.mode.startswith(("I", "F"))


def _stretched(samples: np.ndarray) -> Image.Image:
    values = np.nan_to_num(samples.astype(np.result_type(samples, np.float32)), copy=False, posinf=0, neginf=0)
    values -= values.min()
    values *= 255 / (values.max() or 1)
    return Image.fromarray(values.round().astype(np.uint8))


def _opaque(image: Image.Image) -> Image.Image:
    """In mode L or RGB, laid on white, or on black if nothing in it would show on white."""
    if not image.has_transparency_data:
        mode = "L" if image.mode in ("1", "L") else "RGB"
        return image if image.mode == mode else image.convert(mode)
    layer = image.convert("RGBA")
    alpha = np.asarray(layer.getchannel("A"))
    darkest = np.asarray(layer.convert("L")).min(where=alpha > alpha.max() // 2, initial=255)
    backdrop = Image.new("RGB", image.size, "black" if darkest > _PALE else "white")
    backdrop.paste(layer, mask=layer)
    return backdrop


def _brightness(image: Image.Image) -> np.ndarray:
    if _is_deep(image):
        return np.asarray(image)
    image = _opaque(image)
    if image.mode == "L":
        return np.asarray(image)
    survey = image.reduce(max(max(image.size) // _SURVEY_SIDE, 1))
    clarity = {channel: _clarity(survey.getchannel(channel)) for channel in "RGB"}
    clearest = max(clarity, key=clarity.__getitem__)
    if clarity[clearest] > _CHANNEL_ADVANTAGE * _clarity(survey.convert("L")):
        return np.asarray(image.getchannel(clearest))
    return np.asarray(image.convert("L"))


def _clarity(channel: Image.Image) -> float:
    """How far lines stand out from what lies on both sides of them. The edge of a desk or a shadow counts nothing."""
    values = np.asarray(channel, dtype=np.float32)
    total = 0.0
    for rows in (values, values.T):
        for width in _LINE_WIDTHS:
            before, middle, after = rows[: -2 * width], rows[width:-width], rows[2 * width :]
            ridge = middle - middle.clip(np.minimum(before, after), np.maximum(before, after))
            total += float(np.square(np.square(ridge)).sum())  # The fourth power lets ink outweigh faint rules.
    return total**0.25


def encode_array(grey: np.ndarray) -> bytes:
    """A 2-D array of brightness as a file that a session can keep, and that `decode_image` gives back."""
    if grey.ndim != 2 or grey.dtype.kind not in "buif" or not grey.size:
        raise InputError("An image must be a 2-D array of finite numbers, one for each pixel.")
    file = io.BytesIO()
    tifffile.imwrite(file, np.uint8(255) * grey if grey.dtype == bool else grey, photometric="minisblack")
    return file.getvalue()
