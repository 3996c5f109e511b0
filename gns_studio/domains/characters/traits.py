"""A few numbers that say how complex a character is."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy import ndimage

from gns_studio.core.geometry import Floats
from gns_studio.core.render import bitmap
from gns_studio.core.spline import Stroke

_TYPICAL = np.array([2.3, 12, 750, 1.3, 50, 58])


class Traits(NamedTuple):
    strokes: int
    points: int
    """Control points."""
    ink: int
    """Pixels."""
    pieces: int
    """Patches of ink that do not touch."""
    width: float
    height: float

    @classmethod
    def of(cls, strokes: Sequence[Stroke]) -> "Traits":
        curves = [stroke.curve for stroke in strokes]
        image, points = bitmap(curves), sum(len(stroke.controls) for stroke in strokes)
        pieces = ndimage.label(image, np.ones((3, 3)))[1]
        return cls(len(strokes), points, int(image.sum()), pieces, *np.ptp(np.concatenate(curves), axis=0).tolist())

    def scaled(self) -> Floats:
        """Near 0 for a typical character, and seldom past 2."""
        return 3 * np.log((np.array(self) + 0.2 * _TYPICAL) / (1.2 * _TYPICAL))
