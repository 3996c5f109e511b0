"""Train the alphabet prior by episodes over the background alphabets."""

import copy
import math
from collections.abc import Iterator, Sequence
from dataclasses import asdict
from itertools import islice
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch import Tensor

from gns_studio.core.geometry import Drawing
from gns_studio.core.records import Measurement, Progress, tracked
from gns_studio.core.spline import as_type
from gns_studio.domains.characters.episodes import Alphabet, alphabets_of, parsed
from gns_studio.domains.characters.omniglot import Item, Omniglot, split_background, validation_alphabets
from gns_studio.domains.characters.priors.alphabets import AlphabetPrior, Styled, StyleNetworks
from gns_studio.domains.characters.priors.names import ALPHABETS
from gns_studio.domains.characters.scoring import log_priors
from gns_studio.domains.characters.training.objectives import mean_loss, random_warp
from gns_studio.errors import InputError
from gns_studio.io.stroke_sets import fingerprint
from gns_studio.model.prior import Type
from gns_studio.model.training.checkpoints import checkpoint_path
from gns_studio.model.training.trainer import Batch, TrainingSettings, fit_networks
from gns_studio.model.weights import Model, save_weights
from gns_studio.settings import MAX_LIKE

_EPISODES = 3
"""In a batch."""
_VALIDATION_EPISODES, _VALIDATION_QUERIES = 16, 20
"""For each alphabet, and in each episode."""


def fit_alphabets(model: Model, data: Path, out: Path, epochs: int, seed: int) -> Iterator[Progress | Measurement]:
    """The same call resumes a run that was stopped."""
    checkpoint = checkpoint_path(out)
    if out.exists() and not checkpoint.exists():
        raise InputError(f"{out} already exists. Choose another --out, or delete it.")
    omniglot = Omniglot(data, "background")
    training, validation = map(alphabets_of, split_background(omniglot, validation_alphabets(model)))
    givers = [item for each in (*training, *validation) for item in each.items if item.drawer in each.givers]
    examples = dict((yield from tracked("Parsing the examples", parsed(model, omniglot, givers), len(givers))))
    objective = _Episodes(model, omniglot, examples, training, validation)
    settings = TrainingSettings(epochs, seed, learning_rate=4e-3, weight_decay=0.1, first_warp=2.0, last_warp=2.0)
    plain = mean_loss(model.prior.networks, [query for _, queries in objective.held_out for query in queries])
    for record in fit_networks(objective, settings, checkpoint):
        if isinstance(record, Batch):
            yield Progress(f"Epoch {record.epoch} of {epochs}", min(record.done / record.total, 1))
            continue
        gain = plain - record.validation_loss
        yield Measurement("gain", f"Epoch {record.epoch}: gain on the validation alphabets", gain, "nats")
        if record.best:
            history = {"settings": asdict(settings), "base": model.sha256, "epoch": record.epoch, "gain": gain}
            history["validation_alphabets"] = validation_alphabets(model)
            # The file has its own copy of the GNS networks, since the rest is of no use with any others.
            sizes = asdict(record.best.base.sizes)
            save_weights(out, ALPHABETS, record.best.state_dict(), architecture=sizes, history=history)
    checkpoint.unlink()


class _Episodes:
    """An `Objective`. One warp serves a whole episode, so that each is of an alphabet unlike any in the data."""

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

    def networks(self) -> StyleNetworks:
        return StyleNetworks(copy.deepcopy(self._model.prior.networks))

    def log_probs(
        self, networks: StyleNetworks, batch: int, warps: Iterator[float], rng: np.random.Generator
    ) -> Iterator[Tensor]:
        for warp in islice(warps, math.ceil(self.size / batch)):
            yield self._batch(batch // _EPISODES, rng, networks, warp)

    def validation_loss(self, networks: StyleNetworks) -> float:
        scores = [AlphabetPrior(networks, examples).score(queries) for examples, queries in self.held_out]
        return -float(np.concatenate(scores).mean())

    def _known(self, items: Sequence[Item]) -> list[Type]:
        return [self._examples[item] for item in items if item in self._examples]

    def _batch(self, queries: int, rng: np.random.Generator, networks: StyleNetworks, strength: float) -> Tensor:
        scores = []
        for index in rng.integers(len(self._training), size=_EPISODES):
            count = min(int(rng.integers(1, MAX_LIKE + 6)), MAX_LIKE)
            given, asked = self._training[index].episode(count, queries, rng, apart=False)
            if (known := self._known(given)) and asked:
                warp = random_warp(strength, rng)
                examples = [as_type(warp(Drawing([stroke.curve for stroke in each]))) for each in known]
                types = [as_type(warp(self._drawings[item])) for item in asked]
                scores.append(log_priors(Styled(networks, examples), types))
        return torch.cat(scores)
