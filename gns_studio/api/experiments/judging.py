"""Put a maker of characters before a judge that is trained against it alone."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np
from torch import Tensor

from gns_studio.api.experiments.statistics import bootstrapped, rate
from gns_studio.core.geometry import Bitmap, Ints
from gns_studio.core.records import Measurement, Progress, Work, staged, tracked
from gns_studio.domains.characters.embedding import centre_line
from gns_studio.domains.characters.judge import Judge, pictures_of, trained, within
from gns_studio.domains.characters.omniglot import subset
from gns_studio.domains.characters.people import People

FOLDS = 5
_TESTED = 4
"""One character is tested on for so many that are learned from."""


@dataclass(frozen=True, eq=False)
class Pile:
    """One maker's characters, as the judge sees them."""

    pictures: Tensor
    groups: Ints
    """Those that are not independent share a number, such as the drawings of one character."""


def piled(stage: str, images: Iterable[Bitmap], count: int, groups: Sequence[int] | None = None) -> Work[Pile]:
    lines = yield from tracked(stage, map(centre_line, images), count)
    return Pile(pictures_of(lines), np.arange(count) if groups is None else np.unique(groups, return_inverse=True)[1])


@dataclass(frozen=True, eq=False)
class Hearing:
    """People's drawings to learn from, and those of new alphabets to be tested on. Every maker gets the same."""

    people: tuple[People, People]
    piles: tuple[Pile, Pile]
    seed: int

    @staticmethod
    def of(known: People, new: People, n: int, seed: int) -> Work["Hearing"]:
        known = replace(known, items=subset(known.items, n, seed))
        new = replace(new, items=subset(new.items, max(n // _TESTED, FOLDS), seed))
        taught = yield from piled("Inking people's drawings", known.images(), len(known.items))
        tested = yield from piled("Inking people's drawings", new.images(), len(new.items), new.characters())
        return Hearing((known, new), (taught, tested), seed)

    @property
    def sizes(self) -> tuple[int, ...]:
        return tuple(len(each.items) for each in self.people)

    def verdicts(
        self, key: str, title: str, images: Iterable[Bitmap], redrawn: bool = False
    ) -> Iterator[Progress | Measurement]:
        """There is an image for each of people's, and if it is `redrawn` from that one, it shares its character."""
        (taught, tested), (first, count) = self.piles, self.sizes
        training, test = (yield from piled(title, images, first + count)).pictures.split([first, count])
        judge = yield from staged(f"Judging: {title}", trained(Judge, taught.pictures, training, self.seed))
        (real, people), (fake, others) = judge.sees(tested.pictures), judge.sees(test)
        piles = tested, Pile(test, tested.groups if redrawn else np.arange(count))
        yield accuracy(f"{key}.accuracy", f"Told from people: {title}", (real > 0, fake <= 0), piles, self.seed)
        yield rate(f"{key}.precision", "  Precision: its characters that lie among people's", within(others, people))
        yield rate(f"{key}.recall", "  Recall: people's that lie among its characters", within(people, others))


def cross_validated(stage: str, start: Judge, piles: Sequence[Pile], seed: int) -> Work[list[Bitmap]]:
    """Whether each character is judged rightly, where there are too few to set some aside or to learn from afresh."""
    # Piles with the same groups get the same folds, so that two inkings of a character stay together.
    folds = [np.random.default_rng(seed).permutation(pile.groups.max() + 1)[pile.groups] % FOLDS for pile in piles]
    right = [np.zeros(len(each), bool) for each in folds]
    for fold in range(FOLDS):
        people, others = (pile.pictures[own != fold] for pile, own in zip(piles, folds, strict=True))
        work = trained(start.copied, people, others, seed + fold)
        judge = yield from staged(stage, work, fold / FOLDS, (fold + 1) / FOLDS)
        for pile, own, hits, is_people in zip(piles, folds, right, (True, False), strict=True):
            hits[own == fold] = (judge.sees(pile.pictures[own == fold])[0] > 0) == is_people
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
