"""From an image to scored programs: propose walks, fit them, and order them."""

from collections.abc import Generator, Sequence
from dataclasses import dataclass
from typing import TypeVar

import numpy as np

from gns_studio.errors import InputError
from gns_studio.inference.agreement import overlap
from gns_studio.inference.graph import reverse
from gns_studio.inference.odds import odds_table
from gns_studio.inference.ordering import EXACT_BEAM, Order, best_orders
from gns_studio.inference.parse import Program
from gns_studio.inference.refine import hessian, refine
from gns_studio.inference.skeleton import skeleton_graph
from gns_studio.inference.walks import Segmentation, segmentations
from gns_studio.ink.geometry import Bitmap, Floats
from gns_studio.ink.render import bitmap
from gns_studio.ink.spline import Stroke, minimal_spline, type_of
from gns_studio.model.image import log_likelihood
from gns_studio.model.prior import MAX_STROKES
from gns_studio.model.weights import Model

_SEGMENTATIONS = 10
_ALWAYS = 4
"""This many segmentations are kept however poor their odds, so that a simple character has alternatives."""
_WITHIN = 7.0
"""The others are kept if their log odds are this close to the best."""
PATH_TOLERANCE = 0.3
"""In px². The pen's path is fitted more finely than a minimal spline, which cannot follow the ink closely."""
_EXACT_STROKES = 6
_BEAM_BUDGET = 400
"""Past the exact search, the beam is this over the square of the stroke count, which keeps the cost level."""

_Result = TypeVar("_Result")


class Search:
    """The candidates for one image. Its generators yield None every few tens of milliseconds."""

    def __init__(self, model: Model, image: Bitmap, count: int, rng: np.random.Generator) -> None:
        """`count` is the number of parses that will be asked for."""
        self._model, self._image, self._count = model, image, count
        graph = skeleton_graph(image)
        found = segmentations(graph, odds_table(model.junctions, graph, image), max(_SEGMENTATIONS, count), rng)
        self._segmentations = [
            segmentation
            for rank, segmentation in enumerate(found)
            if (rank < max(_ALWAYS, count - 1) or segmentation.log_odds > found[0].log_odds - _WITHIN)
            and len(segmentation.walks) <= MAX_STROKES
        ]
        if not self._segmentations:
            check_strokes(len(found[0].walks))
        walks = {walk for segmentation in self._segmentations for walk in segmentation.walks}
        self._fits = {walk: minimal_spline(graph.path(walk), PATH_TOLERANCE) for walk in walks}

    def draft(self) -> Generator[None, None, list[Program]]:
        """Something to show at once: the likeliest segmentation, unrefined, ordered with a narrow beam."""
        first = self._segmentations[0]
        fitted = Fitted.of(first, [self._fits[walk] for walk in first.walks], self._image)
        orders = yield from best_orders(self._model.prior, fitted.concept, self._count, beam=2)
        return [fitted.program(order) for order in orders]

    def refined(self) -> Generator[None, None, list[Program]]:
        """The best orders of every segmentation, each fitted to the image."""
        programs = []
        for segmentation in self._segmentations:
            strokes = refine([self._fits[walk] for walk in segmentation.walks], self._image)
            fitted = Fitted.of(segmentation, strokes, self._image)
            beam = beam_for(len(strokes))
            orders = yield from best_orders(self._model.prior, fitted.concept, max(self._count, 5), beam)
            programs += [fitted.program(order) for order in orders]
        return programs


def beam_for(strokes: int) -> int:
    return EXACT_BEAM if strokes <= _EXACT_STROKES else max(_BEAM_BUDGET // strokes**2, 1)


def check_strokes(count: int) -> None:
    if count > MAX_STROKES:
        raise InputError(
            f"This is too dense to be one character: it would take more than {MAX_STROKES} strokes. "
            "Try fewer strokes, or one character at a time."
        )


def finish(steps: Generator[None, None, _Result]) -> _Result:
    """Run a generator to its end, for its result."""
    while True:
        try:
            next(steps)
        except StopIteration as end:
            return end.value


@dataclass(frozen=True, eq=False)
class Fitted:
    """Strokes with the scores that depend on neither their order nor their direction."""

    segmentation: Segmentation
    strokes: Sequence[Stroke]
    concept: Sequence[Stroke]
    log_likelihood: float
    curvatures: Floats
    fit: float

    @classmethod
    def of(cls, segmentation: Segmentation, strokes: Sequence[Stroke], image: Bitmap) -> "Fitted":
        concept = type_of(strokes)
        held: Floats = np.concatenate([np.linalg.eigvalsh(hessian(stroke)) for stroke in concept])
        fit = overlap(bitmap([stroke.curve for stroke in strokes]), image)
        return cls(segmentation, strokes, concept, log_likelihood(strokes, image), held, fit)

    def program(self, order: Order) -> Program:
        walks = self.segmentation.walks
        return Program(
            strokes=order.arranged(self.strokes),
            concept=order.arranged(self.concept),
            walks=tuple(reverse(walks[index]) if back else walks[index] for index, back in order.steps),
            log_prior=order.log_prior,
            log_likelihood=self.log_likelihood,
            log_odds=self.segmentation.log_odds,
            curvatures=self.curvatures,
            fit=self.fit,
        )
