"""A character as a JSON object: ours, with "strokes" of points; or jsPsych's, or Quick, Draw!'s."""

import json
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial
from typing import Any, BinaryIO

import numpy as np

from gns_studio.core.drawing import Drawing
from gns_studio.core.framing import placed
from gns_studio.core.geometry import Floats, Points, arc_lengths, length, spaced
from gns_studio.core.spline import MAX_CONTROLS, Stroke, minimal_spline
from gns_studio.errors import InputError
from gns_studio.io.strokes.checks import MAX_NUMBER, Found, check_counts, checked_drawing
from gns_studio.io.strokes.json_records import records

KEYS = ("strokes", "drawing", "parses")
"""An object holds a character under one of these."""
_NAMES = ("name", "word")
_QUOTED = 300
_LONGEST = 100_000
"""Of a spline, in pixels. A longer curve would take too much memory."""
_POINTS = "a list of [x, y] or [x, y, t] points"
_WHITE = ("#ffffff", "#fff", "white")
_COLUMNS = "[[x0, x1...], [y0, y1...]], with or without [t0, t1...], all of one length"


def json_line(drawing: Drawing, **fields: Any) -> str:
    """One line, without its newline: the fields, and then what the drawing has."""
    record = {**fields, "strokes": [path.tolist() for path in drawing.paths]}
    if drawing.times is not None:
        record["times"] = [np.asarray(times).tolist() for times in drawing.times]
    if drawing.in_frame:
        record["frame"] = "model"
    if drawing.controls:
        record["controls"] = [controls.tolist() for controls in drawing.controls]
    return json.dumps(record, allow_nan=False)


def json_characters(file: BinaryIO) -> Iterator[Found]:
    """Of jsPsych's trials, only those in which something could be drawn."""
    for record in records(file):
        fields = record.value if isinstance(record.value, dict) else {}
        if record.error:
            yield Found(line=record.line, error=record.error)
        elif "trial_type" not in fields or "strokes" in fields or fields["trial_type"] == "sketchpad":
            name, word = (str(each) if type(each) in (str, int, float) else "" for each in map(fields.get, _NAMES))
            yield Found.of(partial(drawing_in, record.value), name if name.strip() else "", record.line, word)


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
    if times is not None:
        return checked_drawing([each[:, :2] for each in tables], _arrays(times, "times", "a list of times", _numbers))
    thirds = [each[:, 2] for each in tables if each.shape[1] == 3]
    if not thirds or _are_pressures(np.concatenate(thirds)):
        return checked_drawing([each[:, :2] for each in tables])  # A pressure is of no use to us.
    if any((np.diff(each) < 0).any() for each in thirds):
        raise InputError("The third number of a point must be its time, and these fall within a stroke.")
    return checked_drawing([each[:, :2] for each in tables], thirds)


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
        along = arc_lengths(path)
        if known:
            times.append(
                np.array(known) if len(known) == len(path) else np.interp(along, along[[0, -1]], known[:1] + known[-1:])
            )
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
