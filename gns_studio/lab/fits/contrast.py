"""Train the prior against the other parses of the same ink, as well as on the drawings themselves.

Most of a prior's nats go to a character's shape, which all its parses share, and its noise there swamps what tells them
apart. The added term is the log posterior of the drawer's program among a few that the proposal finds likely.
"""

import copy
import math
from collections.abc import Generator, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch import Tensor

from gns_studio.errors import DataError, InputError
from gns_studio.files.omniglot import Item, Omniglot
from gns_studio.inference.graph import Walks
from gns_studio.inference.listing import drawn_program
from gns_studio.inference.looks import Look, Looks
from gns_studio.inference.posterior import Posterior
from gns_studio.inference.skeleton import skeleton_graph
from gns_studio.ink.drawing import Drawing
from gns_studio.ink.geometry import Bitmap, Floats
from gns_studio.ink.spline import Stroke, as_type
from gns_studio.lab.records import Measurement, Progress
from gns_studio.lab.splits import split_background, subset
from gns_studio.lab.training.checkpoints import checkpoint_path
from gns_studio.lab.training.courses import Lesson, mean_loss, random_warp
from gns_studio.lab.training.trainer import TrainingSettings, best_of, fit_networks
from gns_studio.model.gns import GNSPrior
from gns_studio.model.networks import Architecture, Networks
from gns_studio.model.prior import Type
from gns_studio.model.scoring import log_priors
from gns_studio.model.weights import Model, save_model

SETTINGS = TrainingSettings(batch=32, learning_rate=1e-3, first_warp=1.5)
_RIVALS, _BEAM = 4, 12
_WEIGHT, _TEMPERATURE = 6.0, 3.0
"""Of the added term, and of the prior within it."""
_VALIDATION = 1000


@dataclass(frozen=True, eq=False)
class Contest:
    drawing: Drawing
    types: Sequence[Type]
    """The drawer's program as the parser reconstructs it, and then its rivals. None if it is outside the space."""
    log_volumes: Floats


def fit_contrast(model: Model, root: Path, out: Path, epochs: int, seed: int) -> Iterator[Progress | Measurement]:
    """The same call resumes a run that was stopped."""
    data = Omniglot(root, "background")
    training, validation = split_background(data, model.validation_alphabets)
    learned = yield from contests(model, data, training)
    held_out = yield from contests(model, data, subset(validation, _VALIDATION, seed))
    yield from trained_on(model, Contests(model, learned, held_out), out, replace(SETTINGS, epochs=epochs, seed=seed))


def trained_on(
    model: Model, course: "Contests", out: Path, settings: TrainingSettings
) -> Iterator[Progress | Measurement]:
    networks, _ = yield from best_of(fit_networks(course, settings, checkpoint_path(out)), settings.epochs)
    for when, each in (("before", model.prior.networks), ("after", networks)):
        loss, contrast = course.losses(each)
        yield Measurement(f"loss_{when}", f"Validation loss, {when}", loss, "nats")
        yield Measurement(f"contrast_{when}", f"The drawer's program among its rivals, {when}", contrast, "nats")
    history = {**model.history, "contrast_epochs": settings.epochs}
    save_model(replace(model, prior=GNSPrior(networks), calibrated=False, history=history), out)
    checkpoint_path(out).unlink()


def contests(model: Model, data: Omniglot, items: Sequence[Item]) -> Generator[Progress, None, list[Contest]]:
    found = []
    for item in items:
        found.append(_contest(model, data.image(item), data.drawing(item)))
        yield Progress("Finding rival parses", len(found) / len(items))
    if not any(each.types for each in found):
        raise DataError("None of these drawings is a program of its skeleton.")
    return found


def _contest(model: Model, image: Bitmap, drawing: Drawing) -> Contest:
    try:
        posterior = Posterior(model, model.calibration, image, skeleton_graph(image))
    except InputError:
        return Contest(drawing, (), np.zeros(0))
    if (real := drawn_program(posterior, drawing.paths)) is None:
        return Contest(drawing, (), np.zeros(0))
    looks, distinct = Looks(posterior.graph), dict[Look, Walks]()
    for program in (real, *filter(posterior.allows, posterior.policy.likeliest(_BEAM))):
        if len(distinct) <= _RIVALS:
            distinct.setdefault(looks.of(program), program)
    types = [tuple(Stroke(posterior.fit(walk).minimal.controls) for walk in each) for each in distinct.values()]
    return Contest(drawing, types, np.array(list(map(posterior.log_volume, distinct.values()))))


class Contests:
    """A `Course`."""

    def __init__(self, model: Model, training: Sequence[Contest], validation: Sequence[Contest]) -> None:
        self._model, self._training, self._validation, self.size = model, training, validation, len(training)

    def identity(self) -> Any:
        return ["contrast", self._model.sha256, self.size]

    def networks(self, sizes: Architecture) -> Networks:
        return copy.deepcopy(self._model.prior.networks).train().requires_grad_()

    def lessons(self, batch: int, rng: np.random.Generator) -> Iterator[Lesson[Networks]]:
        def lesson(chosen: Sequence[int], networks: Networks, strength: float) -> Tensor:
            shown = [_warped(self._training[index], strength, rng) for index in chosen]
            own = log_priors(networks, [as_type(each.drawing) for each in shown])
            return own + _WEIGHT * _log_posteriors(networks, shown)

        for chosen in np.array_split(rng.permutation(self.size), math.ceil(self.size / batch)):
            yield partial(lesson, chosen.tolist())

    def validation_loss(self, networks: Networks) -> float:
        loss, contrast = self.losses(networks)
        return loss + _WEIGHT * contrast

    @torch.no_grad()
    def losses(self, networks: Networks) -> tuple[float, float]:
        """Of the drawings, and of the drawer's program among its rivals."""
        parts = (self._validation[first : first + 16] for first in range(0, len(self._validation), 16))
        contrast = -float(torch.cat([_log_posteriors(networks, part) for part in parts]).mean())
        return mean_loss(networks, [as_type(each.drawing) for each in self._validation]), contrast


def _warped(contest: Contest, strength: float, rng: np.random.Generator) -> Contest:
    warp = random_warp(strength, rng)
    types = [tuple(map(Stroke, warp(Drawing([stroke.controls for stroke in each])).paths)) for each in contest.types]
    return Contest(warp(contest.drawing), types, contest.log_volumes)


def _log_posteriors(networks: Networks, contests: Sequence[Contest]) -> Tensor:
    """0 for a drawing that is no program."""
    if not (types := [each for contest in contests for each in contest.types]):
        return torch.zeros(len(contests))
    volumes = torch.from_numpy(np.concatenate([each.log_volumes for each in contests])).float()
    masses = ((log_priors(networks, types) + volumes) / _TEMPERATURE).split([len(each.types) for each in contests])
    return torch.stack([each.log_softmax(0)[:1].sum() for each in masses])
