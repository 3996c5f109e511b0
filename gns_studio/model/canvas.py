"""The canvas: all that the prior remembers of earlier strokes."""

import numpy as np

from gns_studio.ink.geometry import CENTRE, SIZE, Floats
from gns_studio.ink.render import deposit, point_ink
from gns_studio.ink.spline import Stroke

CELLS = 28
CELL = SIZE / CELLS
PEN_AT_REST = np.array([CENTRE, CENTRE])
"""Stands for the last stroke's end before the first stroke."""


def stroke_ink(stroke: Stroke) -> Floats:
    """One stroke's ink on the 28x28 canvas, where a line through a cell's centre leaves 1.

    A canvas is the sum of its strokes' ink, so it depends on neither their order nor their direction.
    """
    amounts = point_ink(stroke.curve, np.array([0, len(stroke.curve)], dtype=np.int64))
    return deposit((stroke.curve + 0.5) / CELL - 0.5, amounts / CELL, CELLS, CELLS)
