"""The records of a run of chains, in columns: about 50 bytes a step."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from gns_studio.core.geometry import Floats, Ints
from gns_studio.core.parts import PartStroke
from gns_studio.core.spline import Stroke
from gns_studio.inference.graph import Walk
from gns_studio.inference.move_kinds import EARLIER_MOVES, EARLIER_RATIO, MOVES, Move, Ratio, State, Step


def step_type(terms: int) -> np.dtype[np.void]:
    return np.dtype(
        [
            ("move", np.int8),  # Its place in `Run.moves`, or -1 for a chain's start.
            ("accepted", np.bool_),
            ("ratio", np.float32, terms),
            ("first", np.uint32),  # The proposal is `count` rows of `members` from here; none if it was impossible.
            ("count", np.uint8),
            ("state", np.uint32),  # The step whose proposal the chain holds after this one.
            ("log_joint", np.float32),  # Of that state.
        ]
    )


STEP = step_type(len(Ratio._fields))
STROKE = np.dtype([("walk", np.uint32), ("first", np.uint32), ("count", np.uint8)])
"""A row of `walks`, and `count` rows of `controls` from `first`."""
_WARM_UP = 0.2
_GROWTH = 1.2


def warm_up_of(length: int) -> int:
    """The steps of a run that estimates leave out."""
    return int(_WARM_UP * length)


@dataclass(frozen=True, eq=False)
class Record:
    """One step of one chain. Strokes are rows of `Run.strokes`, so those that the move left alone are in both."""

    move: str | None
    """None at step 0, which is where the chain starts."""
    before: tuple[int, ...]
    proposal: tuple[int, ...]
    """Empty where the move was impossible."""
    ratio: dict[str, float] | None
    accepted: bool


@dataclass(frozen=True, eq=False)
class Run:
    """A stroke is stored once, however many states share it."""

    steps: NDArray[np.void]
    """`STEP`, indexed [step, chain]."""
    members: NDArray[np.uint32]
    """Rows of `strokes`."""
    strokes: NDArray[np.void]
    """`STROKE`."""
    controls: NDArray[np.float32]
    walks: tuple[Walk, ...]
    named: tuple[PartStroke, ...] = ()
    """A doodle's strokes are here, one for each row of `strokes`, and not in `controls`."""

    @property
    def is_earlier(self) -> bool:
        """It is from a session of format 3 or before. Its walks lie on a skeleton that was not kept."""
        return self.steps["ratio"].shape[-1] == len(EARLIER_RATIO)

    @property
    def moves(self) -> tuple[str, ...]:
        return EARLIER_MOVES if self.is_earlier else MOVES[: MOVES.index(Move.REVERSE) if self.named else None]

    @property
    def terms(self) -> tuple[str, ...]:
        """Of its acceptance ratios."""
        return EARLIER_RATIO if self.is_earlier else Ratio._fields

    @property
    def length(self) -> int:
        """Steps taken by each chain."""
        return len(self.steps) - 1

    @property
    def chains(self) -> int:
        return int(self.steps.shape[1])

    @property
    def warm_up(self) -> int:
        return warm_up_of(self.length)

    @property
    def nbytes(self) -> int:
        arrays = (self.steps, self.members, self.strokes, self.controls)
        return sum(array.nbytes for array in arrays) + 4 * sum(map(len, self.walks))

    def stroke_counts(self) -> Ints:
        """Of the state after each step, indexed [step, chain]. For a doodle, they are of its parts."""
        counts = self.steps["count"].astype(np.int64)
        if self.named:
            counts = np.take(
                [each.label.part + 1 for each in self.named], self.members[self.steps["first"] + counts - 1]
            )
        return np.take_along_axis(counts, self.steps["state"], 0)

    @property
    def counted(self) -> str:
        return "Parts" if self.named else "Strokes"

    def outcomes(self) -> Ints:
        """For each of `moves`, how often it was accepted, rejected and impossible."""
        steps = self.steps[1:].ravel()
        outcomes = np.where(steps["accepted"], 0, np.where(steps["count"] > 0, 1, 2))
        return np.bincount(3 * steps["move"].astype(int) + outcomes, minlength=3 * len(self.moves)).reshape(-1, 3)

    def outcome_shares(self) -> Floats:
        counts = self.outcomes()
        return counts / np.maximum(counts.sum(1, keepdims=True), 1)

    def accepted_steps(self, chain: int, moves: Iterable[str]) -> Ints:
        """Those that took the chain elsewhere. A regrowth may draw the same program again."""
        own = self.steps[:, chain]
        moved = own["accepted"] & own["ratio"].any(1)
        return np.flatnonzero(moved & np.isin(own["move"], list(map(self.moves.index, moves))))

    def record(self, step: int, chain: int) -> Record:
        row, proposal = self.steps[step, chain], self._proposal(step, chain)
        if step == 0:
            return Record(None, proposal, proposal, None, True)
        ratio = dict(zip(self.terms, row["ratio"].tolist(), strict=True)) if proposal else None
        return Record(self.moves[row["move"]], self.state(step - 1, chain), proposal, ratio, bool(row["accepted"]))

    def state(self, step: int, chain: int) -> tuple[int, ...]:
        """The strokes that the chain holds after this step."""
        return self._proposal(self.steps["state"][step, chain], chain)

    def stroke(self, row: int) -> Stroke:
        if self.named:
            return self.named[row]
        _, first, count = self.strokes[row].item()
        return Stroke(self.controls[first : first + count].astype(np.float64))

    def walk(self, row: int) -> Walk:
        return self.walks[self.strokes["walk"][row]]

    def _proposal(self, step: int, chain: int) -> tuple[int, ...]:
        first, count = int(self.steps["first"][step, chain]), int(self.steps["count"][step, chain])
        return tuple(self.members[first : first + count].tolist())


