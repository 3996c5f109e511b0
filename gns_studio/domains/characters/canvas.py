"""The canvas: all that the prior remembers of earlier strokes."""

import numpy as np

from gns_studio.core.geometry import FRAME, Floats
from gns_studio.core.render import coarse_ink
from gns_studio.core.spline import Stroke

CELLS = 28
PEN_AT_REST = np.array([FRAME.centre, FRAME.centre])
"""Stands for the last stroke's end before the first stroke."""


def stroke_ink(stroke: Stroke) -> Floats:
    """One stroke's ink on the 28x28 canvas.

    A canvas is the sum of its strokes' ink, so it depends on neither their order nor their direction.
    """
    return coarse_ink(stroke.curve, FRAME.size, CELLS)
