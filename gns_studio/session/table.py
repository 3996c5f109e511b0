"""One row of figures for each character, for finding the odd ones."""

from typing import NamedTuple

from gns_studio.session.items import Character


class Row(NamedTuple):
    """Of the pinned parse, or else the best. The figures are None until there is one."""

    name: str
    fit: float | None
    strokes: int | None
    log_prior: float | None
    ambiguity: float | None
    """The entropy of the posterior, in bits: 0 when one parse has all the weight."""
    pinned: bool
    error: str


def row_of(character: Character) -> Row:
    program, parsed = character.program, character.parsed
    if program is None or parsed is None:
        return Row(character.name, None, None, None, None, False, character.error)
    bits = parsed.result.ambiguity
    return Row(
        character.name, program.fit, len(program.strokes), program.log_prior, bits, character.pinned is not None, ""
    )
