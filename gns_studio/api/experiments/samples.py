"""How well a classifier, trained for the purpose, tells each prior's samples from people's drawings."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import chain, islice
from pathlib import Path

import numpy as np

from gns_studio.api.experiments.judging import FOLDS, Hearing, accuracy, cross_validated, piled
from gns_studio.core.geometry import Bitmap
from gns_studio.core.records import Group, Intervals, Measurement, Record, Sheet, staged, tracked
from gns_studio.core.spline import as_type
from gns_studio.domains.characters.embedding import inked
from gns_studio.domains.characters.judge import Judge, trained
from gns_studio.domains.characters.omniglot import subset
from gns_studio.domains.characters.people import People, known_and_new, reinked
from gns_studio.domains.priors import NamedPrior
from gns_studio.errors import DataError, InputError
from gns_studio.io.comparisons import PEOPLE, read_characters
from gns_studio.model.sampling import traces_in_steps
from gns_studio.model.weights import Model

_SHOWN, _COLUMNS = 36, 6
_AXIS = "Accuracy of the classifier, % (50 is chance)"

Files = Sequence[Sequence[Bitmap]]
"""The characters in each of one maker's files."""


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
        return compare_samples(makers, known, new, chosen, n, seed)
    return evaluate_samples(known, new, chosen, n, seed)


def evaluate_samples(known: People, new: People, samplers: Sequence[Sampler], n: int, seed: int) -> Iterator[Record]:
    hearing = yield from Hearing.of(known, new, n, seed)
    (learned, tested), groups, rows = hearing.sizes, [_group("People", hearing.people[1].images())], []
    yield Measurement("drawings", f"People's drawings tested on, after learning from {learned}", tested)
    makers = [(each.key, each.title, each.images(learned + tested, seed)) for each in samplers]
    makers.append(("mixed", "People's strokes, mixed up (control)", chain(*map(_mixed_up, hearing.people))))
    for key, title, images in makers:
        groups.append(_group(title, images))
        for record in hearing.verdicts(key, title, chain(groups[-1].images, images), key == "mixed"):
            if isinstance(record, Measurement) and record.measure.endswith("accuracy"):
                rows.append(replace(record, label=title))
            yield record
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
    makers: Mapping[str, Files], known: People, new: People, samplers: Sequence[Sampler], n: int, seed: int
) -> Iterator[Record]:
    """Every row has as many characters as the smallest maker, and each is read from a picture as the makers' are.

    They are judged against the makers' own people or, if there are none, against Omniglot's images. Each judge
    starts from one that has learned to tell `n` drawings of `known` from their strokes mixed up.
    """
    known = replace(known, items=subset(known.items, n, seed))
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

    real = yield from piled("Inking people's drawings", known.images(), len(known.items))
    mixed = yield from piled("Mixing them up", _mixed_up(known), len(known.items))
    start = yield from staged("Learning what handwriting is like", trained(Judge, real.pictures, mixed.pictures, seed))
    people, groups, rows = None, [], []
    against = "their people" if PEOPLE in makers else "Omniglot's people"
    for key in sorted(sources, key=lambda key: key != reference):
        title, pictures, sharing = sources[key]
        images = yield from tracked(f"Inking: {title}", map(reinked, pictures), len(pictures))
        groups.append(_group(title, images))
        pile = yield from piled(title, images, len(images), sharing)
        if people is None:
            people = pile
            continue
        right = yield from cross_validated(title, start, (people, pile), seed)
        rows.append(accuracy(f"compared.{key}.accuracy", title, right, (people, pile), seed))
        yield replace(rows[-1], label=f"Told from {against}: {title}")
    yield Intervals(f"How often a classifier tells each from {against}", _AXIS, tuple(rows), 50)
    yield Sheet("Cropped, scaled and inked again with one pen", tuple(groups), _COLUMNS)


def _mixed_up(people: People) -> Iterator[Bitmap]:
    """A poor prior: real strokes in their real places, but each from another drawing. The items are in random order."""
    types = [as_type(people.data.drawing(item)) for item in people.items]
    for index, concept in enumerate(types):
        donors = (types[(index + order) % len(types)] for order in range(len(concept)))
        yield inked([donor[order % len(donor)] for order, donor in enumerate(donors)])


def _group(label: str, images: Iterable[Bitmap]) -> Group:
    return Group(label, np.array(list(islice(images, _SHOWN))))
