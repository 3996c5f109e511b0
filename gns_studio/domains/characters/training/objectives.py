"""The objective of a type prior: the likelihood of people's drawings, each freshly warped."""

import copy
import math
from collections.abc import Callable, Iterator, Sequence
from functools import cached_property, partial
from typing import Any, TypeAlias

import numpy as np
from torch import Tensor

from gns_studio.core.geometry import FRAME, Drawing
from gns_studio.core.spline import as_type
from gns_studio.domains.characters.gns import GNSPrior
from gns_studio.domains.characters.networks import Architecture, Networks
from gns_studio.domains.characters.priors.recurrent import RECURRENT, RecurrentNetworks, RecurrentPrior
from gns_studio.domains.characters.scoring import in_chunks, log_priors
from gns_studio.io.stroke_sets import fingerprint
from gns_studio.model.prior import Type
from gns_studio.model.weights import digest

# Standard deviations of a random warp of strength 1: linear map, shift (px) and bend (px per px²).
_LINEAR, _SHIFT, _BEND = 0.07, 2.0, 0.0008

SIZES = {"gns": Architecture(), "h-lstm": Architecture(summary=128), "baseline": Architecture(hidden=176, layers=2)}
"""They give each kind about as many parameters."""
PriorNetworks: TypeAlias = Networks | RecurrentNetworks


class Drawings:
    """An `Objective` of separate drawings in the model's frame, for a prior of one kind."""

    def __init__(
        self, kind: str, training: Sequence[Drawing], validation: Sequence[Drawing], start: PriorNetworks | None = None
    ) -> None:
        self._kind, self._training, self._validation, self._start = kind, training, validation, start
        self.size = len(training)

    def identity(self) -> Any:
        start = self._start and digest(self._start.state_dict())
        return [self._kind, start, fingerprint([*self._training, *self._validation])]

    def networks(self) -> PriorNetworks:
        return copy.deepcopy(self._start).train().requires_grad_() if self._start else new_networks(self._kind)

    def log_probs(
        self, networks: PriorNetworks, batch: int, warps: Iterator[float], rng: np.random.Generator
    ) -> Iterator[Tensor]:
        batches = np.array_split(rng.permutation(self.size), math.ceil(self.size / batch))
        for chosen, warp in zip(batches, warps, strict=False):
            yield _scores(networks, [as_type(random_warp(warp, rng)(self._training[index])) for index in chosen])

    def validation_loss(self, networks: PriorNetworks) -> float:
        return mean_loss(networks, self._held_out)

    @cached_property
    def _held_out(self) -> list[Type]:
        return [as_type(drawing) for drawing in self._validation]


def new_networks(kind: str) -> PriorNetworks:
    return (Networks if kind == Networks.kind else RECURRENT[kind])(SIZES[kind])


def prior_of(networks: PriorNetworks) -> GNSPrior | RecurrentPrior:
    return GNSPrior(networks) if isinstance(networks, Networks) else RecurrentPrior(networks)


def mean_loss(networks: PriorNetworks, types: Sequence[Type]) -> float:
    return -float(in_chunks(partial(_scores, networks), types).mean())


def random_warp(strength: float, rng: np.random.Generator) -> Callable[[Drawing], Drawing]:
    """It warps the pen's paths, not the splines, so that the number of control points varies as well."""
    linear = strength * rng.normal(0, _LINEAR, (2, 2))
    shift = strength * rng.normal(0, _SHIFT, 2)
    bend = strength * rng.normal(0, _BEND, (3, 2))

    def warp(drawing: Drawing) -> Drawing:
        centred = (path - FRAME.centre for path in drawing.paths)
        bent = (xy + xy @ linear + (xy[:, [0, 0, 1]] * xy[:, [0, 1, 1]]) @ bend for xy in centred)
        return Drawing([xy + shift + FRAME.centre for xy in bent])

    return warp


def _scores(networks: PriorNetworks, types: Sequence[Type]) -> Tensor:
    return log_priors(networks, types) if isinstance(networks, Networks) else networks.log_priors(types)
