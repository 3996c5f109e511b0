"""The distribution that chains sample: the search's weights, over parses with their control points."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache
from typing import NamedTuple, TypeAlias

from gns_studio.inference.graph import Graph, Walk
from gns_studio.inference.mcmc.rewrites import Covering, covering_of
from gns_studio.inference.mcmc.shapes import Placed, Shapes
from gns_studio.inference.odds import RETRACE, entries
from gns_studio.ink.geometry import Bitmap, Floats
from gns_studio.model.calibration import Calibration
from gns_studio.model.image import log_likelihood
from gns_studio.model.prior import CanvasPrior, stroke_log_priors
from gns_studio.model.tracer import MAX_STROKES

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
    log_priors: tuple[float, ...]
    """Each stroke's plain share of the log prior, with the choice to stop or go on after it."""
    joint: Joint

    @cached_property
    def walks(self) -> tuple[Walk, ...]:
        return tuple(placed.walk for placed in self.strokes)

    @cached_property
    def covering(self) -> Covering:
        return covering_of(self.walks)


class Target:
    """It is zero unless the walks cover each edge once or twice, and none lies wholly under the others."""

    def __init__(
        self, prior: CanvasPrior, calibration: Calibration, image: Bitmap, graph: Graph, table: Floats
    ) -> None:
        """`table` holds the junction odds."""
        self.graph, self.shapes = graph, Shapes(graph, image, calibration.beta)
        self._prior, self._calibration, self._image, self._table = prior, calibration, image, table
        self._walk = lru_cache(maxsize=2**16)(self._read_walk)

    def allows(self, covering: Covering) -> bool:
        """Given that it covers each edge once or twice, which every move preserves."""
        masks = [self._walk(walk)[0] for walk in covering]
        inked = shared = 0
        for mask in masks:
            inked, shared = inked | mask, shared | inked & mask
        return len(covering) <= MAX_STROKES and all(mask & ~shared for mask in masks)

    def log_odds(self, covering: Covering) -> float:
        """By the junction odds."""
        return sum(self._walk(walk)[1] for walk in covering) - self._all_retraces

    def score(self, proposals: Sequence[Strokes], parents: Sequence[State | None]) -> list[State]:
        """All in one batch. Strokes that open a proposal as they open its parent are not scored again."""
        known = [_shared_priors(strokes, parent) for strokes, parent in zip(proposals, parents, strict=True)]
        types = [tuple(placed.stroke for placed in strokes) for strokes in proposals]
        rest = stroke_log_priors(self._prior, types, list(map(len, known)))
        return [self._state(*each) for each in zip(proposals, map(tuple.__add__, known, rest), strict=True)]

    def _state(self, strokes: Strokes, log_priors: tuple[float, ...]) -> State:
        shared = self._calibration.terms(
            sum(log_priors),
            log_likelihood([placed.stroke for placed in strokes], self._image),
            self.log_odds(tuple(placed.walk for placed in strokes)),
            [len(placed.stroke.controls) for placed in strokes],
        )
        return State(strokes, log_priors, Joint(tie=sum(placed.tie for placed in strokes), **shared))

    def _read_walk(self, walk: Walk) -> tuple[int, float]:
        """Its edges as a bit mask, and its log odds as if each edge had been inked once before."""
        edges = {arc // 2 for arc in walk}
        retraces = self._table[[2 * edge + side for edge in edges for side in (0, 1)], RETRACE].sum()
        return sum(1 << edge for edge in edges), float(self._table[entries([walk])].sum() + retraces)

    @cached_property
    def _all_retraces(self) -> float:
        return float(self._table[:, RETRACE].sum())


def _shared_priors(strokes: Strokes, parent: State | None) -> tuple[float, ...]:
    if parent is None:
        return ()
    pairs = zip(strokes[:-1], parent.strokes[:-1], strict=False)
    count = next((index for index, (new, old) in enumerate(pairs) if new is not old), None)
    return parent.log_priors[: min(len(strokes), len(parent.strokes)) - 1 if count is None else count]
