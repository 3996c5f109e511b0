"""Thin ink to lines one pixel wide, and follow them."""

from collections import Counter
from dataclasses import dataclass
from typing import TypeAlias

import numpy as np
from scipy import ndimage
from skimage.morphology import skeletonize

from gns_studio.core.geometry import Bitmap, Points, length

_Pixel: TypeAlias = tuple[int, int]


@dataclass(eq=False)
class Line:
    """A piece of centre line between two ends or forks. Lines that meet share a node number."""

    nodes: list[int]
    points: Points


def thinned(image: Bitmap) -> Bitmap:
    # Of scikit-image's three methods, Lee's grows the fewest spurs on handwriting.
    return skeletonize(image, method="lee").astype(bool)


def breadth(image: Bitmap) -> float:
    """The diameter of the largest disc that fits in the ink."""
    return float(2 * ndimage.distance_transform_edt(np.pad(image, 1)).max() - 1)


def trace(skeleton: Bitmap) -> list[Line]:
    """A lone pixel gives a line without length, and a bare loop one that starts and ends at its top."""
    pixels = {(int(x), int(y)) for y, x in np.argwhere(skeleton)}
    links = {pixel: _linked(pixel, pixels) for pixel in sorted(pixels)}
    numbers = {pixel: number for number, pixel in enumerate(links)}
    nodes = {pixel for pixel, linked in links.items() if len(linked) != 2}
    lines = [
        Line([numbers[pixel], len(numbers) + numbers[pixel]], np.array([pixel, pixel], dtype=np.float64))
        for pixel, linked in links.items()
        if not linked
    ]
    for start in sorted(links, key=lambda pixel: (pixel not in nodes, pixel[1])):
        while links[start]:
            chain = [start]
            while len(chain) == 1 or not (chain[-1] in nodes or chain[-1] == start):
                chain.append(links[chain[-1]].pop())
                links[chain[-1]].remove(chain[-2])
            lines.append(Line([numbers[start], numbers[chain[-1]]], _smoothed(np.array(chain, dtype=np.float64))))
    return lines


def pruned(lines: list[Line], spur: float, dot: float) -> list[Line]:
    """Drop stubs shorter than `spur`, which thinning grows on bumps, and make dots of marks shorter than `dot`.

    The root of a stub stays a node, because a bump is often where the pen was lifted.
    """
    degrees = Counter(node for line in lines for node in line.nodes)
    kept = []
    for line in sorted(lines, key=lambda line: length(line.points)):
        tip, root = sorted(line.nodes, key=degrees.__getitem__)
        if degrees[tip] == 1 and degrees[root] > 2 and length(line.points) < spur:
            degrees[root] -= 1
        elif degrees[root] == 1 and length(line.points) < dot:
            kept.append(Line(line.nodes, np.tile(line.points.mean(0), (2, 1))))
        else:
            kept.append(line)
    return kept


def _linked(pixel: _Pixel, pixels: set[_Pixel]) -> list[_Pixel]:
    """Neighbours on the skeleton. A diagonal counts only where two straight steps do not lead there."""
    x, y = pixel
    return [
        (x + dx, y + dy)
        for dx in (-1, 0, 1)
        for dy in (-1, 0, 1)
        if (dx or dy)
        and (x + dx, y + dy) in pixels
        and not (dx and dy and ((x + dx, y) in pixels or (x, y + dy) in pixels))
    ]


def _smoothed(chain: Points) -> Points:
    """Take out the staircase of pixels, which would add to every length, and leave the ends."""
    smooth = chain.copy()
    smooth[1:-1] = (chain[:-2] + 2 * chain[1:-1] + chain[2:]) / 4
    return smooth
