"""Which drawings are learned from, and which are held out."""

from collections.abc import Callable, Collection, Sequence
from operator import attrgetter
from pathlib import Path
from typing import TypeVar

import numpy as np

from gns_studio.domains.characters.omniglot import Item, Omniglot
from gns_studio.errors import DataError, WeightsError
from gns_studio.model.weights import Model

VALIDATION_ALPHABETS = ("Asomtavruli_(Georgian)", "Bengali", "Greek", "Gujarati", "Japanese_(hiragana)")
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
    return grouped(items, attrgetter("alphabet", "character"))


def grouped(items: Sequence[Item], key: Callable[[Item], object]) -> list[list[Item]]:
    found: dict[object, list[Item]] = {}
    for item in items:
        found.setdefault(key(item), []).append(item)
    return list(found.values())


def subset(items: Sequence[_Each], count: int, seed: int) -> list[_Each]:
    return [items[index] for index in np.random.default_rng(seed).permutation(len(items))[:count]]


def validation_alphabets(model: Model) -> Sequence[str]:
    """The background alphabets that its prior never trained on."""
    if "validation_alphabets" not in model.history:
        raise WeightsError("These weights hold out no background alphabet. Train on Omniglot, with --validate.")
    return model.history["validation_alphabets"]


def held_out(root: Path, model: Model, validation: bool, strokes: bool = True) -> tuple[Omniglot, list[Item]]:
    """The drawings of the evaluation alphabets, or of the model's validation alphabets. Some have no `strokes`."""
    data = Omniglot(root, "background" if validation else "evaluation")
    if not strokes:
        return data, [item for item in data.items() if not validation or item.alphabet in validation_alphabets(model)]
    return data, split_background(data, validation_alphabets(model))[1] if validation else data.drawn_items()
