"""Make pictures of pages from Omniglot's images, which have the dots that its strokes may lack."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from PIL import Image
from scipy import ndimage

from benchmarks.picture_kinds import PAPER, Rng, encoded, photographed, ruled, scanned, written
from gns_studio.core.framing import Box
from gns_studio.core.geometry import FRAME, Bitmap

_ZOOM = 1.6
_MARGIN = 0.2
"""Of the text's width, and more than the desk takes."""
_ROW = 80
"""The height that a row of Omniglot's characters needs, in its pixels."""


@dataclass(frozen=True)
class Page:
    file: bytes
    characters: list[Box]
    """Tight round each character's ink, in reading order."""


def page_of(images: Sequence[Bitmap], columns: int, rng: Rng) -> Page:
    """Rows of characters 0.4 to 1.1 of their usual size apart: clean, scanned, or a photo of plain or ruled paper."""
    gap = FRAME.extent * rng.uniform(0.4, 1.1)
    inks = [_enlarged(image) for image in images]
    corners, x = [], 0.0
    for index, ink in enumerate(inks):
        row, column = divmod(index, columns)
        x = x if column else 0.0
        corners.append((x, _ZOOM * (row * (_ROW + gap) + rng.normal(0, 4)) - len(ink) / 2))
        x += ink.shape[1] + _ZOOM * gap * rng.uniform(0.8, 1.2)
    low = np.subtract(corners, np.min(corners, axis=0)).astype(int)
    high = low + [ink.shape[::-1] for ink in inks]
    margin = int(_MARGIN * high[:, 0].max() + _ZOOM * FRAME.extent)
    boxes = [Box(*box) for box in (np.hstack([low, high]) + margin).tolist()]
    cover = np.zeros((high.max(0) + 2 * margin)[::-1])
    for box, ink in zip(boxes, inks, strict=True):
        place = cover[box.top : box.bottom, box.left : box.right]
        np.maximum(place, ink, out=place)

    manner = rng.integers(4)
    blank = Image.new("RGB", cover.shape[::-1], PAPER)
    page = written(ruled(cover.shape, _ZOOM * FRAME.extent, False, rng) if manner == 3 else blank, cover, rng)
    if manner == 0:
        return Page(encoded(page, "PNG", compress_level=1), boxes)
    return Page(scanned(page, rng) if manner == 1 else photographed(page, rng), boxes)


def _enlarged(image: Bitmap) -> np.ndarray:
    tight = image[ndimage.find_objects(image.astype(int))[0]]
    size = (round(_ZOOM * tight.shape[1]), round(_ZOOM * tight.shape[0]))
    return np.asarray(Image.fromarray(tight.astype(np.float32)).resize(size, Image.Resampling.BILINEAR))
