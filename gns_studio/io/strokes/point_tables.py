"""A CSV or TSV table with a row for each point of the pen, or jsPsych's, with a row for each trial."""

import json
import math
import re
from array import array
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import partial
from itertools import chain, groupby, islice, pairwise

import numpy as np

from gns_studio.core.geometry import Bitmap, Drawing
from gns_studio.errors import InputError
from gns_studio.io.delimited import Line, Table, is_missing, number_in, read_table
from gns_studio.io.strokes import checks
from gns_studio.io.strokes.checks import LABEL, MAX_POINTS, NUMBERED, Input, check_counts, key_of, labelled
from gns_studio.io.strokes.json_lines import drawing_in

MAX_TABLE_BYTES = 200_000_000
_TITLE_LINES, _SAMPLE = 30, 5000
_AXIS = "(pen|mouse|cursor|touch|point|client|offset|canvas)?(pos|position|coord)?{}(pos|position|coord|coordinate)?"
_PEN_COLUMNS = {
    "down": "(is)?(pen|mouse|button)?(down|pressed|touching|contact)|isdrawing|button",
    "up": "(is)?(pen)?(up|lift|lifted)|inair|hover",
    "end": "eos|endofstroke|strokeend|endstroke",
    "state": "pen|(pen|button)?(state|status)|(pen|mouse|pointer|touch)?(event|eventtype|action)",
    "pressure": "(pen)?pressure",
}
"""What the name of each kind may be. A table's first kind, in this order, is the one that counts."""
_FLAGS = {**dict.fromkeys(("true", "t", "yes", "y"), 1.0), **dict.fromkeys(("false", "f", "no", "n"), 0.0)}
_DOWN, _MOVE, _UP = range(3)
_EVENTS = {
    "down|start|beg[ai]n|press|touch$|contact": _DOWN,
    "move|drag|draw": _MOVE,
    "up|end|lift|release|hover|air": _UP,
}
_ROLES = {
    **{axis: _AXIS.format(axis) + "(px|pix|pixels|mm|cm)?" for axis in "xy"},
    "time": "(t|time|timestamp|elapsed|timeelapsed|elapsedtime)(ms|s|sec|seconds)?|ms|milliseconds|seconds",
    "stroke": f"(stroke|trace){NUMBERED}",
    **_PEN_COLUMNS,
    "strokes": "strokes|drawing",
    "label": LABEL,
}
"""What a column's name may be, in small letters and without spaces or punctuation."""
_NEEDED = "Its first row must name the columns x and y, and stroke or pen_down."


@dataclass
class _Rows:
    """Of one character."""

    line: int
    numbers: "array[float]" = field(default_factory=lambda: array("d"))
    """The x, y and time of each."""
    strokes: list[str] = field(default_factory=list)
    states: list[str] = field(default_factory=list)
    error: str = ""


def is_table(head: bytes) -> bool:
    """Whether a file's first bytes have the header of one."""
    try:
        _header(read_table(head))
    except InputError:
        return False
    return True


def table_characters(data: bytes) -> Iterator[Input]:
    """Rows that agree in every label, such as the participant and the trial, are one character."""
    table = read_table(data)
    header, roles = _header(table)
    width = len(header)
    lines = (Line(number, cells + [""] * (width - len(cells))) for number, cells in table.lines if cells != header)
    sample = list(islice(lines, _SAMPLE))
    if "x" not in roles:
        for number, cells in chain(sample, lines):
            if (cell := cells[roles["strokes"][0]]).startswith("["):
                yield _found(partial(_of_json, cell), [(header[each], cells[each]) for each in roles["label"]], number)
        return
    # A number for each point is no label.
    labels = [place for place in roles["label"] if len({cells[place] for _, cells in sample}) < max(len(sample), 3)]
    pen = next((role for role in _PEN_COLUMNS if role in roles), "")
    others = set(range(width)).difference(*roles.values())
    for place in others if "stroke" in roles else ():
        if _parts_drawings(sample, place, [*roles["stroke"], *labels]):
            advice = "If it tells drawings apart, name it item; if not, remove it."
            raise InputError(f"The column {header[place][:40]!r} changes in the middle of a stroke. {advice}")
    if not (pen or "stroke" in roles) and others:
        names = ", ".join(repr(header[place][:40]) for place in sorted(others)[:6])
        raise InputError(f"No column says where the strokes part. If one of {names} does, name it stroke or pen_down.")
    mark = table.decimal_mark(cells[roles[axis][0]] for _, cells in sample for axis in "xy")
    in_seconds = any(re.search(r"(?<!m)(?<!milli)(s|sec|seconds)$", key_of(header[each])) for each in roles["time"][:1])
    for key, rows in _grouped(chain(sample, lines), roles, labels, pen, mark, width).items():
        yield _found(
            partial(_drawing, rows, pen, in_seconds),
            [(header[at], each) for at, each in zip(labels, key, strict=True)],
            rows.line,
        )


