"""How well a classifier, trained for the purpose, tells each prior's samples from people's drawings."""

import copy
import math
from collections.abc import Generator, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from gns_studio.api.experiments.statistics import bootstrapped
from gns_studio.core.geometry import Bitmap, Ints
from gns_studio.core.records import Group, Intervals, Measurement, Record, Sheet, Work, staged, tracked
from gns_studio.core.spline import as_type
from gns_studio.domains.characters.embedding import Embedding, centre_line, inked, load_embedding, thumbnails_of
from gns_studio.domains.characters.omniglot import subset
from gns_studio.domains.characters.people import People, known_and_new, reinked
from gns_studio.domains.priors import NamedPrior
from gns_studio.errors import DataError, InputError
from gns_studio.io.comparisons import PEOPLE, read_characters
from gns_studio.model.sampling import traces_in_steps
from gns_studio.model.training.trainer import TrainingSettings, descend
from gns_studio.model.weights import Model

_SHOWN, _COLUMNS = 36, 6
_AXIS = "Accuracy of the classifier, % (50 is chance)"

Files = Sequence[Sequence[Bitmap]]
"""The characters in each of one maker's files."""
FOLDS = 5
_EPOCHS, _FEWEST_STEPS, _HALF_BATCH = 4, 50, 32
_SETTINGS = TrainingSettings(learning_rate=3e-3, weight_decay=0.05)


@dataclass(frozen=True, eq=False)
class Sampler:
    """A prior at one temperature, as a maker of images."""

    named: NamedPrior
    temperature: float

    @property
    def key(self) -> str:
        return f"{self.named.name}_{self.temperature:g}"

    @property
    def title(self) -> str:
        return f"{self.named.title} at {self.temperature:g}"

    def images(self, n: int, seed: int) -> Iterator[Bitmap]:
        """Nothing is left out or drawn again, not even a sample that is off the page."""
        batches = traces_in_steps(self.named.prior, n, self.temperature, seed)
        return (inked(each.strokes) for batch in batches for each in batch)


def samplers(priors: Sequence[NamedPrior], temperatures: Sequence[float]) -> list[Sampler]:
    return [Sampler(named, temperature) for named in priors for temperature in dict.fromkeys(temperatures)]


def run(
    model: Model,
    prior: Sequence[NamedPrior],
    temperature: Sequence[float],
    compare: Path | None,
    data: Path,
    validation: bool,
    n: int,
    seed: int,
) -> Iterator[Record]:
    if makers := compare and read_characters(compare, n):
        check_makers(makers)
    (known, new), chosen = known_and_new(data, model, validation), samplers(prior, temperature)
    if makers:
        return compare_samples(load_embedding(), makers, new, chosen, n, seed)
    return evaluate_samples(load_embedding(), known, new, chosen, n, seed)


