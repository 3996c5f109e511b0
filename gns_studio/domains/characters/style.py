"""Style: what the GNS networks make of a few example characters. Without examples, none of it runs.

A code pooled over the examples changes what the networks see of the canvas, and so does what the examples drew next on
like canvases. At each step of a stroke, the examples' own steps at like moments guide the mixture, and join it.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import torch
from scipy import ndimage
from torch import Tensor, nn
from torch.nn import functional

from gns_studio.core.geometry import Floats
from gns_studio.core.render import bitmap
from gns_studio.core.spline import Stroke
from gns_studio.domains.characters.architecture import COARSE, FINE, OFFSET_SPREAD, PARAMETERS, Architecture
from gns_studio.domains.characters.layers import Gated, Gaussians, gaussians
from gns_studio.domains.characters.moments import FEATURES, PEN_FEATURES, UNIT, packed
from gns_studio.domains.characters.networks import Memory, Networks, Parts, Pen, Prediction
from gns_studio.domains.characters.scoring import by_stroke, canvases_of, floats, pen_of, rows
from gns_studio.model.prior import Type
from gns_studio.model.tensor_file import Header, Tensors

HEADS = 4
_TYPICAL = np.array([2.3, 12, 750, 1.3, 50, 58])
_CODE, _KEY, _WIDTH = 24, 16, 64
_STEP = 6
"""Features of the offset that follows a moment."""
_RECALLED = 20
"""The examples' offsets that join one mixture."""
_NEVER = -1e4
"""A logit. Minus infinity would give gradients that are not numbers."""
_INK_SCALES = (0.05, 0.2)
"""In log ink: how finely a canvas is ranked among the examples."""
_LEAN = 4.0
"""Files of the kind `alphabets` were sampled and scored with this added to the log odds of the examples' offsets."""


class Traits(NamedTuple):
    strokes: int
    points: int
    """Control points."""
    ink: int
    """Pixels."""
    pieces: int
    """Patches of ink that do not touch."""
    width: float
    height: float

    @classmethod
    def of(cls, strokes: Sequence[Stroke]) -> "Traits":
        curves = [stroke.curve for stroke in strokes]
        image, points = bitmap(curves), sum(len(stroke.controls) for stroke in strokes)
        pieces = ndimage.label(image, np.ones((3, 3)))[1]
        return cls(len(strokes), points, int(image.sum()), pieces, *np.ptp(np.concatenate(curves), axis=0).tolist())

    def scaled(self) -> Floats:
        """Near 0 for a typical character, and seldom past 2."""
        return 3 * np.log((np.array(self) + 0.2 * _TYPICAL) / (1.2 * _TYPICAL))


class Guide(nn.Module):
    """Attention over the examples' canvases, and over their moments."""

    def __init__(self, sizes: Architecture, heads: int) -> None:
        super().__init__()
        self.canvas_key = _layers(sizes.summary, _KEY)
        self.canvas_scale = nn.Parameter(torch.tensor(2.0))
        self.on_summary = _layers(sizes.summary + _CODE + 2, sizes.summary, silent=True)
        self.on_fine = _layers(sizes.channels + 3, sizes.channels, width=sizes.channels, silent=True)
        self.query, self.key = (nn.Linear(sizes.hidden + FEATURES, heads * _KEY) for _ in range(2))
        self.key_scales = nn.Parameter(0.5 * torch.rand(heads, 1, FEATURES))
        self.value = _layers(2 * FEATURES + _STEP, heads * _CODE, width=2 * _WIDTH)
        self.nothing = nn.Parameter(torch.full((heads, 1, 1), -3.0))
        """The logit of attending to no moment, by which a head says how like the best of them is."""
        self.heard = nn.Linear(heads * (_CODE + 1) + _CODE, sizes.hidden)
        self.blocks = nn.Sequential(
            Gated(sizes.hidden), nn.LayerNorm(sizes.hidden), _silent(sizes.hidden, sizes.hidden)
        )

    def by_head(self, values: Tensor) -> Tensor:
        return values.unflatten(1, (len(self.nothing), -1)).transpose(0, 1)


