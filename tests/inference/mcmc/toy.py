"""Targets on small graphs whose posterior can be found by brute force, with none of the sampler's own code.

The prior is a stand-in, so that every order and direction can be summed over. The image likelihood is the real one.
"""

import math
from collections import Counter
from functools import cache
from itertools import permutations, product

import numpy as np

from gns_studio.inference.graph import Graph, reverse
from gns_studio.inference.mcmc.target import Target
from gns_studio.inference.odds import RETRACE, entries
from gns_studio.inference.parse import SLACK
from gns_studio.ink.render import bitmap
from gns_studio.ink.spline import Stroke
from gns_studio.model.calibration import Calibration
from gns_studio.model.canvas import PEN_AT_REST
from gns_studio.model.image import log_likelihood
from tests.support import line, ring

_LOOP = ring(52, 62, 10)
EDGES = {
    "line": [line(52, 36, 52, 52), line(52, 52, 52, 66)],
    "tee": [line(52, 52, 36, 52), line(52, 52, 68, 52), line(52, 52, 52, 72)],
    "cross": [line(52, 52, 36, 52), line(52, 52, 68, 52), line(52, 52, 52, 68), line(52, 52, 52, 36)],
    "loop with a tail": [_LOOP[:33], _LOOP[32:], line(52, 52, 52, 34)],
}
# The term for each point about cancels the room that it has, so that long and short programs all get visits.
CALIBRATION = Calibration(beta=0.002, prior_temperature=2.0, per_stroke=-1.5, per_point=-2.3, junction_weight=0.7)
_GO_ON, _STOP = np.log([0.6, 0.4])


def log_link(last_end, start):
    """It likes short hops, and starts that are high up."""
    return -np.linalg.norm(start - last_end, axis=-1) / 12 - (start[..., 1] - 52) / 10


class ToyPrior:
    def look(self, canvases, finished):
        self.count = len(canvases)
        return self

    def log_stop(self):
        return np.tile([_GO_ON, _STOP], (self.count, 1))

    def log_start(self, canvas, last_end, query, start):
        return log_link(last_end[query], start)

    def log_shape(self, canvas, strokes):
        return np.zeros(len(strokes))


class Toy:
    def __init__(self, name):
        ends = np.concatenate([edge[[0, -1]] for edge in EDGES[name]]).round()
        self.image = bitmap(EDGES[name])
        self.graph = Graph(tuple(EDGES[name]), np.unique(ends, axis=0, return_inverse=True)[1])
        arcs = len(self.graph.origins)
        turns = np.random.default_rng(0).normal(0, 0.3, (arcs, arcs))
        self.table = np.column_stack([turns + turns.T, np.zeros((arcs, 2))])
        self.table[:, RETRACE] = -1.2
        self.target = Target(ToyPrior(), CALIBRATION, self.image, self.graph, self.table)
        self.coverings = self._coverings()

    def _coverings(self):
        """Every set of walks that inks each edge once or twice, and in which each walk has an edge to itself."""
        origins, edges = self.graph.origins, len(self.graph.edges)

        def uses(walks):
            return np.bincount([arc // 2 for walk in walks for arc in walk], minlength=edges)

        walks = [(arc,) for arc in range(2 * edges)]
        for walk in walks:
            onward = ((*walk, arc) for arc in range(2 * edges) if origins[arc] == origins[walk[-1] ^ 1])
            walks += [longer for longer in onward if uses([longer]).max() <= 2]
        walks = sorted(walk for walk in walks if walk <= reverse(walk))
        sets, passes = [((), np.zeros(edges, int), 0)], np.array([uses([walk]) for walk in walks])
        for chosen, used, first in sets:
            for index in first + np.flatnonzero((passes[first:] + used).max(1) <= 2):
                sets.append(((*chosen, index), used + passes[index], index + 1))
        return [
            tuple(walks[index] for index in chosen)
            for chosen, used, _ in sets
            if used.all() and all((passes[index] == used).any() for index in chosen)
        ]

    def posterior(self):
        """The chance of each list of directed walks. A second pass spends its draws where the mass is."""
        rng, shares = np.random.default_rng(0), np.zeros(len(self.coverings))
        for _ in range(2):
            draws = 1 + (6000 * shares).astype(int)
            parts = [self._masses(*each, rng) for each in zip(self.coverings, draws, strict=True)]
            masses = np.array([sum(part.values()) for part in parts])
            shares = masses / masses.sum()
        return {walks: mass / masses.sum() for part in parts for walks, mass in part.items()}

    def _masses(self, covering, draws, rng):
        """Control points are drawn from the tie alone, and weighed by all else."""
        fits = [self.target.shapes.fitted(walk).stroke.controls for walk in covering]
        drawn = [fit + SLACK * rng.standard_normal((draws, *fit.shape)) for fit in fits]
        image = np.array([log_likelihood(list(map(Stroke, each)), self.image) for each in zip(*drawn, strict=True)])
        log_weights = (
            CALIBRATION.beta * image
            + sum(map(len, fits)) * (math.log(2 * math.pi * SLACK**2) + CALIBRATION.per_point)
            + len(covering) * CALIBRATION.per_stroke
            + CALIBRATION.junction_weight * self.table[entries(covering)].sum()
        )
        # A walk that is its own reverse has one direction.
        ways = [{reverse(walk): points[:, ::-1], walk: points} for walk, points in zip(covering, drawn, strict=True)]
        masses = Counter()
        for order in permutations(ways):
            for walks in product(*order):
                points = [way[walk] for way, walk in zip(order, walks, strict=True)]
                ends = [PEN_AT_REST, *(each[:, -1] for each in points)]
                log_prior = sum(log_link(end, each[:, 0]) + _GO_ON for end, each in zip(ends, points, strict=False))
                masses[walks] = np.exp(log_weights + log_prior / CALIBRATION.prior_temperature).mean()
        return masses


toy = cache(Toy)
