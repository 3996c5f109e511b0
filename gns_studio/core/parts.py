"""Strokes that belong to named parts, as a doodle's do."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import groupby
from operator import attrgetter
from typing import Any, NamedTuple

import numpy as np

from gns_studio.core.geometry import Floats, Ints, Points
from gns_studio.core.spline import Stroke

MAX_POINTS = 200
"""Of a stroke that is sampled."""
_CORNER = np.radians(60)
"""A sharper turn is kept as a corner."""
_SPACING = 1.5


class Label(NamedTuple):
    category: str
    name: str
    part: int
    """A part is a run of strokes. They count from 0, in the order drawn."""
    parent: int | None
    """The earlier part that it hangs on, or None for the page."""


@dataclass(frozen=True, eq=False, repr=False)
class PartStroke(Stroke):
    """Its control points are its corners and bends, and the curve runs through them."""

    label: Label

    @cached_property
    def _places(self) -> tuple[Ints, Floats]:
        """Of each point of the curve but the last: its segment, and how far along that it is."""
        counts = np.ceil(np.hypot(*np.diff(self.controls, axis=0).T) / _SPACING).astype(np.int64)
        segments = np.repeat(np.arange(len(counts)), counts)
        return segments, (np.arange(len(segments)) - (counts.cumsum() - counts)[segments]) / counts[segments]

    @cached_property
    def basis(self) -> Floats:
        """It gives the straight segments, which the curve only bows."""
        (segments, shares), count = self._places, len(self.controls)
        return (1 - np.abs(np.append(segments + shares, count - 1)[:, None] - np.arange(count))).clip(0)

    @cached_property
    def curve(self) -> Points:
        """Cubic arcs that meet smoothly at the gentle turns."""
        (segments, shares), points = self._places, self.controls @ (1, 1j)
        steps = np.diff(points)
        lengths, turns = np.abs(steps) + 1e-9, np.angle(steps[1:] * steps[:-1].conj())
        # As on a circle, the shorter segment takes less of a turn. A long one is kept from bulging.
        bends = np.where(np.abs(turns) < _CORNER, turns, 0) / (lengths[1:] + lengths[:-1])
        reach = 2 * np.minimum(lengths[1:], lengths[:-1])
        leaving = np.append(0, -bends * np.minimum(lengths[1:], reach**2 / lengths[1:] / 2))[segments]
        arriving = np.append(bends * np.minimum(lengths[:-1], reach**2 / lengths[:-1] / 2), 0)[segments]
        bows = shares * (1 - shares) * (leaving * (1 - shares) - arriving * shares)
        curve = np.append(points[segments] + steps[segments] * (shares + 1j * bows), points[-1])
        return np.column_stack([curve.real, curve.imag])

    def reversed(self) -> "PartStroke":
        return PartStroke(self.controls[::-1].copy(), self.label)


def labels_of(strokes: Sequence[Stroke]) -> tuple[Label, ...]:
    """There are none for a character's."""
    return tuple(stroke.label for stroke in strokes if isinstance(stroke, PartStroke))


def parts_in(labels: Sequence[Label]) -> list[Label]:
    """One for each part."""
    return list(dict.fromkeys(labels))


def splines_of(strokes: Sequence[Stroke]) -> list[Points]:
    """The control points of a character's. A doodle's are no splines."""
    return [] if labels_of(strokes) else [stroke.controls for stroke in strokes]


def named_fields(strokes: Sequence[Stroke]) -> dict[str, Any]:
    """What JSON and rows say of a doodle's parts. Each relation has its part's box, as left, top, right and bottom."""
    if not (labels := labels_of(strokes)):
        return {}
    relations = []
    for label, own in groupby(strokes, attrgetter("label")):
        points = np.concatenate([stroke.curve for stroke in own])
        box = np.append(points.min(0), points.max(0)).round(3).tolist()
        relations.append({"part": label.part, "name": label.name, "parent": label.parent, "box": box})
    _, names, part_of, _ = map(list, zip(*labels, strict=True))
    return {"category": labels[0].category, "names": names, "part_of": part_of, "relations": relations}
