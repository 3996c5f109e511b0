"""Episodes within an alphabet: a few characters as examples, and others to classify or predict.

They are drawn at random, or are the official runs of Lake, Salakhutdinov and Tenenbaum (2015).
"""

import io
import re
import zipfile
import zlib
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from operator import attrgetter
from pathlib import Path, PurePosixPath
from typing import Generic, NamedTuple, TypeVar

import numpy as np

from gns_studio.core.spline import type_of
from gns_studio.domains.characters.omniglot import Item, Omniglot, by_character, grouped
from gns_studio.errors import DataError, InputError
from gns_studio.inference.parsing import best_glyph
from gns_studio.model.prior import Type
from gns_studio.model.weights import Model

WAYS = 20
_Thing = TypeVar("_Thing")
_FETCH = "Run `gns-studio data` to download them, or point --data at a folder with all_runs.zip."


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
        """No query is of an example's character. If `apart`, the `givers` draw the examples and no query."""
        given: dict[int, Item] = {}
        most = min(examples, max(len(self.characters) * 2 // 3, 1))
        shuffled = [self.items[index] for index in rng.permutation(len(self.items))]
        for item in shuffled:
            if (item.drawer in self.givers or not apart) and len(given) < most:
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


@dataclass(frozen=True, eq=False)
class Run:
    name: str
    examples: dict[str, bytes]
    """Each class's image file."""
    queries: dict[str, tuple[bytes, str]]
    """Each query's image file, and its class."""


def has_runs(root: Path) -> bool:
    return _place(root) is not None


def _place(root: Path) -> Path | None:
    """The archive, or the folder that it was unpacked to. A git clone of Omniglot has them further down."""
    folders = (root, root / "one-shot-classification", root / "python" / "one-shot-classification")
    places = (place for folder in folders for place in (folder / "all_runs.zip", folder / "all_runs", folder))
    found = (each for each in places if (each.is_file() and each.suffix == ".zip") or (each / "run01").is_dir())
    return next(found, None)


def official_runs(root: Path) -> list[Run]:
    if (place := _place(root)) is None:
        raise DataError(f"The official one-shot runs are not in {root}. {_FETCH}")
    try:
        top = zipfile.Path(io.BytesIO(place.read_bytes())) if place.is_file() else place
        names = sorted(each.name for each in top.iterdir() if re.fullmatch(r"run\d+", each.name))
        runs = [_run(top, name) for name in names]
        if not runs:
            raise ValueError("there are none")
    except (OSError, LookupError, ValueError, zipfile.BadZipFile, zlib.error) as error:
        raise DataError(f"The official one-shot runs in {root} cannot be read ({error}). {_FETCH}") from error
    return runs


def _run(top: zipfile.Path | Path, name: str) -> Run:
    """Each line of its labels has the paths of a query and of its class's example."""
    pairs = [line.split() for line in (top / name / "class_labels.txt").read_text("utf-8").splitlines() if line.strip()]
    examples = {PurePosixPath(path).stem: (top / path).read_bytes() for path in sorted(path for _, path in pairs)}
    queries = {PurePosixPath(path).stem: ((top / path).read_bytes(), PurePosixPath(own).stem) for path, own in pairs}
    return Run(name, examples, queries)
