"""Draw many exemplars of many concepts, on workers."""

import io
from collections import deque
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from typing import TypeVar

from PIL import Image

from gns_studio.ink.pen import Pen
from gns_studio.model.prior import Type
from gns_studio.model.tokens import Exemplar
from gns_studio.model.weights import Model
from gns_studio.tasks.exemplars import tokens_at
from gns_studio.tasks.workers import Failed, Workers

_Owner = TypeVar("_Owner")
_CHUNK = 100


@dataclass(frozen=True, eq=False)
class Drawn:
    number: int
    """Among its concept's exemplars, from 1."""
    exemplar: Exemplar
    png: bytes
    """Empty without a pen."""


@dataclass(frozen=True, eq=False)
class _Job:
    types: tuple[Type, ...]
    weights: tuple[float, ...]
    start: int
    stop: int


def draw_exemplars(
    workers: Workers,
    concepts: Iterable[tuple[_Owner, Sequence[Type], Sequence[float]]],
    n: int,
    variability: float,
    seed: int,
    pen: Pen | None,
    resume: object,
) -> Iterator[tuple[_Owner, list[Drawn] | Failed]]:
    """The exemplars of `tokens_of`, in order and a part at a time, each part with its concept's owner.

    A concept without types keeps its place in the order, with one empty part.
    """
    owners: deque[_Owner] = deque()

    def jobs() -> Iterator[_Job]:
        for owner, types, weights in concepts:
            for start in range(0, n if types else 1, _CHUNK):
                owners.append(owner)
                yield _Job(tuple(types), tuple(weights), start, min(start + _CHUNK, n))

    # Without images, drawing again is as quick as reading back.
    for part in workers.map(partial(_draw, variability, seed, pen), jobs(), resume if pen else None):
        yield owners.popleft(), part


def _draw(variability: float, seed: int, pen: Pen | None, model: Model, job: _Job) -> list[Drawn]:
    if not job.types:
        return []
    exemplars = tokens_at(model, job.types, job.weights, range(job.start, job.stop), variability, seed)
    return [
        Drawn(number, each, _png(each, pen) if pen else b"") for number, each in enumerate(exemplars, job.start + 1)
    ]


def _png(exemplar: Exemplar, pen: Pen) -> bytes:
    file = io.BytesIO()
    Image.fromarray(pen.brightness([stroke.curve for stroke in exemplar.strokes])).save(file, "PNG")
    return file.getvalue()
