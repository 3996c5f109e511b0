"""Read a graph's junctions for the network, and hold its verdict as a table.

The table has a row for each arc. Column b is half the log odds of a pen that passes between this arc and arc b
at their common origin; the last two columns are for a pen that lifts there and for half of a retrace. The log
odds of a set of walks is the sum of one entry for each end of each edge that it travels, and of its retraces.
"""

from collections import Counter
from collections.abc import Sequence
from itertools import pairwise

import numpy as np
import torch
from scipy import ndimage

from gns_studio.inference.graph import Graph, Walk
from gns_studio.ink.geometry import CENTRE, Bitmap, Floats, length, points_at
from gns_studio.model.junctions import JunctionOdds, Junctions

LIFT, RETRACE = -2, -1

_PROBES = np.array([2.0, 4.0, 7.0, 12.0, 20.0])
"""Distances along an arc, in pixels, at which its direction is taken."""
_PATCH = (np.linspace(-6, 6, 9)[:, None] + 1j * np.linspace(-6, 6, 9)).ravel()
"""Where the ink round a node is read, turned to face along the arc: a lifted pen leaves a bump or a notch."""


def read_junctions(graph: Graph, image: Bitmap) -> Junctions:
    # Points are complex numbers here, so that turning one is a product.
    arcs = [graph.arc(arc) for arc in range(len(graph.origins))]
    nodes = np.array([points[0] for points in arcs]) @ (1, 1j)
    lengths = np.array([length(points) for points in arcs])
    headings = _unit(np.array([points_at(points, _PROBES) for points in arcs]) @ (1, 1j) - nodes[:, None])
    reverses = np.arange(len(arcs)) ^ 1
    rows, columns = np.nonzero(image)
    middle = (columns.min() + columns.max() + 1j * (rows.min() + rows.max())) / 2
    around = nodes[:, None] + headings[:, 1:2] * _PATCH
    patches = ndimage.map_coordinates(image.astype(float), [around.imag, around.real], order=1)

    vectors = np.column_stack(
        [
            headings,
            (nodes - middle) / CENTRE * 2,
            (nodes[reverses] - nodes) / CENTRE * 2,
            headings[:, -1] * headings[:, 1].conj(),
        ]
    )
    features = [
        vectors.real,
        vectors.imag,
        np.minimum(graph.degrees, 5)[:, None] == np.arange(1, 6),
        graph.origins == graph.origins[reverses],
        np.log1p(lengths) / 2,
        np.exp(-lengths[:, None] / (2, 6, 18)),
        np.full((len(arcs), 3), (np.ptp(columns) / CENTRE, np.ptp(rows) / CENTRE, np.log(len(arcs)) / 3)),
        patches,
    ]
    first, second = np.nonzero(graph.origins[:, None] == graph.origins)
    bends = -headings[first] * headings[second].conj()
    turns = [bends.real, bends.imag, first == second]
    return Junctions(
        arcs=torch.tensor(np.column_stack(features), dtype=torch.float32),
        pairs=torch.tensor(np.column_stack([first, second])),
        turns=torch.tensor(np.column_stack(turns), dtype=torch.float32),
    )


@torch.inference_mode()
def odds_table(network: JunctionOdds, graph: Graph, image: Bitmap) -> Floats:
    junctions = read_junctions(graph, image)
    turns, arcs = network(junctions)
    return tabulate(junctions, turns.numpy(), arcs.numpy())


def tabulate(junctions: Junctions, turns: Floats, arcs: Floats) -> Floats:
    """Lay out the network's two outputs as the table."""
    table = np.zeros((len(arcs), len(arcs) + 2))
    table[tuple(junctions.pairs.numpy().T)] = turns
    table[:, LIFT:] = arcs
    return table


def entries(walks: Sequence[Walk]) -> tuple[list[int], list[int]]:
    """The rows and columns of the table that sum to these walks' log odds."""
    cells = [(arc, LIFT) for walk in walks for arc in (walk[0], walk[-1] ^ 1)]
    for walk in walks:
        for arriving, leaving in pairwise(walk):
            cells += [(arriving ^ 1, leaving), (leaving, arriving ^ 1)]
    for edge, uses in Counter(arc // 2 for walk in walks for arc in walk).items():
        cells += [(2 * edge, RETRACE), (2 * edge + 1, RETRACE)] * (uses - 1)
    return [row for row, _ in cells], [column for _, column in cells]


def _unit(vectors: np.ndarray) -> np.ndarray:
    return vectors / (np.abs(vectors) + 0.1)
