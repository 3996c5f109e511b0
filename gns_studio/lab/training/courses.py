"""What the trainer is given to learn."""

import copy
import hashlib
import math
from collections.abc import Callable, Iterator, Sequence
from functools import cached_property, partial
from typing import Any, Protocol, TypeAlias, TypeVar

import numpy as np
from torch import Tensor, nn

from gns_studio.ink.drawing import Drawing
from gns_studio.ink.geometry import CENTRE
from gns_studio.ink.spline import as_type
from gns_studio.model.gns import GNSPrior
from gns_studio.model.networks import Architecture, Networks
from gns_studio.model.prior import Type
from gns_studio.model.recurrent import RECURRENT, RecurrentNetworks
from gns_studio.model.recurrent_prior import RecurrentPrior
from gns_studio.model.scoring import in_chunks, log_priors
from gns_studio.model.weights_file import digest

# Standard deviations of a random warp of strength 1: linear map, shift (px) and bend (px per px²).
_LINEAR, _SHIFT, _BEND = 0.07, 2.0, 0.0008

PriorNetworks: TypeAlias = Networks | RecurrentNetworks
Learner = TypeVar("Learner", bound=nn.Module)
Lesson: TypeAlias = Callable[[Learner, float], Tensor]
"""From the networks and a strength of warp to the log density of each drawing in one batch."""


class Course(Protocol[Learner]):
    size: int
    """Drawings in an epoch."""

    def identity(self) -> Any:
        """JSON values that differ between courses whose checkpoints must not be mixed."""

    def networks(self, sizes: Architecture) -> Learner:
        """As they are before training."""

    def lessons(self, batch: int, rng: np.random.Generator) -> Iterator[Lesson[Learner]]:
        """One epoch, in `ceil(size / batch)` batches."""

    def validation_loss(self, networks: Learner) -> float: ...


class Drawings:
    """A `Course` of separate drawings in the model's frame, for a prior of one kind."""

    def __init__(
        self, kind: str, training: Sequence[Drawing], validation: Sequence[Drawing], start: PriorNetworks | None = None
    ) -> None:
        self._kind, self._training, self._validation, self._start = kind, training, validation, start
        self.size = len(training)

    def identity(self) -> Any:
        start = self._start and digest(self._start.state_dict())
        return [self._kind, start, fingerprint([*self._training, *self._validation])]

    def networks(self, sizes: Architecture) -> PriorNetworks:
        if self._start:
            return copy.deepcopy(self._start).train().requires_grad_()
        return new_networks(self._kind, sizes)

    def lessons(self, batch: int, rng: np.random.Generator) -> Iterator[Lesson[PriorNetworks]]:
        def lesson(chosen: Sequence[int], networks: PriorNetworks, strength: float) -> Tensor:
            return _scores(networks, [as_type(random_warp(strength, rng)(self._training[i])) for i in chosen])

        for chosen in np.array_split(rng.permutation(self.size), math.ceil(self.size / batch)):
            yield partial(lesson, chosen.tolist())

    def validation_loss(self, networks: PriorNetworks) -> float:
        return mean_loss(networks, self._held_out)

    @cached_property
    def _held_out(self) -> list[Type]:
        return [as_type(drawing) for drawing in self._validation]


def new_networks(kind: str, sizes: Architecture) -> PriorNetworks:
    return Networks(sizes) if kind == Networks.kind else RECURRENT[kind](sizes)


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
        centred = (path - CENTRE for path in drawing.paths)
        return Drawing(
            tuple(xy + xy @ linear + (xy[:, [0, 0, 1]] * xy[:, [0, 1, 1]]) @ bend + shift + CENTRE for xy in centred)
        )

    return warp


def fingerprint(drawings: Sequence[Drawing]) -> str:
    summed = hashlib.sha256()
    for drawing in drawings:
        summed.update(np.concatenate(drawing.paths).tobytes())
    return summed.hexdigest()


def _scores(networks: PriorNetworks, types: Sequence[Type]) -> Tensor:
    return log_priors(networks, types) if isinstance(networks, Networks) else networks.log_priors(types)
