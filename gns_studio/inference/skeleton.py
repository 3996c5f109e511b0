"""Thin an image and trace its skeleton graph."""

from collections import defaultdict
from dataclasses import dataclass
from itertools import pairwise
from typing import TypeAlias

import numpy as np
from scipy import ndimage
from skimage.morphology import remove_small_holes, skeletonize

from gns_studio.errors import InputError
from gns_studio.inference.graph import Graph
from gns_studio.ink.geometry import Bitmap, Floats, Points, arc_lengths, length, points_at

MAX_EDGES = 200

# Lengths are in pixels. They were chosen so that people's strokes on background alphabets are walks.
_PINHOLE = 1
_SPUR = 2.5
_SAME_BLOB = 5.0
_DOT = 1.5
_CORNER_ARM = 4
_CORNER_ANGLE = np.radians(30)
_LOOP_NODE_SPACING = 9.0

_Pixel: TypeAlias = tuple[int, int]


@dataclass(eq=False)
class _Edge:
    nodes: list[int]
    points: Points


def skeleton_graph(image: Bitmap) -> Graph:
    if not image.any():
        raise InputError("There is no ink to parse. Draw or open a character.")
    # The margin lets ink at the edge of the page be thinned like any other.
    solid = remove_small_holes(np.pad(image, 1), max_size=_PINHOLE)
    edges = _trace(skeletonize(solid, method="lee")[1:-1, 1:-1])
    _prune_spurs(edges)
    _merge_junctions(edges)
    fresh = max(node for edge in edges for node in edge.nodes) + 1
    pieces: list[_Edge] = []
    for edge, is_bare_loop in zip(edges, _bare_loops(edges), strict=True):
        cuts = _corners(edge.points, is_bare_loop)
        nodes = [edge.nodes[0], *range(fresh, fresh + len(cuts)), edge.nodes[1]]
        fresh += len(cuts)
        for ends, (first, last) in zip(pairwise(nodes), pairwise([0, *cuts, len(edge.points) - 1]), strict=True):
            pieces.append(_Edge(list(ends), edge.points[first : last + 1]))
    if len(pieces) > MAX_EDGES:
        raise InputError(
            f"This is too dense to be one character: its lines have {len(pieces)} pieces, "
            f"and the limit is {MAX_EDGES}. Try fewer strokes, or one character at a time."
        )
    origins = np.unique([node for piece in pieces for node in piece.nodes], return_inverse=True)[1]
    return Graph(tuple(piece.points for piece in pieces), origins.astype(np.int64))


def _trace(skeleton: Bitmap) -> list[_Edge]:
    """Chains of pixels between the ends and forks of a one-pixel line."""
    pixels = {(int(x), int(y)) for y, x in np.argwhere(skeleton)}
    links = {pixel: _linked(pixel, pixels) for pixel in sorted(pixels)}
    numbers = {pixel: number for number, pixel in enumerate(links)}
    nodes = {pixel for pixel, linked in links.items() if len(linked) != 2}
    edges = [
        _Edge([numbers[pixel], len(numbers) + numbers[pixel]], np.array([pixel, pixel], dtype=np.float64))
        for pixel, linked in links.items()
        if not linked
    ]
    # Whatever the nodes leave unvisited is a bare loop, which starts and ends at its topmost pixel.
    for start in sorted(links, key=lambda pixel: (pixel not in nodes, pixel[1])):
        while links[start]:
            chain = [start]
            while len(chain) == 1 or not (chain[-1] in nodes or chain[-1] == start):
                chain.append(links[chain[-1]].pop())
                links[chain[-1]].remove(chain[-2])
            edges.append(_Edge([numbers[start], numbers[chain[-1]]], _smoothed(np.array(chain, dtype=np.float64))))
    return edges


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


def _incident(edges: list[_Edge]) -> dict[int, list[tuple[_Edge, int]]]:
    """For each node, the edges that meet there and which of their ends does."""
    incident = defaultdict(list)
    for edge in edges:
        for end, node in enumerate(edge.nodes):
            incident[node].append((edge, end))
    return incident


def _prune_spurs(edges: list[_Edge]) -> None:
    """Drop the stubs that thinning grows on bumps. Their roots stay nodes: a bump is often a pen lift."""
    degrees = {node: len(ends) for node, ends in _incident(edges).items()}
    for edge in sorted(edges, key=lambda edge: length(edge.points)):
        tip, root = sorted(edge.nodes, key=degrees.__getitem__)
        if degrees[tip] == 1 and degrees[root] > 2 and length(edge.points) < _SPUR:
            edges.remove(edge)
            degrees[root] -= 1
        elif degrees[root] == 1 and length(edge.points) < _DOT:
            edge.points = np.tile(edge.points.mean(0), (2, 1))


def _merge_junctions(edges: list[_Edge]) -> None:
    """Thinning turns one crossing into two forks with a short bar between them. Shrink the bar to a point."""
    incident = _incident(edges)
    for edge in sorted(edges, key=lambda edge: length(edge.points)):
        first, second = edge.nodes
        if length(edge.points) >= _SAME_BLOB or min(len(incident[first]), len(incident[second])) < 3:
            continue
        edges.remove(edge)
        meeting = incident.pop(first) + incident.pop(second, [])
        incident[first] = [(other, end) for other, end in meeting if other is not edge]
        middle = edge.points.mean(0)
        for other, end in incident[first]:
            other.nodes[end] = first
            other.points = np.vstack([other.points, middle] if end else [middle, other.points])


def _bare_loops(edges: list[_Edge]) -> list[bool]:
    incident = _incident(edges)
    return [edge.nodes[0] == edge.nodes[1] and len(incident[edge.nodes[0]]) == 2 for edge in edges]


def _corners(points: Points, is_bare_loop: bool) -> list[int]:
    """Indices at which a pen may have lifted: sharp turns, and anywhere round a loop that has no node."""
    along = arc_lengths(points)
    turn = _turning(points, along)
    inner = (along > _CORNER_ARM - 1) & (along < along[-1] - _CORNER_ARM + 1)
    sharpest = turn == ndimage.maximum_filter1d(turn, 2 * _CORNER_ARM - 1)
    cuts: list[int] = []
    for index in np.flatnonzero(inner & sharpest & (turn > _CORNER_ANGLE)):
        if not cuts or along[index] - along[cuts[-1]] > _CORNER_ARM - 1:
            cuts.append(int(index))
    if is_bare_loop:
        for first, last in pairwise([0, *cuts, len(points) - 1]):
            parts = max(round((along[last] - along[first]) / _LOOP_NODE_SPACING), 1)
            cuts += np.searchsorted(along, np.linspace(along[first], along[last], parts + 1)[1:-1]).tolist()
    return sorted(cuts)


def _turning(points: Points, along: Floats) -> Floats:
    """The angle, in radians, by which the line turns at each point."""
    before = (points - points_at(points, along - _CORNER_ARM)) @ (1, 1j)
    after = (points_at(points, along + _CORNER_ARM) - points) @ (1, 1j)
    return np.abs(np.angle(after * before.conj()))
