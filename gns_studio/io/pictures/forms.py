"""Tell what was written in a form's boxes from what was printed: the boxes, their prompts and all round them."""

from dataclasses import dataclass

import numpy as np
from PIL import Image, ImageDraw
from scipy import ndimage
from skimage.measure import regionprops

from gns_studio.core.centreline import thinned
from gns_studio.core.framing import Box
from gns_studio.core.geometry import Bitmap, Floats, Ints, Transform
from gns_studio.io.pictures.boxes import REPEATED, Cell, sets_of_boxes
from gns_studio.io.pictures.paper import sides

_FAINTEST = 0.04
_BOLD, _FINE = 0.06, 0.025
"""A wall's width over its box's side. Type such as 国 is bolder than the first, and none is finer than the second."""
_OTHER_PEN = 1.45
"""The ratio of widths, or of weights, that tells two pens apart."""
_SQUARE = 0.015
"""The most skew in a box that was printed and scanned."""
_UNFILLED = 12
"""So many empty boxes are a blank form, and no character such as 田."""
_RIVALS = 2
"""Large marks that may lie beside a lone box that is well filled, such as a colour bar or the page's edge."""
_CONTAINED = 0.85
"""The share of the writing that keeps to its box. On squared paper it is less."""
_DARKER = 1.15
"""A wall's own tone varies by less."""
_ROUNDING, _FRINGE = 0.08, 3
"""How far from a wall's edge its remains may reach: at a corner over the box's side, and elsewhere in pixels."""
_PROMPT, _PROMPTED = 0.3, 0.7
"""A prompt lies within this share of the box's side from one wall, at the same place in this share of the boxes."""
_GRID = 50
_EIGHT = np.ones((3, 3))


@dataclass(frozen=True, eq=False)
class Form:
    """The arrays and cells are in pixels of a resized copy of the picture."""

    cells: list[Cell]
    owners: Ints
    """For each pixel, the number from 1 of the box whose writing it may hold, and 0 where there is only print."""
    writing: Bitmap
    invert: bool
    to_source: Transform

    def owners_at(self, shape: tuple[int, ...], to_source: Transform) -> Ints:
        """The owners of the pixels of another copy."""
        way = to_source.then(self.to_source.inverse())
        return ndimage.affine_transform(self.owners, [way.scale] * 2, way.shift[::-1], shape, order=0, mode="nearest")

    def shown_in(self, crop: Box) -> Ints:
        """The numbers of the boxes that a crop is meant to show, and not of neighbours that reach into it."""
        corners = self.to_source.inverse()(np.reshape(crop, (2, 2))) + 0.5
        left, top, right, bottom = corners.clip(0).astype(int).ravel()
        part, count = np.s_[top : bottom + 1, left : right + 1], len(self.cells) + 1
        shown = np.bincount(self.owners[part][self.writing[part]], minlength=count)
        shares = shown / np.bincount(self.owners[self.writing], minlength=count).clip(1)
        return np.flatnonzero(shares > shares.max() / 2) if shown.any() else np.setdiff1d(self.owners[part], 0)


def find_form(dark: Floats, noise: float, invert: bool, to_source: Transform) -> Form | None:
    floor = max(4 * noise, _FAINTEST * dark.max())
    if _is_squared_paper(dark > floor):
        return None
    for cells in sets_of_boxes(dark, floor):
        if found := _writing(dark, floor, cells):
            return Form(cells, *found, invert, to_source)
    return None


def _is_squared_paper(lines: Bitmap) -> bool:
    """Whether one mark runs out of the picture again and again, on three sides or four."""
    marks, count = ndimage.label(lines, _EIGHT)
    exits = np.array([np.bincount(side[1:][side[1:] > side[:-1]], minlength=count + 1) for side in sides(marks)])
    return bool(((exits > 1).sum(0) >= 3).any())


def _writing(dark: Floats, floor: float, cells: list[Cell]) -> tuple[Ints, Bitmap] | None:
    """The owners and the writing, or None if these boxes are themselves the ink, or have nothing to do with it."""
    side, width = np.median([cell.size.min() for cell in cells]), np.median([cell.widths for cell in cells])
    inside, from_wall = _drawn(cells, dark.shape)
    walls = from_wall <= width / 2 + 0.75
    free = dark[(inside > 0) & (from_wall > width / 2 + 2) & (dark > 2 * floor)]
    tone = float(np.quantile(free if len(free) else cells[0].tones, 0.9))
    ink = dark > max(floor, tone / 3)
    shows_through = dark > np.median([cell.tones for cell in cells]) * _DARKER + tone / 5
    walls &= ~(ink & (shows_through | _crossings(walls, ink, 1.5 * width + 4)))
    labels, count = ndimage.label(ink & ~walls, _EIGHT)

    owner, places, strays, within = np.zeros(count + 1, dtype=int), {}, [], 0
    marks = regionprops(labels)
    for mark in marks:
        pixels = tuple(mark.coords.T)
        votes = np.bincount(inside[pixels], minlength=2)[1:]
        depth = from_wall[pixels].max() - width / 2
        if votes.max() < mark.area / 4:
            strays.append(max(mark.image.shape) * (depth > _ROUNDING * side))
            continue
        place = cells[votes.argmax()].within(mark.coords[:, ::-1])
        if depth > (_ROUNDING * side if (np.abs(place - 0.5) > 0.5 - _PROMPT).all() else _FRINGE):
            owner[mark.label], places[mark.label] = votes.argmax() + 1, place
            within += votes.max()
    if len(cells) > 1 and within < _CONTAINED * ((owner > 0)[labels] | ((labels > 0) & (inside > 0))).sum():
        return None
    owner[_prompts(places, len(cells))] = 0
    writing = (owner > 0)[labels]
    written = len(np.unique(owner)) - 1
    if (len(cells) >= REPEATED and written > 1) or (len(cells) >= _UNFILLED and not written):
        is_form = np.median([(cell.weights / cell.tones).max() for cell in cells]) < _BOLD * side
    elif not written:
        return None
    else:
        # A box among writing as large as its own, such as that for a name, does not make a form of the page.
        size = max(max(mark.image.shape) for mark in marks if owner[mark.label])
        rivals = np.sum(np.array(strays) > size / 2)
        is_form = rivals <= (_RIVALS if size > side / 4 else 0) and _is_printed(dark, writing, cells[0], tone)
    if not is_form:
        return None
    # Each mark takes its blurred edge with it, and what is too faint to be a mark belongs to the box that it is in.
    edged = np.where(labels > 0, labels, ndimage.maximum_filter(labels, 5))
    return np.where(walls, 0, np.where(edged > 0, owner[edged], inside)), writing


