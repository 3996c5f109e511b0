"""Bend the GNS networks towards a few example characters. The networks themselves stay as they were trained.

A code pooled over the examples changes what the networks see of the canvas. And at each step of a stroke, the examples'
own steps at like moments join the mixture that the next offset is drawn from.
"""

from collections.abc import Sequence
from typing import NamedTuple, Self

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from gns_studio.domains.characters.networks import (
    FINE,
    OFFSET_SPREAD,
    PARAMETERS,
    PEN_FEATURES,
    UNIT,
    Gaussians,
    Memory,
    Networks,
    Pen,
    Prediction,
    gaussians,
    pen_features,
)
from gns_studio.domains.characters.priors.names import ALPHABETS
from gns_studio.domains.characters.scoring import canvases_of, floats, packed, rows
from gns_studio.domains.characters.traits import Traits
from gns_studio.model.prior import Type

_CODE, _KEY, _WIDTH = 24, 16, 64
_RECALLED = 20
"""The examples' offsets that join one mixture."""
_NEVER = -1e4
"""A logit. Minus infinity would give gradients that are not numbers."""
_INK_SCALES = (0.05, 0.2)
"""In log ink: how finely a canvas is ranked among the examples."""


class Style(NamedTuple):
    """What the networks are told of E examples, which have M control points in all."""

    code: Tensor
    maps: Tensor
    """Shape (14 * 14, 2): where their ink lies, and where their strokes start."""
    log_ink: Tensor
    """Shape (E,)."""
    keys: Tensor
    """Shape (M, key)."""
    moving: Tensor
    """Shape (M,): false at a stroke's last point."""
    last_offsets: Tensor
    next_offsets: Gaussians
    """One mixture of M components."""


class StyleNetworks(nn.Module):
    kind = ALPHABETS

    def __init__(self, base: Networks) -> None:
        super().__init__()
        self.base, sizes = base.eval().requires_grad_(False), base.sizes
        self.read_moment = _layers(PEN_FEATURES + 6, _CODE)
        self.to_code = _layers(_CODE + 2 * len(Traits._fields) + 1, _CODE)
        self.on_summary = _layers(sizes.summary + _CODE + len(_INK_SCALES), sizes.summary, silent=True)
        self.on_fine = _layers(sizes.channels + _CODE + 2, sizes.channels, width=sizes.channels, silent=True)
        self.to_key = _layers(sizes.hidden + PEN_FEATURES, _KEY)
        self.key_scales = nn.Parameter(torch.ones(PEN_FEATURES))
        self.to_component = _layers(PEN_FEATURES + 6, PARAMETERS, silent=True)
        self.trust = _layers(sizes.hidden + _CODE, 1)
        self.follow = nn.Parameter(torch.zeros(()))

    def train(self, mode: bool = True) -> Self:
        super().train(mode)
        self.base.eval()
        return self

    def key(self, hidden: Tensor, features: Tensor) -> Tensor:
        """Near for like moments. The pen's own features make it so from the start, or the memory would go unused."""
        return torch.cat([self.to_key(torch.cat([hidden, features], -1)), self.key_scales * features], -1)

    def like(self, examples: Sequence[Type], lean: float = 0.0) -> "Styled":
        """`lean` is added to the log odds of following the examples, and not the network."""
        strokes = [stroke for example in examples for stroke in example]
        owner, points, moving, batch_sizes = packed(strokes)
        start, position, last, following = floats(points, self)
        canvases, before = canvases_of(examples)
        with torch.no_grad():
            pen = Pen(rows(before[owner], self), start, position, last)
            hidden = self.base.stroke(self.base.encoder(floats(canvases, self)), pen, torch.from_numpy(batch_sizes))
        features, moves = pen_features(start, position, last), floats(moving, self)[:, None]
        length = following.norm(dim=-1, keepdim=True)
        moments = torch.cat([features, following / UNIT, following / (length + 0.2), length / UNIT, moves], -1)
        traits = floats([Traits.of(example).scaled() for example in examples], self)
        spread, few = traits.std(0, correction=0), traits.new_tensor([len(examples) ** -0.5])
        code = self.to_code(torch.cat([self.read_moment(moments).mean(0), traits.mean(0), spread, few]))
        inks = floats(canvases[np.cumsum([len(example) for example in examples])], self).clamp(max=1)
        starts = torch.exp(-(torch.cdist(self.base.location.centres, start[: len(strokes)]) ** 2) / 128).mean(1)
        maps = torch.stack([4 * functional.adaptive_avg_pool2d(inks, FINE).mean(0).flatten(), 8 * starts], -1)
        steps = gaussians(self.to_component(moments)[None], UNIT, OFFSET_SPREAD / 2)
        keys = self.key(hidden.hidden, features)
        steps = steps._replace(log_weights=steps.log_weights + lean, means=steps.means + following)
        return Styled(self, Style(code, maps, _log_ink(inks), keys, moves[:, 0] == 1, last, steps))


