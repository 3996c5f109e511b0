"""Within-alphabet classification episodes, drawn at random."""

from collections import defaultdict
from collections.abc import Sequence
from typing import Generic, NamedTuple, TypeVar

import numpy as np

from gns_studio.domains.characters.omniglot import Item
from gns_studio.errors import DataError

WAYS = 20
_Thing = TypeVar("_Thing")


class Episode(NamedTuple, Generic[_Thing]):
    """Query i is of the same character as example i."""

    examples: list[_Thing]
    queries: list[_Thing]


def random_episodes(items: Sequence[Item], count: int, rng: np.random.Generator) -> list[Episode[Item]]:
    """The alphabets take turns. Each class has two drawers of its own, which is harder than the official runs.

    Alphabets of under 20 characters are left out, unless there are no others.
    """
    found: dict[str, dict[int, list[Item]]] = defaultdict(lambda: defaultdict(list))
    for item in items:
        found[item.alphabet][item.character].append(item)
    alphabets = [[drawings for drawings in each.values() if len(drawings) > 1] for each in found.values()]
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
