"""The H-LSTM and the Baseline as domains: the memory is an LSTM's state, and not a canvas."""

from collections.abc import Iterator, Sequence
from typing import TypeAlias

import torch
from torch import Tensor

from gns_studio.core.geometry import Floats
from gns_studio.domains.characters.canvas import PEN_AT_REST
from gns_studio.domains.characters.networks import Architecture
from gns_studio.domains.characters.priors.recurrent import RECURRENT, RecurrentNetworks
from gns_studio.domains.characters.scoring import floats, in_chunks, mixtures
from gns_studio.model.batching import batched
from gns_studio.model.distributions import Bernoulli, Mixture
from gns_studio.model.generate import Domain
from gns_studio.model.prior import Type
from gns_studio.model.tracer import Tracer
from gns_studio.model.weights_file import Header, Tensors

_Part: TypeAlias = tuple[list[Floats], Tensor]
"""The pen as it lifts, and the state then."""


class RecurrentPrior(Domain[_Part, Floats, Tensor]):
    """A `ScoringPrior`."""

    relation_first = True

    def __init__(self, networks: RecurrentNetworks) -> None:
        self.networks = networks.eval()

    @classmethod
    def of(cls, tensors: Tensors, header: Header) -> "RecurrentPrior":
        networks = RECURRENT[header["kind"]](Architecture(**header["architecture"]))
        networks.load_state_dict(tensors)
        return cls(networks)

    def score(self, types: Sequence[Type]) -> Floats:
        return in_chunks(self.networks.log_priors, types)

    async def blank(self) -> Tensor:
        return self.networks.blank(1)[0]

    async def generate_relation(self, part: _Part | None, memory: Tensor, choose: Tracer) -> Floats:
        ends = choose.strokes[-1].controls[[0, -1]] if choose.strokes else [PEN_AT_REST] * 2
        return choose.start(await batched(self._location, memory, ends))

    async def generate_part(self, relation: Floats | None, memory: Tensor, choose: Tracer) -> _Part:
        while True:
            end, offset, memory = await batched(self._stroke, memory, choose.pen())
            if choose.end(end):
                return choose.pen(), memory
            choose.offset(offset)

    async def render(self, part: _Part, relation: Floats, memory: Tensor) -> Tensor:
        return await batched(self._lift, *part)

    async def terminate(self, memory: Tensor, choose: Tracer) -> bool:
        return choose.stop(await batched(self._termination, memory))

    def _location(self, states: tuple[Tensor], ends: Sequence[Floats]) -> list[Mixture]:
        history = self.networks.history(torch.stack(states))
        return mixtures(self.networks.start(history, *floats(ends, self.networks).unbind(1)))

    def _stroke(self, states: tuple[Tensor], pens: Sequence[Floats]) -> Iterator[tuple[Bernoulli, Mixture, Tensor]]:
        end, offset, after = self.networks.step(torch.stack(states), floats(pens, self.networks).transpose(0, 1))
        return zip(map(Bernoulli, end.tolist()), mixtures(offset), after, strict=True)

    def _lift(self, pens: Sequence[Floats], states: tuple[Tensor]) -> tuple[Tensor, ...]:
        return self.networks.lift(torch.stack(states), floats(pens, self.networks).transpose(0, 1)).unbind()

    def _termination(self, states: tuple[Tensor]) -> Iterator[Bernoulli]:
        return map(Bernoulli, self.networks.stop_logit(self.networks.history(torch.stack(states))).tolist())
