"""Train the embedding as a prototypical network (Snell, Swersky & Zemel, 2017)."""

from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np
import torch
from torch import Tensor

from gns_studio.core.records import Measurement, Progress, staged, tracked
from gns_studio.domains.characters.embedding import Embedding, centre_line, thumbnails_of
from gns_studio.domains.characters.omniglot import VALIDATION_ALPHABETS, Omniglot, by_character
from gns_studio.errors import DataError
from gns_studio.model import tensor_file
from gns_studio.model.tensor_file import from_torch
from gns_studio.model.training.checkpoints import check_replaceable
from gns_studio.model.training.trainer import TrainingSettings, descend

_CLASSES, _DRAWINGS, _SHARPNESS = 64, 3, 12.0
_SETTINGS = TrainingSettings(learning_rate=4e-3, weight_decay=0.05)


def fit_embedding(out: Path, data: Path, steps: int, seed: int) -> Iterator[Progress | Measurement]:
    """On all but the validation alphabets."""
    check_replaceable(out, "embedding", "an embedding")
    omniglot = Omniglot(data, "background")
    items = [item for item in omniglot.items() if item.alphabet not in VALIDATION_ALPHABETS]
    groups = [group for group in by_character(items) if len(group) >= _DRAWINGS]
    if not groups:
        raise DataError(f"Training needs characters with {_DRAWINGS} drawings or more, and {data} has none.")
    thinned = (thumbnails_of([centre_line(omniglot.image(item)) for item in group]) for group in groups)
    characters = yield from tracked("Thinning", thinned, len(groups))
    torch.manual_seed(seed)
    network, rng = Embedding(), np.random.default_rng(seed)
    log_probs = (_matched(network, _episode(characters, rng)) for _ in range(steps))
    yield from staged("Training", descend(network, _SETTINGS, steps, log_probs))
    header = {"kind": "embedding", "steps": steps, "seed": seed, "held_out": VALIDATION_ALPHABETS}
    tensor_file.write(out, from_torch(network.state_dict()), header)
    yield Measurement("characters", "Characters trained on", len(characters))


def _matched(network: Embedding, episode: Tensor) -> Tensor:
    """The log chance of each query's own class. Each drawing in turn is its class's example, and the next a query."""
    vectors = network(episode.flatten(0, 1)).unflatten(0, episode.shape[:2])
    return (_SHARPNESS * torch.einsum("qdf,cdf->qcd", vectors.roll(1, 1), vectors)).log_softmax(1).diagonal().flatten()


def _episode(characters: Sequence[Tensor], rng: np.random.Generator) -> Tensor:
    """Shape (classes, drawings, 28, 28). A character's four turns and their mirror images are eight classes."""
    classes = []
    for choice in rng.permutation(8 * len(characters))[:_CLASSES].tolist():
        drawings = characters[choice // 8]
        turned = drawings[rng.permutation(len(drawings))[:_DRAWINGS]].rot90(choice % 4, (1, 2))
        classes.append(turned.flip(2) if choice % 8 >= 4 else turned)
    return torch.stack(classes)
