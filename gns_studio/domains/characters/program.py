"""GNS for characters: a part is a stroke, its relation is where it starts, and the memory is a canvas."""

from collections.abc import Iterator, Sequence
from functools import partial
from itertools import count, repeat
from typing import Any, NamedTuple

import numpy as np
import torch

from gns_studio.core.geometry import Floats
from gns_studio.core.spline import Stroke
from gns_studio.domains.characters.architecture import CELLS, COARSE, PEN_AT_REST, stroke_ink
from gns_studio.domains.characters.moments import latest
from gns_studio.domains.characters.networks import Memory, Parts, Pen
from gns_studio.domains.characters.scoring import floats, in_chunks, log_priors, mixtures, rows
from gns_studio.domains.characters.style import Styled, StyleNetworks
from gns_studio.model.batching import batched
from gns_studio.model.distributions import Bernoulli, Mixture
from gns_studio.model.generate import Domain
from gns_studio.model.prior import Type
from gns_studio.model.tracer import Tracer


class Canvas(NamedTuple):
    ink: Floats
    last_end: Floats
    """Where the pen lifted."""
    encoded: Memory
    """Of all the canvases that were rendered together, so that the networks need not gather them at each step."""
    row: int


class Characters(Domain[Stroke, Floats, Canvas]):
    relation_first = True

    def __init__(self, parts: Parts) -> None:
        self.parts = parts

    async def blank(self) -> Canvas:
        return await batched(self._encode, np.zeros((CELLS, CELLS)), PEN_AT_REST)

    async def generate_relation(self, part: Stroke | None, memory: Canvas, choose: Tracer) -> Floats:
        choose.canvas = memory.ink
        return choose.start(await batched(self._location, memory))

    async def generate_part(self, relation: Floats | None, memory: Canvas, choose: Tracer) -> Stroke:
        state = None
        while True:
            end, offset, attention, state = await batched(self._stroke, memory, choose.controls, state)
            if choose.end(end, attention):
                return choose.strokes[-1]
            choose.offset(offset, attention)

    async def render(self, part: Stroke, relation: Floats, memory: Canvas) -> Canvas:
        return await batched(self._encode, memory.ink + stroke_ink(part), part.controls[-1])

    async def terminate(self, memory: Canvas, choose: Tracer) -> bool:
        choose.canvas = memory.ink
        return choose.stop(await batched(self._termination, memory))

    def _encode(self, inks: Sequence[Floats], last_ends: Sequence[Floats]) -> Iterator[Canvas]:
        return map(Canvas, inks, last_ends, repeat(self.parts.memory_of(floats(inks, self.parts))), count())

    def _location(self, canvases: Sequence[Canvas]) -> list[Mixture]:
        _, last_ends, encoded, own = zip(*canvases, strict=True)
        return mixtures(self.parts.location(encoded[0], rows(own, self.parts), floats(last_ends, self.parts)))

    def _stroke(
        self, canvases: Sequence[Canvas], begun: Sequence[list[Floats]], states: Sequence[Any]
    ) -> Iterator[tuple[Bernoulli, Mixture, Floats, Any]]:
        fields = (floats(field, self.parts) for field in latest(begun))
        pen = Pen(rows([each.row for each in canvases], self.parts), *fields)
        before = None if states[0] is None else torch.stack(tuple(states), 2)
        prediction, after = self.parts.stroke.step(canvases[0].encoded, pen, before)
        end, offset, attention, *_ = self.parts.revised(prediction, pen)
        maps = attention.double().numpy().reshape(-1, COARSE, COARSE)
        return zip(map(Bernoulli, end.tolist()), mixtures(offset), maps, after.unbind(2), strict=True)

    def _termination(self, canvases: Sequence[Canvas]) -> list[Bernoulli]:
        logits = self.parts.termination(canvases[0].encoded.summary).tolist()
        return [Bernoulli(logits[each.row]) for each in canvases]


class StyledPrior(Characters):
    """A `ScoringPrior`: GNS, given some example characters."""

    @torch.no_grad()
    def __init__(self, networks: StyleNetworks, examples: Sequence[Type]) -> None:
        super().__init__(Styled(networks, examples))

    def score(self, types: Sequence[Type]) -> Floats:
        return in_chunks(partial(log_priors, self.parts), types)
