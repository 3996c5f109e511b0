"""Ink curves at any size, with any width of pen."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from gns_studio.core.compiled import kernel
from gns_studio.core.geometry import Floats, Frame, Points
from gns_studio.core.render import bitmap

_BROADENING = 2.4
"""About what each broadening by the model's pen adds to a line, in pixels of its own frame."""


@dataclass(frozen=True)
class Pen:
    frame: Frame
    size: int
    """The side of the image, in pixels."""
    width: float | None = None
    """In the image's pixels. None is the model's pen, scaled with the image."""

    def brightness(self, curves: Sequence[Points]) -> np.ndarray:
        """Black on white. The default is the model's own two-tone image, and any other is antialiased, in uint8."""
        if self.size == self.frame.size and self.width is None:
            return ~bitmap(curves, self.frame)
        usual = _BROADENING * self.frame.pen * self.size / self.frame.size
        width = self.width or usual
        scale = (self.size - max(width - usual, 0)) / self.frame.size  # A broader pen needs a wider margin.
        cover = np.zeros((self.size, self.size))
        for curve in curves:
            _cover(cover, scale * (curve - self.frame.centre) + (self.size - 1) / 2, width)
        return (255 * (1 - cover)).round().astype(np.uint8)


@kernel
def _cover(cover: Floats, curve: Points, width: float) -> None:
    """Raise each pixel to the share of it that a round pen covers. Pillow's lines are not antialiased."""
    reach, last = (width + 1) / 2, len(cover) - 1
    for index in range(len(curve)):
        x, y = curve[index, 0], curve[index, 1]
        dx, dy = curve[max(index - 1, 0), 0] - x, curve[max(index - 1, 0), 1] - y
        squared = max(dx * dx + dy * dy, 1e-12)
        left, right = max(math.ceil(x + min(dx, 0) - reach), 0), min(math.floor(x + max(dx, 0) + reach), last)
        top, bottom = max(math.ceil(y + min(dy, 0) - reach), 0), min(math.floor(y + max(dy, 0) + reach), last)
        for row in range(top, bottom + 1):
            for column in range(left, right + 1):
                share = min(max(((column - x) * dx + (row - y) * dy) / squared, 0.0), 1.0)
                apart = math.hypot(column - x - share * dx, row - y - share * dy)
                cover[row, column] = max(cover[row, column], min(reach - apart, width, 1.0))
