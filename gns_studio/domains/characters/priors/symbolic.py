"""The symbolic prior, after Bayesian Program Learning (Lake, Salakhutdinov & Tenenbaum, 2015).

A character draws its number of strokes. Each stroke draws a relation to the earlier ones, and then sub-parts from a
Markov chain over a library of primitives. A sub-part is two offsets, and a stroke's last may be cut short at one.
There is no network: every table is looked up, or is linear in a few `cues`.
"""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn.functional import logsigmoid

from gns_studio.core.geometry import FRAME, Floats, Points, length, points_at
from gns_studio.core.spline import Stroke
from gns_studio.domains.characters.layers import log_bells
from gns_studio.domains.characters.scoring import in_chunks
from gns_studio.model.batching import batched
from gns_studio.model.distributions import Bernoulli, Mixture
from gns_studio.model.generate import Domain
from gns_studio.model.prior import Type
from gns_studio.model.tensor_file import Tensors, loaded
from gns_studio.model.tracer import Tracer

COUNTS = 10
"""Numbers of strokes that are told apart. The last stands for itself or more."""
MORE_STROKES = 0.7
"""The chance of each stroke after that."""
PRIMITIVES = 48
"""That open a stroke, and as many again that carry one on."""
PLACES = 16
"""Where an independent stroke may start."""
SPOTS = np.linspace(0, 1, 7)
"""Where a stroke may join an earlier one, as a share of its length: at the start, along it, or at the end."""
RECENT = 4
"""How many of the latest strokes can be joined."""
_JOINS = RECENT * len(SPOTS)
_ORDERS, _LONGEST, _CUES = 5, 16, 6
_UNIT, _FLOOR, _REACH, _FURTHEST = 20.0, 0.5, 8.0, 6.0
"""In px: the tables' unit, the least standard deviation and how near a join is. In units: where cues are clipped."""
_RULED_OUT = -1e12
"""A log chance. It is finite, so that a belief can still be normalised."""


class Gaussians(NamedTuple):
    """As in a `Mixture`, for a batch: shapes (B, K, 2) and (B, K, 3)."""

    means: Tensor
    covariances: Tensor

    def log_prob(self, points: Tensor) -> Tensor:
        return log_bells(points, *self) - math.log(2 * math.pi)


class Example(NamedTuple):
    """One stroke, as the tables score it."""

    total: int
    """Strokes in its character."""
    order: int
    controls: Points
    joins: Floats
    cues: Floats


def joins(earlier: Sequence[Stroke]) -> Floats:
    """Shape (joins, 4), latest stroke first: each spot, and the way from it to the next. Zeros fill the rest."""
    found = np.zeros((RECENT, len(SPOTS), 4))
    for row, stroke in zip(found, reversed(earlier), strict=False):
        row[:, :2] = points_at(stroke.curve, SPOTS * length(stroke.curve))
        row[1:-1, 2:] = (row[2:, :2] - row[:-2, :2]) / 2
    return found.reshape(-1, 4)


def cues(controls: Points, earlier: Sequence[Stroke]) -> Floats:
    """Shape (controls, 6): what fits a primitive to the pen. They are 1, the scale, the last offset and the position.

    A spline begins a little past its first control point. So, for a join to close, the first offset is given the way
    to any ink nearby in place of a last offset.
    """
    offsets = np.diff(controls, axis=0, prepend=controls[:1])
    scales = np.hypot(*offsets.T).cumsum() / np.maximum(np.arange(len(controls)), 1)
    if earlier:
        ways = np.concatenate([stroke.curve for stroke in earlier]) - controls[0]
        way = ways[(ways**2).sum(1).argmin()]
        offsets[0] = 5 * way * math.exp(-0.5 * (way @ way) / _REACH**2)
    columns = np.column_stack([np.full(len(controls), _UNIT), scales, offsets, controls - FRAME.centre])
    return (columns / _UNIT).clip(-_FURTHEST, _FURTHEST)


