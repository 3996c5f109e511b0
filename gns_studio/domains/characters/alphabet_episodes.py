"""A few characters of an alphabet as examples, and others of it to predict."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import suppress

import numpy as np

from gns_studio.core.spline import type_of
from gns_studio.domains.characters.episodes import Episode
from gns_studio.domains.characters.omniglot import Item, Omniglot
from gns_studio.errors import DataError, InputError
from gns_studio.inference.parsing import best_glyph
from gns_studio.model.prior import Type
from gns_studio.model.weights import Model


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
    groups: dict[str, list[Item]] = defaultdict(list)
    for item in items:
        groups[item.alphabet].append(item)
    usable = [each for each in map(Alphabet, groups.values()) if each.episode(1, 1, np.random.default_rng(0)).queries]
    if not usable:
        raise DataError("This needs an alphabet with two characters, each by two drawers, and there is none.")
    return usable


def parsed(model: Model, data: Omniglot, items: Sequence[Item]) -> Iterator[tuple[Item, Type]]:
    """Examples are known by their ink alone, as a user's are. Those that the parser refuses are left out."""
    for item in items:
        with suppress(InputError):
            yield item, type_of(best_glyph(model, data.image(item), 0).strokes)