class Recorder:
    """It only appends, so a `Run` that it has handed out never changes, and another thread may read it."""

    def __init__(self, fit: Callable[[Walk], Stroke], states: Sequence[State], earlier: Run | None = None) -> None:
        """`states` are where the chains start, or where those of `earlier` stand. `fit` gives a walk's stroke."""
        self._fit = fit
        self._steps = _Column(earlier.steps if earlier else np.empty((0, len(states)), STEP))
        self._members = _Column(earlier.members if earlier else np.empty(0, np.uint32))
        self._strokes = _Column(earlier.strokes if earlier else np.empty(0, STROKE))
        self._controls = _Column(earlier.controls if earlier else np.empty((0, 2), np.float32))
        self._walks = {walk: row for row, walk in enumerate(earlier.walks if earlier else ())}
        self._named = list(earlier.named if earlier else ())
        self._standing = [(0, sum(state.terms)) for state in states]
        if earlier is None:
            self._steps.extend([[self._row(chain, -1, state, None, True) for chain, state in enumerate(states)]])
        else:
            self._standing = earlier.steps[-1][["state", "log_joint"]].tolist()

    def add(self, steps: Sequence[Step]) -> None:
        """One step of each chain."""
        rows = [self._row(chain, MOVES.index(step.move), *step[1:]) for chain, step in enumerate(steps)]
        self._steps.extend([rows])

    def run(self) -> Run:
        columns = (self._steps, self._members, self._strokes, self._controls)
        steps, members, strokes, controls = (column.values[: column.size] for column in columns)
        return Run(steps, members, strokes, controls, tuple(self._walks), tuple(self._named))

    def _row(
        self, chain: int, move: int, proposal: State | None, ratio: Ratio | None, accepted: bool
    ) -> tuple[object, ...]:
        first, walks = self._members.size, proposal.program if proposal else ()
        self._members.extend(list(map(self._stroke, walks)))
        if proposal and accepted:
            self._standing[chain] = self._steps.size, sum(proposal.terms)
        return (move, accepted, ratio or 0.0, first, len(walks), *self._standing[chain])

    def _stroke(self, walk: Walk) -> int:
        """Each walk has one, in the same row."""
        if walk not in self._walks:
            self._walks[walk], controls = len(self._walks), (stroke := self._fit(walk)).controls
            if isinstance(stroke, PartStroke):
                self._named.append(stroke)
                controls = controls[:0]
            self._strokes.extend([(self._walks[walk], self._controls.size, len(controls))])
            self._controls.extend(controls)
        return self._walks[walk]


class _Column:
    """An array that grows. It moves when it is full, so views of the old one stay good."""

    def __init__(self, values: np.ndarray) -> None:
        self.values, self.size = values, len(values)

    def extend(self, rows: Sequence[object] | np.ndarray) -> None:
        end = self.size + len(rows)
        if end > len(self.values):
            grown = np.empty((int(_GROWTH * end) + 1024, *self.values.shape[1:]), self.values.dtype)
            grown[: self.size] = self.values[: self.size]
            self.values = grown
        if end > self.size:
            self.values[self.size : end] = rows
        self.size = end
