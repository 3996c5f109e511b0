"""The inputs of the networks, for many parts at once. Sampling, scoring and training all make them here."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple, TypeVar

import numpy as np
import torch
from torch import Tensor

from gns_studio.core.geometry import Bitmap, Floats, Ints, Points, Singles
from gns_studio.domains.doodles.canvas import boxes_of, glances, pictures, views_of
from gns_studio.domains.doodles.sketch import DOODLE_FRAME, PAGE, Layout

CANVAS, SHAPE, SURROUNDINGS = 32, 12, 16
"""The sides of the pictures: of all the ink so far, of one part or stroke, and of the ink about a box."""
BEARING = 4
KIN = 4
"""The boxes that a relation is chosen beside: the ink's, the last part's, and the last two of the same name."""
PAGE_BOX = np.array([DOODLE_FRAME.centre, DOODLE_FRAME.centre, DOODLE_FRAME.extent / 2, DOODLE_FRAME.extent / 2])
_ABOUT = (1, 1, 2, 2)
_Inputs = TypeVar("_Inputs", bound=tuple[Any, ...])


class Scenes(NamedTuple):
    """Some memories, each of which is a few of the `Parts`. A pair is a memory and one of its parts."""

    shapes: Tensor
    names: Tensor
    scene: Tensor
    part: Tensor
    slot: Tensor
    """Each pair's memory, its part, and that part's place in the order drawn."""
    bearings: Tensor
    """Of each pair's part against its memory's ink, and then its age."""
    most: int
    """Parts in one memory, and at least 1."""


class Settings(NamedTuple):
    """Of some boxes, what their strokes are drawn beside."""

    surroundings: Tensor
    last_stroke: Tensor
    bearings: Tensor


@dataclass(frozen=True, eq=False)
class Ink:
    """Of several sketches, end to end."""

    points: Points
    starts: Bitmap

    def views(self, spans: Ints) -> Floats:
        return np.where(spans[:, :1] == spans[:, 1:], PAGE_BOX, views_of(self.points, spans))

    def pictures(self, spans: Ints, boxes: Floats, cells: int) -> Singles:
        return pictures(self.points, self.starts, spans, boxes, cells)

    def canvases(self, spans: Ints, cells: int = CANVAS) -> Tensor:
        return torch.from_numpy(self.pictures(spans, self.views(spans), cells))

    def glances(self, origins: Ints, spans: Ints, boxes: Floats) -> Tensor:
        return torch.from_numpy(glances(self.points, self.starts, origins, spans, boxes))

    def settings(self, earlier: Ints, boxes: Floats) -> Settings:
        """`earlier` spans the ink that each box's part is drawn after."""
        (origins, ends), (begins,) = earlier.T, np.append(self.starts, True).nonzero()
        last = np.column_stack([np.maximum(begins[(np.searchsorted(begins, ends) - 1).clip(0)], origins), ends])
        last_boxes, any_ink = boxes_of(self.points, origins.copy(), last), (ends > origins)[:, None]
        beside = np.hstack([bearing(boxes, self.views(earlier)), bearing(last_boxes, boxes)]) * any_ink
        return Settings(
            torch.from_numpy(self.pictures(earlier, boxes * _ABOUT, SURROUNDINGS)).flatten(1),
            torch.from_numpy(self.pictures(last, last_boxes, SHAPE)).flatten(1),
            singles(np.column_stack([beside, np.log(boxes[:, 2] / boxes[:, 3])])),
        )


