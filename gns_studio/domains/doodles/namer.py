"""The proposal for doodles: a network that looks at a whole sketch, and names and groups its strokes."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from gns_studio.core.geometry import Floats
from gns_studio.domains.doodles.features import Ink, ragged, singles
from gns_studio.domains.doodles.networks import Architecture
from gns_studio.domains.doodles.sketch import OUTLINE

_CELLS, _WIDTH, _LAYERS, _HEADS, _DROPOUT = 64, 128, 4, 4, 0.1
_EXTRAS = 9


class Sights(NamedTuple):
    """Some sketches, padded to one number of strokes. Points run from -1 to 1 across each one's picture."""

    pictures: Tensor
    outlines: Tensor
    present: Tensor
    ordered: Tensor
    """Whether each sketch's strokes are as they were drawn."""


class Reading(NamedTuple):
    states: Tensor
    """For each stroke."""
    gist: Tensor
    """For each sketch, a vector of length 1. Those of one category lie close together."""
    categories: Tensor
    joins: Tensor
    """The logit that a stroke goes on with the part before it, if they have the same name."""
    times: Tensor
    """How far through the sketch a person would draw each stroke, from 0 to 1."""


def sights_of(ink: Ink, spans: np.ndarray, outlines: Floats, counts: np.ndarray, ordered: Sequence[bool]) -> Sights:
    """`outlines` has those of all the sketches, end to end."""
    views, (sketch, stroke) = ink.views(spans), ragged(counts)
    padded = np.zeros((len(counts), counts.max(), OUTLINE, 2), np.float32)
    padded[sketch, stroke] = (outlines - views[sketch, None, :2]) / views[sketch, None, 2:]
    present = torch.from_numpy(np.arange(counts.max()) < counts[:, None])
    return Sights(ink.canvases(spans, _CELLS), torch.from_numpy(padded), present, singles(np.array(ordered)))


class Namer(nn.Module):
    owned: Tensor

    def __init__(self, sizes: Architecture) -> None:
        super().__init__()
        self.register_buffer("owned", sizes.owned(), persistent=False)
        self.near = nn.Sequential(_convolution(1, 24, 2), _convolution(24, 64, 2), _convolution(64, 64, 1))
        self.far = nn.Sequential(_convolution(64, 96, 2), _convolution(96, 96, 1), _convolution(96, _WIDTH, 2))
        self.whole = nn.Sequential(nn.AvgPool2d(2), nn.Flatten(), nn.Dropout(0.2), nn.Linear(4 * _WIDTH, _WIDTH))
        self.stroke = nn.Sequential(
            nn.Linear(4 * OUTLINE + _EXTRAS + 3 * 64, 2 * _WIDTH), nn.GELU(), nn.Linear(2 * _WIDTH, _WIDTH)
        )
        layer = nn.TransformerEncoderLayer(_WIDTH, _HEADS, 2 * _WIDTH, _DROPOUT, batch_first=True, norm_first=True)
        self.layers = nn.TransformerEncoder(layer, _LAYERS, nn.LayerNorm(_WIDTH), enable_nested_tensor=False)
        self.gist, self.time = nn.Linear(2 * _WIDTH, _WIDTH), nn.Linear(_WIDTH, 1)
        self.category, self.given = (
            nn.Linear(_WIDTH, len(sizes.categories)),
            nn.Embedding(len(sizes.categories), _WIDTH),
        )
        self.name = nn.Sequential(nn.Linear(_WIDTH, 2 * _WIDTH), nn.GELU(), nn.Linear(2 * _WIDTH, len(sizes.names)))
        self.join = nn.Sequential(nn.Linear(2 * _WIDTH + 1, _WIDTH), nn.GELU(), nn.Linear(_WIDTH, 1))

    def forward(self, sights: Sights) -> Reading:
        outlines, ordered = sights.outlines, sights.ordered[:, None].expand_as(sights.present)
        near = self.near(sights.pictures[:, None])
        whole, under = self.whole(self.far(near)), functional.grid_sample(near.float(), outlines, align_corners=False)
        under = torch.cat([under.mean(3), under[..., 0], under[..., -1]], 1).mT
        low, high = outlines.amin(2), outlines.amax(2)
        centres, halves = (low + high) / 2, (high - low) / 2 + 0.02
        own = (outlines - centres[:, :, None]) / halves.amax(2)[..., None, None]
        rank, length = sights.present.cumsum(1), outlines.diff(dim=2).norm(dim=3).sum(2)
        order = (
            torch.stack([rank / rank[:, -1:], rank.log(), rank == 1, torch.ones_like(length)], 2) * ordered[..., None]
        )
        extras = torch.cat([2 * centres, halves.log(), (length[..., None] + 0.02).log(), order], 2)
        strokes = self.stroke(torch.cat([2 * outlines.flatten(2), own.flatten(2), extras, under], 2))
        hidden = functional.pad(~sights.present, (1, 0))
        states = self.layers(torch.cat([whole[:, None], strokes], 1), src_key_padding_mask=hidden)
        first, states = states[:, 0], states[:, 1:]
        gaps = (outlines[:, :, None] - outlines.roll(1, 1)[:, :, :, None]).norm(dim=4).amin((2, 3))
        joins = self.join(torch.cat([states, states.roll(1, 1), (gaps[..., None] + 0.02).log()], 2))
        gist = functional.normalize(self.gist(torch.cat([first, whole], 1)).float())
        return Reading(
            states, gist, self.category(first).float(), joins[..., 0].float(), self.time(states)[..., 0].float()
        )

    def names(self, states: Tensor, categories: Tensor) -> Tensor:
        """The log probability of each name for each stroke, given a category for each row of `states`."""
        logits = self.name(states + self.given(categories)[:, None]).float()
        return logits.masked_fill(~self.owned[categories][:, None], -1e4).log_softmax(2)


def _convolution(inputs: int, outputs: int, stride: int) -> nn.Module:
    return nn.Sequential(nn.Conv2d(inputs, outputs, 2 + stride, stride, 1), nn.GroupNorm(4, outputs), nn.GELU())
