"""What the proposal is told of a skeleton. Points are complex numbers here, so that turning one is a product."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from numpy.typing import NDArray
from scipy import ndimage
from scipy.sparse.csgraph import connected_components

from gns_studio.core.geometry import Bitmap, Floats, Ints, Singles, length, points_at
from gns_studio.inference.graph import Graph

_PROBES = np.array([2.0, 4.0, 7.0, 12.0, 20.0])
"""Distances along an arc, in pixels, at which its direction is taken."""
_SHARES = np.array([0.25, 0.5, 0.75, 1.0])
_ORIGIN, _NEAR, _FAR, _END, _RUN_END = 0, 2, 4, 9, 10
"""Places in `Survey.points`. Between the origin and the end lie the probes, and then the shares of the arc's length."""
_PATCH = (np.linspace(-4.5, 4.5, 7)[:, None] + 1j * np.linspace(-4.5, 4.5, 7)).ravel()
"""Where the ink round a node is read, turned to face along the arc: a lifted pen leaves a bump or a notch."""
_STRAIGHT = 0.5
"""An arc's run goes on through each node by the straightest way, while the cosine of the turn is above this."""
_UNIT, _SMALLEST = 30.0, 20.0


@dataclass(frozen=True, eq=False)
class Survey:
    """A row for each arc. The points are kept apart from the rest, so that training can warp them."""

    points: NDArray[np.complex64]
    traits: NDArray[np.float16]
    lengths: Floats
    origins: Ints
    pieces: Ints
    """Which connected piece of ink it belongs to."""

    def warped(self, linear: Floats) -> "Survey":
        (a, b), (c, d) = linear
        x, y = self.points.real, self.points.imag
        return replace(self, points=np.complex64(a + 1j * c) * x + np.complex64(b + 1j * d) * y)

    @cached_property
    def _placed(self) -> tuple[NDArray[np.inexact], complex, NDArray[np.inexact]]:
        """The points about their middle, at one size for all skeletons; that size; and the arcs' headings."""
        x, y = self.points.real, self.points.imag
        size = complex(np.ptp(x), np.ptp(y))
        scale = 2 / max(size.real, size.imag, _SMALLEST)
        away = self.points[:, 1 : len(_PROBES) + 1] - self.points[:, :1]
        return (self.points - complex(x.min(), y.min()) - size / 2) * scale, size * scale, away / (np.abs(away) + 0.1)

    def arcs(self) -> Singles:
        points, size, headings = self._placed
        chords = points[:, len(_PROBES) + 1 :] - points[:, :1]
        ways = chords[:, [1, 3, 4]] / (np.abs(chords[:, [1, 3, 4]]) + 0.02)
        place = points[:, :1].real / (size.real + 0.2) + 1j * points[:, :1].imag / (size.imag + 0.2)
        bends = np.column_stack([headings[:, 2:], ways]) * headings[:, 1:2].conj()
        vectors = np.column_stack([headings, 1.5 * chords, ways, points[:, :1], 3 * place, bends])
        whole = np.full((len(points), 2), (size.real - 1.5, size.imag - 1.5))
        return np.column_stack([vectors.real, vectors.imag, whole, self.traits]).astype(np.float32)

    def pairs(self) -> Singles:
        """How each arc lies to each other one."""
        points, _, headings = self._placed
        own, far = self.origins, self.origins[np.arange(len(points)) ^ 1]
        meets, follows = own[:, None] == own, far[:, None] == own
        apart = points[:, _ORIGIN] - points[:, _ORIGIN, None]
        alike = (headings[:, 2] * headings[:, 2, None].conj()).real
        onward = -(headings[:, 2] * headings[np.arange(len(points)) ^ 1, 2, None].conj()).real
        features = [
            *(meets, follows, follows.T, np.eye(len(points)), self.pieces[:, None] == self.pieces),
            *(meets * alike, follows * onward, alike / 2, apart.real / 2, apart.imag / 2),
            np.exp(-3 * np.abs(apart)),
            np.exp(-6 * np.abs(points[:, _ORIGIN] - points[:, _RUN_END, None])),
        ]
        return np.stack(features, -1, dtype=np.float32)

    def layout(self) -> Singles:
        """For the decoder: x and y of the origin, two headings and the way to the run's end; and the length."""
        points, _, headings = self._placed
        run = points[:, _RUN_END] - points[:, _ORIGIN]
        vectors = np.column_stack([points[:, _ORIGIN], headings[:, [_NEAR - 1, _FAR - 1]], run / (np.abs(run) + 0.05)])
        pairs = np.ascontiguousarray(vectors, np.complex64).view(np.float32)
        return np.column_stack([pairs, self.lengths / _UNIT]).astype(np.float32)