def _found(read: Callable[[], Drawing], labels: list[tuple[str, str]], line: int) -> Input:
    return Input.of(read, name=" ".join(value for _, value in labels if value), line=line, **labelled(labels))


def _parts_drawings(sample: Sequence[Line], place: int, known: Sequence[int]) -> bool:
    """Whether a column of words holds steady and then changes, where the `known` ones say that a stroke goes on."""
    runs = [[cells for _, cells in own] for _, own in groupby(sample, lambda line: line.cells[place])]
    is_steady = all(len(own) > 1 and own[0][place][:1].isalpha() for own in runs)
    return is_steady and any(all(one[-1][at] == other[0][at] for at in known) for one, other in pairwise(runs))


def _header(table: Table) -> tuple[list[str], dict[str, list[int]]]:
    """Below any title, and with the places of the columns in each role."""
    for _, cells in islice(table.lines, _TITLE_LINES):
        roles = defaultdict(list)
        for place, key in enumerate(map(key_of, cells)):
            for role in (role for role, pattern in _ROLES.items() if re.fullmatch(pattern, key)):
                roles[role].append(place)
        if "x" in roles and "y" in roles:
            for axis in "xy":
                if len(found := [each for each in roles[axis] if key_of(cells[each]) == axis] or roles[axis]) > 1:
                    raise InputError(f"It has more than one column of {axis}. Name the right ones just x and y.")
                roles[axis] = found
            return cells, roles
        if "strokes" in roles and any(key_of(cell) == "trialtype" for cell in cells):
            roles.pop("x", None)
            return cells, roles
    raise InputError(f"This is not a table of points. {_NEEDED}")


def _grouped(
    lines: Iterator[Line], roles: dict[str, list[int]], labels: Sequence[int], pen: str, mark: str, width: int
) -> dict[tuple[str, ...], _Rows]:
    """Without a column of strokes, a blank line parts them. A label or a stroke may be given on its first row alone."""
    groups: dict[tuple[str, ...], _Rows] = {}
    (x,), (y,), timed, stroked = roles["x"], roles["y"], roles["time"][:1], roles["stroke"][:1]
    key, stroke, last, words = ("",) * len(labels), "", 0, dict[str, str]()
    for number, cells in lines:
        key = tuple(cells[place] or before for place, before in zip(labels, key, strict=True))
        rows = groups.get(key) or groups.setdefault(key, _Rows(number))
        if stroked:
            stroke = cells[stroked[0]] or stroke
        elif number > last + 1 and not pen:
            stroke = str(number)
        point, last = [number_in(cells[place], mark) for place in (x, y)], number
        if any(cells[width:]):
            rows.error = rows.error or f"Line {number} has more cells than there are names of columns."
        elif None in point:
            cell = cells[x if point[0] is None else y]
            rows.error = rows.error or f"Line {number} has {cell[:40]!r}, which is no number."
        elif len(rows.strokes) <= 10 * MAX_POINTS:  # The pen may hover for most of the rows.
            time = number_in(cells[timed[0]], mark + ".,") if timed else None
            rows.numbers.extend(math.nan if each is None else each for each in (*point, time))
            rows.strokes.append(stroke)
            rows.states.append(words.setdefault(word := cells[roles[pen][0]].casefold() if pen else "", word))
    return groups


