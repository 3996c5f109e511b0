"""Train the alphabet prior by episodes over the background alphabets."""

import copy
import math
from collections.abc import Iterator, Sequence
from dataclasses import asdict
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch import Tensor

from gns_studio.errors import InputError
from gns_studio.files.omniglot import Item, Omniglot
from gns_studio.ink.drawing import Drawing
from gns_studio.ink.spline import as_type
from gns_studio.lab.alphabet_episodes import Alphabet, alphabets_of, parsed
from gns_studio.lab.records import Measurement, Progress
from gns_studio.lab.splits import split_background
from gns_studio.lab.training.checkpoints import checkpoint_path
from gns_studio.lab.training.courses import Lesson, fingerprint, mean_loss, random_warp
from gns_studio.lab.training.trainer import Batch, TrainingSettings, fit_networks
from gns_studio.model.alphabets import AlphabetPrior, save_alphabets
from gns_studio.model.networks import Architecture
from gns_studio.model.prior import Type
from gns_studio.model.scoring import log_priors
from gns_studio.model.style import StyleNetworks
from gns_studio.model.weights import Model
from gns_studio.tasks.settings import MAX_LIKE

_EPISODES = 3
"""In a batch."""
_VALIDATION_EPISODES, _VALIDATION_QUERIES = 16, 20
"""For each alphabet, and in each episode."""


def fit_alphabets(model: Model, root: Path, out: Path, epochs: int, seed: int) -> Iterator[Progress | Measurement]:
    """The same call resumes a run that was stopped."""
    checkpoint = checkpoint_path(out)
    if out.exists() and not checkpoint.exists():
        raise InputError(f"{out} already exists. Choose another --out, or delete it.")
    data = Omniglot(root, "background")
    training, validation = map(alphabets_of, split_background(data, model.validation_alphabets))
    givers = [item for each in (*training, *validation) for item in each.items if item.drawer in each.givers]
    examples: dict[Item, Type] = {}
    for item, example in parsed(model, data, givers):
        examples[item] = example
        yield Progress("Parsing the examples", len(examples) / len(givers))
    course = _Episodes(model, data, examples, training, validation)
    settings = TrainingSettings(epochs, seed, learning_rate=4e-3, weight_decay=0.1, first_warp=2.0, last_warp=2.0)
    plain = mean_loss(model.prior.networks, [query for _, queries in course.held_out for query in queries])
    for record in fit_networks(course, settings, checkpoint):
        if isinstance(record, Batch):
            yield Progress(f"Epoch {record.epoch} of {epochs}", min(record.done / record.total, 1))
            continue
        gain = plain - record.validation_loss
        yield Measurement("gain", f"Epoch {record.epoch}: gain on the validation alphabets", gain, "nats")
        if record.best:
            history = {"settings": asdict(settings), "base": model.sha256, "epoch": record.epoch, "gain": gain}
            save_alphabets(record.best, history | {"validation_alphabets": model.validation_alphabets}, out)
    checkpoint.unlink()


class _Episodes:
    """A `Course`. One warp serves a whole episode, so that each is of an alphabet a little unlike any in the data."""

    def __init__(
        self,
        model: Model,
        data: Omniglot,
        examples: dict[Item, Type],
        training: Sequence[Alphabet],
        validation: Sequence[Alphabet],
    ) -> None:
        self._model, self._examples, self._training = model, examples, training
        self._drawings = {item: data.drawing(item) for each in training for item in each.items}
        self.size = len(self._drawings)
        rng = np.random.default_rng(0)
        episodes = [each.episode(MAX_LIKE, _VALIDATION_QUERIES, rng) for each in [*validation] * _VALIDATION_EPISODES]
        self.held_out = [
            (known, [as_type(data.drawing(item)) for item in asked])
            for given, asked in episodes
            if (known := self._known(given)) and asked
        ]

    def identity(self) -> Any:
        return [StyleNetworks.kind, self._model.sha256, fingerprint(list(self._drawings.values()))]

    def networks(self, sizes: Architecture) -> StyleNetworks:
        return StyleNetworks(copy.deepcopy(self._model.prior.networks))

    def lessons(self, batch: int, rng: np.random.Generator) -> Iterator[Lesson[StyleNetworks]]:
        return (partial(self._lesson, batch // _EPISODES, rng) for _ in range(math.ceil(self.size / batch)))

    def validation_loss(self, networks: StyleNetworks) -> float:
        scores = [AlphabetPrior(networks, examples).score(queries) for examples, queries in self.held_out]
        return -float(np.concatenate(scores).mean())

    def _known(self, items: Sequence[Item]) -> list[Type]:
        return [self._examples[item] for item in items if item in self._examples]

    def _lesson(self, queries: int, rng: np.random.Generator, networks: StyleNetworks, strength: float) -> Tensor:
        scores = []
        for index in rng.integers(len(self._training), size=_EPISODES):
            count = min(int(rng.integers(1, MAX_LIKE + 6)), MAX_LIKE)
            given, asked = self._training[index].episode(count, queries, rng, apart=False)
            if (known := self._known(given)) and asked:
                warp = random_warp(strength, rng)
                examples = [as_type(warp(Drawing([stroke.curve for stroke in each]))) for each in known]
                types = [as_type(warp(self._drawings[item])) for item in asked]
                scores.append(log_priors(networks.like(examples), types))
        return torch.cat(scores)
