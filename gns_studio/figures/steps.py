"""Put a chain's step into words, and pick out what it changed."""

from typing import TYPE_CHECKING

from gns_studio.inference.mcmc.kinds import Move

if TYPE_CHECKING:
    from gns_studio.inference.mcmc.run import Record

_MOST_NAMED = 4


def describe(record: "Record") -> tuple[str, list[int], list[int]]:
    """The words, and the indices of the strokes that change, in the state and in the proposal."""
    before, proposal = record.before, record.proposal
    if record.move is None:
        return "The chain starts here", [], []
    if not proposal:
        return record.move.label, [], []
    if record.move is Move.REORDER:
        moved = max(before, key=lambda row: abs(before.index(row) - proposal.index(row)))
        old, new = before.index(moved), proposal.index(moved)
        return f"Reorder stroke {old + 1} to place {new + 1}", [old], [new]
    taken = [index for index, row in enumerate(before) if row not in proposal]
    made = [index for index, row in enumerate(proposal) if row not in before]
    if not record.move.restructures:
        return f"{record.move.label} stroke {taken[0] + 1}", taken, made
    return f"{record.move.label}, {_named(taken)} \N{RIGHTWARDS ARROW} {_named(made)}", taken, made


def _named(indices: list[int]) -> str:
    return "+".join(str(index + 1) for index in indices) if len(indices) <= _MOST_NAMED else f"{len(indices)} strokes"
