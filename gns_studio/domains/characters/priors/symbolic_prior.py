"""Sample from the symbolic prior, one visible choice at a time.

The number of strokes, the relations and the primitives are never drawn. A belief about them is kept by exact
filtering, and each choice comes from what that belief predicts. At temperature 1 this gives the same characters as
drawing them first would, and it lets any strokes at all be replayed or continued.
"""

import math
from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import logsigmoid

from gns_studio.core.geometry import Floats
from gns_studio.domains.characters.priors.symbolic import (
    COUNTS,
    MORE_STROKES,
    PRIMITIVES,
    Gaussians,
    Library,
    cues,
    examples,
    joins,
)
from gns_studio.domains.characters.scoring import in_chunks
from gns_studio.model.batching import batched
from gns_studio.model.distributions import Bernoulli, Mixture
from gns_studio.model.generate import Domain
from gns_studio.model.prior import Type
from gns_studio.model.tracer import Tracer
from gns_studio.model.weights_file import Tensors

_RULED_OUT = -1e12
"""A log chance. It is finite, so that a belief can still be normalised."""


class SymbolicPrior(Domain[Tensor, Tensor, Tensor]):
    """A `ScoringPrior`. Each step hands on the belief about the number of strokes, as the log odds of each."""

    relation_first = True

    def __init__(self, tensors: Tensors) -> None:
        self.library = Library().double()
        self.library.load_state_dict(tensors)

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
