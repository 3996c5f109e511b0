"""The kinds of move, and of term in an acceptance ratio. Nothing slow is imported here."""

from enum import StrEnum
from typing import NamedTuple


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
