"""Characters as JSON objects: ours, with "strokes" of points; or jsPsych's, or Quick, Draw!'s.

A file may be JSON lines, one object, a list of them or several pretty-printed.
"""

import json
import re
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial
from itertools import islice
from typing import Any, BinaryIO

import numpy as np

from gns_studio.core.framing import placed
from gns_studio.core.geometry import Drawing, Floats, Points, arc_lengths, length, spaced
from gns_studio.core.spline import MAX_CONTROLS, Stroke, minimal_spline
from gns_studio.errors import InputError
from gns_studio.io.names import printable
from gns_studio.io.strokes.checks import MAX_NUMBER, Input, check_counts, checked_drawing, decoded, labelled
from gns_studio.settings import MAX_TEXT_BYTES

KEYS = ("strokes", "drawing", "parses")
"""An object holds a character under one of these."""
_QUOTED = 300
_LONGEST = 100_000
"""Of a spline, in pixels. A longer curve would take too much memory."""
_POINTS = "a list of [x, y] or [x, y, t] points"
_WHITE = ("#ffffff", "#fff", "white")
_COLUMNS = "[[x0, x1...], [y0, y1...]], with or without [t0, t1...], all of one length"
_TOO_LONG = f"is over {MAX_TEXT_BYTES // 10**6} MB. Write JSON lines, with one character on each line."
_OPENING_LINES = 10
"""A file of JSON lines is still recognised if fewer than this many at its top are damaged."""
_VALUE_START = re.compile(r"\S")
_LIST_START = re.compile(rb"\[\s*(?:[\[{]|$)")
"""Not just any bracket, which may open a line of some program's log."""
_DECODER = json.JSONDecoder()


def json_line(drawing: Drawing, **fields: Any) -> str:
    """One line, without its newline: the fields, and then what the drawing has."""
    record = {**fields, "strokes": [path.tolist() for path in drawing.paths]}
    if drawing.times is not None:
        record["times"] = [np.asarray(times).tolist() for times in drawing.times]
    if drawing.pressures:
        record["pressures"] = [each.tolist() for each in drawing.pressures]
    if drawing.in_frame:
        record["frame"] = "model"
    if drawing.controls:
        record["controls"] = [controls.tolist() for controls in drawing.controls]
    return json.dumps(record, allow_nan=False)


def json_characters(file: BinaryIO) -> Iterator[Input]:
    """JSON lines are streamed, and a bad one does not stop the rest. The file must be seekable."""
    in_lines = _is_in_lines(file)
    file.seek(0)
    if not in_lines:
        data = file.read(MAX_TEXT_BYTES + 1)
        if len(data) > MAX_TEXT_BYTES:
            raise InputError(f"The JSON {_TOO_LONG}")
        yield from _values(data, 1)
        return
    for number, line in enumerate(_lines(file), 1):
        if len(line) > MAX_TEXT_BYTES:
            yield Input(line=number, error=f"The line {_TOO_LONG}")
        else:
            yield from _values(line.rstrip(), number)


def _is_in_lines(file: BinaryIO) -> bool:
    """Whether an object fills a line near the top. Inside a pretty-printed one, it would be indented."""
    lines = (line.removeprefix(b"\xef\xbb\xbf").rstrip() for line in _lines(file))
    for line in islice(filter(None, lines), _OPENING_LINES):
        if _LIST_START.match(line) or len(line) > MAX_TEXT_BYTES:
            return False
        if line.startswith(b"{") and line.endswith(b"}"):
            return True
    return False


def _lines(file: BinaryIO) -> Iterator[bytes]:
    """A line beyond the limit is cut one byte after it, and its remainder is never held."""
    while line := file.readline(MAX_TEXT_BYTES + 1):
        yield line
        while line and not line.endswith(b"\n"):
            line = file.readline(MAX_TEXT_BYTES)