class Style(nn.Module):
    def __init__(self, sizes: Architecture) -> None:
        super().__init__()
        self.read_moment = _layers(PEN_FEATURES + _STEP, _CODE)
        self.to_code = _layers(_CODE + 2 * len(Traits._fields) + 1, _CODE)
        self.on_summary = _layers(sizes.summary + _CODE + len(_INK_SCALES), sizes.summary, silent=True)
        self.on_fine = _layers(sizes.channels + _CODE + 2, sizes.channels, width=sizes.channels, silent=True)
        self.to_key = _layers(sizes.hidden + PEN_FEATURES, _KEY)
        self.key_scales = nn.Parameter(torch.ones(PEN_FEATURES))
        self.to_component = _layers(PEN_FEATURES + _STEP, PARAMETERS, silent=True)
        self.trust = _layers(sizes.hidden + _CODE, 1)
        self.follow = nn.Parameter(torch.zeros(()))
        self.guide = Guide(sizes, sizes.style) if sizes.style else None

    def key(self, hidden: Tensor, features: Tensor) -> Tensor:
        """Near for like moments. The pen's own features make it so from the start, or the memory would go unused."""
        features = features[:, :PEN_FEATURES]
        return torch.cat([self.to_key(torch.cat([hidden, features], -1)), self.key_scales * features], -1)


class StyleNetworks(Networks):
    """Those of a prior that can follow examples."""

    def __init__(self, sizes: Architecture) -> None:
        super().__init__(sizes)
        self.style = Style(sizes)


def upgraded(tensors: Tensors, header: Header) -> tuple[Tensors, Header]:
    """The tensors and architecture of `StyleNetworks`, from a file of the kind `alphabets`."""
    own = {name[5:] if name.startswith("base.") else f"style.{name}": each for name, each in tensors.items()}
    own["style.trust.2.bias"] = own["style.trust.2.bias"] - np.float32(_LEAN)
    return own, header["architecture"] | {"style": 0}


class Styled(Parts):
    """The GNS networks, given one set of examples."""

    def __init__(self, networks: StyleNetworks, examples: Sequence[Type], hints: Floats | None = None) -> None:
        super().__init__()
        self._style = style = networks.style
        self.encoder, self.location = networks.encoder, networks.location
        self.stroke, self.termination = networks.stroke, networks.termination
        moments, (inked, before) = packed(*by_stroke(examples, hints)), canvases_of(examples)
        pen, canvases, following = pen_of(moments, before, self), floats(inked, self), floats(moments.following, self)
        with torch.no_grad():
            memory = self.encoder(canvases)
            hidden = self.stroke(memory, pen, moments.batch_sizes.tolist()).hidden
        length, moves = following.norm(dim=-1, keepdim=True), floats(moments.moving, self)[:, None]
        step = torch.cat([following / UNIT, following / (length + 0.2), length / UNIT, moves], -1)
        described, lasts = torch.cat([pen.features[:, :PEN_FEATURES], step], -1), np.cumsum(list(map(len, examples)))
        read, traits = style.read_moment(described), floats([Traits.of(each).scaled() for each in examples], self)
        spread, few = traits.std(0, correction=0), traits.new_tensor([len(examples) ** -0.5])
        self._code = style.to_code(torch.cat([read.mean(0), traits.mean(0), spread, few]))
        starts = floats([stroke.controls[0] for example in examples for stroke in example], self)
        away, self._log_ink = torch.cdist(starts, self.location.centres) ** 2, _log_ink(canvases[lasts])
        self._maps = torch.stack([4 * _pooled(canvases[lasts], FINE).mean(0), 8 * torch.exp(-away / 128).mean(0)], -1)
        """Shape (14 * 14, 2): where their ink lies, and where their strokes start."""
        steps = gaussians(style.to_component(described)[None], UNIT, OFFSET_SPREAD / 2)
        self._steps = steps._replace(means=steps.means + following)
        """One mixture, with a component for the offset that follows each of their control points."""
        self._keys, self._moving, self._last_offsets = style.key(hidden, pen.features), moves[:, 0] == 1, pen.offset
        if guide := style.guide:
            # Each canvas that was drawn on comes with its stroke, and then each finished one with nothing.
            owner, seen, ends = rows(moments.owner, self), rows([*before, *lasts], self), (0, 0, 0, len(lasts))
            ink = 4 * _pooled(canvases[1:] - canvases[before], FINE)
            where = torch.cat([ink, 2 * torch.exp(-away / 128), 2 * torch.exp(-away / 32)], -1)
            what = read.new_zeros(len(before), _CODE).index_add(0, owner, read / 4)
            self._next = functional.pad(torch.cat([where, what, torch.ones_like(what[:, :1])], -1), ends)
            self._canvas_keys = _canvas_key(guide, canvases[seen], memory.summary[seen])
            self._moment_keys = _moment_key(guide, guide.key, hidden, pen.features)
            after = pen.features[rows(_successors(moments.batch_sizes, moments.moving), self)]
            self._values = guide.by_head(guide.value(torch.cat([pen.features, after, step], -1)))

    def memory_of(self, canvases: Tensor) -> Memory:
        (fine, coarse, summary), count, style = self.encoder(canvases), len(canvases), self._style
        ahead = _log_ink(canvases)[:, None] - self._log_ink
        ranks = torch.stack([torch.tanh(ahead / scale).mean(1) for scale in _INK_SCALES], -1)
        cells = torch.cat([fine, self._code.expand(count, FINE**2, -1), self._maps.expand(count, -1, -1)], -1)
        on_fine = style.on_fine(cells)
        on_summary = style.on_summary(torch.cat([summary, self._code.expand(count, -1), ranks], -1))
        if guide := style.guide:
            likeness = _nearness(_canvas_key(guide, canvases, summary), self._canvas_keys)
            where, what = (likeness.softmax(-1) @ self._next).tensor_split([3 * FINE**2], -1)
            sure = likeness.logsumexp(-1, keepdim=True).clamp(min=-10) / 3
            on_fine = on_fine + guide.on_fine(torch.cat([fine, where.unflatten(1, (3, -1)).mT], -1))
            on_summary = on_summary + guide.on_summary(torch.cat([summary, what, sure], -1))
        return Memory(fine + on_fine, coarse, summary + on_summary)

    def revised(self, own: Prediction, pen: Pen) -> Prediction:
        """The pen either follows the network, or does what an example did at a like moment: end, or move so."""
        style, steps, code = self._style, self._steps, self._code.expand(len(own.hidden), -1)
        if guide := style.guide:
            likeness = _nearness(_moment_key(guide, guide.query, own.hidden, pen.features), self._moment_keys)
            shares = torch.cat([likeness, guide.nothing.expand(-1, len(code), 1)], -1).softmax(-1)
            heard = torch.cat([shares[..., :-1] @ self._values, shares[..., -1:]], -1).transpose(0, 1).flatten(1)
            stream = functional.layer_norm(own.stream, own.stream.shape[1:]) + guide.heard(torch.cat([heard, code], -1))
            stream = own.stream + own.stream.std(1, keepdim=True) * guide.blocks(stream)
            own = self.stroke.prediction(stream, pen, own.attention, own.hidden)
        likeness = steps.log_weights + _nearness(style.key(own.hidden, pen.features), self._keys)
        trust = style.trust(torch.cat([own.hidden, code], -1))
        own_end, own_move = (trust + functional.logsigmoid(sign * own.end_logit[:, None]) for sign in (1, -1))
        ending = torch.cat([own_end, likeness.masked_fill(self._moving, _NEVER)], -1).logsumexp(-1)
        logits, chosen = likeness.masked_fill(~self._moving, _NEVER).topk(min(_RECALLED, len(self._keys)))
        logits = torch.cat([own_move + own.offset.log_weights, logits], -1)
        recalled = steps.means[0, chosen] + style.follow * (pen.offset[:, None] - self._last_offsets[chosen])
        covariances = torch.cat([own.offset.covariances, steps.covariances[0, chosen]], 1)
        offset = Gaussians(logits.log_softmax(-1), torch.cat([own.offset.means, recalled], 1), covariances)
        return own._replace(end_logit=ending - logits.logsumexp(-1), offset=offset)


