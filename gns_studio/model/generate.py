"""GenerateConcept: the program that every domain's prior runs."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import Generic, TypeVar

import numpy as np
import torch

from gns_studio.model.batching import together
from gns_studio.model.prior import Trace, Value
from gns_studio.model.tracer import Tracer

_Part = TypeVar("_Part")
_Relation = TypeVar("_Relation")
_Memory = TypeVar("_Memory")


async def generate_concept(
    domain: "Domain[_Part, _Relation, _Memory]", choose: Tracer
) -> list[tuple[_Part, _Relation]]:
    """`choose` draws each random choice, replays it or is steered, and records it. Each `await` may ask a network."""
    memory, concept = await domain.blank(), []
    while True:
        if domain.relation_first:
            relation = await domain.generate_relation(None, memory, choose)
            part = await domain.generate_part(relation, memory, choose)
        else:
            part = await domain.generate_part(None, memory, choose)
            relation = await domain.generate_relation(part, memory, choose)
        memory = await domain.render(part, relation, memory)
        concept.append((part, relation))
        if await domain.terminate(memory, choose):
            return concept


class Domain(ABC, Generic[_Part, _Relation, _Memory]):
    """Says what a part, a relation and the memory are, and is thereby a `Prior`.

    Its methods are written for one concept, and reach their networks through `batching.batched`.
    """

    relation_first = False
    """Whether a part's place is chosen before its shape. Whichever comes second is given the other."""

    @abstractmethod
    async def blank(self) -> _Memory: ...

    @abstractmethod
    async def generate_part(self, relation: _Relation | None, memory: _Memory, choose: Tracer) -> _Part: ...

    @abstractmethod
    async def generate_relation(self, part: _Part | None, memory: _Memory, choose: Tracer) -> _Relation: ...

    @abstractmethod
    async def render(self, part: _Part, relation: _Relation, memory: _Memory) -> _Memory: ...

    @abstractmethod
    async def terminate(self, memory: _Memory, choose: Tracer) -> bool: ...

    @torch.inference_mode()
    def sample(
        self, rngs: Sequence[np.random.Generator], temperature: float, given: Sequence[Value] = ()
    ) -> list[Trace]:
        tracers = [Tracer(rng, temperature, given) for rng in rngs]
        concepts = together([generate_concept(self, choose) for choose in tracers])
        return list(map(self.trace, concepts, tracers))

    def trace(self, concept: list[tuple[_Part, _Relation]], choose: Tracer) -> Trace:
        """A domain that does not draw with the tracer's pen says here which strokes its parts come to."""
        return choose.trace()
