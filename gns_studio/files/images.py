"""Read image files as brightness."""

import warnings
from pathlib import Path

import numpy as np
from PIL import Image, ImageOps, UnidentifiedImageError

from gns_studio.errors import InputError

MAX_PIXELS = 100_000_000
SUFFIXES = {".png", ".jpg", ".jpeg", ".tif", ".tiff", ".bmp", ".gif", ".webp"}
_FORMATS = ["PNG", "JPEG", "TIFF", "BMP", "GIF", "WEBP"]


def read_image(path: Path) -> np.ndarray:
    """A 2-D array of brightness, upright as a viewer would show it. The errors leave it to callers to name the file."""
    too_large = InputError(f"The image has more than {MAX_PIXELS // 10**6} megapixels. Crop or shrink it.")
    try:
        with (
            warnings.catch_warnings(action="ignore", category=Image.DecompressionBombWarning),
            Image.open(path, formats=_FORMATS) as image,
        ):
            if image.width * image.height > MAX_PIXELS:
                raise too_large
            return _brightness(ImageOps.exif_transpose(image))
    except Image.DecompressionBombError as error:
        raise too_large from error
    except IsADirectoryError as error:
        raise InputError("This folder holds no PNG, JPEG, TIFF, BMP, GIF or WebP image.") from error
    except UnidentifiedImageError as error:
        raise InputError("This is not a PNG, JPEG, TIFF, BMP, GIF or WebP image.") from error
    except (OSError, ValueError, SyntaxError) as error:  # Pillow calls a broken PNG a syntax error.
        cause = getattr(error, "strerror", None) or error
        raise InputError(f"The file cannot be read: {cause}.") from error


def _brightness(image: Image.Image) -> np.ndarray:
    if image.mode.startswith(("I", "F")):  # Converting these would clip them to white.
        return np.asarray(image)
    if not image.has_transparency_data:
        return np.asarray(image.convert("L"))
    grey, alpha = image.convert("RGBA").convert("LA").split()
    on_white = np.asarray(Image.composite(grey, Image.new("L", image.size, 255), alpha))
    return on_white if on_white.min() < on_white.max() else np.asarray(alpha)  # White ink shows by its alpha alone.
