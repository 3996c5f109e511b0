"""A classifier that is trained to tell people's characters from others."""

import copy
import math
from collections.abc import Generator, Sequence
from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from gns_studio.api.experiments.statistics import bootstrapped
from gns_studio.core.geometry import Bitmap, Ints
from gns_studio.core.progress import Work, staged
from gns_studio.core.records import Measurement
from gns_studio.domains.characters.embedding import Embedding, centre_line, thumbnails_of
from gns_studio.model.training.trainer import TrainingSettings, descend

FOLDS = 5
_EPOCHS, _FEWEST_STEPS, _HALF_BATCH = 4, 50, 32
_SETTINGS = TrainingSettings(learning_rate=3e-3, weight_decay=0.05)


@dataclass(frozen=True, eq=False)
class Pile:
    """One maker's characters, as the judge sees them."""

    thumbnails: Tensor
    groups: Ints
    """Those that are not independent share a number, such as the drawings of one character."""

    @staticmethod
    def of(images: Sequence[Bitmap], groups: Sequence[int] | None = None) -> "Pile":
        numbers = np.arange(len(images)) if groups is None else np.unique(groups, return_inverse=True)[1]
        return Pile(thumbnails_of(list(map(centre_line, images))), numbers)


def judged(
    embedding: Embedding, training: Sequence[Tensor], test: Sequence[Tensor], seed: int
) -> Generator[float, None, list[Bitmap]]:
    """Train a judge, yielding the share that is done, and return whether it is right about each character of `test`.

    Each pair is people's thumbnails and the others. The judge is the embedding's convolutions, which know handwriting
    already, under a new last layer. All of it is trained.
    """
    *body, last = copy.deepcopy(embedding.layers)
    judge = nn.Sequential(*body, nn.utils.skip_init(nn.Linear, last.in_features, 1))
    for parameter in judge[-1].parameters():
        nn.init.zeros_(parameter)
    steps = max(_EPOCHS * math.ceil(len(training[0]) / _HALF_BATCH), _FEWEST_STEPS)
    rng, signs = torch.Generator().manual_seed(seed), torch.tensor([1.0, -1.0]).repeat_interleave(_HALF_BATCH)

    def logits(thumbnails: Tensor) -> Tensor:
        return judge(thumbnails[:, None].to(memory_format=torch.channels_last))[:, 0]

    def log_probs() -> Tensor:
        """Every batch is half people's, so chance is 50% whatever the piles' sizes."""
        halves = [pile[torch.randint(len(pile), (_HALF_BATCH,), generator=rng)] for pile in training]
        return functional.logsigmoid(signs * logits(_shifted(torch.cat(halves), rng)))

    yield from descend(judge.train(), _SETTINGS, steps, (log_probs() for _ in range(steps)))
    judge.eval().requires_grad_(False)
    people, others = (torch.cat(list(map(logits, pile.split(256)))).numpy() > 0 for pile in test)
    return [people, ~others]


def cross_validated(stage: str, embedding: Embedding, piles: Sequence[Pile], seed: int) -> Work[list[Bitmap]]:
    """As `judged`, where there are too few to set some aside. No judge is tested on a group that it learned from."""
    # Piles with the same groups get the same folds, so that two inkings of a character stay together.
    folds = [np.random.default_rng(seed).permutation(pile.groups.max() + 1)[pile.groups] % FOLDS for pile in piles]
    right = [np.zeros(len(each), bool) for each in folds]
    for fold in range(FOLDS):
        training = [pile.thumbnails[own != fold] for pile, own in zip(piles, folds, strict=True)]
        test = [pile.thumbnails[own == fold] for pile, own in zip(piles, folds, strict=True)]
        work = staged(stage, judged(embedding, training, test, seed + fold), fold / FOLDS, (fold + 1) / FOLDS)
        right[0][folds[0] == fold], right[1][folds[1] == fold] = yield from work
    return right


def accuracy(measure: str, label: str, right: Sequence[Bitmap], piles: Sequence[Pile], seed: int) -> Measurement:
    """The mean of the two piles' rates, with an interval by the bootstrap over each one's groups."""
    sums = [np.bincount(pile.groups, hits) for hits, pile in zip(right, piles, strict=True)]
    sizes = [np.bincount(pile.groups) for pile in piles]

    def percent(*picks: Ints) -> float:
        rates = [hit[pick].sum() / size[pick].sum() for hit, size, pick in zip(sums, sizes, picks, strict=True)]
        return 100 * float(np.mean(rates))

    groups = [np.arange(len(each)) for each in sizes]
    return Measurement(measure, label, percent(*groups), "%", bootstrapped(percent, groups, seed, paired=False))


def _shifted(thumbnails: Tensor, rng: torch.Generator) -> Tensor:
    """Moved by whole cells and never resampled, so that the judge learns on lines as sharp as it is tested on."""
    x, y = torch.randint(-1, 2, (2,), generator=rng).tolist()
    return thumbnails.roll((y, x), (1, 2))
