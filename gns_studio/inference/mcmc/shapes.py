"""Control points for walks: a fit to the image, and a Gaussian round it."""

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from gns_studio.inference.graph import Graph, Walk, reverse
from gns_studio.inference.parse import SLACK
from gns_studio.inference.refine import hessian
from gns_studio.inference.search import PATH_TOLERANCE
from gns_studio.ink.geometry import Bitmap, Floats, Points
from gns_studio.ink.render import log_likelihood_gradient, stack
from gns_studio.ink.spline import Stroke, minimal_spline
from gns_studio.model.image import EPSILON, TAPS

_NEWTON_STEPS = 5


@dataclass(frozen=True, eq=False)
class Placed:
    """A directed walk with its control points."""

    walk: Walk
    stroke: Stroke
    tie: float
    """The target's term for straying from the walk's fit."""
    log_density: float
    """Of the control points, under the walk's Gaussian."""

    def reversed(self) -> "Placed":
        return Placed(reverse(self.walk), self.stroke.reversed(), self.tie, self.log_density)


@dataclass(frozen=True, eq=False)
class _Gaussian:
    """Over flattened control points, with a standard deviation along each column of `axes`."""

    mean: Floats
    axes: Floats
    widths: Floats

    @cached_property
    def log_peak(self) -> float:
        return -float(np.log(math.sqrt(2 * math.pi) * self.widths).sum())

    def scatter(self, rng: np.random.Generator) -> Floats:
        return self.axes.dot(self.widths * rng.standard_normal(len(self.widths)))


class Shapes:
    """A walk's Gaussian depends on the image, the walk and beta alone, so no history enters a proposal."""

    def __init__(self, graph: Graph, image: Bitmap, beta: float) -> None:
        self._graph, self._image, self._beta = graph, image, beta
        self._gaussians: dict[Walk, _Gaussian] = {}

    def fitted(self, walk: Walk) -> Placed:
        return self.place(walk, self._gaussian(walk).mean)

    def draw(self, walk: Walk, rng: np.random.Generator) -> Placed:
        gaussian = self._gaussian(walk)
        return self.place(walk, gaussian.mean + gaussian.scatter(rng))

    def nudge(self, placed: Placed, size: float, rng: np.random.Generator) -> Placed:
        """A step that leaves the walk's Gaussian unchanged (Crank-Nicolson). At size 1 it is a fresh draw.

        So the odds of the step back, over those of this one, are the old density over the new, as for a draw.
        """
        gaussian = self._gaussian(placed.walk)
        kept = math.sqrt(1 - size**2) * (placed.stroke.controls.ravel() - gaussian.mean)
        return self.place(placed.walk, gaussian.mean + kept + size * gaussian.scatter(rng))

    def place(self, walk: Walk, controls: Points) -> Placed:
        # Records keep single precision. Rounding here makes them exact, so that a run can go on from them.
        controls = controls.astype(np.float32).astype(np.float64).reshape(-1, 2)
        gaussian = self._gaussian(walk)
        away = controls.ravel() - gaussian.mean
        noise = away.dot(gaussian.axes) / gaussian.widths
        tie, log_density = -0.5 * float(away.dot(away)) / SLACK**2, gaussian.log_peak - 0.5 * float(noise.dot(noise))
        return Placed(walk, Stroke(controls), tie, log_density)

    def _gaussian(self, walk: Walk) -> _Gaussian:
        if walk not in self._gaussians:
            if walk <= reverse(walk):
                self._gaussians[walk] = self._fit(walk)
            else:
                other = self._gaussian(reverse(walk))
                rows = np.arange(len(other.mean)).reshape(-1, 2)[::-1].ravel()
                self._gaussians[walk] = _Gaussian(other.mean[rows], other.axes[rows], other.widths)
        return self._gaussians[walk]

    def _fit(self, walk: Walk) -> _Gaussian:
        """The rest of the skeleton is inked too, or the stroke would reach out for ink that is not its own."""
        stroke = minimal_spline(minimal_spline(self._graph.path(walk), PATH_TOLERANCE).curve)
        own = {arc // 2 for arc in walk}
        others = [edge for index, edge in enumerate(self._graph.edges) if index not in own]
        points, bounds = stack([stroke.curve, *others])
        curvatures, axes = np.linalg.eigh(hessian(stroke))
        variances = 1 / (self._beta * curvatures + 1 / SLACK**2)
        mean = stroke.controls.ravel()
        for _ in range(_NEWTON_STEPS):
            points[: bounds[1]] = stroke.basis @ mean.reshape(-1, 2)
            by_point = log_likelihood_gradient(points, bounds, self._image, TAPS, EPSILON)
            gradient = self._beta * (stroke.basis.T @ by_point[: bounds[1]]).ravel()
            mean = mean + axes @ (gradient @ axes * variances)
        return _Gaussian(mean, axes, np.sqrt(variances))
