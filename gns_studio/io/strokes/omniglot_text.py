"""Omniglot's stroke files: `START`, then `x,y,milliseconds` lines with y up, and `BREAK` after each stroke.

The format has no room for a field, so what the model made is marked by times of -0, which other programs read as 0:
at the start of each stroke, and throughout one that is a concept's spline.
"""

from dataclasses import replace

import numpy as np

from gns_studio.core.framing import placed
from gns_studio.core.geometry import Drawing, Floats
from gns_studio.core.spline import spline_of
from gns_studio.errors import InputError
from gns_studio.io.strokes.checks import check_counts, checked_drawing

_QUOTED = 40
"""Characters of a bad line that its error shows."""
_SPREADSHEET = str.maketrans(";\t", ",,", '"')
"""A spreadsheet may part the cells with these, or quote them. It also pads START and BREAK with empty ones."""


def read_omniglot_text(text: str) -> Drawing:
    rows = (line.strip(", ") for line in text.translate(_SPREADSHEET).splitlines())
    lines = ((number, row) for number, row in enumerate(rows, 1) if row)
    if next(lines, (0, ""))[1].upper() != "START":
        raise InputError("Omniglot text must begin with a line that says START.")
    tables: list[Floats] = []
    stroke = []
    for count, (number, line) in enumerate(lines):
        check_counts(len(tables), count - len(tables))
        if line.upper() != "BREAK":
            stroke.append(_point(number, line))
        elif stroke:
            tables.append(np.array(stroke))
            stroke = []
    if stroke:
        raise InputError("The last stroke has no BREAK after it, so the text may have been cut short.")
    drawing = checked_drawing([table[:, :2] * (1, -1) for table in tables], [table[:, 2] for table in tables])
    marks = [np.signbit(table[:, 2]) for table in tables]
    if drawing.times or not all(each[0] for each in marks):
        return drawing

    drawing = placed(replace(drawing, in_frame=True))
    exact = all(map(np.all, marks))
    return replace(drawing, controls=tuple(spline_of(path).controls for path in drawing.paths if exact))


def omniglot_text(drawing: Drawing) -> str:
    """The text of a stroke file. Times are 0 where they are not known."""
    lines = ["START"]
    for index, path in enumerate(drawing.paths):
        times = drawing.times[index] if drawing.times else np.zeros(len(path))
        table = np.column_stack([path * (1, -1), times]) + 0.0  # Adding 0 turns -0 into 0.
        if drawing.in_frame:
            table[: len(path) if drawing.controls else 1, 2] = -0.0
        lines += [",".join(repr(number).removesuffix(".0") for number in row) for row in table.tolist()]
        lines.append("BREAK")
    return "\n".join(lines) + "\n"


def _point(number: int, line: str) -> tuple[float, float, float]:
    try:
        x, y, time = line.split(",")
        return float(x), float(y), float(time)
    except ValueError as error:
        raise InputError(f"Line {number} should be x,y,milliseconds or BREAK, but is {line[:_QUOTED]!r}.") from error
