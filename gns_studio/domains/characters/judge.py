"""A judge: a CNN that is trained afresh to tell one maker's pictures from people's. It knows nothing of strokes."""

import copy
import math
from collections.abc import Callable, Generator, Sequence

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from gns_studio.core.geometry import Floats, Points
from gns_studio.domains.characters.embedding import thumbnail
from gns_studio.model.training.trainer import TrainingSettings, descend

SIDE = 48
_WIDTHS = ((16, 5, 2), (32, 3, 2), (32, 3, 1), (64, 3, 2), (64, 3, 1))
"""Of each convolution: its channels, size and stride."""
_HALF_BATCH, _FEWEST_STEPS = 32, 50
_SETTINGS = TrainingSettings(epochs=6, learning_rate=4e-3, weight_decay=0.1)
_NEIGHBOURS = 3


def pictures_of(lines: Sequence[Points]) -> Tensor:
    """Shape (lines, SIDE, SIDE). Centre lines are centred, scaled and inked with one pen, so that only shape shows."""
    return torch.from_numpy(np.array([thumbnail(line, SIDE).astype(np.float16) for line in lines]))


class Judge(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        layers, before = list[nn.Module](), 1
        for width, size, stride in _WIDTHS:
            layers += [nn.Conv2d(before, width, size, stride, size // 2, bias=False), nn.BatchNorm2d(width), nn.ReLU()]
            before = width
        self.layers, self.verdict = nn.Sequential(*layers), nn.Linear(2 * before, 1)

    def copied(self) -> "Judge":
        return copy.deepcopy(self)

    def embedded(self, pictures: Tensor) -> Tensor:
        maps = self.layers(pictures[:, None].float().to(memory_format=torch.channels_last)).flatten(2)
        return torch.cat([maps.mean(2), maps.amax(2)], 1)

    def forward(self, pictures: Tensor) -> Tensor:
        """The log odds that each is a person's."""
        return self.verdict(self.embedded(pictures))[:, 0]

    @torch.no_grad()
    def sees(self, pictures: Tensor) -> tuple[Floats, Floats]:
        """Their log odds and their embeddings."""
        vectors = torch.cat(list(map(self.eval().embedded, pictures.split(256))))
        return self.verdict(vectors)[:, 0].numpy(), vectors.numpy()


def trained(start: Callable[[], Judge], people: Tensor, others: Tensor, seed: int) -> Generator[float, None, Judge]:
    """It yields the share that is done. The budget depends only on how many of people's pictures there are."""
    with torch.random.fork_rng(devices=[]):
        torch.manual_seed(seed)
        judge = start()
    steps = max(_SETTINGS.epochs * math.ceil(len(people) / _HALF_BATCH), _FEWEST_STEPS)
    rng, signs = torch.Generator().manual_seed(seed), torch.tensor([1.0, -1.0]).repeat_interleave(_HALF_BATCH)

    def log_probs() -> Tensor:
        """Every batch is half people's, so chance is 50% whatever the piles' sizes."""
        halves = [pile[torch.randint(len(pile), (_HALF_BATCH,), generator=rng)] for pile in (people, others)]
        return functional.logsigmoid(signs * judge(_turned(torch.cat(halves), rng)))

    yield from descend(judge.train(), _SETTINGS, steps, (log_probs() for _ in range(steps)))
    return judge


def within(points: Floats, cloud: Floats) -> list[bool]:
    """Whether each point is as near to one of the cloud as that is to its third nearest (Kynkäänniemi et al., 2019).

    For samples in people's cloud, the mean is precision. For people's in the samples' cloud, it is recall.
    """
    own, other = torch.from_numpy(cloud), torch.from_numpy(points)
    rank = min(_NEIGHBOURS + 1, len(own))
    reach = torch.cat([torch.cdist(part, own).kthvalue(rank).values for part in own.split(1024)])
    return torch.cat([(torch.cdist(part, own) <= reach).any(1) for part in other.split(1024)]).tolist()


def _turned(pictures: Tensor, rng: torch.Generator) -> Tensor:
    """Or the judge would learn people's characters by heart. They are never resampled, so that lines stay sharp."""
    x, y, mirror, turns = torch.randint(4, (4,), generator=rng).tolist()
    return (pictures.flip(2) if mirror % 2 else pictures).rot90(turns, (1, 2)).roll((y - 2, x - 2), (1, 2))
