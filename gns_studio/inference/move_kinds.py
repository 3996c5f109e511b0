"""The kinds of move, what a step takes and gives, and the settings of a run. Nothing slow is imported here."""

from dataclasses import dataclass
from enum import StrEnum
from typing import NamedTuple

from gns_studio.errors import InputError
from gns_studio.inference.graph import Walks
from gns_studio.model.joint import Terms
from gns_studio.settings import CHAINS, MAX_BETA, MAX_CHAINS, MAX_SEED, MIN_BETA, check_range


class Move(StrEnum):
    """Records store a move by its place in this list, so new ones go at the end."""

    REGROW = "regrow"
    SPLIT = "split"
    MERGE = "merge"
    REVERSE = "reverse"
    REORDER = "reorder"

    @property
    def inverse(self) -> "Move":
        """The kind of move that undoes this kind."""
        return {Move.SPLIT: Move.MERGE, Move.MERGE: Move.SPLIT}.get(self, self)


MOVES = tuple(Move)


class Ratio(NamedTuple):
    """The terms of a log acceptance ratio. The first three are the proposal's log joint less the state's."""

    prior: float
    image: float
    habit: float
    choice: float
    """The log chance of proposing the way back, less that of this proposal."""


EARLIER_MOVES = (
    *("split", "merge", "reconnect", "add_retrace", "drop_retrace"),
    *("loop_start", "reverse", "reorder", "nudge", "jump"),
)
EARLIER_RATIO = ("prior", "image", "tie", "strokes", "points", "junctions", "choice", "shapes")
"""Those of a run in a session of format 3 or earlier, which moved control points too."""


def label_of(move: str) -> str:
    return move.replace("_", " ").capitalize()


def restructures(move: str) -> bool:
    """Whether it can change how the ink is divided into strokes."""
    return move not in ("reverse", "reorder", "nudge")


class Proposal(NamedTuple):
    program: Walks
    log_forward: float = 0.0
    log_reverse: float = 0.0


class State(NamedTuple):
    program: Walks
    terms: Terms
    """Of its log joint."""


class Step(NamedTuple):
    move: Move
    proposal: State | None = None
    """None where the move was impossible, which counts as a rejection."""
    ratio: Ratio | None = None
    accepted: bool = False


@dataclass(frozen=True)
class ChainSettings:
    chains: int = CHAINS
    seed: int = 0
    beta: float | None = None
    """None for the calibration's own."""
    moves: frozenset[str] = frozenset(MOVES)
    plain: bool = False

    def __post_init__(self) -> None:
        check_range("The number of chains", self.chains, 1, MAX_CHAINS)
        check_range("The seed", self.seed, 0, MAX_SEED)
        if self.beta is not None:
            check_range("Beta", self.beta, MIN_BETA, MAX_BETA)
        if not self.moves:
            raise InputError("Choose at least one move.")
        for move in MOVES:
            if move in self.moves and move.inverse not in self.moves:
                raise InputError(f"The move {move.value} needs {move.inverse.value}, which undoes it. Use both.")
