"""The posterior over the programs of one image. The search, the chains and edits all weigh a program here.

A program is an ordered list of directed walks on the image's skeleton. They ink each edge once or twice, and none lies
wholly under the others.
"""

import math
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache
from operator import itemgetter
from typing import Any, TypeAlias

import numpy as np

from gns_studio.inference.graph import Graph, Walk, Walks
from gns_studio.inference.policy import Policy
from gns_studio.inference.refine import hessian
from gns_studio.inference.snap import covering, snap
from gns_studio.ink.geometry import Bitmap, Floats, Points
from gns_studio.ink.spline import PATH_TOLERANCE, Stroke, minimal_spline
from gns_studio.model.calibration import Calibration, Evidence, Terms
from gns_studio.model.canvas import CELLS, PEN_AT_REST, stroke_ink
from gns_studio.model.image import log_likelihood
from gns_studio.model.prior import MAX_STROKES, Type
from gns_studio.model.weights import Model

_SLACK = 1.5
"""How far, in pixels, a control point may wander where the image does not hold it, as along its own line."""
_REMEMBERED = 50_000
"""Programs. A long chain on a large character meets millions."""

_Turn: TypeAlias = tuple[Walks, Walk, Walk]
"""All that the prior knows as it draws a walk: the parts before it, the last of those as it was drawn, and the walk."""


@dataclass(frozen=True, eq=False)
class Fit:
    """The splines of one walk."""

    path: Stroke
    """It follows the skeleton closely, and is what the image is scored by."""
    minimal: Stroke
    """What the prior scores, as it does for any drawing."""

    @cached_property
    def log_volume(self) -> float:
        """Laplace's approximation: the room that the image leaves the control points. It makes a density a mass."""
        precision = hessian(self.minimal) + np.eye(self.minimal.controls.size) / _SLACK**2
        return 0.5 * (len(precision) * math.log(2 * math.pi) - float(np.linalg.slogdet(precision)[1]))

    @cached_property
    def ink(self) -> Floats:
        return stroke_ink(self.minimal)


class Posterior:
    def __init__(self, model: Model, calibration: Calibration, image: Bitmap, graph: Graph) -> None:
        self.calibration, self.image, self.graph = calibration, image, graph
        self.policy, self._prior = Policy(model.proposal, graph, image), model.prior
        self._fits: dict[Walk, Fit] = {}
        self._known: dict[Walks, Evidence] = {}
        self._log_drawn: dict[_Turn, float] = {}
        self._log_stop: dict[Walks, list[float]] = {}
        self._undirected = lru_cache(_REMEMBERED)(lambda walk: min(walk, graph.reverse(walk)))
        self._log_likelihood = lru_cache(_REMEMBERED)(lambda parts: log_likelihood(self.strokes(parts), image))

    def log_joint(self, programs: Sequence[Walks]) -> list[Terms]:
        """The terms of each one's log joint with the image, with its control points integrated out."""
        return list(map(self.calibration.terms, self.evidence(programs)))

    def evidence(self, programs: Sequence[Walks]) -> list[Evidence]:
        """Those that are new are scored in one batch."""
        if len(self._known) > _REMEMBERED:
            for cache in (self._fits, self._known, self._log_drawn, self._log_stop):
                cache.clear()
        new = {program: self._turns(program) for program in programs if program not in self._known}
        self._ask_the_prior([turn for turns in new.values() for turn in turns], map(self.parts, new))
        for program, turns in new.items():
            fits, parts = list(map(self.fit, program)), self.parts(program)
            flags = sum(self._log_stop[before][False] for before, _, _ in turns[1:]) + self._log_stop[parts][True]
            self._known[program] = Evidence(
                log_prior=sum(map(self._log_drawn.__getitem__, turns)) + flags + self.log_volume(program),
                log_likelihood=self._log_likelihood(parts),
                log_proposal=float(self.policy.log_probs(program).sum()),
                strokes=len(program),
                points=sum(len(fit.minimal.controls) for fit in fits),
            )
        return [self._known[program] for program in programs]

    def allows(self, program: Walks) -> bool:
        """Given that it inks each edge once or twice, as whatever is proposed does."""
        edges = [{arc // 2 for arc in walk} for walk in program]
        inkers = Counter(edge for own in edges for edge in own)
        return len(program) <= MAX_STROKES and all(any(inkers[edge] == 1 for edge in own) for own in edges)

    def parts(self, program: Iterable[Walk]) -> Walks:
        """Its walks, without their order or direction."""
        return tuple(sorted(map(self._undirected, program)))

    def nearest(self, curves: Sequence[Points]) -> Walks:
        """The program that some strokes in the model's frame come closest to. It may have too many strokes."""
        return covering(self.graph, snap(self.graph, curves))

    def strokes(self, program: Walks) -> Type:
        return tuple([self.fit(walk).path for walk in program])

    def log_volume(self, program: Walks) -> float:
        return sum(self.fit(self._undirected(walk)).log_volume for walk in program)

    def fit(self, walk: Walk) -> Fit:
        if walk not in self._fits:
            if walk == (forwards := self._undirected(walk)):
                path = minimal_spline(self.graph.path(walk), PATH_TOLERANCE)
                self._fits[walk] = Fit(path, minimal_spline(path.curve))
            else:
                self._fits[walk] = Fit(self.fit(forwards).path.reversed(), self.fit(forwards).minimal.reversed())
        return self._fits[walk]

    def _turns(self, program: Walks) -> list[_Turn]:
        return [
            (self.parts(program[:index]), program[index - 1] if index else (), walk)
            for index, walk in enumerate(program)
        ]

    def _ask_the_prior(self, turns: Iterable[_Turn], wholes: Iterable[Walks]) -> None:
        """Its only memory is the canvas and the pen's place, so programs share most of their scores."""
        asked = [turn for turn in dict.fromkeys(turns) if turn not in self._log_drawn]
        canvases, pens, shapes = (_numbered(key(turn) for turn in asked) for key in (_canvas, _pen, _shape))
        finished = [parts for parts in dict.fromkeys(wholes) if parts not in self._log_stop]
        if not (every := [*canvases, *finished]):
            return
        blank = np.zeros((CELLS, CELLS))
        seen = self._prior.look(
            np.array([sum((self.fit(walk).ink for walk in each), blank) for each in every]), len(finished)
        )
        self._log_stop.update(zip(every, seen.log_stop().tolist(), strict=True))
        if not asked:
            return
        ends = np.array([self.fit(last).minimal.controls[-1] if last else PEN_AT_REST for _, last in pens])
        log_starts = seen.log_start(
            np.array([canvases[before] for before, _ in pens]),
            ends,
            np.array([pens[_pen(turn)] for turn in asked]),
            np.array([self.fit(walk).minimal.controls[0] for *_, walk in asked]),
        )
        log_shapes = seen.log_shape(
            np.array([canvases[before] for before, _ in shapes]), [self.fit(walk).minimal for _, walk in shapes]
        )
        totals = log_starts + log_shapes[[shapes[_shape(turn)] for turn in asked]]
        self._log_drawn.update(zip(asked, totals.tolist(), strict=True))


_canvas, _pen, _shape = itemgetter(0), itemgetter(0, 1), itemgetter(0, 2)
"""What each of the prior's networks depends on, of a turn."""


def _numbered(keys: Iterable[Any]) -> dict[Any, int]:
    return {key: number for number, key in enumerate(dict.fromkeys(keys))}
