"""The networks of the prior: one that lays the parts out, and one that draws a part in its box."""

import math
from dataclasses import dataclass
from itertools import pairwise
from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn import functional

from gns_studio.domains.doodles.canvas import ANCHORS, GLANCE
from gns_studio.domains.doodles.features import BEARING, CANVAS, KIN, SHAPE, SURROUNDINGS, Scenes, Settings

UNNAMED = "part"
"""The first name of every model. Sketches without names have only this."""
MANNERS = 2
"""How training may have altered a sketch: mirrored, and with its parts in a random order. The networks are told."""
_HEADS = 4
_NEVER = -1e4
_SHARPEST, _BROADEST = 0.004, 3.0
"""Standard deviations, in the units of a box."""
_RARE = 7.0
"""Minus the log weight of a mixture's broad component."""


@dataclass(frozen=True)
class Architecture:
    categories: dict[str, list[str]]
    """The names of the parts of each."""
    width: int = 256
    components: int = 12
    dropout: float = 0.1

    @property
    def names(self) -> list[str]:
        return [UNNAMED, *sorted({name for own in self.categories.values() for name in own} - {UNNAMED})]

    def owned(self) -> Tensor:
        """Whether each category has each name. The last row is for no category, and has them all."""
        return torch.tensor([[name in own for name in self.names] for own in (*self.categories.values(), self.names)])


class Gaussians(NamedTuple):
    """A mixture over a plane for each row."""

    log_weights: Tensor
    means: Tensor
    log_deviations: Tensor
    correlations: Tensor

    def log_prob(self, values: Tensor) -> Tensor:
        x, y = ((values[:, None] - self.means) * (-self.log_deviations).exp()).unbind(-1)
        rest = 1 - self.correlations**2
        distances = (x * x - 2 * self.correlations * x * y + y * y) / rest
        log_densities = -(distances + rest.log()) / 2 - self.log_deviations.sum(-1) - math.log(2 * math.pi)
        return (self.log_weights + log_densities).logsumexp(1)


class Memory(NamedTuple):
    summary: Tensor
    """For each scene."""
    tokens: Tensor
    """For each pair of a scene and a part."""
    scenes: Scenes


