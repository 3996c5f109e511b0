"""Characters by people, by priors and from pictures, all as splines, so that one pen can ink them."""

from collections.abc import Generator, Sequence
from dataclasses import dataclass
from typing import TypeVar

import numpy as np
from PIL import Image

from gns_studio.errors import DataError
from gns_studio.files.omniglot import Item, Omniglot
from gns_studio.ink.centreline import pruned, thinned, trace
from gns_studio.ink.framing import EXTENT
from gns_studio.ink.geometry import CENTRE, SIZE, Bitmap
from gns_studio.ink.spline import as_type, minimal_spline
from gns_studio.lab.embedding import inked
from gns_studio.lab.records import Progress
from gns_studio.lab.splits import split_background
from gns_studio.model.priors import NamedPrior
from gns_studio.model.weights import Model

_TEMPERATURE = 0.65
"""Each shipped prior's best on the validation alphabets, of those that docs/samples.md lists."""
_BATCH = 50
_WORKING, _SPUR, _DOT = 128, 6.0, 2.0
"""In px: the size at which ink is thinned, and there the longest stub and the longest dot."""
_SMALLEST = 0.2
"""The share of its picture below which ink is not enlarged fully, so that a dot stays one."""

_Result = TypeVar("_Result")


@dataclass(frozen=True, eq=False)
class Sampler:
    """A prior at one temperature."""

    named: NamedPrior
    temperature: float

    @property
    def key(self) -> str:
        return f"{self.named.name}_{self.temperature:g}"

    @property
    def title(self) -> str:
        return f"{self.named.title} at {self.temperature:g}"

    def images(self, n: int, seed: int) -> Generator[float, None, list[Bitmap]]:
        """Yields the share that is done. Nothing is left out or drawn again, not even a sample that is off the page."""
        images: list[Bitmap] = []
        for first in range(0, n, _BATCH):
            rngs = [np.random.default_rng([seed, index]) for index in range(first, min(first + _BATCH, n))]
            images += [inked(each.strokes) for each in self.named.prior.sample(rngs, self.temperature)]
            yield len(images) / n
        return images


@dataclass(frozen=True, eq=False)
class People:
    data: Omniglot
    items: Sequence[Item]

    def images(self) -> Generator[float, None, list[Bitmap]]:
        """From their strokes, and so smoothed as a sample is."""
        images = []
        for item in self.items:
            images.append(inked(as_type(self.data.drawing(item))))
            if len(images) % _BATCH == 0:
                yield len(images) / len(self.items)
        return images

    def characters(self) -> list[int]:
        """A number for each item's character."""
        numbers: dict[tuple[str, int], int] = {}
        return [numbers.setdefault((item.alphabet, item.character), len(numbers)) for item in self.items]


def samplers(priors: Sequence[NamedPrior], temperatures: Sequence[float]) -> list[Sampler]:
    """Each prior at each temperature or, without any, at the one that validates best."""
    return [
        Sampler(named, temperature) for named in priors for temperature in dict.fromkeys(temperatures) or [_TEMPERATURE]
    ]


def known_and_new(background: Omniglot, evaluation: Omniglot | None, model: Model) -> tuple[People, People]:
    """The training alphabets, and the evaluation alphabets or, without those, the validation alphabets."""
    training, validation = split_background(background, model.validation_alphabets)
    new = People(evaluation, evaluation.drawn_items()) if evaluation else People(background, validation)
    if not new.items:
        raise DataError("No drawings are held out to compare with: none has both an image and strokes.")
    return People(background, training), new


def reinked(ink: Bitmap) -> Bitmap:
    """A picture of any size and pen: cropped, thinned, scaled to the usual size, fitted with splines and inked."""
    if not ink.any():
        return np.zeros((SIZE, SIZE), bool)
    rows, columns = np.nonzero(ink)
    crop = ink[rows.min() : rows.max() + 1, columns.min() : columns.max() + 1]
    scale = _WORKING / max(*crop.shape, _SMALLEST * max(ink.shape))
    size = [max(round(scale * side), 1) for side in crop.shape[::-1]]
    cover = np.asarray(Image.fromarray(crop.astype(np.float32)).resize(size, Image.Resampling.BILINEAR))
    solid = np.pad(cover > min(scale, 1) * cover.max() / 4, 1)  # So low that a hairline survives being shrunk.
    lines = [line.points for line in pruned(trace(thinned(solid)), _SPUR, _DOT)] or [np.zeros((1, 2))]
    # By the centre lines, as a broad pen adds to the size of the ink.
    low, high = np.concatenate(lines).min(0), np.concatenate(lines).max(0)
    scale = EXTENT / max(*(high - low), _WORKING / 2)
    return inked([minimal_spline(scale * (line - (low + high) / 2) + CENTRE) for line in lines])


def staged(
    stage: str, work: Generator[float, None, _Result], start: float = 0.0, end: float = 1.0
) -> Generator[Progress, None, _Result]:
    """Report `work` as the part of a stage from `start` to `end`, and return what it does."""
    while True:
        try:
            yield Progress(stage, start + (end - start) * next(work))
        except StopIteration as finished:
            return finished.value
