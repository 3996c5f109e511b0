"""The best orders and directions for a set of strokes.

The prior sees the set of earlier strokes and where the last one ended, and nothing else. So dynamic programming
over (set, last stroke, direction) finds the best of k! 2^k programs from k 2^k stroke scores.
"""

from collections.abc import Generator, Sequence
from dataclasses import dataclass

import numpy as np

from gns_studio.inference.agreement import counted
from gns_studio.ink.geometry import Floats, Ints
from gns_studio.ink.spline import Stroke
from gns_studio.model.canvas import PEN_AT_REST, stroke_ink
from gns_studio.model.prior import Canvases, CanvasPrior

EXACT_BEAM = 20
"""Six strokes make at most this many sets of one size, so with this beam their search is exact."""


@dataclass(frozen=True)
class Order:
    steps: tuple[tuple[int, bool], ...]
    """The index of each stroke in turn, and whether it is drawn backwards."""
    log_prior: float

    def arranged(self, strokes: Sequence[Stroke]) -> tuple[Stroke, ...]:
        return tuple(strokes[index].reversed() if back else strokes[index] for index, back in self.steps)


def best_orders(
    prior: CanvasPrior, strokes: Sequence[Stroke], count: int, beam: int
) -> Generator[None, None, list[Order]]:
    """The `count` best orders, best first. It yields after each stroke placed.

    At most `beam` sets of strokes drawn so far are kept. Of orders that differ only in strokes too short to
    count in a comparison, only the best is given.
    """
    search = _Search(strokes, count, beam)
    canvases = prior.look(search.canvases())
    for placed in range(1, len(strokes) + 1):
        search.place_a_stroke(canvases)
        canvases = prior.look(search.canvases())
        search.add_to_each_set(canvases.log_stop()[:, int(placed == len(strokes))])
        yield
    return search.orders()


class _Search:
    """Partial programs of equal length for one set of strokes.

    Move 2i draws stroke i forwards and 2i + 1 backwards. A set is a bit mask of the strokes drawn, and a
    state is a set with its last move.
    """

    def __init__(self, strokes: Sequence[Stroke], count: int, beam: int) -> None:
        self._count, self._beam = count, beam
        self._ink = np.array([stroke_ink(stroke) for stroke in strokes])
        self._counted = np.repeat(counted([stroke.curve for stroke in strokes]), 2)
        self._blank_scores = np.zeros(len(strokes))
        self._moves = [move for stroke in strokes for move in (stroke, stroke.reversed())]
        self._starts = np.array([move.controls[0] for move in self._moves])
        self._ends = np.array([*(move.controls[-1] for move in self._moves), PEN_AT_REST])
        self._keep(np.zeros(1, np.int64), np.full((1, 1), len(self._moves)), np.zeros(1), np.zeros(1, np.int64))

    def _keep(self, masks: Ints, programs: Ints, scores: Floats, looks: Ints) -> None:
        """Each program opens with the row of `ends` at which the pen rests."""
        self._programs, self._scores, self._looks = programs, scores, looks
        self._sets, set_of_program = np.unique(masks, return_inverse=True)
        states, self._state = np.unique(set_of_program * len(self._ends) + programs[:, -1], return_inverse=True)
        self._state_set, self._state_last = np.divmod(states, len(self._ends))

    def canvases(self) -> Floats:
        return np.tensordot(self._members(self._sets), self._ink, 1)

    def add_to_each_set(self, scores: Floats) -> None:
        self._scores = self._scores + scores[self._state_set[self._state]]

    def place_a_stroke(self, canvases: Canvases) -> None:
        """Extend each program by each move that is left, and keep the best."""
        gains = self._gains(canvases)
        parent, move = np.nonzero(np.isfinite(gains)[self._state])
        scores = self._scores[parent] + gains[self._state[parent], move]
        masks = self._sets[self._state_set[self._state[parent]]] | 1 << move // 2
        # A number for the sequence of strokes that count. It may wrap round, as a hash does.
        looks = np.where(self._counted[move], self._looks[parent] * 1_000_003 + move + 1, self._looks[parent])

        kept = np.argsort(-scores, kind="stable")
        kept = kept[_ranks(masks[kept], move[kept], looks[kept]) == 0]
        kept = kept[_ranks(masks[kept], move[kept]) < self._count]
        # Sets are compared by what they gain over a blank canvas, or the cheap strokes would always go first.
        leaders = kept[_ranks(masks[kept]) == 0]
        promise = scores[leaders] - self._members(masks[leaders]) @ self._blank_scores
        kept = kept[np.isin(masks[kept], masks[leaders[np.argsort(-promise)[: self._beam]]])]
        programs = np.column_stack([self._programs[parent[kept]], move[kept]])
        self._keep(masks[kept], programs, scores[kept], looks[kept])

    def orders(self) -> list[Order]:
        best = np.argsort(-self._scores, kind="stable")
        best = best[_ranks(self._looks[best]) == 0][: self._count]
        return [
            Order(
                tuple((move // 2, bool(move % 2)) for move in self._programs[row, 1:].tolist()),
                float(self._scores[row]),
            )
            for row in best
        ]

    def _gains(self, canvases: Canvases) -> Floats:
        """The log density of each move from each state, or minus infinity where its stroke is already drawn."""
        free = np.repeat(self._members(self._sets) == 0, 2, axis=1)
        shapes = np.full(free.shape, -np.inf)
        sets, moves = np.nonzero(free)
        shapes[free] = canvases.log_shape(sets, [self._moves[move] for move in moves])
        if self._sets[0] == 0:
            self._blank_scores = shapes.reshape(-1, 2).max(1)
        gains = shapes[self._state_set]
        states, moves = np.nonzero(free[self._state_set])
        gains[states, moves] += canvases.log_start(
            self._state_set, self._ends[self._state_last], states, self._starts[moves]
        )
        return gains

    def _members(self, masks: Ints) -> Ints:
        return masks[:, None] >> np.arange(len(self._ink)) & 1


def _ranks(*keys: Ints) -> Ints:
    """For each row, how many earlier rows have the same keys."""
    order = np.lexsort(keys)
    positions = np.arange(len(order))
    opens_group = np.diff(np.array(keys)[:, order], prepend=0).any(0)
    ranks = np.empty(len(order), dtype=np.int64)
    ranks[order] = positions - np.maximum.accumulate(np.where(opens_group, positions, 0))
    return ranks
