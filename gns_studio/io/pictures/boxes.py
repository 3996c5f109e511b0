"""Find the boxes in a picture's darkness that a ruler could have drawn."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy import ndimage
from scipy.spatial import KDTree

from gns_studio.core.geometry import Bitmap, Floats, Points

_LEAST_SIDE = 24
_MAX_BOXES = 1000
REPEATED = 4
"""So many boxes of one size are printed, whatever their line."""
_DIAGONALS = np.array([(-1, -1), (1, -1), (1, 1), (-1, 1)])
_ALONG = np.linspace(0.12, 0.88, 32)
"""Where a wall is looked at, which leaves room for round corners."""
_SEARCH = 0.12
"""Of a box's shorter side: how far from where it is expected a wall may lie."""
_STRAIGHT = 0.003
"""Of its length: how far a wall may stray."""
_CLEAR, _LEAST_CLEAR = 0.7, 0.2
"""The share of all four walls, and of each, that is seen to be so straight. Ink may hide the rest."""
_SKEW = 0.12
"""As much as perspective gives."""
_ALIKE, _EVEN = 1.25, 1.06
"""Ratios of sides: between boxes of one size across a photo, and between neighbours."""
_OBLONG = 1.8
"""A box so much longer than wide is not for one character."""


@dataclass(frozen=True, eq=False)
class Cell:
    """A box, in pixels."""

    corners: Points
    """Along the middle of its walls, clockwise from the top left."""
    skew: float
    """The cosine of the least right of its angles."""
    clear: Floats
    """The share of each wall that is seen to be straight."""
    widths: Floats
    """Of each wall, with its blurred edges."""
    weights: Floats
    """The darkness of each wall, summed across it."""
    tones: Floats
    """The darkness along the middle of each."""

    @cached_property
    def size(self) -> Floats:
        return np.hypot(*(self.corners[[1, 3]] - self.corners[0]).T)

    @cached_property
    def centre(self) -> Floats:
        return self.corners.mean(0)

    @property
    def is_oblong(self) -> bool:
        return bool(self.size.max() > _OBLONG * self.size.min())

    def holds(self, point: Floats) -> bool:
        return bool((np.abs(point - self.centre) < self.size / 2).all())

    def within(self, points: Points) -> Points:
        """Points as shares of the way across and down the box."""
        axes = (self.corners[[1, 3]] - self.corners[0] + self.corners[2] - self.corners[[3, 1]]) / 2
        return (points - self.centre) @ np.linalg.inv(axes) + 0.5


def sets_of_boxes(dark: Floats, floor: float) -> Iterator[list[Cell]]:
    """The boxes of the most repeated size, and then the largest. What is darker than `floor` is a line."""
    cells: list[Cell] = []
    for corners in _enclosures(dark > floor):
        if (cell := _fitted(dark, floor, corners)) and not any(_is_same(cell, other) for other in cells):
            cells.append(cell)
    if not cells:
        return
    sizes = np.array([cell.size for cell in cells])
    alike = (np.abs(np.log(sizes[:, None] / sizes)) < np.log(_ALIKE)).all(2)
    areas = (alike @ sizes.prod(1)) * (alike.sum(1) > 1)
    largest = cells[sizes.prod(1).argmax()]
    if areas.any():
        usual = [cells[index] for index in np.flatnonzero(alike[areas.argmax()])]
        # A stroke beside a wall may have been taken for it, so a box that differs from its neighbours is sought anew.
        found = _continued(_even(usual) or usual, dark, floor)
        for cell in cells:
            is_roomy = (cell.size > sizes[areas.argmax()] / _ALIKE).all() and not cell.is_oblong
            if is_roomy and not any(cell.holds(other.centre) or other.holds(cell.centre) for other in found):
                found.append(cell)
        yield found
        if len(usual) >= REPEATED and not all(largest.holds(cell.centre) for cell in usual):
            return
    yield [largest]


def _enclosures(lines: Bitmap) -> list[Points]:
    """The corners of each patch of paper that lines enclose, and of all that one mark does, since ink may cut a box."""
    holes, marks = ndimage.label(~np.pad(lines, 1))[0][1:-1, 1:-1], ndimage.label(lines, np.ones((3, 3)))[0]
    patches: dict[int, list[Points]] = {}
    for label, place in enumerate(ndimage.find_objects(holes)[1:], 2):
        points = np.argwhere(holes[place] == label)[:, ::-1] + (place[1].start, place[0].start)
        patches.setdefault(marks[points[0, 1] - 1, points[0, 0]], []).append(_corners(points))
    found = [each for group in patches.values() for each in group]
    found += [_corners(np.concatenate(group)) for group in patches.values() if len(group) > 1]
    found = [each for each in found if np.ptp(each, axis=0).min() >= _LEAST_SIDE]
    return found if len(found) <= _MAX_BOXES else []


