"""Characters by people, by priors and from pictures, all as splines, so that one pen can ink them."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from PIL import Image

from gns_studio.core.centreline import pruned, thinned, trace
from gns_studio.core.geometry import FRAME, Bitmap
from gns_studio.core.spline import as_type, minimal_spline
from gns_studio.domains.characters.embedding import inked
from gns_studio.domains.characters.omniglot import Item, Omniglot, held_out, split_background, validation_alphabets
from gns_studio.errors import DataError
from gns_studio.model.weights import Model

_WORKING, _SPUR, _DOT = 128, 6.0, 2.0
"""In px: the size at which ink is thinned, and there the longest stub and the longest dot."""
_SMALLEST = 0.2
"""The share of its picture below which ink is not enlarged fully, so that a dot stays one."""


@dataclass(frozen=True, eq=False)
class People:
    data: Omniglot
    items: Sequence[Item]

    def images(self) -> Iterator[Bitmap]:
        """From their strokes, and so smoothed as a sample is."""
        return (inked(as_type(self.data.drawing(item))) for item in self.items)

    def characters(self) -> list[int]:
        """A number for each item's character."""
        numbers: dict[tuple[str, int], int] = {}
        return [numbers.setdefault((item.alphabet, item.character), len(numbers)) for item in self.items]


def known_and_new(root: Path, model: Model, validation: bool) -> tuple[People, People]:
    """The training alphabets, and the evaluation or the validation alphabets."""
    background, new = Omniglot(root, "background"), People(*held_out(root, model, validation))
    if not new.items:
        raise DataError("No drawings are held out to compare with: none has both an image and strokes.")
    return People(background, split_background(background, validation_alphabets(model))[0]), new


def reinked(ink: Bitmap) -> Bitmap:
    """A picture of any size and pen: cropped, thinned, scaled to the usual size, fitted with splines and inked."""
    if not ink.any():
        return np.zeros((FRAME.size, FRAME.size), bool)
    rows, columns = np.nonzero(ink)
    crop = ink[rows.min() : rows.max() + 1, columns.min() : columns.max() + 1]
    scale = _WORKING / max(*crop.shape, _SMALLEST * max(ink.shape))
    size = [max(round(scale * side), 1) for side in crop.shape[::-1]]
    cover = np.asarray(Image.fromarray(crop.astype(np.float32)).resize(size, Image.Resampling.BILINEAR))
    solid = np.pad(cover > min(scale, 1) * cover.max() / 4, 1)  # So low that a hairline survives being shrunk.
    lines = [line.points for line in pruned(trace(thinned(solid)), _SPUR, _DOT)] or [np.zeros((1, 2))]
    # By the centre lines, as a broad pen adds to the size of the ink.
    low, high = np.concatenate(lines).min(0), np.concatenate(lines).max(0)
    scale = FRAME.extent / max(*(high - low), _WORKING / 2)
    return inked([minimal_spline(scale * (line - (low + high) / 2) + FRAME.centre) for line in lines])
