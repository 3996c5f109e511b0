"""People's drawings for the games: from alphabets that the prior never trained on."""

from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from typing import TypeAlias

import numpy as np

from gns_studio.domains.characters.omniglot import Item, Omniglot, by_character, has_split, held_out
from gns_studio.errors import DataError
from gns_studio.model.weights import Model

EXEMPLARS, EXAMPLES, CONCEPTS = 9, 10, 4
"""Drawings in a grid of exemplars, given characters of an alphabet, and characters in a grid of concepts."""
_Character: TypeAlias = tuple[Item, ...]
"""All its drawings."""


def unseen(root: Path, model: Model) -> tuple[Omniglot, list[Item]]:
    """The evaluation alphabets; or without them, the background ones that were held out for validation."""
    data, items = held_out(root, model, validation=not has_split(root, "evaluation"), strokes=False)
    if not items:
        raise DataError(f"{root} has only alphabets that the model trained on. Add images_evaluation.zip.")
    return data, items


def identities(items: Sequence[Item]) -> str:
    return ";".join(f"{item.alphabet}/{item.character}/{item.drawer}" for item in items)


class Deck:
    """Deals what is given and the people's grid for each task.

    A character that the player remembers from an earlier trial must be a person's, so grids get the least shown.
    """

    def __init__(self, items: Sequence[Item], rng: np.random.Generator) -> None:
        self._characters = list(map(tuple, by_character(items)))
        self._rng = rng
        self._shown: Counter[_Character] = Counter()
        self._turns: Counter[str] = Counter()

    def exemplars(self) -> tuple[list[Item], list[Item]]:
        """One drawing of a character, and some by other people."""
        count = 1 + EXEMPLARS
        if not (able := [each for each in self._characters if len(each) >= count]):
            raise DataError(f"The exemplar task needs a character drawn by {count} people, and the data has none.")
        character = self._freshest(able)[0]
        self._shown[character] += 1
        target, *others = (character[index] for index in self._rng.permutation(len(character))[:count])
        return [target], others

    def alphabet(self) -> tuple[list[Item], list[Item]]:
        """Characters of an alphabet by one person, and others by another, whose hand is then no clue."""
        sizes = Counter(each[0].alphabet for each in self._characters if len(each) > 1)
        names = [name for name, size in sizes.items() if size >= EXAMPLES + CONCEPTS]
        if not names:
            raise DataError(
                f"The alphabet task needs an alphabet of {EXAMPLES + CONCEPTS} characters, each drawn by two people, "
                "and the data has none."
            )
        name = min(map(names.__getitem__, self._rng.permutation(len(names))), key=self._turns.__getitem__)
        self._turns[name] += 1
        own = self._freshest([each for each in self._characters if each[0].alphabet == name and len(each) > 1])
        self._shown.update(own[:CONCEPTS] + own[-EXAMPLES:])
        drawers = self._rng.permutation(sorted({item.drawer for each in own for item in each})).tolist()
        given, grid = (
            [min(each, key=lambda item: order.index(item.drawer)) for each in self._shuffled(part)]
            for part, order in ((own[-EXAMPLES:], drawers), (own[:CONCEPTS], drawers[::-1]))
        )
        return given, grid

    def free(self) -> tuple[list[Item], list[Item]]:
        """Each from another alphabet where there are enough, as the model's have nothing to do with one another."""
        if len(self._characters) < CONCEPTS:
            raise DataError(f"The free task needs {CONCEPTS} characters, and the data has {len(self._characters)}.")
        left, chosen = self._freshest(self._characters), list[_Character]()
        for _ in range(CONCEPTS):
            taken = {each[0].alphabet for each in chosen}
            chosen.append(min(left, key=lambda each: (self._shown[each], each[0].alphabet in taken)))
            left.remove(chosen[-1])
        self._shown.update(chosen)
        return [], [each[self._rng.integers(len(each))] for each in chosen]

    def _shuffled(self, characters: Sequence[_Character]) -> list[_Character]:
        return [characters[index] for index in self._rng.permutation(len(characters))]

    def _freshest(self, characters: Sequence[_Character]) -> list[_Character]:
        return sorted(self._shuffled(characters), key=self._shown.__getitem__)
