"""Find the training drawings that are most like a character."""

import hashlib
from collections.abc import Generator, Sequence
from contextlib import suppress
from pathlib import Path

import numpy as np

from gns_studio.core.atomic import replacing
from gns_studio.core.geometry import Bitmap, Floats, Ints
from gns_studio.core.spline import as_type
from gns_studio.domains.characters.embedding import Embedding, centre_line, inked
from gns_studio.domains.characters.omniglot import Item
from gns_studio.domains.characters.people import People
from gns_studio.model.tensor_file import from_torch
from gns_studio.model.weights import digest
from gns_studio.paths import neighbours_folder

CLOSE = 5
"""A character is unusually close to the training set if no more than this percentage of people's new ones are."""
_STEP, _PROBES = 16, 16
_VERSION = 1
"""Of the cache. Raise it when a drawing's vector would change for any reason but the embedding's weights."""


class Index:
    """Drawings as vectors of the embedding. Distances run from 0 to 2, and ignore size, position and stroke order."""

    def __init__(self, embedding: Embedding, people: People) -> None:
        self.people, self._embedding = people, embedding
        self.vectors = np.zeros((0, 0), np.float32)

    def build(self) -> Generator[float, None, None]:
        """Yields the share that is done, unless they are in the cache."""
        items, path, parts = self.people.items, self._cache(), []
        with suppress(OSError, ValueError, EOFError):
            if (kept := np.load(path)).ndim == 2 and len(kept) == len(items):
                self.vectors = kept
                return
        for first in range(0, len(items), _STEP):
            parts.append(self._of(list(map(self.image, items[first : first + _STEP]))))
            yield first / len(items)
        self.vectors = np.concatenate(parts).astype(np.float32)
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


def name_of(item: Item) -> str:
    """Short enough for a caption: the alphabet loses any part in brackets."""
    return f"{item.alphabet.partition('_(')[0].replace('_', ' ')} {item.character}"


def _distance(likeness: Floats) -> Floats:
    """Between vectors of unit length, from their dot product."""
    return np.sqrt(np.maximum(2 - 2 * likeness.astype(float), 0))
