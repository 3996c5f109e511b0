"""Episodes within an alphabet, drawn at random: a few characters as examples, and others to classify or predict."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from operator import attrgetter
from typing import Generic, NamedTuple, TypeVar

import numpy as np

from gns_studio.core.spline import type_of
from gns_studio.domains.characters.omniglot import Item, Omniglot
from gns_studio.domains.characters.splits import by_character, grouped
from gns_studio.errors import DataError, InputError
from gns_studio.inference.parsing import best_glyph
from gns_studio.model.prior import Type
from gns_studio.model.weights import Model

WAYS = 20
_Thing = TypeVar("_Thing")


class Episode(NamedTuple, Generic[_Thing]):
    """In one for classification, query i is of the same character as example i."""

    examples: list[_Thing]
    queries: list[_Thing]


def random_episodes(items: Sequence[Item], count: int, rng: np.random.Generator) -> list[Episode[Item]]:
    """The alphabets take turns. Each class has two drawers of its own, which is harder than the official runs.

    Alphabets of under 20 characters are left out, unless there are no others.
    """
    characters_of = map(by_character, grouped(items, attrgetter("alphabet")))
    alphabets = [[drawings for drawings in each if len(drawings) > 1] for each in characters_of]
    ways = min(WAYS, max(map(len, alphabets), default=0))
    if ways < 2:
        raise DataError("An episode needs an alphabet with two characters, each by two drawers, and there is none.")
    alphabets, episodes = [each for each in alphabets if len(each) >= ways], []
    for number in range(count):
        characters = alphabets[number % len(alphabets)]
        chosen = [characters[index] for index in rng.permutation(len(characters))[:ways]]
        pairs = [[drawings[index] for index in rng.permutation(len(drawings))[:2]] for drawings in chosen]
        episodes.append(Episode([pair[0] for pair in pairs], [pair[1] for pair in pairs]))
    return episodes


class Alphabet:
    def __init__(self, items: Sequence[Item]) -> None:
        self.name, self.items = items[0].alphabet, list(items)
        self.characters = sorted({item.character for item in items})
        drawers = sorted({item.drawer for item in items})
        self.givers = set(drawers[: max(len(drawers) // 4, 1)])
        """The drawers who give the examples."""

    def episode(self, examples: int, queries: int, rng: np.random.Generator, apart: bool = True) -> Episode[Item]:
        """No query is of an example's character nor, if `apart`, by a drawer who gives examples."""
        given: dict[int, Item] = {}
        most = min(examples, max(len(self.characters) * 2 // 3, 1))
        shuffled = [self.items[index] for index in rng.permutation(len(self.items))]
        for item in shuffled:
            if item.drawer in self.givers and len(given) < most:
                given.setdefault(item.character, item)
        others = (item for item in shuffled if item.character not in given)
        asked = [item for item in others if not (apart and item.drawer in self.givers)]
        return Episode(list(given.values()), asked[:queries])


def alphabets_of(items: Sequence[Item]) -> list[Alphabet]:
    """Those that have two characters and two drawers."""
    alphabets = map(Alphabet, grouped(items, attrgetter("alphabet")))
    usable = [each for each in alphabets if each.episode(1, 1, np.random.default_rng(0)).queries]
    if not usable:
        raise DataError("This needs an alphabet with two characters, each by two drawers, and there is none.")
    return usable


def parsed(model: Model, data: Omniglot, items: Sequence[Item]) -> Iterator[tuple[Item, Type]]:
    """Examples are known by their ink alone, as a user's are. Those that the parser refuses are left out."""
    for item in items:
        with suppress(InputError):
            yield item, type_of(best_glyph(model, data.image(item), 0).strokes)