def _canvas_key(guide: Guide, canvases: Tensor, summary: Tensor) -> Tensor:
    return torch.cat([guide.canvas_key(summary), guide.canvas_scale * _pooled(canvases, COARSE)], -1)


def _moment_key(guide: Guide, layer: nn.Module, hidden: Tensor, features: Tensor) -> Tensor:
    return torch.cat([guide.by_head(layer(torch.cat([hidden, features], -1)) / 2), guide.key_scales * features], -1)


def _nearness(queries: Tensor, keys: Tensor) -> Tensor:
    """Minus the squared distance from each query to each key."""
    return 2 * queries @ keys.mT - (queries**2).sum(-1, True) - (keys**2).sum(-1, True).mT


def _successors(batch_sizes: np.ndarray, moving: np.ndarray) -> np.ndarray:
    """The place of each moment's next in packed order. A stroke's last is its own."""
    return np.arange(len(moving)) + moving * np.repeat(batch_sizes, batch_sizes)


def _layers(inputs: int, outputs: int, width: int = _WIDTH, silent: bool = False) -> nn.Sequential:
    return nn.Sequential(nn.Linear(inputs, width), nn.SiLU(), (_silent if silent else nn.Linear)(width, outputs))


def _silent(inputs: int, outputs: int) -> nn.Linear:
    """It gives zero until it is trained."""
    layer = nn.Linear(inputs, outputs)
    for parameter in layer.parameters():
        nn.init.zeros_(parameter)
    return layer


def _pooled(canvases: Tensor, side: int) -> Tensor:
    return functional.adaptive_avg_pool2d(canvases.clamp(max=1), side).flatten(1)


def _log_ink(canvases: Tensor) -> Tensor:
    return canvases.clamp(max=1).sum((1, 2)).log1p()