class Networks(nn.Module):
    owned: Tensor

    def __init__(self, sizes: Architecture) -> None:
        super().__init__()
        self.sizes, width = sizes, sizes.width
        self.register_buffer("owned", sizes.owned(), persistent=False)
        self.categories, self.names = _embedding(len(self.owned), width), _embedding(len(sizes.names), width)
        self.manners, self.example = nn.Linear(MANNERS, width, bias=False), _mlp(width, width, width, sizes.dropout)
        self.eye = nn.Sequential(
            nn.Unflatten(1, (1, CANVAS)),
            *convolutions(1, 32, 64, 96),
            nn.Flatten(),
            nn.Dropout(sizes.dropout),
            nn.Linear(96 * (CANVAS // 8) ** 2, width),
            nn.LayerNorm(width),
        )
        self.layout, self.pen = LayoutNetwork(sizes), PenNetwork(sizes)


class LayoutNetwork(nn.Module):
    """Which part comes next, what it hangs on, where and how large; or whether to stop."""

    def __init__(self, sizes: Architecture) -> None:
        super().__init__()
        width, half, names, dropout = sizes.width, sizes.width // 2, len(sizes.names), sizes.dropout
        self.shape, self.name = _mlp(SHAPE**2, half, half, dropout), _embedding(names, half)
        self.bearing, self.token = _mlp(BEARING + 3, half, half, 0), _Block(half, dropout)
        self.canvas, self.tally = nn.Linear(width, width), nn.Linear(names, width)
        self.recall, self.ask = _Attention(sizes), _Attention(sizes)
        self.next = nn.Sequential(nn.LayerNorm(width), nn.Linear(width, 1 + names))
        self.query, self.parent = nn.Linear(width, half), nn.Sequential(nn.GELU(), nn.Linear(half, 1, bias=False))
        self.on_parent, self.kin = nn.Linear(half, width), _mlp(KIN * (BEARING + 1), width, width, 0)
        self.relate = nn.Sequential(_Block(width, dropout), _Block(width, dropout))
        self.place, self.size = _Head(sizes, 2, 20.0), _Head(sizes, 2, 2.0)
        self.placed, self.measure = _mlp(2, half, width, 0), _Block(width, dropout)

    def memory(self, scenes: Scenes, canvases: Tensor, conditions: Tensor) -> Memory:
        """Names are sometimes hidden in training, so that a part can be placed among any others by their shapes."""
        names = functional.dropout1d(self.name(scenes.names), 0.15, self.training)
        tokens = self.token((self.shape(scenes.shapes) + names)[scenes.part] + self.bearing(scenes.bearings))
        ones = functional.one_hot(scenes.names, self.name.num_embeddings).float()[scenes.part]
        tally = ones.new_zeros(len(conditions), ones.shape[1]).index_add(0, scenes.scene, ones)
        state = conditions + self.canvas(canvases) + self.tally(tally.log1p())
        return Memory(self.recall(state, Memory(state, tokens, scenes)), tokens, scenes)

    def stop_and_names(self, memory: Memory, allowed: Tensor) -> tuple[Tensor, Tensor]:
        """The logit of stopping, and the log probability of each name."""
        logits = self.next(memory.summary).float()
        return logits[:, 0], logits[:, 1:].masked_fill(~allowed, _NEVER).log_softmax(1)

    def parents(self, memory: Memory, names: Tensor) -> tuple[Tensor, Tensor]:
        """The intent to draw a part of each name, and the log probability of each earlier part as its parent."""
        intent, scenes = self.ask(memory.summary + names, memory), memory.scenes
        logits = self.parent(memory.tokens + self.query(intent)[scenes.scene])[:, 0]
        return intent, _padded(logits, scenes, len(intent)).log_softmax(1)

    def relation(self, intent: Tensor, parents: Tensor, kin: Tensor) -> tuple[Tensor, Gaussians]:
        """A state to choose the size from, and the place in the parent's box. `parents` are tokens, 0 for the page."""
        state = self.relate(intent + self.on_parent(parents) + self.kin(kin.flatten(1)))
        place = self.place(state, kin[:, 2:, :2])
        stretch = place.means.clamp(-5, 5)
        return state, place._replace(means=stretch.sinh(), log_deviations=place.log_deviations + stretch.cosh().log())

    def sizes(self, state: Tensor, kin: Tensor, places: Tensor) -> Gaussians:
        """Of the logs of a box's sides over its parent's."""
        return self.size(self.measure(state + self.placed(places.asinh())), kin[:, ::2, 2:4])


class PenNetwork(nn.Module):
    """It sees no name but its own part's, so that a part's strokes score the same in every parse that has the part."""

    def __init__(self, sizes: Architecture) -> None:
        super().__init__()
        width, dropout = sizes.width, sizes.dropout
        self.seen = nn.Sequential(nn.Dropout(dropout), nn.Linear(width + SURROUNDINGS**2 + SHAPE**2, width))
        self.bearings = _mlp(2 * BEARING + 1, width // 2, width, 0)
        self.plan = nn.Sequential(_Block(width, dropout), nn.LayerNorm(width), nn.Linear(width, 3 * width))
        self.glance, self.history = _mlp(GLANCE, width, width, 0), nn.GRU(width, width)
        self.think = nn.Sequential(_Block(width, dropout), _Block(width, dropout))
        self.flags = nn.Sequential(nn.LayerNorm(width), nn.Linear(width, 2))
        self.start, self.offset = _Head(sizes, ANCHORS, 1.0), _Head(sizes, ANCHORS, 1.0)

    def plans(self, settings: Settings, canvases: Tensor, conditions: Tensor) -> Tensor:
        """For each part. `conditions` have its name in them."""
        seen = self.seen(torch.cat([canvases, settings.surroundings, settings.last_stroke], 1))
        return self.plan(conditions + seen + self.bearings(settings.bearings))

    def inputs(self, glances: Tensor, plans: Tensor) -> Tensor:
        """Of `history`."""
        return self.glance(glances) + plans.chunk(3, 1)[0]

    def states(self, inputs: Tensor, histories: Tensor, plans: Tensor) -> Tensor:
        _, gain, shift = plans.chunk(3, 1)
        return self.think((inputs + histories) * (1 + gain) + shift)


def anchors_of(glances: Tensor) -> Tensor:
    return glances[:, : 2 * ANCHORS].unflatten(1, (ANCHORS, 2))


def convolutions(*channels: int) -> list[nn.Module]:
    """Each halves the picture."""
    return [layer for pair in pairwise(channels) for layer in (nn.Conv2d(*pair, 4, 2, 1), nn.GELU())]


class _Head(nn.Module):
    """A mixture whose means may follow some anchors, which is how a loop closes and a second wheel matches the first.

    Its last component is always `broad`, so that one stray point cannot outweigh all the rest of a sketch.
    """

    def __init__(self, sizes: Architecture, anchors: int, broad: float) -> None:
        super().__init__()
        self.norm, self.linear = nn.LayerNorm(sizes.width), nn.Linear(sizes.width, sizes.components * (6 + 2 * anchors))
        self.components, self.broad = sizes.components, broad

    def forward(self, state: Tensor, anchors: Tensor) -> Gaussians:
        raw = self.linear(self.norm(state)).float().unflatten(1, (self.components, -1))
        means = (raw[..., 1:3] + (raw[..., 6:].unflatten(2, (-1, 2)) * anchors[:, None]).sum(2)) / 4
        low, high = math.log(_SHARPEST), math.log(_BROADEST)
        log_deviations = low + (high - low) * (raw[..., 3:5] / 3 + 0.5).sigmoid()
        return Gaussians(
            functional.pad(raw[..., 0].log_softmax(1), (0, 1), value=-_RARE).log_softmax(1),
            functional.pad(means, (0, 0, 0, 1)),
            functional.pad(log_deviations, (0, 0, 0, 1), value=math.log(self.broad)),
            functional.pad(0.98 * (raw[..., 5] / 2).tanh(), (0, 1)),
        )


class _Block(nn.Module):
    def __init__(self, width: int, dropout: float) -> None:
        super().__init__()
        self.norm, self.mlp = nn.LayerNorm(width), _mlp(width, 3 * width // 2, width, dropout)

    def forward(self, state: Tensor) -> Tensor:
        return state + self.mlp(self.norm(state))


class _Attention(nn.Module):
    """Each scene attends to its own parts."""

    def __init__(self, sizes: Architecture) -> None:
        super().__init__()
        width, half = sizes.width, sizes.width // 2
        self.query = nn.Sequential(nn.LayerNorm(width), nn.Linear(width, half))
        self.pairs = nn.Sequential(nn.LayerNorm(half), nn.Linear(half, 2 * half))
        self.heard, self.think = nn.Linear(half, width), _Block(width, sizes.dropout)

    def forward(self, state: Tensor, memory: Memory) -> Tensor:
        scenes, (keys, values) = memory.scenes, self.pairs(memory.tokens).unflatten(1, (2, _HEADS, -1)).unbind(1)
        logits = (self.query(state).unflatten(1, (_HEADS, -1))[scenes.scene] * keys).sum(2) / keys.shape[2] ** 0.5
        shares = _padded(logits, scenes, len(state)).softmax(1)[scenes.scene, scenes.slot]
        heard = (shares[..., None] * values).flatten(1)
        return self.think(
            state + self.heard(heard.new_zeros(len(state), heard.shape[1]).index_add(0, scenes.scene, heard))
        )


def _padded(logits: Tensor, scenes: Scenes, count: int) -> Tensor:
    table = torch.full((count, scenes.most, *logits.shape[1:]), _NEVER, device=logits.device)
    return table.index_put((scenes.scene, scenes.slot), logits.float())


def _mlp(inputs: int, hidden: int, outputs: int, dropout: float) -> nn.Module:
    return nn.Sequential(nn.Linear(inputs, hidden), nn.GELU(), nn.Dropout(dropout), nn.Linear(hidden, outputs))


def _embedding(count: int, width: int) -> nn.Embedding:
    return nn.Embedding.from_pretrained(torch.randn(count, width) / 2, freeze=False)