def _values(data: bytes, first_line: int) -> Iterator[Input]:
    """The characters in the values that follow one another in `data`, as far as the first fault."""
    line, counted, end = first_line, 0, 0
    try:
        text = decoded(data).rstrip()
        while start := _VALUE_START.search(text, end):
            line, counted = line + text.count("\n", counted, start.start()), start.start()
            value, end = _DECODER.raw_decode(text, start.start())
            is_list = isinstance(value, list) and any(isinstance(entry, dict) for entry in value)
            for record in value if is_list else [value]:  # The entries of a list all have the line of the list.
                yield from _character(record, line)
    except json.JSONDecodeError as error:
        line = first_line + error.lineno - 1
        cut_short = error.pos >= len(text) or error.msg.startswith("Unterminated")
        cause = "it is cut short" if cut_short else error.msg.removesuffix(" at")
        yield Input(line=line, error=f"This is not valid JSON at line {line}, column {error.colno}: {cause}.")
    except (RecursionError, ValueError):
        yield Input(line=line, error="The JSON is nested too deeply, or has a number with thousands of digits.")
    except InputError as error:
        yield Input(line=line, error=str(error))


def _character(record: object, line: int) -> Iterator[Input]:
    """Of jsPsych's trials, only those in which something could be drawn give one."""
    fields = record if isinstance(record, dict) else {}
    if "trial_type" not in fields or "strokes" in fields or fields["trial_type"] == "sketchpad":
        labels = {
            key: str(each) for key, each in fields.items() if type(each) in (str, int, float) and str(each).strip()
        }
        about = labelled(list(labels.items()))
        about["word"] = about["word"] or labels.get("category", "")
        yield _named(Input.of(partial(drawing_in, record), name=labels.get("name", ""), line=line, **about), fields)


def _named(read: Input, fields: dict[str, Any]) -> Input:
    """With any list of words under "parts" or "names". They matter only to training, which is told of a misfit."""
    for names in (each for key in ("parts", "names") if isinstance(each := fields.get(key), list) and read.drawing):
        if names and all(type(each) in (str, int) for each in names):
            return replace(read, names=tuple(printable(str(each)) for each in names))
    return read


def drawing_in(record: object) -> Drawing:
    """The character in a decoded object. A result of `gns-studio parse` gives its best parse."""
    match record:
        case {"parses": [{"strokes": strokes}, *_]}:
            return replace(_from_points(strokes, None), in_frame=True)
        case {"strokes": strokes, "frame": "model", **others}:
            drawing = replace(_from_points(strokes, others.get("times")), in_frame=True)
            return _with_controls(drawing, _tables(others["controls"], "controls")) if "controls" in others else drawing
        case {"strokes": [[dict(), *_], *_] as strokes} | ([[dict(), *_], *_] as strokes):
            return _from_events(list(strokes))
        case {"strokes": strokes, **others}:
            return _from_points(strokes, others.get("times"))
        case {"drawing": strokes}:
            return _from_columns(strokes)
        case [[list(), *_], *_]:
            return _from_points(record, None)
        case {"trial_type": "sketchpad"}:
            raise InputError("This trial has no strokes. jsPsych keeps them only with save_strokes: true.")
        case {"error": str(cause)}:
            raise InputError(f"This records an input that failed, and has no strokes: {cause[:_QUOTED]}")
    raise InputError('Each character must be a JSON object with "strokes", or with a Quick, Draw! "drawing".')


def _from_points(strokes: object, times: object) -> Drawing:
    tables = _tables(strokes, "strokes", (2, 3))
    paths, thirds = [each[:, :2] for each in tables], [each[:, 2] for each in tables if each.shape[1] == 3]
    if times is not None:
        return checked_drawing(paths, _arrays(times, "times", "a list of times", _numbers))
    if not thirds or _are_pressures(np.concatenate(thirds)):
        return checked_drawing(paths)  # A pressure is of no use to us.
    if any((np.diff(each) < 0).any() for each in thirds):
        raise InputError("The third number of a point must be its time, and these fall within a stroke.")
    return checked_drawing(paths, thirds)


