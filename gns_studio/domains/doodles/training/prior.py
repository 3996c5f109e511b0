"""Train a model of doodles from sketches, calibrate it, and write its weights."""

import copy
import logging
import math
from collections.abc import Iterator
from dataclasses import asdict, replace
from functools import partial
from itertools import tee
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch import Tensor

from gns_studio.core.records import Group, Measurement, Record, Sheet
from gns_studio.domains.doodles.gns import DoodleNetworks, DoodlePrior
from gns_studio.domains.doodles.judge import thumbnail
from gns_studio.domains.doodles.networks import Architecture
from gns_studio.domains.doodles.sketch import DOODLE_FRAME
from gns_studio.domains.doodles.training.calibration import calibrated
from gns_studio.domains.doodles.training.objectives import Likelihood, Naming
from gns_studio.domains.doodles.training.sketch_sets import Lessons, lessons_of
from gns_studio.domains.models import load_model
from gns_studio.io.stroke_sets import read_reporting
from gns_studio.model.tensor_file import from_torch
from gns_studio.model.training import checkpoints
from gns_studio.model.training.checkpoints import HELD_OUT, SAMPLES
from gns_studio.model.training.reporting import fit_keeping, reported
from gns_studio.model.training.trainer import Epoch, TrainingSettings
from gns_studio.model.weights import Model, digest, save_model
from gns_studio.settings import TEMPERATURE

TUNED = TrainingSettings(batch=96, learning_rate=3e-3, weight_decay=0.1, first_warp=1.2, last_warp=0.6, muon=True)
_GENTLER = 6
"""Existing weights learn at the tuned rate over this."""
_SHORTEST_EPOCH = 480
"""Sketches. A smaller set is repeated, warped afresh."""
_SIDE = 4
_BY_CATEGORY = ("prior.categories.weight", "namer.given.weight", "namer.category.weight", "namer.category.bias")
_BY_NAME = {
    **dict.fromkeys(("prior.names.weight", "prior.layout.name.weight", "namer.name.2.weight", "namer.name.2.bias"), 0),
    **{"prior.layout.tally.weight": 1, "prior.layout.next.1.weight": 0, "prior.layout.next.1.bias": 0},
}
"""The tensors that have an entry for each name, along this axis, after any others."""


class Together:
    """An `Objective` for the prior and the namer, which see the same batches. Its losses are the prior's."""

    def __init__(self, lessons: Lessons, start: DoodleNetworks, fresh: bool) -> None:
        self._new = partial(_for_vocabulary, start, lessons.categories, fresh)
        self._identity, training = (
            ["" if fresh else digest(from_torch(start.state_dict())), lessons.mark],
            lessons.training,
        )
        given = training * math.ceil(_SHORTEST_EPOCH / len(training)), lessons.validation
        self._prior, self._namer, self.size = Likelihood(*given), Naming(given[0]), len(given[0])

    def identity(self) -> Any:
        return self._identity

    def networks(self) -> DoodleNetworks:
        return self._new()

    def log_probs(
        self, networks: DoodleNetworks, batch: int, warps: Iterator[float], rng: np.random.Generator
    ) -> Iterator[Tensor]:
        first, second = tee(warps)
        likelihoods = self._prior.log_probs(networks.prior, batch, first, copy.deepcopy(rng))
        for likelihood, naming in zip(
            likelihoods, self._namer.log_probs(networks.namer, batch, second, rng), strict=True
        ):
            yield likelihood + naming - naming.detach()

    def validation_loss(self, networks: DoodleNetworks) -> float:
        return self._prior.validation_loss(networks.prior)


def run(
    strokes: Path, out: Path, start: Model | None, learning_rate: float | None, device: str, epochs: int, seed: int
) -> Iterator[Record]:
    """The model knows the categories of these sketches, and no others."""
    inherited = start or load_model("doodles")
    assert isinstance(inherited.prior, DoodlePrior)
    rate = learning_rate or TUNED.learning_rate / (_GENTLER if start else 1)
    settings = replace(TUNED, learning_rate=rate, epochs=epochs, seed=seed)
    sketches = yield from read_reporting(strokes, DOODLE_FRAME)
    lessons = yield from lessons_of(sketches, inherited.prior.categories if start else {}, settings.seed)
    yield Measurement(
        "training_drawings", f"Sketches to train on, in {len(lessons.categories):,} categories", len(lessons.training)
    )
    yield Measurement(HELD_OUT, "Sketches to validate on", len(lessons.validation))
    history = {
        "settings": asdict(settings),
        "training_drawings": len(lessons.training),
        "validation_drawings": len(lessons.validation),
        "strokes": {"name": sketches.name, "sha256": lessons.mark},
        "words": sorted({*lessons.words, *(start.history.get("words", ()) if start else ())}),
        **({"started_from": {"sha256": start.sha256}} if start else {}),
    }

    def save(epoch: Epoch[DoodleNetworks]) -> None:
        reached = history | {"epoch": epoch.epoch, "validation_loss": epoch.validation_loss}
        save_model(replace(inherited, prior=DoodlePrior(epoch.latest), calibrated=False, history=reached), out)

    with checkpoints.sole_run(out):
        records = fit_keeping(Together(lessons, inherited.prior.networks, not start), settings, out, device, save)
        yield from reported(records, out, settings.epochs, _samples)
        best = load_model(out.absolute())
        save_model(best := (yield from calibrated(best, lessons.validation, lessons.strangers, settings.seed)), out)
        checkpoints.checkpoint_path(out).unlink()
    yield Measurement("epoch", "Best epoch", best.history["epoch"])
    yield Measurement("validation_loss", "Its validation loss", best.history["validation_loss"], "nats")
    if best.calibrated:
        yield Measurement("beta", "Calibrated: the power of the strokes' density", best.calibration.beta)
    logging.getLogger(__name__).info("The best weights are in %s. Give them to --model.", out)


def _for_vocabulary(old: DoodleNetworks, categories: dict[str, list[str]], fresh: bool) -> DoodleNetworks:
    """Networks with the constants of the `old` and, unless they are `fresh`, all that those have learned.

    A new category begins as no category, and a new name as an unnamed part.
    """
    new = DoodleNetworks(Architecture(categories) if fresh else replace(old.sizes, categories=categories))
    tensors = dict(old.named_buffers(recurse=False)) if fresh else old.state_dict()
    known, names = list(old.sizes.categories), old.sizes.names
    kinds = [known.index(each) if each in known else len(known) for each in categories]
    parts = [names.index(each) if each in names else 0 for each in new.sizes.names]
    for key, tensor in tensors.items():
        if key in _BY_NAME:
            extra = tensor.shape[_BY_NAME[key]] - len(names)
            tensors[key] = tensor.index_select(
                _BY_NAME[key], torch.tensor([*range(extra), *(extra + each for each in parts)])
            )
        elif key in _BY_CATEGORY:
            padded = torch.cat([tensor, tensor.mean(0, keepdim=True)])
            tensors[key] = padded[[*kinds, *range(len(known), len(tensor))]]
    new.load_state_dict(tensors, strict=not fresh)
    return new


def _samples(networks: DoodleNetworks, when: str) -> Sheet:
    traces = DoodlePrior(networks).sample([np.random.default_rng([0, index]) for index in range(_SIDE**2)], TEMPERATURE)
    images = np.array([thumbnail([stroke.curve for stroke in trace.strokes]) for trace in traces])
    return Sheet(SAMPLES, (Group(when, images, tuple(str(trace.choices[0].value) for trace in traces)),), _SIDE)
