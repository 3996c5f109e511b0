"""Build an image's skeleton graph from its centre lines."""

from collections import defaultdict
from itertools import pairwise

import numpy as np
from scipy import ndimage
from skimage.morphology import remove_small_holes

from gns_studio.core.centreline import Line, pruned, thinned, trace
from gns_studio.core.geometry import Bitmap, Floats, Points, arc_lengths, length, points_at
from gns_studio.errors import InputError
from gns_studio.inference.graph import Graph

MAX_EDGES = 200

# Lengths are in pixels. They were chosen so that people's strokes in the training data are walks.
_PINHOLE = 1
_SPUR = 2.5
_SAME_BLOB = 5.0
_DOT = 1.5
_CORNER_ARM = 4
_CORNER_ANGLE = np.radians(30)
_LOOP_NODE_SPACING = 9.0


def skeleton_graph(image: Bitmap) -> Graph:
    if not image.any():
        raise InputError("There is no ink to parse. Draw or open something.")
    edges = pruned(trace(thinned(remove_small_holes(image, max_size=_PINHOLE))), _SPUR, _DOT)
    _merge_junctions(edges)
    fresh = max(node for edge in edges for node in edge.nodes) + 1
    pieces: list[Line] = []
    for edge in edges:
        cuts = _corners(edge.points, is_loop=edge.nodes[0] == edge.nodes[1])
        nodes = [edge.nodes[0], *range(fresh, fresh + len(cuts)), edge.nodes[1]]
        fresh += len(cuts)
        for ends, (first, last) in zip(pairwise(nodes), pairwise([0, *cuts, len(edge.points) - 1]), strict=True):
            pieces.append(Line(list(ends), edge.points[first : last + 1]))
    if len(pieces) > MAX_EDGES:
        raise InputError(
            f"This is too dense to be one drawing: its lines have {len(pieces)} pieces, "
            f"and the limit is {MAX_EDGES}. Try fewer strokes, or one drawing at a time."
        )
    origins = np.unique([node for piece in pieces for node in piece.nodes], return_inverse=True)[1]
    return Graph(tuple(piece.points for piece in pieces), origins.astype(np.int64))


def _merge_junctions(edges: list[Line]) -> None:
    """Thinning turns one crossing into two forks with a short bar between them. Shrink the bar to a point."""
    incident = defaultdict(list)  # For each node, the edges that meet there and which of their ends does.
    for edge in edges:
        for end, node in enumerate(edge.nodes):
            incident[node].append((edge, end))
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


def _corners(points: Points, is_loop: bool) -> list[int]:
    """Indices at which a pen may have lifted: sharp turns, and anywhere round a loop."""
    along = arc_lengths(points)
    turn = _turning(points, along)
    inner = (along > _CORNER_ARM - 1) & (along < along[-1] - _CORNER_ARM + 1)
    sharpest = turn == ndimage.maximum_filter1d(turn, 2 * _CORNER_ARM - 1)
    cuts: list[int] = []
    for index in np.flatnonzero(inner & sharpest & (turn > _CORNER_ANGLE)):
        if not cuts or along[index] - along[cuts[-1]] > _CORNER_ARM - 1:
            cuts.append(int(index))
    if is_loop:
        for first, last in pairwise([0, *cuts, len(points) - 1]):
            parts = max(round((along[last] - along[first]) / _LOOP_NODE_SPACING), 1)
            cuts += np.searchsorted(along, np.linspace(along[first], along[last], parts + 1)[1:-1]).tolist()
    return sorted(cuts)


def _turning(points: Points, along: Floats) -> Floats:
    """The angle, in radians, by which the line turns at each point."""
    before = (points - points_at(points, along - _CORNER_ARM)) @ (1, 1j)
    after = (points_at(points, along + _CORNER_ARM) - points) @ (1, 1j)
    return np.abs(np.angle(after * before.conj()))