def _are_pressures(values: Floats) -> bool:
    return bool(((values >= 0) & (values <= 1)).all() and (values % 1).any())


def _tables(strokes: object, key: str, widths: tuple[int, ...] = (2,)) -> list[Floats]:
    def fits(stroke: list[Any]) -> bool:
        return all(_numbers(row) and len(row) == len(stroke[0]) and len(row) in widths for row in stroke)

    return [each if len(each) else np.zeros((0, 2)) for each in _arrays(strokes, key, _POINTS, fits)]


def _from_events(strokes: list[Any]) -> Drawing:
    """Points that are objects. jsPsych times only a stroke's start and its end, which has no place."""
    if not all(isinstance(stroke, list) and all(isinstance(each, dict) for each in stroke) for stroke in strokes):
        raise InputError('In "strokes", each stroke must be a list of objects with "x" and "y".')
    strokes = [stroke for stroke in strokes if any("x" in each or "y" in each for each in stroke)]
    if len({str(stroke[0].get("color")).lower() in _WHITE for stroke in strokes}) > 1:
        raise InputError("It has white strokes, which may erase others. Give the picture of it in their place.")
    placed = [[each for each in stroke if each.get("action") != "end" or "x" in each] for stroke in strokes]
    paths = _tables([[[each.get("x"), each.get("y")] for each in stroke] for stroke in placed], "strokes")
    times = []
    for stroke, path in zip(strokes, paths, strict=True):
        known = [time for each in stroke if _numbers([time := each.get("t", each.get("time"))])]
        if known and len(path):
            along, ends = arc_lengths(path), known[:1] + known[-1:]
            times.append(np.array(known) if len(known) == len(path) else np.interp(along, along[[0, -1]], ends))
    return checked_drawing(paths, times if len(times) == len(paths) else None)


def _with_controls(drawing: Drawing, controls: list[Points]) -> Drawing:
    """A path that its spline does not draw, such as one that has been edited since, is fitted as any other is."""

    def kept(points: Points, path: Points) -> Points:
        usable = 0 < len(points) <= MAX_CONTROLS and length(points) <= _LONGEST
        if usable and np.abs(spaced(Stroke(points).curve, 20) - spaced(path, 20)).max() < 0.01:
            return points
        return minimal_spline(path).controls

    if len(controls) != len(drawing.paths):
        raise InputError('"controls" must have a list for each stroke. If the strokes were changed, remove it.')
    return replace(drawing, controls=tuple(map(kept, controls, placed(drawing).paths)))


def _from_columns(strokes: object) -> Drawing:
    def fits(stroke: list[Any]) -> bool:
        return len(stroke) in (2, 3) and all(_numbers(row) and len(row) == len(stroke[0]) for row in stroke)

    tables = _arrays(strokes, "drawing", _COLUMNS, fits)
    times = [table[2] for table in tables if len(table) == 3]
    return checked_drawing([table[:2].T.copy() for table in tables], times or None)


def _arrays(strokes: object, key: str, form: str, fits: Callable[[list[Any]], bool]) -> list[Floats]:
    if not isinstance(strokes, list):
        raise InputError(f'"{key}" must be a list, in which each stroke is {form}.')
    check_counts(len(strokes), sum(len(stroke) for stroke in strokes if isinstance(stroke, list)))
    for number, stroke in enumerate(strokes, 1):
        if not (isinstance(stroke, list) and fits(stroke)):
            raise InputError(
                f'In "{key}", stroke {number} must be {form}, in finite numbers up to {MAX_NUMBER:.0e} without quotes.'
            )
    return [np.array(stroke, dtype=np.float64) for stroke in strokes]


def _numbers(row: object) -> bool:
    """Checked here because numpy would take true, null and "1" for numbers."""
    if not isinstance(row, list):
        return False
    check_counts(1, len(row))
    return all(type(each) in (int, float) and abs(each) <= MAX_NUMBER for each in row)
