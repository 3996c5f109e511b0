"""Fit the tables of the symbolic prior by maximum likelihood."""

import math
from collections.abc import Collection, Iterator
from pathlib import Path

import numpy as np
import torch

from gns_studio.errors import WeightsError
from gns_studio.files.omniglot import Omniglot
from gns_studio.ink.spline import as_type
from gns_studio.lab.records import Measurement, Progress
from gns_studio.lab.splits import split_background
from gns_studio.model import tensor_file, weights_file
from gns_studio.model.symbolic import Library, examples
from gns_studio.model.symbolic_prior import SymbolicPrior

_BATCH, _RATE, _DECAY, _CLIP = 256, 0.05, 0.01, 5.0


def fit_symbolic(
    out: Path, root: Path, validation: Collection[str], epochs: int, seed: int
) -> Iterator[Progress | Measurement]:
    if out.exists():
        try:
            weights_file.read(out, {Library.kind: lambda tensors, header: None})
        except WeightsError as error:
            raise WeightsError(
                f"{out} is not a BPL-style prior, and would be replaced. Choose another name."
            ) from error
    data = Omniglot(root, "background")
    items, held_out = split_background(data, validation)
    characters = []
    for item in items:
        characters.append(examples(as_type(data.drawing(item))))
        yield Progress("Reading", len(characters) / len(items))
    torch.manual_seed(seed)
    library, rng, batches = Library(), np.random.default_rng(seed), math.ceil(len(characters) / _BATCH)
    optimiser = torch.optim.AdamW(library.parameters(), _RATE, weight_decay=_DECAY)
    schedule = torch.optim.lr_scheduler.CosineAnnealingLR(optimiser, epochs * batches)
    for epoch in range(epochs):
        total = 0.0
        for index, chosen in enumerate(np.array_split(rng.permutation(len(characters)), batches), 1):
            losses = -library.log_priors([characters[each] for each in chosen])
            optimiser.zero_grad()
            losses.mean().backward()
            torch.nn.utils.clip_grad_norm_(library.parameters(), _CLIP)
            optimiser.step()
            schedule.step()
            total += losses.sum().item()
            yield Progress("Fitting", (epoch + index / batches) / epochs)
    tensors = library.state_dict()
    loss = -float(SymbolicPrior(tensors).score([as_type(data.drawing(item)) for item in held_out]).mean())
    history = {
        "settings": {"epochs": epochs, "seed": seed},
        "training_drawings": len(items),
        "validation_drawings": len(held_out),
        "validation_alphabets": sorted(validation),
        "validation_loss": loss,
    }
    tensor_file.write(out, tensors, weights_file.header_for(Library.kind, tensors, history=history))
    yield Measurement("drawings", "Drawings fitted on", len(items))
    yield Measurement("training_loss", "Loss on them in the last epoch, per drawing", total / len(items), "nats")
    yield Measurement("validation_loss", "Loss on the validation alphabets, per drawing", loss, "nats")
