"""Items in a line each: a row of figures for a character, and a few words for any item."""

from typing import Any, NamedTuple

from gns_studio.io.sessions.items import Character, as_name
from gns_studio.plot.words import counted, strokes_text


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


def contents_text(item: Any) -> str:
    """What a row of a session file's `items` holds."""
    if row := item.classification:
        return f"{counted(len({each.label for each in row.examples}), 'class')}, {counted(len(row.queries), 'query')}"
    if row := item.experiment:
        measurements = sum(bool(each.measurement) for each in row.results)
        charts = sum(not (each.measurement or each.table) for each in row.results)
        return f"{as_name(row.page)}: {counted(measurements, 'measurement')}, {counted(charts, 'chart')}"
    if row := item.samples:
        return f"{counted(len(row.traces), 'concept')} at temperature {row.traces[0].temperature:g}"
    row = item.character
    parts = [counted(len(row.parsed.parses), "parse") if row.parsed else "no parse"]
    if row.pinned:
        parts.append("a pinned parse")
    if row.drawing and row.drawing.paths:
        parts.append(f"{strokes_text(len(row.drawing.paths))} as drawn")
    if row.exemplars:
        parts.append(counted(len(row.exemplars.tokens), "exemplar"))
    if row.runs:
        parts.append(f"{counted(len(row.runs), 'run')} of chains")
    return ", ".join(parts) + (f": {as_name(row.error)}" if row.error else "")
