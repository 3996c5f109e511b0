"""Changes that a person makes to a parse. Each gives the new strokes, and the index of the one to select."""

from typing import TypeAlias

import numpy as np

from gns_studio.ink.geometry import Points
from gns_studio.ink.spline import Stroke, minimal_spline
from gns_studio.model.prior import Type

Edited: TypeAlias = tuple[Type, int]

_TOLERANCE = 0.1
"""In px². A stroke that is cut or joined is fitted again, closely enough to leave the ink where it was."""


def reverse(strokes: Type, index: int) -> Edited:
    return (*strokes[:index], strokes[index].reversed(), *strokes[index + 1 :]), index


def reorder(strokes: Type, index: int, by: int) -> Edited:
    moved = list(strokes)
    moved.insert(index + by, moved.pop(index))
    return tuple(moved), index + by


def drag(strokes: Type, index: int, point: int, to: Points) -> Edited:
    controls = strokes[index].controls.copy()
    controls[point] = to
    return (*strokes[:index], Stroke(controls), *strokes[index + 1 :]), index


def split(strokes: Type, index: int, place: int) -> Edited:
    """At row `place` of the stroke's curve, which must be neither of its ends."""
    curve = strokes[index].curve
    pieces = (minimal_spline(piece, _TOLERANCE) for piece in (curve[: place + 1], curve[place:]))
    return (*strokes[:index], *pieces, *strokes[index + 1 :]), index + 1


def merge(strokes: Type, index: int, near: Points) -> Edited:
    """Join this stroke's end that is nearer to `near` to the closest end of another. It keeps its direction."""
    curve = strokes[index].curve
    at_end = bool(np.linalg.norm(curve[-1] - near) <= np.linalg.norm(curve[0] - near))
    gaps = np.linalg.norm([stroke.curve[[0, -1]] - curve[-at_end] for stroke in strokes], axis=-1)
    gaps[index] = np.inf
    other, other_at_end = divmod(int(gaps.argmin()), 2)
    piece = strokes[other].curve[:: -1 if other_at_end == at_end else 1]
    merged = list(strokes)
    merged[min(index, other)] = minimal_spline(np.vstack([curve, piece] if at_end else [piece, curve]), _TOLERANCE)
    del merged[max(index, other)]
    return tuple(merged), min(index, other)
