"""Which drawings are learned from, and which are held out."""

from collections.abc import Collection, Sequence
from typing import TypeVar

import numpy as np

from gns_studio.errors import DataError
from gns_studio.files.omniglot import Item, Omniglot

_Each = TypeVar("_Each")


def split_background(data: Omniglot, validation: Collection[str]) -> tuple[list[Item], list[Item]]:
    """Training and validation items. Whole alphabets are held out, as twenty people drew each character."""
    items = data.drawn_items()
    alphabets = {item.alphabet for item in items}
    if missing := sorted(set(validation) - alphabets):
        raise DataError(
            f"These validation alphabets are not in the data: {', '.join(missing)}. "
            f"Choose with --validate from: {', '.join(sorted(alphabets))}."
        )
    if alphabets <= set(validation):
        raise DataError("Every alphabet is held out for validation. Leave at least one to train on.")
    training = [item for item in items if item.alphabet not in validation]
    return training, [item for item in items if item.alphabet in validation]


def by_character(items: Sequence[Item]) -> list[list[Item]]:
    """The drawings of each character, in the order that they come."""
    found: dict[tuple[str, int], list[Item]] = {}
    for item in items:
        found.setdefault((item.alphabet, item.character), []).append(item)
    return list(found.values())


def subset(items: Sequence[_Each], count: int, seed: int) -> list[_Each]:
    return [items[index] for index in np.random.default_rng(seed).permutation(len(items))[:count]]
