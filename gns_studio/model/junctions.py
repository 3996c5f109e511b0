"""Junction odds: how people's pens behave at the nodes of a skeleton graph.

A small graph network scores each way through a node, each pen lift and each retraced edge. It knows nothing
of order or direction: it proposes ways to cut the ink into strokes, and the type prior does the rest.
"""

from typing import NamedTuple

import torch
from torch import Tensor, nn

ARC_FEATURES = 110
TURN_FEATURES = 11
_WIDTH = 64
_ROUNDS = 2


class Junctions(NamedTuple):
    """One graph, or several side by side. Arc `a ^ 1` is the reverse of arc `a`."""

    arcs: Tensor
    """Shape (arcs, ARC_FEATURES)."""
    pairs: Tensor
    """Shape (turns, 2): every ordered pair of arcs that leave one node, an arc with itself included."""
    turns: Tensor
    """Shape (turns, TURN_FEATURES)."""


class JunctionOdds(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.embed = _two_layers(ARC_FEATURES, _WIDTH)
        self.messages = nn.ModuleList(_two_layers(2 * _WIDTH + TURN_FEATURES, _WIDTH) for _ in range(_ROUNDS))
        self.updates = nn.ModuleList(_two_layers(3 * _WIDTH, _WIDTH) for _ in range(_ROUNDS))
        self.turn = _two_layers(2 * _WIDTH + TURN_FEATURES, 1)
        self.arc = _two_layers(_WIDTH, 2)

    def forward(self, junctions: Junctions) -> tuple[Tensor, Tensor]:
        """Log odds of each turn, shape (turns,), and of lifting at and retracing each arc, shape (arcs, 2)."""
        state = self.embed(junctions.arcs)
        reverses = torch.arange(len(state)) ^ 1

        def paired() -> Tensor:
            return torch.cat([state[junctions.pairs].flatten(1), junctions.turns], -1)

        for message, update in zip(self.messages, self.updates, strict=True):
            heard = torch.zeros_like(state).index_add(0, junctions.pairs[:, 0], message(paired()))
            state = state + update(torch.cat([state, state[reverses], heard], -1))
        return self.turn(paired())[:, 0], self.arc(state)


def _two_layers(inputs: int, outputs: int) -> nn.Module:
    return nn.Sequential(nn.Linear(inputs, _WIDTH), nn.SiLU(), nn.Linear(_WIDTH, outputs))