def examples(concept: Type) -> list[Example]:
    return [
        Example(len(concept), order, stroke.controls, joins(concept[:order]), cues(stroke.controls, concept[:order]))
        for order, stroke in enumerate(concept)
    ]


class Library(nn.Module):
    """In its methods B is the batch, C the numbers of strokes that `count` (B, C) asks about, and K the primitives.

    `step` is how many offsets the stroke has so far.
    """

    kind = "bpl"

    def __init__(self) -> None:
        super().__init__()

        def table(*shape: int, spread: float = 0.0) -> nn.Parameter:
            return nn.Parameter(spread * torch.randn(shape))

        self.counts = table(COUNTS)
        self.relation_by_count, self.relation_by_order = table(COUNTS, PLACES + _JOINS), table(_ORDERS, PLACES + _JOINS)
        self.places, self.place_noise = table(PLACES, 2, spread=0.8), table(PLACES, 3)
        self.gaps, self.gap_noise = table(len(SPOTS), 2), table(len(SPOTS), 3)
        # Three chains: into a stroke's first sub-part, into its second, and into the later ones.
        self.chain = table(3, PRIMITIVES, PRIMITIVES)
        self.chain_by_count, self.chain_by_cue = table(3, COUNTS, PRIMITIVES), table(3, _CUES, PRIMITIVES)
        # Four shapes: the two offsets of the primitives that open a stroke, and of those that carry one on.
        self.shapes = table(4, _CUES, PRIMITIVES, 2)
        self.shape_noise, self.noise_by_scale = table(4, PRIMITIVES, 3), table(4, PRIMITIVES, 1)
        self.end_by_count, self.end_by_cue = table(COUNTS, _LONGEST), table(4, _CUES, PRIMITIVES)
        with torch.no_grad():
            self.shapes[:2, 0].normal_()
            self.shapes[2:, 1].normal_(std=0.4)
            self.shapes[2:, 2:4] = 0.5 * torch.eye(2)[:, None]

    def start(self, count: Tensor, order: Tensor, spots: Tensor) -> tuple[Tensor, Gaussians]:
        """The log chance of each relation, shape (B, C, places + joins), and where each puts the start."""
        logits = self.relation_by_count[count] + self.relation_by_order[order.clamp(max=_ORDERS - 1)][:, None]
        absent = torch.arange(PLACES + _JOINS) >= (PLACES + len(SPOTS) * order)[:, None, None]
        x, y = spots[..., 2:].unbind(-1)
        along = torch.stack([x * x, x * y, y * y], -1) / 4
        means = FRAME.centre + _UNIT * self.places, spots[..., :2] + _UNIT / 4 * self.gaps.repeat(RECENT, 1)
        noises = _covariances(self.place_noise, 10.0), _covariances(self.gap_noise, 4.0).repeat(RECENT, 1) + along
        where = Gaussians(*(torch.cat([free.expand(len(spots), -1, -1), tied], 1) for free, tied in (means, noises)))
        return logits.masked_fill(absent, -math.inf).log_softmax(-1), where

    def end(self, step: int, count: Tensor, cue: Tensor) -> Tensor:
        """Logits, shape (B, C, K). They give the number of sub-parts, by the number of strokes and the primitive."""
        by_primitive = cue @ self.end_by_cue[_shape(step - 1)] if step else cue.new_zeros(len(cue), PRIMITIVES)
        return self.end_by_count[count, min(step, _LONGEST - 1)][..., None] + by_primitive[:, None]

    def advance(self, step: int, count: Tensor, cue: Tensor, belief: Tensor) -> Tensor:
        """From the log chances (B, C, K) of the last offset's primitive to those of the next one's."""
        if step % 2:
            return belief
        which = min(step // 2, 2)
        chain = self.chain[which].softmax(-1)
        liking = (self.chain_by_count[which][count] + (cue @ self.chain_by_cue[which])[:, None]).log_softmax(-1)
        total, tiny = belief.logsumexp(-1, keepdim=True), torch.finfo(cue.dtype).tiny ** 0.5
        # Each row of the chain is reweighted by `liking` and normalised, without a matrix for each of the batch.
        return total + liking + (((belief - total).exp() / (liking.exp() @ chain.T + tiny)) @ chain + tiny).log()

    def offset(self, step: int, cue: Tensor) -> Gaussians:
        """Where each primitive puts the next offset."""
        which = _shape(step)
        size = 6.0 * (cue[:, 1, None, None] + 0.1) ** self.noise_by_scale[which] if step else 10.0
        means = _UNIT * (cue @ self.shapes[which].flatten(1)).unflatten(1, (-1, 2))
        return Gaussians(means, _covariances(self.shape_noise[which], size).expand(len(cue), -1, -1))

    def log_priors(self, characters: Sequence[Sequence[Example]]) -> Tensor:
        """The log density of each character, with its relations and primitives summed out."""
        owned = [(stroke, owner) for owner, character in enumerate(characters) for stroke in character]
        strokes, owners = zip(*sorted(owned, key=lambda pair: -len(pair[0].controls)), strict=True)
        totals = torch.tensor(list(map(len, characters)))
        log_counts = self.counts.log_softmax(0)[totals.clamp(max=COUNTS) - 1]
        tails = (totals - COUNTS).to(log_counts) * math.log(MORE_STROKES) + math.log(1 - MORE_STROKES)
        return (log_counts + tails * (totals >= COUNTS)).index_add(0, torch.tensor(owners), self._log_strokes(strokes))

    def floats(self, values: Sequence[Floats]) -> Tensor:
        return torch.from_numpy(np.array(values)).to(self.counts)

    def _log_strokes(self, strokes: Sequence[Example]) -> Tensor:
        """The forward algorithm, over strokes that are given longest first."""
        count = torch.tensor([[min(each.total, COUNTS) - 1] for each in strokes])
        order, spots = torch.tensor([each.order for each in strokes]), self.floats([each.joins for each in strokes])
        relations, where = self.start(count, order, spots)
        pen = self.floats([each.controls[0] for each in strokes])
        belief = (relations + where.log_prob(pen)[:, None]).logsumexp(-1, keepdim=True) - math.log(PRIMITIVES)
        finished = []
        for step in range(len(strokes[0].controls)):
            cue = self.floats([each.cues[step] for each in strokes])
            strokes = [each for each in strokes if len(each.controls) > step + 1]
            going, ends = len(strokes), self.end(step, count, cue)
            finished.append((belief[going:] + logsigmoid(ends[going:])).logsumexp(-1)[:, 0])
            if going:
                count, cue, last = count[:going], cue[:going], pen[:going]
                pen = self.floats([each.controls[step + 1] for each in strokes])
                belief = self.advance(step, count, cue, belief[:going] + logsigmoid(-ends[:going]))
                belief = belief + self.offset(step, cue).log_prob(pen - last)[:, None]
        return torch.cat(finished[::-1])


class SymbolicPrior(Domain[Tensor, Tensor, Tensor]):
    """A `ScoringPrior`. Each step hands on the belief about the number of strokes, as the log odds of each.

    That number, the relations and the primitives are never drawn. The belief is kept by exact filtering, and each
    visible choice comes from what it predicts. At temperature 1 this gives the same characters as drawing them first
    would, and it lets any strokes at all be replayed or continued.
    """

    relation_first = True

    def __init__(self, tensors: Tensors) -> None:
        self.library = loaded(lambda: Library().double(), tensors)

    async def blank(self) -> Tensor:
        return self.library.counts

    async def generate_relation(self, part: Tensor | None, memory: Tensor, choose: Tracer) -> Tensor:
        if choose.strokes:
            memory = (memory + _stop_chances(len(choose.strokes))[1]).log_softmax(-1)
        return await batched(self._choose_starts, choose, memory)

    async def generate_part(self, relation: Tensor | None, memory: Tensor, choose: Tracer) -> Tensor:
        return await batched(self._choose_shapes, choose, relation)

    async def render(self, part: Tensor, relation: Tensor, memory: Tensor) -> Tensor:
        return part

    async def terminate(self, memory: Tensor, choose: Tracer) -> bool:
        return choose.stop(*_coins(*(memory + _stop_chances(len(choose.strokes)))[:, None]))

    def score(self, types: Sequence[Type]) -> Floats:
        return in_chunks(lambda part: self.library.log_priors(list(map(examples, part))), types)

    def _choose_starts(self, characters: Sequence[Tracer], counts: tuple[Tensor]) -> Tensor:
        order = torch.tensor([len(each.strokes) for each in characters])
        spots = self.library.floats([joins(each.strokes) for each in characters])
        relations, where = self.library.start(_every_count(len(characters)), order, spots)
        belief = torch.stack(counts)[..., None] + relations
        starts = [each.start(mixture) for each, mixture in zip(characters, _mixtures(belief, where), strict=True)]
        return (belief + where.log_prob(self.library.floats(starts))[:, None]).logsumexp(-1)

    def _choose_shapes(self, characters: Sequence[Tracer], before: tuple[Tensor]) -> Tensor:
        library, active, step, counts = self.library, list(range(len(characters))), 0, torch.stack(before)
        belief = counts[..., None].repeat(1, 1, PRIMITIVES)
        while True:
            pens = [characters[row] for row in active]
            cue = library.floats([cues(np.array(each.controls), each.strokes)[-1] for each in pens])
            ends = library.end(step, _every_count(len(pens)), cue)
            ending, going = belief + logsigmoid(ends), belief + logsigmoid(-ends)
            counts[active] = ending.logsumexp(-1)
            moving = [index for index, coin in enumerate(_coins(ending, going)) if not pens[index].end(coin)]
            if not moving:
                return counts
            active, cue = [active[index] for index in moving], cue[moving]
            belief = library.advance(step, _every_count(len(active)), cue, going[moving])
            where = library.offset(step, cue)
            offsets = [characters[row].offset(each) for row, each in zip(active, _mixtures(belief, where), strict=True)]
            belief, step = belief + where.log_prob(library.floats(offsets))[:, None], step + 1


def _every_count(rows: int) -> Tensor:
    return torch.arange(COUNTS).expand(rows, -1)


def _stop_chances(drawn: int) -> Tensor:
    """Shape (2, COUNTS): the log chances of stopping and of going on, for each number of strokes."""
    chances = torch.full((2, COUNTS), _RULED_OUT, dtype=torch.float64)
    if drawn < COUNTS:
        chances[0, drawn - 1] = chances[1, drawn:] = 0
    else:
        chances[0, -1], chances[1, -1] = math.log(1 - MORE_STROKES), math.log(MORE_STROKES)
    return chances


def _coins(yes: Tensor, no: Tensor) -> list[Bernoulli]:
    return list(map(Bernoulli, (yes.flatten(1).logsumexp(1) - no.flatten(1).logsumexp(1)).tolist()))


def _mixtures(belief: Tensor, where: Gaussians) -> list[Mixture]:
    """Sum out the number of strokes, and leave out joins to strokes that do not exist."""
    rows = zip(belief.logsumexp(1).log_softmax(-1).numpy(), *(part.numpy() for part in where), strict=True)
    return [Mixture(*(part[np.isfinite(row[0])] for part in row)) for row in rows]


def _shape(step: int) -> int:
    return min(step, 2 + step % 2)


def _covariances(noise: Tensor, size: Tensor | float) -> Tensor:
    """From the three free entries of a Cholesky factor, in units of `size` px."""
    a, b, c = noise[..., 0].exp(), noise[..., 1], noise[..., 2].exp()
    return size**2 * torch.stack([a * a, a * b, b * b + c * c], -1) + _FLOOR**2 * noise.new_tensor([1, 0, 1])
