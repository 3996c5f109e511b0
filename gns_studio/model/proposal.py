"""The proposal: a network that draws a skeleton as a person would. Where to start, which branch to take, when to lift.

The encoder reads each arc of a skeleton once. The decoder is small and keeps no state of its own, as it runs for each
choice of each program. Parsing uses copies without torch, in `arc_roles.py` and `inference/policy_kernels.py`, and a
test holds them to this.
"""

from typing import NamedTuple, cast

import torch
from torch import Tensor, nn
from torch.nn import functional

from gns_studio.model.arc_roles import (
    ARC_FEATURES,
    FIRST,
    HEADS,
    HIDDEN,
    KEY,
    LAST,
    LAYERS,
    LEFT,
    MEMBERS,
    OPTION_FEATURES,
    PAIR_FEATURES,
    QUERY,
    ROLES,
    STROKE,
    WIDTH,
)

_DROPOUT = 0.1


class Choices(NamedTuple):
    """The steps of some programs on skeletons that are padded to one size. Arcs are numbered across them all."""

    pools: Tensor
    """Shape (skeletons, 2, steps, arcs): each arc's share of the ink that is left, and of the latest stroke."""
    pen: Tensor
    """Shape (options, 2): the last arc and the stroke's first, or -1."""
    options: Tensor
    """Shape (options, 3): its step, counted across the skeletons; its arc; and its kind."""
    features: Tensor
    """Shape (options, OPTION_FEATURES)."""


class Proposal(nn.Module):
    """Its logits are the means of its members'."""

    def __init__(self) -> None:
        super().__init__()
        self.members = cast("list[Member]", nn.ModuleList(Member() for _ in range(MEMBERS)))

    def forward(self, arcs: Tensor, pairs: Tensor, present: Tensor, choices: Choices) -> Tensor:
        logits = [each.logits(each.roles_of(each.encode(arcs, pairs, present)), choices) for each in self.members]
        return torch.stack(logits).mean(0)


class Member(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.embed = nn.Sequential(nn.Linear(ARC_FEATURES, 2 * WIDTH), nn.ReLU(), nn.Linear(2 * WIDTH, WIDTH))
        self.biases = nn.Linear(PAIR_FEATURES, LAYERS * HEADS, bias=False)
        nn.init.normal_(self.biases.weight)
        self.layers = nn.ModuleList(_Layer() for _ in range(LAYERS))
        self.norm = nn.LayerNorm(WIDTH)
        self.roles = nn.Sequential(nn.Dropout(_DROPOUT), nn.Linear(WIDTH, len(ROLES) * HIDDEN))
        self.option = nn.Linear(OPTION_FEATURES, HIDDEN, bias=False)
        self.hidden = nn.Linear(HIDDEN, HIDDEN)
        self.output = nn.Linear(HIDDEN, 1, bias=False)

    def encode(self, arcs: Tensor, pairs: Tensor, present: Tensor) -> Tensor:
        """Shape (skeletons, arcs, WIDTH)."""
        state = self.embed(arcs)
        biases = (3 * self.biases(pairs)).permute(0, 3, 1, 2).masked_fill(~present[:, None, None], -1e4)
        for layer, bias in zip(self.layers, biases.split(HEADS, 1), strict=True):
            state = layer(state, bias)
        return self.norm(state)

    def roles_of(self, codes: Tensor) -> Tensor:
        """Each arc in each of its `ROLES`: shape (skeletons, arcs, roles, HIDDEN)."""
        return self.roles(codes).unflatten(-1, (len(ROLES), HIDDEN))

    def logits(self, roles: Tensor, choices: Choices) -> Tensor:
        """One for each option."""
        step, arc, kind = choices.options.unbind(1)
        pooled = (choices.pools @ roles[:, :, LEFT : STROKE + 1].transpose(1, 2)).sum(1).flatten(0, 1)
        rows, (last, first), begun = roles.flatten(0, 2), choices.pen.clamp(min=0).unbind(1), choices.pen[:, :1] >= 0

        def row(arcs: Tensor, role: Tensor | int) -> Tensor:
            return rows.index_select(0, arcs * len(ROLES) + role)

        context = pooled.index_select(0, step) + begun * (row(last, LAST) + row(first, FIRST))
        hidden = self.hidden((row(arc, kind) + context + self.option(choices.features)).relu()).relu()
        return self.output(hidden)[:, 0] + (begun * row(last, QUERY) * row(arc, KEY)).mean(1)


class _Layer(nn.Module):
    """Arcs attend to each other, by how they lie as well as by what they are, and each then hears from its reverse."""

    def __init__(self) -> None:
        super().__init__()
        self.attend = nn.Sequential(nn.LayerNorm(WIDTH), nn.Linear(WIDTH, 3 * WIDTH))
        self.heard, self.norm = nn.Linear(WIDTH, WIDTH), nn.LayerNorm(WIDTH)
        self.think = nn.Sequential(nn.Linear(2 * WIDTH, 2 * WIDTH), nn.ReLU(), nn.Linear(2 * WIDTH, WIDTH))

    def forward(self, state: Tensor, bias: Tensor) -> Tensor:
        query, key, value = self.attend(state).unflatten(-1, (3, HEADS, -1)).permute(2, 0, 3, 1, 4)
        attention = (query @ key.mT * query.shape[-1] ** -0.5 + bias).softmax(-1)
        state = state + self.heard((attention @ value).transpose(1, 2).flatten(2))
        own = self.norm(state)
        reverses = own.unflatten(1, (-1, 2)).flip(2).flatten(1, 2)
        return state + functional.dropout(self.think(torch.cat([own, reverses], -1)), _DROPOUT, self.training)
