"""Find the walk on a skeleton graph that a pen path follows."""

from collections import Counter
from collections.abc import Sequence
from itertools import groupby

import numpy as np
from scipy.spatial.distance import cdist

from gns_studio.core.compiled import kernel
from gns_studio.core.geometry import Floats, Ints, Points, length, resample
from gns_studio.inference.graph import Graph, Walk, Walks

# The path is sampled more closely than the arcs, so that it can keep up with them by single steps.
_PATH_SPACING, _ARC_SPACING = 0.7, 2.0
_TOO_FAR = 8.0
"""Root mean square distance, in pixels, beyond which a path follows no walk."""
_ARC_COST = 1.0
"""In px² of misfit. It keeps a walk from darting in and out of short edges."""
_SPIKE = 12.0
"""The longest edge, in pixels, that may be a mere spike: a broad pen leaves one at each sharp turn."""


def snap(graph: Graph, paths: Sequence[Points]) -> list[Walk]:
    """The closest walk to each path. It is empty where none is close, as for a dot on a line."""
    arcs = [points[::way] for points in (resample(edge, _ARC_SPACING) for edge in graph.edges) for way in (1, -1)]
    bounds = np.cumsum([0, *map(len, arcs)], dtype=np.int64)
    stations = np.concatenate(arcs)
    walks = []
    for path in paths:
        costs = cdist(resample(path, _PATH_SPACING), stations, "sqeuclidean")
        walk = tuple(_viterbi(costs, bounds, graph.origins).tolist())
        walks.append(graph.reverse(walk) if walk and walk[0] // 2 in graph.dots else walk)
    return walks


def covering(graph: Graph, snapped: Sequence[Walk]) -> Walks:
    """The closest walks that make a program: each edge is inked once or twice, and no walk is hidden.

    A walk is cut where it would ink an edge a third time. A spike that no path follows joins a walk that meets it, and
    any other such edge comes last, alone.
    """
    passes: Counter[int] = Counter()

    def has_room(arc: int) -> bool:
        passes[arc // 2] += 1
        return passes[arc // 2] <= 2

    walks = [tuple(arcs) for walk in snapped for kept, arcs in groupby(walk, has_room) if kept]
    for edge, points in enumerate(graph.edges):
        if not passes[edge]:
            walks = (length(points) < _SPIKE and _with_spike(graph, walks, edge)) or [*walks, (2 * edge,)]
    return without_hidden(walks)


def _with_spike(graph: Graph, walks: list[Walk], edge: int) -> list[Walk] | None:
    """It lengthens a walk that starts or ends there, or else one that passes goes out along it and back."""
    meetings = [
        (0 < place < len(walk), index, place, arc)
        for index, walk in enumerate(walks)
        for place, node in enumerate(graph.origins[[*walk, walk[-1] ^ 1]])
        for arc in (2 * edge, 2 * edge + 1)
        if graph.origins[arc] == node
    ]
    if not meetings:
        return None
    passing, index, place, arc = min(meetings)
    detour = (arc, arc ^ 1) if passing else (arc,) if place else (arc ^ 1,)
    return [*walks[:index], walks[index][:place] + detour + walks[index][place:], *walks[index + 1 :]]


def without_hidden(walks: Sequence[Walk]) -> Walks:
    """Drop walks that lie wholly under others: nothing in the image speaks for them, and no one could see them."""
    passes = Counter(edge for walk in walks for edge in {arc // 2 for arc in walk})
    kept = list(walks)
    for walk in sorted(walks, key=len):
        edges = {arc // 2 for arc in walk}
        if all(passes[edge] > 1 for edge in edges):
            passes.subtract(edges)
            del kept[len(kept) - 1 - kept[::-1].index(walk)]
    return tuple(kept)


@kernel
def _viterbi(costs: Floats, bounds: Ints, origins: Ints) -> Ints:
    """The cheapest run of whole arcs, where each step of the path stays at its station or takes the next."""
    steps, stations = costs.shape
    total = np.full((steps, stations), np.inf)
    came_from = np.zeros((steps, stations), dtype=np.int64)
    for arc in range(len(origins)):
        total[0, bounds[arc]] = costs[0, bounds[arc]]
    for step in range(1, steps):
        last = total[step - 1]
        arrival = np.full(len(origins), -1)  # For each node, the best station that ends there.
        for arc in range(len(origins)):
            node, end = origins[arc ^ 1], bounds[arc + 1] - 1
            if arrival[node] < 0 or last[end] < last[arrival[node]]:
                arrival[node] = end
        for arc in range(len(origins)):
            for station in range(bounds[arc], bounds[arc + 1]):
                entering = station == bounds[arc]
                source = arrival[origins[arc]] if entering else station - 1
                moved = last[source] + (_ARC_COST if entering else 0.0)
                came_from[step, station] = source if moved < last[station] else station
                total[step, station] = min(moved, last[station]) + costs[step, station]

    ends = bounds[1:] - 1
    station = ends[np.argmin(total[-1][ends])]
    if total[-1, station] > steps * _TOO_FAR**2:
        return np.empty(0, dtype=np.int64)
    walk = [np.searchsorted(ends, station)]
    for step in range(steps - 1, 0, -1):
        source = came_from[step, station]
        if source != station and station == bounds[walk[-1]]:
            walk.append(np.searchsorted(ends, source))
        station = source
    return np.array(walk[::-1])
