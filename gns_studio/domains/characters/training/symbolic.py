"""Fit the tables of the symbolic prior by maximum likelihood."""

import math
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import torch

from gns_studio.core.records import Measurement, Progress, tracked
from gns_studio.core.spline import as_type
from gns_studio.domains.characters.omniglot import VALIDATION_ALPHABETS, Omniglot, split_background
from gns_studio.domains.characters.priors.symbolic import Library, SymbolicPrior, examples
from gns_studio.model.tensor_file import from_torch
from gns_studio.model.training.checkpoints import check_replaceable
from gns_studio.model.training.trainer import Descent, TrainingSettings
from gns_studio.model.weights import save_weights

_SETTINGS = TrainingSettings(batch=256, learning_rate=0.05, weight_decay=0.01, max_gradient=5.0)


def fit_symbolic(out: Path, data: Path, epochs: int, seed: int) -> Iterator[Progress | Measurement]:
    check_replaceable(out, Library.kind, "a BPL-style prior")
    omniglot = Omniglot(data, "background")
    items, held_out = split_background(omniglot, VALIDATION_ALPHABETS)
    characters = yield from tracked(
        "Reading", (examples(as_type(omniglot.drawing(item))) for item in items), len(items)
    )
    torch.manual_seed(seed)
    library, rng, batches = Library(), np.random.default_rng(seed), math.ceil(len(characters) / _SETTINGS.batch)
    order = (each for _ in range(epochs) for each in np.array_split(rng.permutation(len(characters)), batches))
    log_probs, total = (library.log_priors([characters[index] for index in chosen]) for chosen in order), 0.0
    for step, losses in enumerate(Descent(library, _SETTINGS, epochs * batches).run(log_probs)):
        total = total * bool(step % batches) + sum(losses)
        yield Progress("Fitting", (step + 1) / (epochs * batches))
    tensors = from_torch(library.state_dict())
    loss = -float(SymbolicPrior(tensors).score([as_type(omniglot.drawing(item)) for item in held_out]).mean())
    history = {
        "settings": {"epochs": epochs, "seed": seed},
        "training_drawings": len(items),
        "validation_drawings": len(held_out),
        "validation_alphabets": sorted(VALIDATION_ALPHABETS),
        "validation_loss": loss,
    }
    save_weights(out, Library.kind, tensors, history=history)
    yield Measurement("drawings", "Drawings fitted on", len(items))
    yield Measurement("training_loss", "Loss on them in the last epoch, per drawing", total / len(items), "nats")
    yield Measurement("validation_loss", "Loss on the validation alphabets, per drawing", loss, "nats")
