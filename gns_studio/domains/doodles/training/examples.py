"""Sketches made ready to learn from, and batches of them, each warped afresh."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass
from typing import NamedTuple, TypeVar

import numpy as np
from scipy.spatial import KDTree

from gns_studio.core.geometry import Bitmap, Floats, Ints, Points, resample
from gns_studio.core.render import bitmap, stack
from gns_studio.domains.doodles.features import Ink
from gns_studio.domains.doodles.sketch import DOODLE_FRAME, OUTLINE, Layout, Sketch
from gns_studio.domains.doodles.tracing import centre_lines

NO_CATEGORY = -1
_LINEAR, _STRETCH, _BEND = 0.06, 0.06, 0.0003
"""Standard deviations of a random warp of strength 1: linear map, log aspect, and bend in px per px²."""
_GRAIN = 0.4
"""Of each point, in pixels. Files round their coordinates, and a density could learn that."""
_AHEAD = 4
_Batch = TypeVar("_Batch")


@dataclass(frozen=True, eq=False)
class Example:
    sketch: Sketch
    names: Ints
    """Of each stroke; all 0 if they are not known."""
    joins: Bitmap
    layout: Layout
    times: Floats
    """How far through the sketch each stroke was drawn, from 0 to 1."""
    ordered: bool = True

    @classmethod
    def of(cls, sketch: Sketch, names: Ints, times: Floats | None = None) -> "Example":
        """With `times`, its strokes are no longer as they were drawn."""
        joins = sketch.joins(names.tolist() if names.any() else None)
        drawn = (np.arange(len(sketch)) + 0.5) / len(sketch) if times is None else times
        return cls(sketch, names, joins, sketch.layout(names.tolist(), joins), drawn, times is None)

    def unnamed(self) -> "Example":
        return Example.of(self.sketch, 0 * self.names)

    def shuffled(self, rng: np.random.Generator) -> "Example":
        """Its parts in a random order, and some of its strokes reversed."""
        order = np.argsort(rng.permutation(len(self.layout.names))[(~self.joins).cumsum() - 1], kind="stable")
        lines = self.sketch.lines
        sketch = Sketch(*stack([lines[index][:: rng.choice([1, -1])] for index in order]))
        return Example.of(sketch, self.names[order], self.times[order])

    def traced(self, paths: Sequence[Points]) -> "Example":
        """The centre lines of its picture, each with the name of the stroke that lies under most of it."""
        curves = list(map(resample, paths))
        lines = [line.points for line in centre_lines(bitmap(curves, DOODLE_FRAME))] or curves
        under = strokes_under(lines, curves)
        apart = np.zeros(len(lines), bool)
        return Example(Sketch.of(lines), self.names[under], apart, self.layout, self.times[under], False)


@dataclass(frozen=True, eq=False)
class Lesson:
    """One sketch in each of the forms in which it is shown."""

    kind: int
    """Sketches of one word have the same."""
    category: int
    drawn: Example
    unnamed: Example
    shuffled: Example
    traced: Example

    @classmethod
    def of(cls, paths: Sequence[Points], names: Ints, kind: int, category: int, rng: np.random.Generator) -> "Lesson":
        drawn = Example.of(Sketch.of(paths), names)
        if not names.any():
            return cls(kind, category, drawn, drawn, (shuffled := drawn.shuffled(rng)), shuffled)
        return cls(kind, category, drawn, drawn.unnamed(), drawn.shuffled(rng), drawn.traced(paths))


def strokes_under(lines: Sequence[Points] | Floats, curves: Sequence[Points]) -> Ints:
    """For each line, the curve that is nearest to most of it."""
    tree, owners = KDTree(np.concatenate(curves)), np.repeat(np.arange(len(curves)), list(map(len, curves)))
    nearest = np.split(owners[tree.query(np.concatenate(lines))[1]], np.cumsum(list(map(len, lines)))[:-1])
    return np.array([np.bincount(each).argmax() for each in nearest])


class Warped(NamedTuple):
    ink: Ink
    spans: Ints
    """Of each sketch."""
    outlines: Floats
    mirrored: Bitmap


def warped(sketches: Sequence[Sketch], strength: float, rng: np.random.Generator, outlines: bool = False) -> Warped:
    """With any strength at all, half of them are mirrored."""
    points, bounds = stack([each.points for each in sketches])
    count = len(sketches)
    mirrored = rng.random(count) < 0.5 * bool(strength)
    linear = np.eye(2) + strength * rng.normal(0, _LINEAR, (count, 2, 2))
    linear[:, :, 0] *= (np.exp(strength * rng.normal(0, _STRETCH, count)) * np.where(mirrored, -1, 1))[:, None]
    maps = np.concatenate([linear, strength * rng.normal(0, _BEND, (count, 3, 2))], 1)

    def warp(points: Points, counts: Ints) -> Points:
        x, y = (points - DOODLE_FRAME.centre).T
        terms = np.column_stack([x, y, x * x, x * y, y * y])
        return np.einsum("pt,pta->pa", terms, np.repeat(maps, counts, 0)) + DOODLE_FRAME.centre

    grainy = warp(points, np.diff(bounds)) + rng.normal(0, _GRAIN, points.shape)
    ink, lines = Ink(grainy, np.concatenate([each.starts for each in sketches])), np.zeros((0, OUTLINE, 2))
    if outlines:
        lines = np.concatenate([each.outlines for each in sketches])
        counts = OUTLINE * np.array([len(each) for each in sketches])
        lines = warp(lines.reshape(-1, 2), counts).reshape(-1, OUTLINE, 2)
    return Warped(ink, np.column_stack([bounds[:-1], bounds[1:]]), lines, mirrored)


def ahead(make: Callable[..., _Batch], arguments: Iterable[tuple[object, ...]]) -> Iterator[_Batch]:
    """Batches are made on other threads while the networks learn, since a GPU would otherwise wait for them."""
    waiting: deque[Future[_Batch]] = deque()
    with ThreadPoolExecutor(_AHEAD) as pool:
        for each in arguments:
            waiting.append(pool.submit(make, *each))
            if len(waiting) > _AHEAD:
                yield waiting.popleft().result()
        yield from (each.result() for each in waiting)
