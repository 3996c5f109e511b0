"""The posterior over the programs of one image. The search, the chains and edits all weigh a program here.

A program is an ordered list of directed walks on the image's skeleton. They ink each edge once or twice, and none lies
wholly under the others.
"""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache

import numpy as np

from gns_studio.core.geometry import Bitmap, Points
from gns_studio.core.spline import PATH_TOLERANCE, Stroke, minimal_spline
from gns_studio.inference.graph import Graph, Walk, Walks
from gns_studio.inference.move_kinds import MOVES
from gns_studio.inference.policy import Policy
from gns_studio.inference.refine import hessian
from gns_studio.inference.snap import covering, snap
from gns_studio.model.joint import Evidence, Terms
from gns_studio.model.likelihood import log_likelihood
from gns_studio.model.prior import MAX_STROKES, Type
from gns_studio.model.weights import Model

_SLACK = 1.5
"""How far, in pixels, a control point may wander where the image does not hold it, as along its own line."""
_REMEMBERED = 50_000
"""Programs. A long chain on a large drawing meets millions."""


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


class Posterior:
    moves = MOVES

    def __init__(self, model: Model, image: Bitmap, graph: Graph) -> None:
        self.model, self.calibration, self.image, self.graph = model, model.calibration, image, graph
        self.policy = Policy(model.proposal, graph, image)
        self._fits: dict[Walk, Fit] = {}
        self._known: dict[Walks, Evidence] = {}
        self._score = model.prior.scorer()
        self._undirected = lru_cache(_REMEMBERED)(lambda walk: min(walk, graph.reverse(walk)))
        self._log_likelihood = lru_cache(_REMEMBERED)(
            lambda parts: log_likelihood(self.strokes(parts), image, model.frame)
        )

    def log_joint(self, programs: Sequence[Walks]) -> list[Terms]:
        """The terms of each one's log joint with the image, with its control points integrated out."""
        return list(map(self.calibration.terms, self.evidence(programs)))

    def evidence(self, programs: Sequence[Walks]) -> list[Evidence]:
        """Those that are new are scored in one batch."""
        if len(self._known) > _REMEMBERED:
            self._fits, self._known, self._score = {}, {}, self.model.prior.scorer()
        new = {each: tuple([self.fit(walk).minimal for walk in each]) for each in programs if each not in self._known}
        for (program, concept), density in zip(new.items(), self._score(list(new.values())), strict=True):
            self._known[program] = Evidence(
                log_prior=density + self.log_volume(program),
                log_likelihood=self._log_likelihood(self.parts(program)),
                log_proposal=float(self.policy.log_probs(program).sum()),
                strokes=len(program),
                points=sum(len(stroke.controls) for stroke in concept),
            )
        return [self._known[program] for program in programs]

    def allows(self, program: Walks) -> bool:
        """Given that it inks each edge once or twice, as whatever is proposed does."""
        inked: set[int] = set()
        twice: set[int] = set()
        for edges in (inkers := [{arc // 2 for arc in walk} for walk in program]):
            twice |= inked & edges
            inked |= edges
        return len(program) <= MAX_STROKES and not any(edges <= twice for edges in inkers)

    def parts(self, program: Iterable[Walk]) -> Walks:
        """Its walks, without their order or direction."""
        return tuple(sorted(map(self._undirected, program)))

    def nearest(self, curves: Sequence[Points]) -> Walks:
        """The program that some strokes in the model's frame come closest to. It may have too many strokes."""
        return covering(self.graph, snap(self.graph, curves))

    def stroke(self, walk: Walk) -> Stroke:
        return self.fit(walk).path

    def strokes(self, program: Walks) -> Type:
        return tuple(map(self.stroke, program))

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