def _corners(points: Points) -> Points:
    return points[(points @ _DIAGONALS.T).argmax(0)].astype(float)


def _even(cells: list[Cell]) -> list[Cell]:
    centres, sizes = np.array([cell.centre for cell in cells]), np.array([cell.size for cell in cells])
    around = np.median(sizes[KDTree(centres).query(centres, min(len(cells), 5))[1]], axis=1)
    return [cells[index] for index in np.flatnonzero((np.abs(np.log(sizes / around)) < np.log(_EVEN)).all(1))]


def _continued(cells: list[Cell], dark: Floats, floor: float) -> list[Cell]:
    """With the boxes that are cut or broken, which lie where a row or column of the others would go on."""
    tried: list[Floats] = []
    while 1 < len(cells) < _MAX_BOXES:
        centres, count = np.array([cell.centre for cell in cells]), len(cells)
        for cell, near in zip(cells[:count], KDTree(centres).query(centres, min(count, 5))[1], strict=True):
            for corners in (2 * cell.corners - cells[other].corners for other in near[1:]):
                if np.abs(np.vstack([centres, *tried]) - corners.mean(0)).max(1).min() > cell.size.min() / 2:
                    tried.append(corners.mean(0))
                    cells += filter(None, [_fitted(dark, floor, corners)])
        if len(cells) == count:
            break
    return cells


def _is_same(cell: Cell, other: Cell) -> bool:
    return bool(np.abs(cell.corners - other.corners).max() < _SEARCH * cell.size.min())


def _fitted(dark: Floats, floor: float, corners: Points) -> Cell | None:
    """The box whose walls lie near those between `corners`, if there is one."""
    sides = np.roll(corners, -1, 0) - corners
    if (shortest := np.hypot(*sides.T).min()) < _LEAST_SIDE:
        return None
    walls = []
    for start, side in zip(corners, sides, strict=True):
        if (wall := _wall(dark, floor, start, side, _SEARCH * shortest + 3)) is None:
            return None
        walls.append(wall)
    lines, traits = np.array([line for line, _ in walls]), np.transpose([each for _, each in walls])
    if traits[0].mean() < _CLEAR:
        return None
    skew = float(np.abs((lines * np.roll(lines, 1, 0))[:, :2].sum(1)).max())
    meetings = np.cross(np.roll(lines, 1, 0), lines)
    return Cell(meetings[:, :2] / meetings[:, 2:], skew, *traits) if skew < _SKEW else None


def _wall(dark: Floats, floor: float, start: Floats, side: Floats, reach: float) -> tuple[Floats, Floats] | None:
    """The straight line nearest to a side, as (a, b, c) of ax + by + c = 0, and its traits in the order of a `Cell`."""
    length = float(np.hypot(*side))
    normal, offsets = side[::-1] * (1, -1) / length, np.arange(-reach, reach)
    places = start + _ALONG[:, None, None] * side + offsets[:, None] * normal
    sections = ndimage.map_coordinates(dark, places.T[::-1], order=1, mode="grid-constant").T
    runs = ndimage.label(sections > floor, [[0, 0, 0], [1, 1, 1], [0, 0, 0]])[0]
    if not runs.any(1).mean() > 0.9:
        return None
    nearest = np.take_along_axis(runs, np.where(runs, np.abs(offsets), np.inf).argmin(1)[:, None], 1)
    sections = sections * (runs == nearest) * (runs > 0)
    middles = sections @ offsets / np.maximum(sections.sum(1), 1e-9)
    # Of the lines through two of the middles, the one that passes through most of the others.
    half = len(_ALONG) // 2
    slopes = (middles[half:] - middles[:half]) / (_ALONG[half] - _ALONG[0])
    misses = middles - middles[:half, None] - slopes[:, None] * (_ALONG - _ALONG[:half, None])
    hits = (np.abs(misses) < 0.4 + _STRAIGHT * length) & sections.any(1)
    on = hits[hits.sum(1).argmax()]
    if on.mean() < _LEAST_CLEAR:
        return None
    slope, offset = np.polyfit(_ALONG[on], middles[on], 1)
    line = np.cross([*(start + offset * normal), 1], [*(start + side + (offset + slope) * normal), 1])
    seen = sections[on]
    traits = np.median([(seen > 0).sum(1), seen.sum(1), seen.max(1)], axis=1)
    return line / np.hypot(*line[:2]), np.array([on.mean(), *traits])
