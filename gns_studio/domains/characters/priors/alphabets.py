"""Imagine new concepts in the style of a few examples. The GNS networks themselves stay as they were trained.

A code pooled over the examples changes what the networks see of the canvas. And at each step of a stroke, the examples'
own steps at like moments join the mixture that the next offset is drawn from.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from itertools import islice
from typing import NamedTuple, Self

import numpy as np
import torch
from scipy import ndimage
from torch import Tensor, nn
from torch.nn import functional

from gns_studio.core.distances import modified_hausdorff
from gns_studio.core.geometry import Floats, Points
from gns_studio.core.render import bitmap
from gns_studio.core.spline import Stroke
from gns_studio.domains.characters import networks as gns
from gns_studio.domains.characters.gns import Characters
from gns_studio.domains.characters.networks import FINE, PEN_FEATURES, UNIT, Memory, Networks, Pen, Prediction
from gns_studio.domains.characters.priors.names import ALPHABETS
from gns_studio.domains.characters.scoring import canvases_of, floats, in_chunks, log_priors, packed, rows
from gns_studio.errors import InputError
from gns_studio.model.prior import Trace, Type, Value
from gns_studio.model.tensor_file import Header, Tensors, loaded
from gns_studio.settings import MAX_LIKE

_TYPICAL = np.array([2.3, 12, 750, 1.3, 50, 58])
_CODE, _KEY, _WIDTH = 24, 16, 64
_RECALLED = 20
"""The examples' offsets that join one mixture."""
_NEVER = -1e4
"""A logit. Minus infinity would give gradients that are not numbers."""
_INK_SCALES = (0.05, 0.2)
"""In log ink: how finely a canvas is ranked among the examples."""
CANDIDATES = 8
"""Samples drawn for each concept that is kept."""
_ATTEMPTS, _FOR_PIECES = 12, 3
"""Rounds of candidates: the most to find one that is no copy, and one with the right number of pieces."""
_COPY = 0.06
"""A sample nearer than this to an example, in units of their size, is a copy of it. Half of people's redrawings are."""
_LEAN = 4.0
"""As fitted, the prior seldom reuses the examples' strokes. That predicts best, and hardly shows their style."""
_COSTS = np.array([0.25, 0.5, 1, 4, 0, 0])
"""Of a difference in each of the scaled `Traits`."""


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
        self.to_component = _layers(PEN_FEATURES + 6, gns.PARAMETERS, silent=True)
        self.trust = _layers(sizes.hidden + _CODE, 1)
        self.follow = nn.Parameter(torch.zeros(()))

    def train(self, mode: bool = True) -> Self:
        super().train(mode)
        self.base.eval()
        return self

    def key(self, hidden: Tensor, features: Tensor) -> Tensor:
        """Near for like moments. The pen's own features make it so from the start, or the memory would go unused."""
        return torch.cat([self.to_key(torch.cat([hidden, features], -1)), self.key_scales * features], -1)


class Styled(gns.Parts):
    """The GNS networks, bent towards one set of examples."""

    def __init__(self, style: StyleNetworks, examples: Sequence[Type], lean: float = 0.0) -> None:
        """`lean` is added to the log odds of following the examples, and not the network."""
        super().__init__()
        self._style, base = style, style.base
        self.encoder, self.location = base.encoder, base.location
        self.stroke, self.termination = base.stroke, base.termination
        owner, points, moving, batch_sizes = packed([stroke for example in examples for stroke in example])
        start, position, last, following = floats(points, self)
        canvases, before = canvases_of(examples)
        with torch.no_grad():
            pen = Pen(rows(before[owner], self), start, position, last)
            hidden = self.stroke(self.encoder(floats(canvases, self)), pen, torch.from_numpy(batch_sizes)).hidden
        features, moves = gns.pen_features(start, position, last), floats(moving, self)[:, None]
        length = following.norm(dim=-1, keepdim=True)
        moments = torch.cat([features, following / UNIT, following / (length + 0.2), length / UNIT, moves], -1)
        traits = floats([Traits.of(example).scaled() for example in examples], self)
        spread, few = traits.std(0, correction=0), traits.new_tensor([len(examples) ** -0.5])
        self._code = style.to_code(torch.cat([style.read_moment(moments).mean(0), traits.mean(0), spread, few]))
        inks = floats(canvases[np.cumsum([len(example) for example in examples])], self).clamp(max=1)
        starts = torch.exp(-(torch.cdist(self.location.centres, start[: len(before)]) ** 2) / 128).mean(1)
        self._maps = torch.stack([4 * functional.adaptive_avg_pool2d(inks, FINE).mean(0).flatten(), 8 * starts], -1)
        """Shape (14 * 14, 2): where their ink lies, and where their strokes start."""
        steps = gns.gaussians(style.to_component(moments)[None], UNIT, gns.OFFSET_SPREAD / 2)
        self._steps = steps._replace(log_weights=steps.log_weights + lean, means=steps.means + following)
        """One mixture, with a component for the offset that follows each of their control points."""
        self._keys, self._moving, self._last_offsets = style.key(hidden, features), moves[:, 0] == 1, last
        self._log_ink = _log_ink(inks)

    def memory_of(self, canvases: Tensor) -> Memory:
        (fine, coarse, summary), count = self.encoder(canvases), len(canvases)
        ahead = _log_ink(canvases)[:, None] - self._log_ink
        ranks = torch.stack([torch.tanh(ahead / scale).mean(1) for scale in _INK_SCALES], -1)
        cells = torch.cat([fine, self._code.expand(count, FINE**2, -1), self._maps.expand(count, -1, -1)], -1)
        whole = torch.cat([summary, self._code.expand(count, -1), ranks], -1)
        return Memory(fine + self._style.on_fine(cells), coarse, summary + self._style.on_summary(whole))

    def revised(self, own: Prediction, pen: Pen) -> Prediction:
        """The pen either follows the network, or does what an example did at a like moment: end, or move so."""
        style, steps, keys = self._style, self._steps, self._keys
        queries = style.key(own.hidden, gns.pen_features(pen.start, pen.position, pen.offset))
        likeness = steps.log_weights + 2 * queries @ keys.T - (queries**2).sum(-1, True) - (keys**2).sum(-1)
        trust = style.trust(torch.cat([own.hidden, self._code.expand(len(queries), -1)], -1))
        own_end, own_move = (trust + functional.logsigmoid(sign * own.end_logit[:, None]) for sign in (1, -1))
        ending = torch.cat([own_end, likeness.masked_fill(self._moving, _NEVER)], -1).logsumexp(-1)
        logits, chosen = likeness.masked_fill(~self._moving, _NEVER).topk(min(_RECALLED, len(keys)))
        logits = torch.cat([own_move + own.offset.log_weights, logits], -1)
        recalled = steps.means[0, chosen] + style.follow * (pen.offset[:, None] - self._last_offsets[chosen])
        covariances = torch.cat([own.offset.covariances, steps.covariances[0, chosen]], 1)
        offset = gns.Gaussians(logits.log_softmax(-1), torch.cat([own.offset.means, recalled], 1), covariances)
        return own._replace(end_logit=ending - logits.logsumexp(-1), offset=offset)