def _drawing(rows: _Rows, pen: str, in_seconds: bool) -> Drawing:
    if rows.error:
        raise InputError(rows.error)
    check_counts(1, len(rows.strokes) // 10)
    table, names = np.array(rows.numbers).reshape(-1, 3), np.array(rows.strokes)
    is_ink, begins = _pen_strokes(pen, rows.states)
    is_ink &= np.isfinite(table[:, :2]).all(1) & ~np.array([name != "" and is_missing(name) for name in rows.strokes])
    begins[1:] |= (names[1:] != names[:-1]) | ~is_ink[:-1]
    table, names, begins = table[is_ink], names[is_ink], begins[is_ink]
    strokes = np.split(table, np.flatnonzero(begins[1:]) + 1) if len(table) else []
    steps = np.concatenate([np.zeros(0), *(np.diff(each[:, 2]) for each in strokes)])
    if (names[1:] != names[:-1]).sum() >= max(len(set(names)), 1) or (steps < 0).sum() > 0.05 * len(steps):
        raise InputError(
            "Its rows are not in the order drawn, or are of several drawings. Sort them by time, or add a column, "
            "named trial, that tells the drawings apart."
        )
    # No pen is sampled more than once a millisecond.
    scale = 1000 if in_seconds or ((steps > 0).any() and np.median(steps[steps > 0]) < 1) else 1
    return checks.timed_drawing([each * (1, 1, scale) for each in strokes])


def _of_json(cell: str) -> Drawing:
    try:
        return drawing_in({"strokes": json.loads(cell)})
    except (RecursionError, ValueError) as error:
        raise InputError("Its strokes are not valid JSON. A spreadsheet may have cut the cell short.") from error


def _pen_strokes(kind: str, words: Sequence[str]) -> tuple[Bitmap, Bitmap]:
    """Which rows are ink, and which begin a stroke though they may follow ink."""
    nowhere = np.zeros(len(words), bool)
    if not kind:
        return ~nowhere, nowhere
    numbers = {word: _FLAGS.get(word, number_in(word)) for word in set(words)}
    if None in numbers.values():
        return _of_events(words)
    values = np.nan_to_num(np.array([numbers[word] for word in words], float))
    if kind != "pressure" and not np.isin(values, (0, 1)).all():
        raise InputError("The column of the pen's state must hold 0 and 1, or down and up.")
    is_set = values > 0
    if kind == "pressure" and not is_set.any():  # A mouse has none.
        return ~nowhere, nowhere
    # A flag that is never set twice in a row, and is on the last row, marks each stroke's last point.
    marks_ends = is_set[-1] and not is_set[0] and not (is_set[1:] & is_set[:-1]).any()
    if kind == "end" or (kind in ("up", "state") and marks_ends):
        return ~nowhere, np.roll(is_set, 1)
    is_ink = ~is_set if kind == "up" else is_set
    if marks_ends and kind == "down":  # As for a plotter: go there with the pen up, then draw to the next point.
        return ~nowhere, ~is_ink
    return is_ink, nowhere


def _of_events(words: Sequence[str]) -> tuple[Bitmap, Bitmap]:
    """With moves among them they are events, and the pen lifts where it says up. Otherwise they are states."""
    meanings = {
        word: next((meaning for pattern, meaning in reversed(_EVENTS.items()) if re.search(pattern, plain)), None)
        for word, plain in ((word, word.removeprefix("pen")) for word in set(words))
    }
    if unknown := [word for word, meaning in meanings.items() if meaning is None]:
        raise InputError(f"The pen's state is {min(unknown)[:40]!r}. Use 0 and 1, or down, move and up.")
    events = np.array([meanings[word] for word in words])
    alternate = bool((events[1:] != events[:-1]).all())
    if _MOVE not in events and not alternate:
        return events == _DOWN, np.zeros(len(words), bool)
    latest = np.maximum.accumulate(np.where(events != _MOVE, np.arange(len(events)), 0))
    is_down = events[latest] == _DOWN if _DOWN in events else events == _MOVE
    return is_down | np.r_[False, is_down[:-1]], np.r_[False, events[:-1] == _UP] | (events == _DOWN)
