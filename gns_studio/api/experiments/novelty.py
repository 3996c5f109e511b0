"""How far samples lie from the training drawings, beside how far people's new characters do."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from gns_studio.api.experiments.samples import samplers
from gns_studio.api.experiments.statistics import median, rate
from gns_studio.core.geometry import Bitmap, Floats
from gns_studio.core.records import Group, Measurement, Plot, Record, Series, Sheet, staged, tracked
from gns_studio.core.spline import as_type
from gns_studio.domains.characters.embedding import inked, load_embedding
from gns_studio.domains.characters.neighbours import CLOSE, Index, name_of
from gns_studio.domains.characters.omniglot import subset
from gns_studio.domains.characters.people import People, known_and_new
from gns_studio.domains.characters.training.objectives import random_warp
from gns_studio.domains.priors import NamedPrior
from gns_studio.model.weights import Model

_ROWS, _NEIGHBOURS = 6, 3


def run(
    model: Model, prior: list[NamedPrior], temperature: list[float], data: Path, validation: bool, n: int, seed: int
) -> Iterator[Record]:
    known, new = known_and_new(data, model, validation)
    index = Index(load_embedding(), known)
    yield from staged("Reading the training drawings", index.build())
    yield Measurement("training_drawings", "Training drawings searched", len(known.items))
    yardstick = replace(new, items=subset(new.items, n, seed))
    rows = [
        ("people", "People, new alphabets", yardstick.images()),
        *((each.key, each.title, each.images(n, seed)) for each in samplers(prior, temperature)),
        ("copies", "Warped copies (control)", _copies(known, n, seed)),
    ]
    curves, groups, close = [], [], None
    for key, title, work in rows:
        images = yield from tracked(title, work, n, 0, 0.7)
        distances = yield from staged(title, index.distances(images), 0.7, 1)
        yield median(f"{key}.distance", f"{title}: median distance to the nearest", distances.tolist())
        if close is None:
            close = float(np.percentile(distances, CLOSE))
            yield Measurement("close", f"Close: nearer than all but {CLOSE}% of those", close)
        else:
            yield rate(f"{key}.close", f"{title}: close to a training drawing", (distances < close).tolist())
        curves.append(Series(title, _cumulative(distances), joined=True))
        if key != "copies":
            groups.append(_beside_nearest(index, f"{title}: the first", images[:_ROWS]))
            closest = [images[place] for place in np.argsort(distances)[:_ROWS]]
            groups.append(_beside_nearest(index, f"{title}: the closest", closest))
    yield Sheet("Each character with its distance, then its nearest training drawings", tuple(groups), 1 + _NEIGHBOURS)
    yield Plot("Novelty", "Distance to the nearest training drawing", "Characters this close or closer, %", (*curves,))


def _copies(known: People, n: int, seed: int) -> Iterator[Bitmap]:
    """What a prior that had memorised its lessons would draw, as training ends with warps of this strength."""
    rng = np.random.default_rng(seed)
    return (inked(as_type(random_warp(1.0, rng)(known.data.drawing(item)))) for item in subset(known.items, n, seed))


def _cumulative(distances: Floats) -> Floats:
    ranks = np.linspace(0, 100, 101)
    return np.column_stack([np.percentile(distances, ranks), ranks])


def _beside_nearest(index: Index, label: str, images: Sequence[Bitmap]) -> Group:
    cells, captions = [], []
    for image, places, distances in zip(images, *index.nearest(images, _NEIGHBOURS), strict=True):
        items = [index.people.items[place] for place in np.resize(places, _NEIGHBOURS)]
        cells += [image, *map(index.image, items)]
        captions += [f"{distances[0]:.2f}", *map(name_of, items)]
    return Group(label, np.array(cells), tuple(captions))
