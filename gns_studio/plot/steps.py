"""Put a chain's step into words, and pick out what it changed."""

import math
from dataclasses import dataclass, replace

from gns_studio.inference.mcmc.run import Record, Run
from gns_studio.inference.move_kinds import label_of, restructures
from gns_studio.plot.picture import Picture
from gns_studio.plot.scene import Scene
from gns_studio.plot.words import JOINT, NO_VALUE, adding_up, change_text, difference, folded, percent_text

TERMS = {
    **{
        name: (title, f"The change in this term of the log joint: {tip[0].lower()}{tip[1:]}")
        for name, (title, tip) in JOINT.items()
    },
    "choice": ("Move odds", "Log chance of proposing the way back, less that of this proposal"),
    "total": ("Log ratio", "The sum of the terms, in nats. The move is accepted with chance min(1, exp(log ratio))"),
}
"""The title and the meaning of each, by its name in files."""
_REASONS = {
    "prior": ("the prior finds it less likely", "the prior finds it likelier"),
    "image": ("it fits the ink worse", "it fits the ink better"),
    "habit": ("people draw it so less often", "people draw it so more often"),
    "choice": ("the way back would seldom be proposed", "the way back is easily proposed"),
}
"""What a term says against a proposal, and for it."""
_TRIED = {
    "regrow": "Draw the rest again",
    "split": "Split a stroke",
    "merge": "Join two strokes",
    "reverse": "Reverse a stroke",
    "reorder": "Move a stroke in the order",
}
_TRIED_ON_DOODLES = {"regrow": "Name its strokes again", "split": "Split a part", "merge": "Join two parts"}
_MOST_NAMED = 4


@dataclass(frozen=True, eq=False)
class ShownStep:
    """The strokes that the move leaves alone are faded."""

    before: Picture
    proposal: Picture | None
    """None at a chain's start, and where the move was impossible."""
    verdict: str
    """Empty without a proposal."""
    proposed: str
    why: str
    """What came of it, in a sentence."""
    terms: dict[str, str]
    """The value of each of `TERMS`."""


def shown_step(scene: Scene, run: Run, step: int, chain: int) -> ShownStep:
    record = run.record(step, chain)
    words, taken, made = _renaming(run, record) if run.named else describe(record)

    def side(rows: tuple[int, ...], changed: list[int], hollow: bool = False) -> Picture:
        faded = [index for index in range(len(rows)) if index not in changed] if taken else []
        return replace(scene.parse(tuple(map(run.stroke, rows))), faded=faded, hollow=hollow)

    if record.ratio is None:
        why = "That is impossible here, so the chain stays." * bool(step)
        return ShownStep(side(record.before, taken), None, "", words, why, dict.fromkeys(TERMS, NO_VALUE))
    ratio, verdict = folded(record.ratio), "accepted" if record.accepted else "rejected"
    why = (
        _why(ratio, record.accepted)
        if record.proposal != record.before
        else "It came out the same, so the chain stays."
    )
    terms = {name: change_text(value) for name, value in (adding_up(ratio) | {"total": sum(ratio.values())}).items()}
    return ShownStep(side(record.before, taken), side(record.proposal, made, hollow=True), verdict, words, why, terms)


def _why(ratio: dict[str, float], accepted: bool) -> str:
    """By the term that pulls hardest in the direction of the sum."""
    total = sum(ratio.values())
    reason = _REASONS[(max if total >= 0 else min)(ratio, key=ratio.__getitem__)][total >= 0]
    if total >= 0:
        return f"Accepted, chiefly because {reason}."
    chance = percent_text(math.exp(total))
    if accepted:
        return f"Accepted, on a chance of {chance}, although {reason}."
    return f"Rejected: its chance was {chance}, chiefly because {reason}."


def describe(record: Record) -> tuple[str, list[int], list[int]]:
    """The words, and the indices of the strokes that change, in the state and in the proposal."""
    before, proposal = record.before, record.proposal
    if record.move is None:
        return "The chain starts here", [], []
    if not proposal or proposal == before:
        return _TRIED.get(record.move, label_of(record.move)), [], []
    taken = [index for index, row in enumerate(before) if row not in proposal]
    made = [index for index, row in enumerate(proposal) if row not in before]
    if record.move == "reorder":
        moved = max(before, key=lambda row: abs(before.index(row) - proposal.index(row)))
        old, new = before.index(moved), proposal.index(moved)
        return f"Move stroke {old + 1} to place {new + 1}", [old], [new]
    if not taken:
        shifted = [index for index, row in enumerate(before) if row != proposal[index]]
        return "Draw the same strokes in another order", shifted, shifted
    if not restructures(record.move):
        return f"{label_of(record.move)} stroke {taken[0] + 1}", taken, made
    verb, into = {"split": ("Split", "into"), "merge": ("Join", "into")}.get(record.move, ("Redraw", "as"))
    return f"{verb} {_named(taken)} {into} {_named(made)}", taken, made


def _renaming(run: Run, record: Record) -> tuple[str, list[int], list[int]]:
    """As `describe`, for a doodle."""
    if not (record.move and record.proposal) or record.proposal == record.before:
        return _TRIED_ON_DOODLES.get(record.move or "", "The chain starts here"), [], []
    words, changed = difference(*([run.named[row].label for row in rows] for rows in (record.before, record.proposal)))
    return f"Read it again: {words}", changed, changed


def _named(indices: list[int]) -> str:
    if not 0 < len(indices) <= _MOST_NAMED:
        return f"{len(indices)} strokes"
    *others, last = (str(index + 1) for index in indices)
    return f"strokes {', '.join(others)} and {last}" if others else f"stroke {last}"
