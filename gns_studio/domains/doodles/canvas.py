"""What the networks see of ink: pictures of it, and what lies about the pen.

Ink is `points`, joined by straight lines except where `starts` says that a stroke begins. A span is a first point and
one past the last. A box is a centre and two half sides. Everything is seen against a box, so the page does not matter.
"""

import math

import numpy as np

from gns_studio.core.compiled import kernel
from gns_studio.core.geometry import Bitmap, Floats, Ints, Points, Singles

ANCHORS, _OWN, _RAYS = 4, 24, 16
GLANCE = _OWN + _RAYS
"""A glance opens with the way from the pen to each anchor: the box's centre, the stroke's start, the nearest ink, and
straight on. What the pen has done follows, and then how near the ink is along each ray."""
SMALLEST = 8.0
"""Ink of less extent than this, in pixels, is seen as if it were this large."""
_PADDING, _FLOOR = 0.2, 0.01
"""A box is larger than its ink by these shares of that ink's extent and of all the ink so far, so none is thin."""
_MARGIN = 1.2
_DIRECTIONS = np.exp(2j * np.pi * np.arange(_RAYS) / _RAYS).view(float).reshape(-1, 2)


@kernel
def boxes_of(points: Points, origins: Ints, spans: Ints) -> Floats:
    """Of parts. Each one's sketch begins at its origin."""
    boxes = np.empty((len(spans), 4))
    for row in range(len(spans)):
        x, y, width, height = _bounds(points, spans[row, 0], spans[row, 1])
        _, _, whole_width, whole_height = _bounds(points, origins[row], spans[row, 1])
        spare = _PADDING * max(width, height) + _FLOOR * max(whole_width, whole_height, SMALLEST)
        boxes[row, 0], boxes[row, 1], boxes[row, 2], boxes[row, 3] = x, y, (width + spare) / 2, (height + spare) / 2
    return boxes


@kernel
def views_of(points: Points, spans: Ints) -> Floats:
    """The square about each span's ink."""
    views = np.empty((len(spans), 4))
    for row in range(len(spans)):
        x, y, width, height = _bounds(points, spans[row, 0], spans[row, 1])
        views[row, 0], views[row, 1], views[row, 2:] = x, y, _MARGIN * max(width, height, SMALLEST) / 2
    return views


@kernel
def pictures(points: Points, starts: Bitmap, spans: Ints, boxes: Floats, cells: int) -> Singles:
    """Each span's ink within its box, antialiased: shape (spans, cells, cells), from 0 to 1."""
    sheets = np.zeros((len(spans), cells, cells), np.float32)
    for row in range(len(spans)):
        x_scale, y_scale, middle = cells / 2 / boxes[row, 2], cells / 2 / boxes[row, 3], (cells - 1) / 2
        for index in range(spans[row, 0], spans[row, 1]):
            before = index if starts[index] else index - 1
            x = (points[before, 0] - boxes[row, 0]) * x_scale + middle
            y = (points[before, 1] - boxes[row, 1]) * y_scale + middle
            dx, dy = (points[index, 0] - points[before, 0]) * x_scale, (points[index, 1] - points[before, 1]) * y_scale
            _line(sheets[row], x, y, dx, dy)
    return sheets


@kernel
def glances(points: Points, starts: Bitmap, origins: Ints, spans: Ints, boxes: Floats) -> Singles:
    """What the pen sees once it has drawn each span of a part. Before the part's first point, it is at the centre."""
    seen = np.zeros((len(spans), GLANCE), np.float32)
    for row in range(len(spans)):
        origin, first, last = origins[row], spans[row, 0] - origins[row], spans[row, 1] - origins[row]
        ink = np.empty((last, 2))
        for index in range(last):
            for axis in range(2):
                ink[index, axis] = (points[origin + index, axis] - boxes[row, axis]) / boxes[row, 2 + axis]
        _glance(seen[row], ink, starts[origin : origin + last], first)
    return seen


