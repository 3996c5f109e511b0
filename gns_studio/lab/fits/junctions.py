"""Fit the junction odds to how people drew, by maximum likelihood over the coverings of each skeleton."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
import torch

from gns_studio.errors import InputError
from gns_studio.inference.odds import LIFT, entries, read_junctions, tabulate
from gns_studio.inference.skeleton import skeleton_graph
from gns_studio.inference.snap import snap
from gns_studio.inference.walks import expected_entries
from gns_studio.ink.drawing import Drawing
from gns_studio.ink.geometry import Bitmap, Floats, Ints
from gns_studio.lab.training.trainer import FUSED
from gns_studio.model.junctions import JunctionOdds, Junctions

_BATCH = 32
_LEARNING_RATE = 3e-3
_WEIGHT_DECAY = 0.1
_SWEEPS = 30
_SHRINKAGE = 0.003
"""A penalty on the table's squares. Without it a sampler that sticks drives the odds apart, and sticks faster."""


@dataclass(frozen=True, eq=False)
class Example:
    junctions: Junctions
    origins: Ints
    drawn: tuple[list[int], list[int]]
    """The entries of the odds table that the drawer used."""


def example(image: Bitmap, drawing: Drawing) -> Example | None:
    """The drawer's strokes as a covering of the image's skeleton, or None where they are not one."""
    try:
        graph = skeleton_graph(image)
    except InputError:
        return None
    walks = [walk for walk in snap(graph, drawing.paths) if walk]
    uses = np.bincount([arc // 2 for walk in walks for arc in walk], minlength=len(graph.edges))
    if uses.max() > 2:
        return None
    # Ink that no recorded stroke explains, such as a dot that the data left out, is a stroke of its own.
    walks += [(2 * int(edge),) for edge in np.flatnonzero(uses == 0)]
    return Example(read_junctions(graph, image), graph.origins, entries(walks))


def fit_junction_odds(
    network: JunctionOdds, examples: Sequence[Example], epochs: int, rng: np.random.Generator
) -> Iterator[float]:
    """Train `network` in place, yielding the share done after each step."""
    batches = math.ceil(len(examples) / _BATCH)
    optimiser = torch.optim.AdamW(network.parameters(), weight_decay=_WEIGHT_DECAY, fused=FUSED)
    for epoch in range(epochs):
        for index, chosen in enumerate(np.array_split(rng.permutation(len(examples)), batches)):
            progress = (epoch * batches + index + 1) / (epochs * batches)
            optimiser.param_groups[0]["lr"] = _LEARNING_RATE * min(20 * progress, 1 - progress)
            batch = [examples[i] for i in chosen]
            turns, arcs = network(_side_by_side([item.junctions for item in batch]))
            each_turns = turns.detach().split([len(item.junctions.turns) for item in batch])
            each_arcs = arcs.detach().split([len(item.origins) for item in batch])
            by_turn, by_arc = [], []
            for item, own_turns, own_arcs in zip(batch, each_turns, each_arcs, strict=True):
                gradient = _gradient(item, tabulate(item.junctions, own_turns.numpy(), own_arcs.numpy()), rng)
                by_turn.append(gradient[tuple(item.junctions.pairs.numpy().T)])
                by_arc.append(gradient[:, LIFT:])
            gradients = [torch.tensor(np.concatenate(part) / len(batch)).float() for part in (by_turn, by_arc)]
            optimiser.zero_grad()
            torch.autograd.backward([turns, arcs], gradients)
            torch.nn.utils.clip_grad_norm_(network.parameters(), 5.0)
            optimiser.step()
            yield progress


def _gradient(item: Example, table: Floats, rng: np.random.Generator) -> Floats:
    """Of the negative log likelihood, by the table: the entries that it expects, less those that were used."""
    gradient = expected_entries(item.origins, table, _SWEEPS, rng)
    np.subtract.at(gradient, item.drawn, 1)
    return gradient + _SHRINKAGE * table


def _side_by_side(graphs: list[Junctions]) -> Junctions:
    firsts = np.cumsum([0, *(len(graph.arcs) for graph in graphs[:-1])])
    return Junctions(
        torch.cat([graph.arcs for graph in graphs]),
        torch.cat([graph.pairs + int(first) for graph, first in zip(graphs, firsts, strict=True)]),
        torch.cat([graph.turns for graph in graphs]),
    )
