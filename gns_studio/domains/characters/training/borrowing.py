"""Drawings that a prior borrows to learn from: its own turned or mirrored, other writing, and simple doodles.

They teach how a pen moves. Each comes with hints that say what it is, so that the prior does not take up its habits.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from gns_studio.core.geometry import FRAME, Drawing, Floats
from gns_studio.domains.characters.moments import HINTS

MOST_STROKES = 6
"""Of a borrowed drawing. A longer one is little like a character, and slow to learn from."""
_TURNS = 3
"""The first hints say whether x is mirrored, y is mirrored, and the two are swapped. The rest number the source."""
MOST_SOURCES = 2 ** (HINTS - _TURNS) - 1
_TURNED, _FOREIGN = 0.45, 0.45
"""The share of the prior's own drawings that are turned, and the share of a batch that is from other sources."""
_SIZES = (0.8, 1.3)
"""Other sources come framed to one size, and are scaled by a factor between these."""


class Guise(NamedTuple):
    """How some drawings are shown."""

    source: int
    """0 for the prior's own."""
    turns: tuple[bool, ...] = (False,) * _TURNS
    scale: float = 1.0

    @classmethod
    def drawn(cls, source: int, rng: np.random.Generator) -> "Guise":
        turn = rng.integers(1, 2**_TURNS) if rng.random() < _TURNED else 0
        return cls(source, tuple(_bits(int(turn), _TURNS)), rng.uniform(*_SIZES) if source else 1.0)

    @property
    def hints(self) -> Floats:
        return np.array([*self.turns, *_bits(self.source, HINTS - _TURNS)], float)

    def __call__(self, drawing: Drawing) -> Drawing:
        linear = self.scale * np.diag(np.where(self.turns[:2], -1, 1))[:, :: -1 if self.turns[2] else 1]
        return Drawing([(path - FRAME.centre) @ linear + FRAME.centre for path in drawing.paths])


def source_for(sizes: Sequence[int], rng: np.random.Generator) -> int:
    """0, or the number from 1 of another source. Those have these `sizes`, and take part in proportion."""
    if not sizes or rng.random() >= _FOREIGN:
        return 0
    return 1 + int(rng.choice(len(sizes), p=np.divide(sizes, sum(sizes))))


def _bits(number: int, count: int) -> list[bool]:
    return [bool(number >> place & 1) for place in range(count)]
