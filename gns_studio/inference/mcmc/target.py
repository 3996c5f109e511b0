"""The distribution that chains sample: the search's weights, over parses with their control points."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import NamedTuple, TypeAlias

from gns_studio.inference.graph import Graph, Walk
from gns_studio.inference.mcmc.rewrites import Covering, covering_of
from gns_studio.inference.mcmc.shapes import Placed, Shapes
from gns_studio.inference.odds import RETRACE, entries
from gns_studio.ink.geometry import Bitmap, Floats
from gns_studio.model.calibration import Calibration
from gns_studio.model.image import log_likelihood
from gns_studio.model.prior import MAX_STROKES, CanvasPrior, Type, stroke_log_priors

Strokes: TypeAlias = tuple[Placed, ...]


class Joint(NamedTuple):
    """The parts of a state's log joint, in nats."""

    prior: float
    image: float
    tie: float
    strokes: float
    points: float
    junctions: float


@dataclass(frozen=True, eq=False)
class State:
    strokes: Strokes
    walks: tuple[Walk, ...]
    covering: Covering
    log_priors: tuple[float, ...]
    """Each stroke's plain share of the log prior, with the choice to stop or go on after it."""
    joint: Joint


class Target:
    """It is zero unless the walks cover each edge once or twice, and none lies wholly under the others."""

    def __init__(
        self, prior: CanvasPrior, calibration: Calibration, image: Bitmap, graph: Graph, table: Floats
    ) -> None:
        """`table` holds the junction odds."""
        self.graph, self.shapes = graph, Shapes(graph, image, calibration.beta)
        self._prior, self._calibration, self._image, self._table = prior, calibration, image, table
        self._all_retraces = float(table[:, RETRACE].sum())
        self._walk = lru_cache(maxsize=2**16)(self._read_walk)
        self._covering = lru_cache(maxsize=2**13)(self._read_covering)

    def allows(self, covering: Covering) -> bool:
        """Given that it covers each edge once or twice, which every move preserves."""
        return self._covering(covering)[0]

    def log_odds(self, covering: Covering) -> float:
        """By the junction odds."""
        return self._covering(covering)[1]

    def score(self, proposals: Sequence[Strokes], parents: Sequence[State | None]) -> list[State]:
        """All in one batch. Strokes that open a proposal as they open its parent are not scored again."""
        known = [_shared_priors(strokes, parent) for strokes, parent in zip(proposals, parents, strict=True)]
        types = [tuple([placed.stroke for placed in strokes]) for strokes in proposals]
        rest = stroke_log_priors(self._prior, types, list(map(len, known)))
        return list(map(self._state, proposals, types, map(tuple.__add__, known, rest)))

    def _state(self, strokes: Strokes, concept: Type, log_priors: tuple[float, ...]) -> State:
        walks = tuple([placed.walk for placed in strokes])
        covering, sizes = covering_of(walks), [len(stroke.controls) for stroke in concept]
        fit = log_likelihood(concept, self._image)
        shared = self._calibration.terms(sum(log_priors), fit, self.log_odds(covering), sizes)
        return State(strokes, walks, covering, log_priors, Joint(tie=sum([each.tie for each in strokes]), **shared))

    def _read_covering(self, covering: Covering) -> tuple[bool, float]:
        masks, log_odds = zip(*map(self._walk, covering), strict=True)
        inked = shared = 0
        for mask in masks:
            inked, shared = inked | mask, shared | inked & mask
        return len(covering) <= MAX_STROKES and all(mask & ~shared for mask in masks), sum(
            log_odds
        ) - self._all_retraces

    def _read_walk(self, walk: Walk) -> tuple[int, float]:
        """Its edges as a bit mask, and its log odds as if each edge had been inked once before."""
        edges = {arc // 2 for arc in walk}
        retraces = self._table[[2 * edge + side for edge in edges for side in (0, 1)], RETRACE].sum()
        return sum(1 << edge for edge in edges), float(self._table[entries([walk])].sum() + retraces)


def _shared_priors(strokes: Strokes, parent: State | None) -> tuple[float, ...]:
    if parent is None:
        return ()
    pairs = zip(strokes[:-1], parent.strokes[:-1], strict=False)
    count = next((index for index, (new, old) in enumerate(pairs) if new is not old), None)
    return parent.log_priors[: min(len(strokes), len(parent.strokes)) - 1 if count is None else count]
