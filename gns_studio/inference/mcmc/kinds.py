"""The kinds of move, and of term in an acceptance ratio. Nothing slow is imported here."""

from enum import Enum
from typing import NamedTuple


class Move(Enum):
    """Records store a move by its place in this list, so new ones go at the end."""

    SPLIT = "split"
    MERGE = "merge"
    RECONNECT = "reconnect"
    ADD_RETRACE = "add_retrace"
    DROP_RETRACE = "drop_retrace"
    LOOP_START = "loop_start"
    REVERSE = "reverse"
    REORDER = "reorder"
    NUDGE = "nudge"
    JUMP = "jump"

    @property
    def inverse(self) -> "Move":
        """The kind of move that undoes this kind."""
        return _INVERSES.get(self, self)

    @property
    def restructures(self) -> bool:
        """Whether it changes how the ink is divided into strokes."""
        return self not in (Move.REVERSE, Move.REORDER, Move.NUDGE)

    @property
    def label(self) -> str:
        return self.value.replace("_", " ").capitalize()


MOVES = tuple(Move)
_INVERSES = {
    Move.SPLIT: Move.MERGE,
    Move.MERGE: Move.SPLIT,
    Move.ADD_RETRACE: Move.DROP_RETRACE,
    Move.DROP_RETRACE: Move.ADD_RETRACE,
}


class Ratio(NamedTuple):
    """The terms of a log acceptance ratio. The first six are the proposal's `Joint` less the state's."""

    prior: float
    image: float
    tie: float
    strokes: float
    points: float
    junctions: float
    choice: float
    """The log chance of choosing the move back, less that of this move."""
    shapes: float
    """The log density of drawing the control points that are given up, less that of those drawn."""
