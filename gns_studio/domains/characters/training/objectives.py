"""The objective of a type prior: the likelihood of people's drawings, each freshly warped."""

import copy
import math
from collections.abc import Callable, Iterator, Sequence
from functools import cached_property, partial
from itertools import chain
from typing import Any, TypeAlias

import numpy as np
from torch import Tensor

from gns_studio.core.geometry import FRAME, Drawing, Floats
from gns_studio.core.spline import as_type
from gns_studio.domains.characters.architecture import Architecture
from gns_studio.domains.characters.gns import GNSPrior
from gns_studio.domains.characters.moments import HINTS
from gns_studio.domains.characters.networks import Networks
from gns_studio.domains.characters.priors.recurrent import RECURRENT, RecurrentNetworks, RecurrentPrior
from gns_studio.domains.characters.scoring import in_chunks, log_priors
from gns_studio.domains.characters.training.borrowing import Guise, source_for
from gns_studio.io.stroke_sets import fingerprint
from gns_studio.model.prior import Type
from gns_studio.model.tensor_file import from_torch
from gns_studio.model.weights import digest

# Standard deviations of a random warp of strength 1: linear map, shift (px) and bend (px per px²).
_LINEAR, _SHIFT, _BEND = 0.07, 2.0, 0.0008

SIZES = {
    "gns": Architecture(turning=12, blocks=3),
    "h-lstm": Architecture(summary=128, turning=12, blocks=3),
    "baseline": Architecture(hidden=176, layers=2, turning=12, blocks=3),
}
"""They give each kind about as many parameters."""
PriorNetworks: TypeAlias = Networks | RecurrentNetworks


class Drawings:
    """An `Objective` of separate drawings in the model's frame, for a prior of one kind."""

    def __init__(
        self,
        kind: str,
        training: Sequence[Drawing],
        validation: Sequence[Drawing],
        start: PriorNetworks | None = None,
        others: Sequence[Sequence[Drawing]] = (),
    ) -> None:
        """From scratch, some of each batch is borrowed: turned, or from one of the `others`."""
        self._kind, self._sources, self._validation, self._start = kind, [training, *others], validation, start
        self.size = len(training)

    def identity(self) -> Any:
        start = self._start and digest(from_torch(self._start.state_dict()))
        return [self._kind, start, fingerprint([*chain(*self._sources), *self._validation])]

    def networks(self) -> PriorNetworks:
        networks = copy.deepcopy(self._start).train() if self._start else new_networks(self._kind)
        for name, parameter in networks.named_parameters():
            parameter.requires_grad_(not name.startswith("style."))
        return networks

    def log_probs(
        self, networks: PriorNetworks, batch: int, warps: Iterator[float], rng: np.random.Generator
    ) -> Iterator[Tensor]:
        batches = np.array_split(rng.permutation(self.size), math.ceil(self.size / batch))
        for chosen, warp in zip(batches, warps, strict=False):
            drawings, hints = zip(*(self._shown(index, rng) for index in chosen), strict=True)
            yield _scores(networks, [as_type(random_warp(warp, rng)(each)) for each in drawings], np.array(hints))

    def _shown(self, index: int, rng: np.random.Generator) -> tuple[Drawing, Floats]:
        if self._start:
            return self._sources[0][index], np.zeros(HINTS)
        guise = Guise.drawn(source_for(list(map(len, self._sources[1:])), rng), rng)
        source = self._sources[guise.source]
        return guise(source[int(rng.integers(len(source))) if guise.source else index]), guise.hints

    def validation_loss(self, networks: PriorNetworks) -> float:
        return mean_loss(networks, self._held_out)

    @cached_property
    def _held_out(self) -> list[Type]:
        return [as_type(drawing) for drawing in self._validation]


def new_networks(kind: str) -> PriorNetworks:
    return (Networks if kind == Networks.kind else RECURRENT[kind])(SIZES[kind])


def prior_of(networks: PriorNetworks) -> GNSPrior | RecurrentPrior:
    return GNSPrior.of(networks) if isinstance(networks, Networks) else RecurrentPrior(networks)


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


def _scores(networks: PriorNetworks, types: Sequence[Type], hints: Floats | None = None) -> Tensor:
    return log_priors(networks, types, hints) if isinstance(networks, Networks) else networks.log_priors(types, hints)
