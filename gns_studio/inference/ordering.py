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


def best_orders(
    prior: CanvasPrior, stroke_sets: Sequence[Sequence[Stroke]], count: int, beam: int
) -> Generator[None, None, list[list[Order]]]:
    """The `count` best orders of each set of strokes, best first. It yields after each stroke placed.

    At most `beam` sets of strokes drawn so far are kept. Of orders that differ only in strokes too short to
    count in a comparison, only the best is given.
    """
    searches = [_Search(strokes, count, beam) for strokes in stroke_sets]
    unfinished = searches
    while unfinished:
        # One pass through the networks serves all the searches.
        first_rows = _firsts([search.sets for search in unfinished])
        canvases = prior.look(np.concatenate([search.canvases() for search in unfinished]))
        stops = np.split(canvases.log_stop(), first_rows[1:])
        for search, own_stops in zip(unfinished, stops, strict=True):
            search.decide_to_stop(own_stops)
        going_on = [index for index, search in enumerate(unfinished) if not search.finished]
        unfinished = [unfinished[index] for index in going_on]
        if unfinished:
            _place_a_stroke(canvases, unfinished, first_rows[going_on])
        yield
    return [search.orders() for search in searches]


def _place_a_stroke(canvases: Canvases, searches: list["_Search"], first_rows: Ints) -> None:
    options = [search.options() for search in searches]
    shape_rows, strokes, state_rows, queries, starts = [], [], [], [], []
    first_states = _firsts([search.state_set for search in searches])
    for search, free, first_row, first_state in zip(searches, options, first_rows, first_states, strict=True):
        sets, moves = np.nonzero(free)
        shape_rows.append(first_row + sets)
        strokes += [search.moves[move] for move in moves]
        states, moves = np.nonzero(free[search.state_set])
        state_rows.append(first_row + search.state_set)
        queries.append(first_state + states)
        starts.append(search.starts[moves])
    last_ends = np.concatenate([search.ends[search.state_last] for search in searches])
    log_shapes = canvases.log_shape(np.concatenate(shape_rows), strokes)
    log_starts = canvases.log_start(
        np.concatenate(state_rows), last_ends, np.concatenate(queries), np.concatenate(starts)
    )
    own_shapes = np.split(log_shapes, _firsts(shape_rows)[1:])
    own_starts = np.split(log_starts, _firsts(queries)[1:])
    for search, shapes, start_scores in zip(searches, own_shapes, own_starts, strict=True):
        search.extend(shapes, start_scores)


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
        self.moves = [move for stroke in strokes for move in (stroke, stroke.reversed())]
        self.starts = np.array([move.controls[0] for move in self.moves])
        self.ends = np.array([*(move.controls[-1] for move in self.moves), PEN_AT_REST])
        self._keep(np.zeros(1, np.int64), np.full((1, 1), len(self.moves)), np.zeros(1), np.zeros(1, np.int64))

    def _keep(self, masks: Ints, programs: Ints, scores: Floats, looks: Ints) -> None:
        """Each program opens with the row of `ends` at which the pen rests."""
        self._programs, self._scores, self._looks = programs, scores, looks
        self.sets, set_of_program = np.unique(masks, return_inverse=True)
        states, self._state = np.unique(set_of_program * len(self.ends) + programs[:, -1], return_inverse=True)
        self.state_set, self.state_last = np.divmod(states, len(self.ends))

    @property
    def finished(self) -> bool:
        return self._programs.shape[1] > len(self._ink)

    def canvases(self) -> Floats:
        return np.tensordot(self._members(self.sets), self._ink, 1)

    def options(self) -> np.ndarray:
        """For each set and move, whether that stroke is still to be drawn."""
        return np.repeat(self._members(self.sets) == 0, 2, axis=1)

    def decide_to_stop(self, log_stop: Floats) -> None:
        if self._programs.shape[1] > 1:
            self._scores = self._scores + log_stop[self.state_set[self._state], int(self.finished)]

    def extend(self, log_shapes: Floats, log_starts: Floats) -> None:
        """Add each possible move to each program, given the scores of `options` by set and by state."""
        free = self.options()
        shapes = np.zeros(free.shape)
        shapes[free] = log_shapes
        if self._programs.shape[1] == 1:
            self._blank_scores = shapes.reshape(-1, 2).max(1)
        gains, free = shapes[self.state_set], free[self.state_set]
        gains[free] += log_starts

        parent, move = np.nonzero(free[self._state])
        scores = self._scores[parent] + gains[self._state[parent], move]
        masks = self.sets[self.state_set[self._state[parent]]] | 1 << move // 2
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

    def _members(self, masks: Ints) -> Ints:
        return masks[:, None] >> np.arange(len(self._ink)) & 1


def _firsts(parts: Sequence[np.ndarray]) -> Ints:
    """Where each part would begin if they were joined."""
    return np.cumsum([0, *map(len, parts[:-1])])


def _ranks(*keys: Ints) -> Ints:
    """For each row, how many earlier rows have the same keys."""
    order = np.lexsort(keys)
    positions = np.arange(len(order))
    opens_group = np.diff(np.array(keys)[:, order], prepend=0).any(0)
    ranks = np.empty(len(order), dtype=np.int64)
    ranks[order] = positions - np.maximum.accumulate(np.where(opens_group, positions, 0))
    return ranks
