"""Find the training drawings that are most like a character."""

import hashlib
from collections.abc import Generator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from gns_studio.core.atomic import replacing
from gns_studio.core.geometry import Bitmap, Floats, Ints
from gns_studio.core.records import Progress, staged
from gns_studio.core.spline import as_type
from gns_studio.domains.characters.embedding import Embedding, centre_line, inked, load_embedding
from gns_studio.domains.characters.omniglot import Item, Omniglot, split_background, subset, validation_alphabets
from gns_studio.domains.characters.people import People
from gns_studio.model.prior import Type
from gns_studio.model.tensor_file import from_torch
from gns_studio.model.weights import Model, digest
from gns_studio.paths import neighbours_folder

CLOSE = 5
"""A character is unusually close to the training set if no more than this percentage of people's new ones are."""
_STEP, _PROBES, _YARDSTICK = 16, 16, 1000
_VERSION = 1
"""Of the cache. Raise it when a drawing's vector would change for any reason but the embedding's weights."""


class Index:
    """Drawings as vectors of the embedding. Distances run from 0 to 2, and ignore size, position and stroke order."""

    def __init__(self, embedding: Embedding, people: People) -> None:
        self.people, self._embedding = people, embedding
        self._parts: list[Floats] = []
        self.vectors = np.zeros((0, 0), np.float32)

    def build(self) -> Generator[float, None, None]:
        """Yields the share that is done, in short steps. It uses the cache, and goes on from where it was dropped."""
        items = self.people.items
        if len(self.vectors):
            return
        path = self._cache()
        with suppress(OSError, ValueError, EOFError):
            if (kept := np.load(path)).ndim == 2 and len(kept) == len(items):
                self.vectors = kept
                return
        for first in range(_STEP * len(self._parts), len(items), _STEP):
            self._parts.append(self._of(list(map(self.image, items[first : first + _STEP]))))
            yield first / len(items)
        self.vectors, self._parts = np.concatenate(self._parts).astype(np.float32), []
        with suppress(OSError), replacing(path) as file:  # Without a cache it is only slower.
            np.save(file, self.vectors)

    def image(self, item: Item) -> Bitmap:
        return inked(as_type(self.people.data.drawing(item)))

    def nearest(self, images: Sequence[Bitmap], count: int) -> tuple[Ints, Floats]:
        """Shapes (images, count): the nearest drawings' places in `people.items`, and how far each is."""
        likeness = (self._of(images).astype(np.float32) @ self.vectors.T).astype(np.float64)
        count = min(count, len(self.vectors))
        places = np.argpartition(-likeness, count - 1)[:, :count]
        places = np.take_along_axis(places, np.argsort(-np.take_along_axis(likeness, places, 1)), 1)
        return places, _distance(np.take_along_axis(likeness, places, 1))

    def distances(self, images: Sequence[Bitmap]) -> Generator[float, None, Floats]:
        """Yields the share that is done, and returns how far each image is from its nearest drawing."""
        parts = []
        for first in range(0, len(images), _STEP):
            parts.append(self.nearest(images[first : first + _STEP], 1)[1][:, 0])
            yield first / len(images)
        return np.concatenate(parts)

    def _of(self, images: Sequence[Bitmap]) -> Floats:
        return self._embedding.of(list(map(centre_line, images)))

    def _cache(self) -> Path:
        """Named by the embedding, the items and the strokes of a few, which tell one copy of the data from another."""
        items = self.people.items
        summed = hashlib.sha256(f"{_VERSION}{digest(from_torch(self._embedding.state_dict()))}{items}".encode())
        for item in items[:: max(len(items) // _PROBES, 1)]:
            summed.update(np.concatenate(self.people.data.drawing(item).paths).tobytes())
        return neighbours_folder() / f"{summed.hexdigest()[:24]}.npy"


@dataclass(frozen=True, eq=False)
class Nearest:
    """Training drawings, nearest first."""

    items: list[Item]
    types: list[Type]
    distances: Floats
    closer: float
    """The percentage of people's new characters that lie closer to a training drawing than this one does."""

    @property
    def names(self) -> list[str]:
        return list(map(name_of, self.items))

    @property
    def verdict(self) -> str:
        if self.closer < 25:
            opening = "Unusually close:" if self.closer <= CLOSE else "Closer than most:"
        elif self.closer > 75:
            opening = "Unusually far:" if self.closer >= 100 - CLOSE else "Farther than most:"
        else:
            opening = "Typical of a new character:"
        return f"{opening} {self.closer:.0f}% of people's new characters lie closer to a training drawing."


class Search:
    """For one concept at a time, with the validation alphabets as the yardstick."""

    def __init__(self, background: Omniglot, model: Model) -> None:
        known, new = (People(background, each) for each in split_background(background, validation_alphabets(model)))
        embedding = load_embedding()
        self._known = Index(embedding, known)
        self._new = Index(embedding, replace(new, items=subset(new.items, _YARDSTICK, 0)))
        self._yardstick: Floats | None = None

    def prepare(self) -> Generator[Progress | None, None, None]:
        """In short steps. It goes on from where it was dropped."""
        stage = "Reading the training drawings, once"
        yield from staged(stage, self._known.build(), 0, 0.93)
        yield from staged(stage, self._new.build(), 0.93, 1)
        if self._yardstick is None:
            parts = []
            for first in range(0, len(self._new.vectors), 4 * _STEP):
                yield None
                parts.append((self._new.vectors[first : first + 4 * _STEP] @ self._known.vectors.T).max(1))
            self._yardstick = _distance(np.concatenate(parts))

    def around(self, concept: Type, count: int) -> Nearest:
        assert self._yardstick is not None, "It must be prepared first."
        (places,), (distances,) = self._known.nearest([inked(concept)], count)
        people = self._known.people
        items = [people.items[place] for place in places]
        types = [as_type(people.data.drawing(item)) for item in items]
        return Nearest(items, types, distances, 100 * float((self._yardstick < distances[0]).mean()))


def name_of(item: Item) -> str:
    """Short enough for a caption: the alphabet loses any part in brackets."""
    return f"{item.alphabet.partition('_(')[0].replace('_', ' ')} {item.character}"


def _distance(likeness: Floats) -> Floats:
    """Between vectors of unit length, from their dot product."""
    return np.sqrt(np.maximum(2 - 2 * likeness.astype(float), 0))
