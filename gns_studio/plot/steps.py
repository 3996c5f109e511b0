"""Put a chain's step into words, and pick out what it changed."""

import math
from dataclasses import dataclass, replace

from gns_studio.inference.mcmc.run import Record, Run
from gns_studio.inference.move_kinds import label_of, restructures
from gns_studio.plot.picture import Picture
from gns_studio.plot.scene import Scene
from gns_studio.plot.words import JOINT, NO_VALUE, adding_up, change_text, difference, percent_text

TERMS = {
    **{
        name: (title, f"The change in this term of the log joint: {tip[0].lower()}{tip[1:]}")
        for name, (title, tip) in JOINT.items()
    },
    "choice": ("Move odds", "Log chance of proposing the way back, less that of this proposal"),
    "tie": ("Walk fit", "The change in how far the control points stray from their walks' fits"),
    "shapes": ("Draws", "Log density of drawing the control points that are given up, less that of those drawn"),
    "total": ("Log ratio", "The sum of the terms, in nats. The move is accepted with chance min(1, exp(log ratio))"),
}
"""The title and the meaning of each, by its name in files. Only sessions up to format 3 have "tie" and "shapes"."""
_MOST_NAMED = 4


@dataclass(frozen=True, eq=False)
class ShownStep:
    """The strokes that the move leaves alone are faded."""

    before: Picture
    proposal: Picture | None
    """None at a chain's start, and where the move was impossible."""
    verdict: str
    """Empty without a proposal."""
    headline: str
    terms: dict[str, str]
    """The value of each of `TERMS` that the run has."""


def shown_step(scene: Scene, run: Run, step: int, chain: int) -> ShownStep:
    record = run.record(step, chain)
    words, taken, made = _renaming(run, record) if run.named else describe(record)

    def side(rows: tuple[int, ...], changed: list[int], hollow: bool = False) -> Picture:
        faded = [index for index in range(len(rows)) if index not in changed] if taken else []
        return replace(scene.parse(tuple(map(run.stroke, rows))), faded=faded, hollow=hollow)

    if record.ratio is None:
        headline = words if step == 0 else f"{words}: impossible, so rejected"
        return ShownStep(side(record.before, taken), None, "", headline, dict.fromkeys((*run.terms, "total"), NO_VALUE))
    verdict, total = "accepted" if record.accepted else "rejected", sum(record.ratio.values())
    headline = f"{words}: {verdict} (chance {percent_text(math.exp(min(total, 0)))})"
    terms = {name: change_text(value) for name, value in (adding_up(record.ratio) | {"total": total}).items()}
    return ShownStep(side(record.before, taken), side(record.proposal, made, hollow=True), verdict, headline, terms)


def describe(record: Record) -> tuple[str, list[int], list[int]]:
    """The words, and the indices of the strokes that change, in the state and in the proposal."""
    before, proposal = record.before, record.proposal
    if record.move is None:
        return "The chain starts here", [], []
    label = label_of(record.move)
    if not proposal or proposal == before:
        return label + ", to the same program" * bool(proposal), [], []
    taken = [index for index, row in enumerate(before) if row not in proposal]
    made = [index for index, row in enumerate(proposal) if row not in before]
    if record.move == "reorder":
        moved = max(before, key=lambda row: abs(before.index(row) - proposal.index(row)))
        old, new = before.index(moved), proposal.index(moved)
        return f"Reorder stroke {old + 1} to place {new + 1}", [old], [new]
    if not taken:
        shifted = [index for index, row in enumerate(before) if row != proposal[index]]
        return f"{label}, to another order", shifted, shifted
    if not restructures(record.move):
        return f"{label} stroke {taken[0] + 1}", taken, made
    return f"{label}, {_named(taken)} \N{RIGHTWARDS ARROW} {_named(made)}", taken, made


def _renaming(run: Run, record: Record) -> tuple[str, list[int], list[int]]:
    """As `describe`, for a doodle."""
    if not (record.move and record.proposal) or record.proposal == record.before:
        return describe(record)
    words, changed = difference(*([run.named[row].label for row in rows] for rows in (record.before, record.proposal)))
    return f"{label_of(record.move)}, {words}", changed, changed


def _named(indices: list[int]) -> str:
    return "+".join(str(index + 1) for index in indices) if len(indices) <= _MOST_NAMED else f"{len(indices)} strokes"