@kernel
def _bounds(points: Points, first: int, last: int) -> tuple[float, float, float, float]:
    """The centre, the width and the height. All are 0 for no points."""
    if first == last:
        return 0.0, 0.0, 0.0, 0.0
    left = right = points[first, 0]
    top = bottom = points[first, 1]
    for index in range(first, last):
        left, right = min(left, points[index, 0]), max(right, points[index, 0])
        top, bottom = min(top, points[index, 1]), max(bottom, points[index, 1])
    return (left + right) / 2, (top + bottom) / 2, right - left, bottom - top


@kernel
def _line(sheet: Singles, x: float, y: float, dx: float, dy: float) -> None:
    last, squared = len(sheet) - 1, max(dx * dx + dy * dy, 1e-12)
    left, right = max(math.floor(x + min(dx, 0)), 0), min(math.ceil(x + max(dx, 0)), last)
    for row in range(max(math.floor(y + min(dy, 0)), 0), min(math.ceil(y + max(dy, 0)), last) + 1):
        for column in range(left, right + 1):
            share = min(max(((column - x) * dx + (row - y) * dy) / squared, 0.0), 1.0)
            apart = (column - x - share * dx) ** 2 + (row - y - share * dy) ** 2
            if apart < 1:
                sheet[row, column] = max(sheet[row, column], 1 - math.sqrt(apart))


@kernel
def _glance(seen: Singles, ink: Points, starts: Bitmap, first: int) -> None:
    """`ink` is in the box's units, and the part begins at its point `first`."""
    x = y = 0.0
    pen = start = len(ink)
    if first < len(ink):
        pen = start = len(ink) - 1
        while not starts[start]:
            start -= 1
        x, y = ink[pen, 0], ink[pen, 1]
        _own_marks(seen, ink, starts, first, start)
    nearest = 9.0
    for index in range(pen):
        before = index if starts[index] else index - 1
        from_x, from_y = ink[before, 0] - x, ink[before, 1] - y
        dx, dy = ink[index, 0] - ink[before, 0], ink[index, 1] - ink[before, 1]
        share = min(max(-(from_x * dx + from_y * dy) / max(dx * dx + dy * dy, 1e-12), 0.0), 1.0)
        to_x, to_y = from_x + share * dx, from_y + share * dy
        apart = math.sqrt(to_x * to_x + to_y * to_y)
        if index < start and apart < nearest:
            nearest, seen[4], seen[5] = apart, to_x, to_y
        for ray in range(_RAYS):
            along_x, along_y = _DIRECTIONS[ray, 0], _DIRECTIONS[ray, 1]
            side, turn = from_x * along_y - from_y * along_x, along_x * dy - along_y * dx
            reach = (from_x * dy - from_y * dx) / turn if side * (side - turn) < 0 else 0.0
            if reach > 0:
                seen[_OWN + ray] = max(seen[_OWN + ray], 2 / (1 + 2 * reach))
    seen[8], seen[9] = 2 / (1 + 20 * nearest), 2 / (1 + 3 * nearest)


@kernel
def _own_marks(seen: Singles, ink: Points, starts: Bitmap, first: int, start: int) -> None:
    pen = len(ink) - 1
    x, y, before = ink[pen, 0], ink[pen, 1], max(pen - 1, start)
    dx, dy = x - ink[before, 0], y - ink[before, 1]
    step, home = math.hypot(dx, dy), math.hypot(ink[start, 0] - x, ink[start, 1] - y)
    seen[0], seen[1], seen[2], seen[3], seen[6], seen[7] = -x, -y, ink[start, 0] - x, ink[start, 1] - y, dx, dy
    seen[10], seen[11], seen[12] = dx / (step + 1e-3), dy / (step + 1e-3), math.log(step + 0.02) / 2
    seen[13], seen[14], seen[15] = 2 / (1 + 8 * home), 1.0, pen == start
    seen[16], seen[17] = math.log1p(pen - start) / 2, math.log(starts[first:].sum())
    seen[18], seen[19], seen[20], seen[21] = _bounds(ink, first, pen + 1)
    if pen - start >= 2:
        last_x, last_y = ink[pen - 1, 0] - ink[pen - 2, 0], ink[pen - 1, 1] - ink[pen - 2, 1]
        both = step * math.hypot(last_x, last_y) + 1e-6
        seen[22], seen[23] = (last_x * dy - last_y * dx) / both, (last_x * dx + last_y * dy) / both