def evaluate_samples(
    embedding: Embedding, known: People, new: People, samplers: Sequence[Sampler], n: int, seed: int
) -> Iterator[Record]:
    """Each judge learns from `n` drawings of `known` and `n` samples, and is tested on half as many new ones."""
    teachers, *stand_ins = _thirds(known, n, seed)
    tested = replace(new, items=subset(new.items, n // 2, seed))
    sizes = len(teachers.items), len(tested.items)
    taught = Pile.of((yield from tracked("Inking people's drawings", teachers.images(), sizes[0], 0, 0.5)))
    images = yield from tracked("Inking people's drawings", tested.images(), sizes[1], 0.5, 1)
    people, groups, rows = Pile.of(images, tested.characters()), [_group("People", images)], []
    yield Measurement("drawings", f"People's drawings tested on, after learning from {sizes[0]}", sizes[1])

    def told_apart(key: str, title: str, training: Pile, test: Pile) -> Iterator[Record]:
        work = judged(embedding, (taught.thumbnails, training.thumbnails), (people.thumbnails, test.thumbnails), seed)
        right = yield from staged(title, work, 0.4, 1)
        rows.append(accuracy(f"{key}.accuracy", title, right, (people, test), seed))
        yield replace(rows[-1], label=f"Told from people: {title}")

    for sampler in samplers:
        images = yield from tracked(sampler.title, sampler.images(sum(sizes), seed), sum(sizes), 0, 0.4)
        groups.append(_group(sampler.title, images))
        yield from told_apart(sampler.key, sampler.title, Pile.of(images[: sizes[0]]), Pile.of(images[sizes[0] :]))
    for key, title, draw in (
        ("people", "Other people (control)", People.images),
        ("mixed", "People's strokes, mixed up (control)", _mixed_up),
    ):
        training = yield from tracked(title, draw(stand_ins[0]), n, 0, 0.2)
        test = yield from tracked(title, draw(stand_ins[1]), n // 2, 0.2, 0.4)
        yield from told_apart(key, title, Pile.of(training), Pile.of(test, stand_ins[1].characters()))
    yield Intervals("How often a classifier tells samples from people's drawings", _AXIS, tuple(rows), 50)
    yield Sheet("People and priors, unselected and inked with one pen", tuple(groups), _COLUMNS)


def check_makers(makers: Mapping[str, Files]) -> None:
    if list(makers) == [PEOPLE]:
        raise InputError(f"There is no model to compare. Put its images in a folder beside {PEOPLE}/.")
    for name, files in makers.items():
        if len(files) < 2 * FOLDS:
            raise InputError(
                f"A classifier needs {2 * FOLDS} files or more to learn from, and {name} has {len(files)}."
            )


def compare_samples(
    embedding: Embedding, makers: Mapping[str, Files], new: People, samplers: Sequence[Sampler], n: int, seed: int
) -> Iterator[Record]:
    """Every row has as many characters as the smallest maker, and each is read from a picture as the makers' are.

    They are judged against the makers' own people or, if there are none, against Omniglot's images.
    """
    n = min(n, *(sum(map(len, files)) for files in makers.values()))
    chosen = replace(new, items=subset(new.items, n, seed))
    if len(set(chosen.characters())) < FOLDS:
        raise DataError(f"A comparison needs {FOLDS} held-out characters or more of Omniglot.")
    sources: dict[str, tuple[str, list[Bitmap], list[int] | None]] = {}
    for name, files in makers.items():
        numbers = [number for number, cells in enumerate(files) for _ in cells]
        title = "Their people" if name == PEOPLE else f"Their {name}"
        sources[f"their_{name}"] = title, [cell for cells in files for cell in cells][:n], numbers[:n]
    for sampler in samplers:
        sources[sampler.key] = sampler.title, (yield from tracked(sampler.title, sampler.images(n, seed), n)), None
    title = "Omniglot's people" + " (control)" * (PEOPLE in makers)
    sources["omniglot"] = title, list(map(new.data.image, chosen.items)), chosen.characters()
    reference = f"their_{PEOPLE}" if PEOPLE in makers else "omniglot"
    _, pictures, sharing = sources[reference]
    sources["pen"] = "The same, in our pen (control)", list(map(reinked, pictures)), sharing
    yield Measurement("compared.characters", "Characters in each row", n)

    people, groups, rows = None, [], []
    against = "their people" if PEOPLE in makers else "Omniglot's people"
    for key in sorted(sources, key=lambda key: key != reference):
        title, pictures, sharing = sources[key]
        images = yield from tracked(f"Inking: {title}", map(reinked, pictures), len(pictures))
        groups.append(_group(title, images))
        pile = Pile.of(images, sharing)
        if people is None:
            people = pile
            continue
        right = yield from cross_validated(title, embedding, (people, pile), seed)
        rows.append(accuracy(f"compared.{key}.accuracy", title, right, (people, pile), seed))
        yield replace(rows[-1], label=f"Told from {against}: {title}")
    yield Intervals(f"How often a classifier tells each from {against}", _AXIS, tuple(rows), 50)
    yield Sheet("Cropped, scaled and inked again with one pen", tuple(groups), _COLUMNS)


def _thirds(known: People, n: int, seed: int) -> list[People]:
    """Up to `n`, `n` and half as many drawings, with no character in two."""
    numbers = np.array(known.characters())
    if numbers.max() < 2:
        raise DataError("This needs three characters or more in the training alphabets.")
    thirds = np.random.default_rng(seed).permutation(numbers.max() + 1)[numbers] % 3
    parts = ([item for item, each in zip(known.items, thirds, strict=True) if each == third] for third in range(3))
    return [replace(known, items=subset(part, size, seed)) for part, size in zip(parts, (n, n, n // 2), strict=True)]


def _mixed_up(people: People) -> Iterator[Bitmap]:
    """A poor prior: real strokes in their real places, but each from another drawing. The items are in random order."""
    types = [as_type(people.data.drawing(item)) for item in people.items]
    for index, concept in enumerate(types):
        donors = (types[(index + order) % len(types)] for order in range(len(concept)))
        yield inked([donor[order % len(donor)] for order, donor in enumerate(donors)])


def _group(label: str, images: Sequence[Bitmap]) -> Group:
    return Group(label, np.array(images[:_SHOWN]))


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