class Styled(nn.Module):
    """The `Parts` of a GNS program for one set of examples."""

    def __init__(self, networks: StyleNetworks, style: Style) -> None:
        super().__init__()
        self._networks, self._style = networks, style
        self.location, self.termination = networks.base.location, networks.base.termination
        self.stroke = _Stroke(networks, style)

    def encoder(self, canvases: Tensor) -> Memory:
        networks, style, count = self._networks, self._style, len(canvases)
        fine, coarse, summary = networks.base.encoder(canvases)
        ahead = _log_ink(canvases)[:, None] - style.log_ink
        ranks = torch.stack([torch.tanh(ahead / scale).mean(1) for scale in _INK_SCALES], -1)
        cells = [fine, style.code.expand(count, FINE**2, -1), style.maps.expand(count, -1, -1)]
        whole = [summary, style.code.expand(count, -1), ranks]
        return Memory(
            fine + networks.on_fine(torch.cat(cells, -1)), coarse, summary + networks.on_summary(torch.cat(whole, -1))
        )


class _Stroke:
    def __init__(self, networks: StyleNetworks, style: Style) -> None:
        self._networks, self._style = networks, style

    def __call__(self, memory: Memory, pen: Pen, batch_sizes: Tensor) -> Prediction:
        return self._recall(self._networks.base.stroke(memory, pen, batch_sizes), pen)

    def step(self, memory: Memory, pen: Pen, state: Tensor | None) -> tuple[Prediction, Tensor]:
        prediction, after = self._networks.base.stroke.step(memory, pen, state)
        return self._recall(prediction, pen), after

    def _recall(self, own: Prediction, pen: Pen) -> Prediction:
        """The pen either follows the network, or does what an example did at a like moment: end, or move so."""
        networks, style, steps = self._networks, self._style, self._style.next_offsets
        queries = networks.key(own.hidden, pen_features(pen.start, pen.position, pen.offset))
        likeness = steps.log_weights + 2 * queries @ style.keys.T - (queries**2).sum(-1, True) - (style.keys**2).sum(-1)
        trust = networks.trust(torch.cat([own.hidden, style.code.expand(len(queries), -1)], -1))
        own_end, own_move = (trust + functional.logsigmoid(sign * own.end_logit[:, None]) for sign in (1, -1))
        ending = torch.cat([own_end, likeness.masked_fill(style.moving, _NEVER)], -1).logsumexp(-1)
        logits, chosen = likeness.masked_fill(~style.moving, _NEVER).topk(min(_RECALLED, len(style.keys)))
        logits = torch.cat([own_move + own.offset.log_weights, logits], -1)
        means = steps.means[0, chosen] + networks.follow * (pen.offset[:, None] - style.last_offsets[chosen])
        offset = Gaussians(
            logits.log_softmax(-1),
            torch.cat([own.offset.means, means], 1),
            torch.cat([own.offset.covariances, steps.covariances[0, chosen]], 1),
        )
        return own._replace(end_logit=ending - logits.logsumexp(-1), offset=offset)


def _layers(inputs: int, outputs: int, width: int = _WIDTH, silent: bool = False) -> nn.Sequential:
    """If `silent`, they give zero until they are trained."""
    last = nn.Linear(width, outputs)
    for parameter in last.parameters() if silent else ():
        nn.init.zeros_(parameter)
    return nn.Sequential(nn.Linear(inputs, width), nn.SiLU(), last)


def _log_ink(canvases: Tensor) -> Tensor:
    return canvases.clamp(max=1).sum((1, 2)).log1p()
