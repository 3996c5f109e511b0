"""A small CNN that judges whether two images show the same character. It knows nothing of strokes or of the model."""

from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np
import torch
from skimage.morphology import skeletonize
from torch import Tensor, nn

from gns_studio.errors import DataError, WeightsError
from gns_studio.files.omniglot import Omniglot
from gns_studio.ink.geometry import Bitmap, Floats, Points
from gns_studio.ink.render import bitmap, deposit
from gns_studio.ink.spline import Stroke
from gns_studio.lab.records import Measurement, Progress
from gns_studio.lab.splits import by_character
from gns_studio.model import tensor_file
from gns_studio.paths import SHIPPED_EMBEDDING
from gns_studio.tasks.settings import VALIDATION_ALPHABETS

_SIDE, _EXTENT, _SMALLEST = 28, 24, 20.0
"""A character's longer side fills 24 of 28 cells, but one under 20 px is not enlarged that far."""
_CLASSES, _DRAWINGS, _SHARPNESS, _RATE = 64, 3, 12.0, 4e-3
_BATCH = 256


def centre_line(image: Bitmap) -> Points:
    """The pixels of the thinned ink, which are the same whatever the pen."""
    return np.argwhere(skeletonize(image))[:, ::-1].astype(np.float64)


def inked(strokes: Sequence[Stroke]) -> Bitmap:
    """With the model's pen."""
    return bitmap([stroke.curve for stroke in strokes])


def thumbnail(line: Points) -> Floats:
    """What the network sees: a centre line, centred, scaled and inked with one pen. Shape (28, 28), from 0 to 1."""
    if not len(line):  # A sample can lie wholly off the page.
        return np.zeros((_SIDE, _SIDE))
    low, high = line.min(0), line.max(0)
    scale = _EXTENT / max((high - low).max(), _SMALLEST)
    points = scale * (line - (low + high) / 2) + (_SIDE - 1) / 2
    return np.minimum(deposit(np.ascontiguousarray(points), np.full(len(line), 1.5 * scale), _SIDE, _SIDE), 1)


class Embedding(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        blocks = [
            (nn.Conv2d(before, after, 3, padding=1, bias=False), nn.MaxPool2d(2), nn.BatchNorm2d(after), nn.ReLU())
            for before, after in ((1, 24), (24, 48), (48, 64))
        ]
        self.layers = nn.Sequential(*(layer for block in blocks for layer in block), nn.Flatten(), nn.Linear(576, 64))

    def forward(self, thumbnails: Tensor) -> Tensor:
        images = thumbnails[:, None].to(memory_format=torch.channels_last)
        return nn.functional.normalize(self.layers(images), dim=1)

    @torch.no_grad()
    def of(self, lines: Sequence[Points]) -> Floats:
        """Shape (lines, 64): a vector of unit length for each centre line."""
        self.eval()
        batches = (thumbnails_of(lines[first : first + _BATCH]) for first in range(0, len(lines), _BATCH))
        return torch.cat(list(map(self, batches))).double().numpy()


def load_embedding(path: Path | None = None) -> Embedding:
    """By default, the one that ships with GNS Studio."""
    path = path or SHIPPED_EMBEDDING
    with torch.random.fork_rng(devices=[]):
        network = Embedding()
    try:
        network.load_state_dict(tensor_file.read(path)[0])
    except tensor_file.UNREADABLE as error:
        raise WeightsError(
            f"{path} is missing or is not an embedding. `gns-studio fit embedding` makes one."
        ) from error
    return network


def fit_embedding(out: Path, root: Path, steps: int, seed: int) -> Iterator[Progress | Measurement]:
    """Train as a prototypical network (Snell, Swersky & Zemel, 2017), on all but the validation alphabets."""
    if out.exists():
        try:
            load_embedding(out)
        except WeightsError as error:
            raise WeightsError(f"{out} is not an embedding, and would be replaced. Choose another name.") from error
    data = Omniglot(root, "background")
    items = [item for item in data.items() if item.alphabet not in VALIDATION_ALPHABETS]
    groups, characters = [group for group in by_character(items) if len(group) >= _DRAWINGS], []
    if not groups:
        raise DataError(f"Training needs characters with {_DRAWINGS} drawings or more, and {root} has none.")
    for group in groups:
        characters.append(thumbnails_of([centre_line(data.image(item)) for item in group]))
        yield Progress("Thinning", len(characters) / len(groups))
    torch.manual_seed(seed)
    network, rng = Embedding(), np.random.default_rng(seed)
    optimiser = torch.optim.AdamW(network.parameters(), _RATE, weight_decay=0.05)
    schedule = torch.optim.lr_scheduler.CosineAnnealingLR(optimiser, steps)
    for step in range(steps):
        episode = _episode(characters, rng)
        vectors = network(episode.flatten(0, 1)).unflatten(0, episode.shape[:2])
        # Each drawing in turn is its class's one example, and the next is the query.
        logits = _SHARPNESS * torch.einsum("qdf,cdf->qcd", vectors.roll(1, 1), vectors)
        loss = nn.functional.cross_entropy(logits, torch.arange(len(episode))[:, None].expand(-1, _DRAWINGS))
        optimiser.zero_grad()
        loss.backward()
        optimiser.step()
        schedule.step()
        yield Progress("Training", (step + 1) / steps)
    header = {"kind": "embedding", "steps": steps, "seed": seed, "held_out": VALIDATION_ALPHABETS}
    tensor_file.write(out, network.state_dict(), header)
    yield Measurement("characters", "Characters trained on", len(characters))


def _episode(characters: Sequence[Tensor], rng: np.random.Generator) -> Tensor:
    """Shape (classes, drawings, 28, 28). A character's four turns and their mirror images are eight classes."""
    classes = []
    for choice in rng.permutation(8 * len(characters))[:_CLASSES].tolist():
        drawings = characters[choice // 8]
        turned = drawings[rng.permutation(len(drawings))[:_DRAWINGS]].rot90(choice % 4, (1, 2))
        classes.append(turned.flip(2) if choice % 8 >= 4 else turned)
    return torch.stack(classes)


def thumbnails_of(lines: Sequence[Points]) -> Tensor:
    return torch.tensor(np.array(list(map(thumbnail, lines))), dtype=torch.float32)
