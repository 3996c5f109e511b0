"""Rods in a small frame. A rod's extent is chosen first, and then where it hangs: from the middle of the last.

The condition is their direction.
"""

from dataclasses import dataclass

import numpy as np
import torch

from gns_studio.core.spline import Stroke
from gns_studio.model.distributions import Bernoulli, Mixture
from gns_studio.model.generate import Domain
from gns_studio.model.tensor_file import from_torch, to_torch


@dataclass(frozen=True)
class Sizes:
    directions: int = 2


class Networks(torch.nn.Module):
    def __init__(self, sizes):
        super().__init__()
        self.sizes = sizes
        self.register_buffer("extents", 62 * torch.eye(sizes.directions))


class Rods(Domain):
    domain = "rods"

    def __init__(self, networks, frame, direction=slice(None)):
        self.networks, self._frame = networks, frame
        self.sizes, self.tensors = networks.sizes, from_torch(networks.state_dict())
        self._extent = Mixture.of(networks.extents[direction].numpy(), 3)

    def conditioned(self, direction):
        return Rods(self.networks, self._frame, ["across", "down"].index(direction))

    async def blank(self):
        return ()

    async def generate_part(self, relation, memory, choose):
        return choose("extent", self._extent)

    async def generate_relation(self, part, memory, choose):
        return choose("start", self._place(part, memory))

    async def render(self, part, relation, memory):
        return (*memory, relation + part / 2)

    async def terminate(self, memory, choose):
        return choose("stop", self._stop(memory))

    def trace(self, concept, choose):
        return choose.trace([Stroke(np.array([start, start + extent])) for extent, start in concept])

    def score(self, types):
        return np.array(list(map(self._score, types)))

    def scorer(self):
        return self.score

    def _score(self, concept):
        total, middles = 0.0, ()
        for stroke in concept:
            start, end = stroke.controls[[0, -1]]
            total += self._extent.log_prob(end - start) + self._place(end - start, middles).log_prob(start)
            middles = (*middles, (start + end) / 2)
            total += self._stop(middles).log_prob(len(middles) == len(concept))
        return total

    def _place(self, extent, middles):
        return Mixture.of(middles[-1] if middles else self._frame.centre - extent / 2, 6 if middles else 12)

    def _stop(self, middles):
        return Bernoulli(3.0 * (len(middles) - 1.5))


def build_prior(tensors, architecture, frame):
    networks = Networks(Sizes(**architecture))
    networks.load_state_dict(to_torch(tensors))
    return Rods(networks, frame)