def survey(graph: Graph, image: Bitmap) -> Survey:
    arcs, origins = [graph.arc(arc) for arc in range(len(graph.origins))], graph.origins
    reverses, lengths = np.arange(len(arcs)) ^ 1, np.repeat([length(edge) for edge in graph.edges], 2)
    stations = (np.concatenate([[0], _PROBES, size * _SHARES]) for size in lengths)
    points = np.array(list(map(points_at, arcs, stations))) @ (1, 1j)
    away = points[:, _NEAR + 1] - points[:, _ORIGIN]
    headings = np.where(away == 0, 1, away) / np.where(away == 0, 1, np.abs(away))
    links = np.zeros((origins.max() + 1,) * 2, bool)
    links[origins, origins[reverses]] = True
    pieces = connected_components(links, directed=False)[1][origins].astype(np.int64)
    weights, middles = lengths + 0.1, points[:, _END - 2]
    ink = np.bincount(pieces, weights)
    centres = np.bincount(pieces, weights * middles.real) + 1j * np.bincount(pieces, weights * middles.imag)
    runs = _runs(origins, headings)
    lasts, run_lengths = [run[-1] for run in runs], np.array([weights[run].sum() for run in runs])
    run_middles = np.array([weights[run] @ middles[run] for run in runs]) / run_lengths

    def read(picture: np.ndarray, places: np.ndarray) -> Floats:
        return ndimage.map_coordinates(picture, [places.imag, places.real], order=1)

    picture = image.astype(np.float32)
    widths = 5 * read(ndimage.gaussian_filter(picture, 1.5, truncate=3), points[:, : _END - 1]) - 3
    traits = [
        np.minimum(graph.degrees, 5)[:, None] == np.arange(1, 6),
        *(lengths == 0, origins[reverses][lasts] == origins, graph.degrees[reverses][lasts] == 1),
        *(np.log1p(lengths) - 2.5, np.log1p(run_lengths) - 3, np.exp(-lengths / 4)),
        *(ink[pieces] / ink.sum(), np.log1p(ink[pieces]) / 2 - 2, np.full(len(arcs), np.log(len(arcs)) - 3)),
        widths[:, [0, 1, 2, 3, 6, 7]],
        read(picture, points[:, :1] + headings[:, None] * _PATCH) / 2,
    ]
    every = np.column_stack([points, points[lasts, _END], run_middles, (centres / ink)[pieces]])
    return Survey(every.astype(np.complex64), np.column_stack(traits).astype(np.float16), lengths, origins, pieces)


def _runs(origins: Ints, headings: np.ndarray) -> list[list[int]]:
    """For each arc, the arcs that a pen would take which only ever went straight on."""
    reverses = np.arange(len(origins)) ^ 1
    straightness = np.where(origins[reverses, None] == origins, -(headings * headings[reverses, None].conj()).real, -1)
    onward = np.where(straightness.max(1) > _STRAIGHT, straightness.argmax(1), -1).tolist()
    runs = []
    for arc in range(len(origins)):
        run = [arc]
        while onward[run[-1]] >= 0 and onward[run[-1]] not in run:
            run.append(onward[run[-1]])
        runs.append(run)
    return runs