class AlphabetPrior(Characters):
    """A `ScoringPrior`: GNS, given some example characters."""

    @torch.no_grad()
    def __init__(self, networks: StyleNetworks, examples: Sequence[Type], lean: float = 0.0) -> None:
        super().__init__(Styled(networks, examples, lean))

    def score(self, types: Sequence[Type]) -> Floats:
        return in_chunks(partial(log_priors, self.parts), types)


class Like:
    """A `Prior`. Each concept is the one of several samples that is nearest in complexity to a random example.

    Samples that copy an example are passed over. The scores are the alphabet prior's, before this choice.
    """

    candidates = CANDIDATES

    def __init__(self, examples: Sequence[Type], networks: StyleNetworks) -> None:
        check_examples(len(examples))
        self.unfiltered = AlphabetPrior(networks, examples, _LEAN)
        self._traits = [Traits.of(example) for example in examples]
        self._outlines = [_outline(example) for example in examples]

    def sample(
        self, rngs: Sequence[np.random.Generator], temperature: float, given: Sequence[Value] = ()
    ) -> list[Trace]:
        """Futures and replays are not filtered, since what was given may itself be a copy."""
        if given:
            return self.unfiltered.sample(rngs, temperature, given)
        wanted = [self._traits[rng.integers(len(self._traits))] for rng in rngs]
        kept: dict[int, tuple[Traits, Trace]] = {}
        for attempt in range(_ATTEMPTS):
            waiting = [
                index
                for index, traits in enumerate(wanted)
                if index not in kept or (attempt < _FOR_PIECES and kept[index][0].pieces != traits.pieces)
            ]
            if not waiting:
                break
            streams = [each for index in waiting for each in rngs[index].spawn(CANDIDATES)]
            drawn = ((Traits.of(trace.strokes), trace) for trace in self.unfiltered.sample(streams, temperature, given))
            for index in waiting:
                rivals = [*islice(drawn, CANDIDATES), *([kept[index]] if index in kept else [])]
                rivals.sort(key=lambda rival: _mismatch(rival[0], wanted[index]))
                if new := next((rival for rival in rivals if not self.is_copy(rival[1].strokes)), None):
                    kept[index] = new
        if len(kept) < len(rngs):
            raise InputError("Every sample was a copy of an example. Raise the temperature, or vary the examples.")
        return [kept[index][1] for index in range(len(rngs))]

    def is_copy(self, concept: Type) -> bool:
        outline = _outline(concept)
        return any(modified_hausdorff(outline, example) < _COPY for example in self._outlines)


@dataclass(frozen=True, eq=False)
class Alphabets:
    """The alphabet prior's weights. Its condition is a few example characters."""

    networks: StyleNetworks

    @classmethod
    def of(cls, tensors: Tensors, header: Header) -> "Alphabets":
        return cls(loaded(StyleNetworks(Networks(gns.Architecture(**header["architecture"]))), tensors).eval())

    def conditioned(self, examples: Sequence[Type]) -> Like:
        return Like(examples, self.networks)


def check_examples(count: int) -> None:
    if not 1 <= count <= MAX_LIKE:
        found = "more" if count else "none"
        raise InputError(f"An alphabet takes from 1 to {MAX_LIKE} example characters, and there are {found}.")


def _mismatch(found: Traits, wanted: Traits) -> float:
    return _COSTS @ np.abs(found.scaled() - wanted.scaled())


def _outline(concept: Type) -> Points:
    points = np.concatenate([stroke.curve for stroke in concept])[::2]
    return (points - points.mean(0)) / max(float(np.ptp(points, axis=0).max()), 1)


def _layers(inputs: int, outputs: int, width: int = _WIDTH, silent: bool = False) -> nn.Sequential:
    """If `silent`, they give zero until they are trained."""
    last = nn.Linear(width, outputs)
    for parameter in last.parameters() if silent else ():
        nn.init.zeros_(parameter)
    return nn.Sequential(nn.Linear(inputs, width), nn.SiLU(), last)


def _log_ink(canvases: Tensor) -> Tensor:
    return canvases.clamp(max=1).sum((1, 2)).log1p()
