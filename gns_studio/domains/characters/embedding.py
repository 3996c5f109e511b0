"""A small CNN that judges whether two images show the same character. It knows nothing of strokes or of the model."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
import torch
from skimage.morphology import skeletonize
from torch import Tensor, nn

from gns_studio.core.geometry import Bitmap, Floats, Points
from gns_studio.core.render import bitmap, deposit
from gns_studio.core.spline import Stroke
from gns_studio.errors import WeightsError
from gns_studio.model import tensor_file
from gns_studio.model.tensor_file import loaded
from gns_studio.paths import SHIPPED_EMBEDDING

_SIDE, _EXTENT, _SMALLEST = 28, 24, 20.0
"""A character's longer side fills 24 of 28 cells, but one under 20 px is not enlarged that far."""
_BATCH = 256


def centre_line(image: Bitmap) -> Points:
    """The pixels of the thinned ink, which are the same whatever the pen."""
    return np.argwhere(skeletonize(image))[:, ::-1].astype(np.float64)


def inked(strokes: Sequence[Stroke]) -> Bitmap:
    """With the model's pen."""
    return bitmap([stroke.curve for stroke in strokes])


def thumbnail(line: Points, side: int = _SIDE) -> Floats:
    """What a network sees: a centre line, centred, scaled and inked with one pen. It is square, from 0 to 1."""
    if not len(line):  # A sample can lie wholly off the page.
        return np.zeros((side, side))
    low, high = line.min(0), line.max(0)
    scale = _EXTENT * side / _SIDE / max((high - low).max(), _SMALLEST)
    points = scale * (line - (low + high) / 2) + (side - 1) / 2
    return np.minimum(deposit(np.ascontiguousarray(points), np.full(len(line), 1.5 * scale), side, side), 1)


class Embedding(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        blocks = [
            (nn.Conv2d(before, after, 3, padding=1, bias=False), nn.MaxPool2d(2), nn.BatchNorm2d(after), nn.ReLU())
            for before, after in ((1, 24), (24, 48), (48, 64))
        ]
        self.layers = nn.Sequential(*(layer for block in blocks for layer in block), nn.Flatten(), nn.Linear(576, 64))

    def forward(self, thumbnails: Tensor) -> Tensor:
        images = thumbnails[:, None].to(memory_format=torch.channels_last)
        return nn.functional.normalize(self.layers(images), dim=1)

    @torch.no_grad()
    def of(self, lines: Sequence[Points]) -> Floats:
        """Shape (lines, 64): a vector of unit length for each centre line."""
        self.eval()
        batches = (thumbnails_of(lines[first : first + _BATCH]) for first in range(0, len(lines), _BATCH))
        return torch.cat(list(map(self, batches))).double().numpy()


def load_embedding(path: Path | None = None) -> Embedding:
    """By default, the one that ships with GNS Studio."""
    path = path or SHIPPED_EMBEDDING
    try:
        return loaded(Embedding, tensor_file.read(path)[0])
    except tensor_file.UNREADABLE as error:
        raise WeightsError(
            f"{path} is missing or is not an embedding. `gns-studio fit embedding` makes one."
        ) from error


def thumbnails_of(lines: Sequence[Points]) -> Tensor:
    return torch.tensor(np.array(list(map(thumbnail, lines))), dtype=torch.float32)