@dataclass(frozen=True, eq=False)
class Parts:
    """Those of several layouts, end to end. Spans and parents count across them all."""

    ink: Ink
    spans: Ints
    names: Ints
    parents: Ints
    counts: Ints
    """Of each layout's parts."""
    origins: Ints
    """Each layout's first point."""

    @classmethod
    def of(cls, ink: Ink, layouts: Sequence[Layout], origins: Ints) -> "Parts":
        spans, names, parents = map(np.concatenate, zip(*layouts, strict=True))
        counts = np.array([len(each.names) for each in layouts])
        parents = np.where(parents == PAGE, PAGE, parents + np.repeat(counts.cumsum() - counts, counts))
        return cls(ink, spans + np.repeat(origins, counts)[:, None], names, parents, counts, origins)

    @cached_property
    def firsts(self) -> Ints:
        """Each layout's first part."""
        return self.counts.cumsum() - self.counts

    @cached_property
    def owners(self) -> Ints:
        """Each part's layout."""
        return np.repeat(np.arange(len(self.counts)), self.counts)

    @cached_property
    def boxes(self) -> Floats:
        """With the page's last, where `PAGE` finds it."""
        return np.vstack([boxes_of(self.ink.points, self.origins[self.owners], self.spans), PAGE_BOX])

    def inked(self, layouts: Ints, counts: Ints) -> Ints:
        """The span of the first so many parts of each layout."""
        ends = np.append(self.spans[:, 1], 0)[self.firsts[layouts] + counts - 1]
        return np.column_stack([self.origins[layouts], np.where(counts > 0, ends, self.origins[layouts])])

    def scenes(self, layouts: Ints, counts: Ints) -> Scenes:
        """The memory of the first so many parts of each layout."""
        scene, slot = ragged(counts)
        part, views = self.firsts[layouts][scene] + slot, self.ink.views(self.inked(layouts, counts))
        age = counts[scene] - slot
        bearings = np.column_stack([bearing(self.boxes[part], views[scene]), np.log(age), age == 1, slot == 0])
        shapes = torch.from_numpy(self.ink.pictures(self.spans, self.boxes[:-1], SHAPE)).flatten(1)
        names, scenes, parts, slots = map(torch.from_numpy, (self.names, scene, part, slot))
        return Scenes(shapes, names, scenes, parts, slots, singles(bearings), max(int(counts.max()), 1))

    def kin(self, layouts: Ints, counts: Ints, names: Ints, parents: Ints) -> Tensor:
        """For the part that comes after so many, the `KIN` against its parent. Each ends with whether it is there."""
        scene, slot = ragged(counts)
        part, found = self.firsts[layouts][scene] + slot, np.full((len(counts), KIN - 1), PAGE)
        np.maximum.at(found[:, 0], scene, part)
        alike = np.where(self.names[part] == names[scene], part, PAGE)
        np.maximum.at(found[:, 1], scene, alike)
        np.maximum.at(found[:, 2], scene, np.where(alike == found[scene, 1], PAGE, alike))
        boxes = np.concatenate([self.ink.views(self.inked(layouts, counts))[:, None], self.boxes[found]], 1)
        there = np.column_stack([counts > 0, found != PAGE])[..., None]
        return singles(np.concatenate([bearing(boxes, self.boxes[parents][:, None]) * there, there], -1))


def bearing(boxes: Floats, against: Floats) -> Floats:
    """Where each box is and how large, in the units of another. The far and the large are squeezed."""
    place = (boxes[..., :2] - against[..., :2]) / against[..., 2:]
    return np.concatenate([np.arcsinh(place), np.log(boxes[..., 2:] / against[..., 2:])], -1)


def ragged(counts: Ints) -> tuple[Ints, Ints]:
    """For rows of these lengths laid end to end, each cell's row and its place in that."""
    rows = np.repeat(np.arange(len(counts)), counts)
    return rows, np.arange(len(rows)) - (counts.cumsum() - counts)[rows]


def singles(values: np.ndarray) -> Tensor:
    return torch.from_numpy(np.asarray(values, np.float32))


def moved(inputs: _Inputs, device: torch.device) -> _Inputs:
    """A record of tensors, and of such records."""
    return type(inputs)(
        *(
            each.to(device, non_blocking=True)
            if isinstance(each, Tensor)
            else moved(each, device)
            if isinstance(each, tuple)
            else each
            for each in inputs
        )
    )