def _drawn(cells: list[Cell], shape: tuple[int, ...]) -> tuple[Ints, Floats]:
    """The number of the box that each pixel is in, and its distance from the middle of a wall."""
    inside, walls = (Image.new(mode, (shape[1], shape[0])) for mode in "I1")
    for number, cell in enumerate(cells, 1):
        corners = cell.corners.round().clip(0, np.subtract(shape[::-1], 1)).ravel().tolist()
        ImageDraw.Draw(inside).polygon(corners, fill=number)
        ImageDraw.Draw(walls).polygon(corners, outline=1)
    return np.asarray(inside), ndimage.distance_transform_edt(~np.asarray(walls))


def _crossings(walls: Bitmap, ink: Bitmap, reach: float) -> Bitmap:
    """The parts of walls that lie between two nearby places where ink meets them."""
    meetings = ink & ~walls & ndimage.maximum_filter(walls, 5)
    near = np.argwhere(walls & ndimage.maximum_filter(meetings, 2 * int(reach) + 1)).T
    steps, crossings = np.arange(1, reach), np.zeros_like(walls)
    for angle in np.linspace(0, np.pi, 16, endpoint=False):
        ray = np.outer((np.sin(angle), np.cos(angle)), steps)[..., None]
        ahead, behind = (ndimage.map_coordinates(meetings, near[:, None] + each, order=0) for each in (ray, -ray))
        is_short = ahead.argmax(0) + behind.argmax(0) < reach
        crossings[tuple(near)] |= ahead.any(0) & behind.any(0) & is_short
    return crossings


def _prompts(places: dict[int, Floats], boxes: int) -> list[int]:
    """Of marks whose pixels are given within their boxes, those that were printed there. A lone one is in a corner."""
    spans = {label: np.array([each.min(0), each.max(0)]) for label, each in places.items()}
    by_wall = {label: (high < _PROMPT) | (low > 1 - _PROMPT) for label, (low, high) in spans.items()}
    spans = {label: span for label, span in spans.items() if by_wall[label].sum() >= (2 if boxes < REPEATED else 1)}
    counts = np.zeros((_GRID, _GRID))
    for (left, top), (right, bottom) in ((_GRID * span).astype(int).clip(0) for span in spans.values()):
        counts[top : bottom + 1, left : right + 1] += 1
    zone = np.argwhere(counts >= _PROMPTED * boxes)[:, ::-1] / _GRID
    if not len(zone):
        return []
    # Some prompts are longer than others, and their letters reach higher or lower.
    return [
        label
        for label, (low, high) in spans.items()
        if ((zone > low - (0.15, 0.04)) & (zone < high + (0.15, 0.04))).all(1).any()
    ]


def _is_printed(dark: Floats, writing: Bitmap, cell: Cell, tone: float) -> bool:
    """A character's own box is drawn with the pen of its other strokes, and as neatly as they are."""
    area, travel = dark[ndimage.maximum_filter(writing, 3)].sum() / tone, thinned(writing).sum()
    pen = area / max(travel, area**0.5)  # A dot has no length.
    widths = cell.weights / cell.tones
    # Ink may lie along one wall, so the finest and the boldest are left out.
    _, finer, bolder, _ = np.sort([cell.weights / (pen * tone), widths / pen]).T
    width = np.sort(widths)[2] / cell.size.min()
    if (bolder > _OTHER_PEN * finer).any():
        return False
    if bolder.min() < 1 / _OTHER_PEN or (finer.max() > _OTHER_PEN and width < _BOLD):
        return True
    if width > _FINE or cell.skew > _SQUARE or np.median(cell.clear) < 0.95 or travel < 3 * pen:
        return False
    down, across = (ndimage.gaussian_filter(dark, 1.5, order)[writing] for order in ((1, 0), (0, 1)))
    slant = np.angle((across + 1j * down) ** 4 / complex(*(cell.corners[1] - cell.corners[0])) ** 4) / 4
    return bool(np.average(np.abs(slant) > np.radians(2), weights=np.hypot(down, across) + 1e-9) > 0.35)
