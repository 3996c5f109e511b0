"""What the user can say about a picture when we guess wrong. Nothing slow is imported here."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from gns_studio.errors import InputError


class Box(NamedTuple):
    """Pixels of the upright picture: `[top:bottom, left:right]`."""

    left: int
    top: int
    right: int
    bottom: int


@dataclass(frozen=True)
class Adjustment:
    """Whatever is None is guessed."""

    crop: Box | None = None
    """All the ink in it is one drawing."""
    threshold: float | None = None
    """How far from the paper's tone (0) to the ink's (1) a pixel must be to count as ink."""
    invert: bool | None = None
    """True for light ink on dark."""


class Preview(NamedTuple):
    pixels: np.ndarray
    """RGB, perhaps shrunk."""
    size: tuple[int, int]
    """The width and height of the picture itself."""


class SeveralCharacters(InputError):
    """A picture shows a page of separate characters, in these boxes, in reading order."""

    def __init__(self, boxes: list[Box]) -> None:
        super().__init__(f"This looks like a page of {len(boxes)} separate characters. Split it, or crop it to one.")
        self.boxes = boxes
