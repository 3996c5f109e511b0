"""Teach a prior to follow examples, by episodes over the background alphabets. Without examples it stays as it is."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import asdict, replace
from itertools import islice
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np
import torch
from torch import Tensor

from gns_studio.core.geometry import Drawing
from gns_studio.core.records import Measurement, Progress, tracked
from gns_studio.core.spline import as_type
from gns_studio.domains.characters.episodes import Alphabet, alphabets_of, parsed
from gns_studio.domains.characters.gns import GNSPrior
from gns_studio.domains.characters.omniglot import (
    Item,
    Omniglot,
    split_background,
    subset,
    validation_alphabets,
    with_dots,
)
from gns_studio.domains.characters.program import StyledPrior
from gns_studio.domains.characters.scoring import log_priors
from gns_studio.domains.characters.style import HEADS, Styled, StyleNetworks
from gns_studio.domains.characters.training.borrowing import Guise
from gns_studio.domains.characters.training.objectives import random_warp
from gns_studio.io.stroke_sets import fingerprint
from gns_studio.model.prior import Type
from gns_studio.model.training.checkpoints import checkpoint_path
from gns_studio.model.training.reporting import check_free, fit_keeping
from gns_studio.model.training.trainer import Batch, Epoch, TrainingSettings
from gns_studio.model.weights import Model, save_model
from gns_studio.settings import MAX_LIKE

SETTINGS = TrainingSettings(batch=72, learning_rate=5e-3, weight_decay=0.1, first_warp=3.0, last_warp=2.0, muon=True)
_EPISODES = 3
"""In a batch."""
_REDRAWN, _LAST_REDRAWN = 1.2, 2.4
"""Early on, while the warp is above the second, the first times its excess is the share of episodes that ask for the
examples' own characters. They teach the networks quickly where in the examples to look."""
_VALIDATION_EPISODES, _VALIDATION_QUERIES = 8, 30
"""For each alphabet, and in each episode."""
_HeldOut: TypeAlias = list[tuple[list[Type], list[Type]]]
"""The examples and the queries of each episode."""


def fit_alphabets(model: Model, data: Path, out: Path, epochs: int, seed: int) -> Iterator[Progress | Measurement]:
    """`out` gets the whole model. The same call resumes a run that was stopped."""
    check_free(out)
    omniglot = Omniglot(data, "background")
    training, validation = map(alphabets_of, split_background(omniglot, validation_alphabets(model)))
    count = _VALIDATION_EPISODES * len(validation)
    held_out = yield from tracked("Parsing the examples", _held_out(model, omniglot, validation), count)
    drawings = {
        item: with_dots(omniglot.drawing(item), omniglot.image(item)) for each in training for item in each.items
    }
    objective, settings = Episodes(model, training, drawings, held_out), replace(SETTINGS, epochs=epochs, seed=seed)
    plain = -float(model.prior.score([query for _, queries in held_out for query in queries]).mean())

    def save(epoch: Epoch[StyleNetworks]) -> None:
        style = {"settings": asdict(settings), "epoch": epoch.epoch, "gain": plain - epoch.validation_loss}
        save_model(replace(model, prior=GNSPrior.of(epoch.latest), history=model.history | {"style": style}), out)

    for record in fit_keeping(objective, settings, out, "cpu", save):
        if isinstance(record, Batch):
            yield Progress(f"Epoch {record.epoch} of {epochs}", min(record.done / record.total, 1))
        else:
            label = f"Epoch {record.epoch}: gain on the validation alphabets"
            yield Measurement("gain", label, plain - record.validation_loss, "nats")
    checkpoint_path(out).unlink()


def _held_out(model: Model, data: Omniglot, alphabets: Sequence[Alphabet]) -> Iterator[tuple[list[Type], list[Type]]]:
    """Their examples are known by their ink alone, as a user's are."""
    rng = np.random.default_rng(0)
    for alphabet in [*alphabets] * _VALIDATION_EPISODES:
        given, asked = alphabet.episode(MAX_LIKE, _VALIDATION_QUERIES, rng)
        if (known := [concept for _, concept in parsed(model, data, given)]) and asked:
            yield known, [as_type(data.drawing(item)) for item in asked]


class Episodes:
    """An `Objective`. One guise and one warp serve a whole episode, so that each is of an alphabet that is new."""

    def __init__(
        self, model: Model, training: Sequence[Alphabet], drawings: dict[Item, Drawing], held_out: _HeldOut
    ) -> None:
        self._model, self._training, self._drawings, self._held_out = model, training, drawings, held_out
        self.size = len(drawings)

    def identity(self) -> Any:
        return ["style", self._model.sha256, fingerprint(list(self._drawings.values()))]

    def networks(self) -> StyleNetworks:
        plain = self._model.prior.networks
        networks = StyleNetworks(replace(plain.sizes, style=HEADS)).eval().requires_grad_(False)
        kept = {name: tensor for name, tensor in plain.state_dict().items() if not name.startswith("style.")}
        networks.load_state_dict(kept, strict=False)
        networks.style.requires_grad_()
        return networks

    def log_probs(
        self, networks: StyleNetworks, batch: int, warps: Iterator[float], rng: np.random.Generator
    ) -> Iterator[Tensor]:
        for warp in islice(warps, math.ceil(self.size / batch)):
            yield torch.cat([self._episode(batch // _EPISODES, rng, networks, warp) for _ in range(_EPISODES)])

    def validation_loss(self, networks: StyleNetworks) -> float:
        scores = [StyledPrior(networks, examples).score(queries) for examples, queries in self._held_out]
        return -float(np.concatenate(scores).mean())

    def _episode(self, queries: int, rng: np.random.Generator, networks: StyleNetworks, strength: float) -> Tensor:
        alphabet = self._training[int(rng.integers(len(self._training)))]
        count = min(int(rng.integers(1, 2 * MAX_LIKE)), MAX_LIKE)
        guise = Guise.drawn(0, rng) if networks.sizes.turning else Guise(0)
        warp = random_warp(strength, rng)
        shown, others = alphabet.episode(count, queries, rng, apart=False)
        if rng.random() < _REDRAWN * (strength - _LAST_REDRAWN):
            characters = {item.character for item in shown}
            again = [item for item in alphabet.items if item.character in characters and item not in shown]
            others = subset(again, len(others), int(rng.integers(2**31))) or others
        given, asked = ([as_type(warp(guise(self._drawings[item]))) for item in items] for items in (shown, others))
        styled = Styled(networks, given, np.tile(guise.hints, (len(given), 1)))
        return log_priors(styled, asked, np.tile(guise.hints, (len(asked), 1)))
