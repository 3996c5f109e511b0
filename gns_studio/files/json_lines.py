"""A character as a JSON object: ours, with "strokes" of [x, y] points, or Quick, Draw!'s, with a "drawing"."""

import json
from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np

from gns_studio.errors import InputError
from gns_studio.files.strokes import MAX_NUMBER, check_counts, checked_drawing
from gns_studio.ink.drawing import Drawing
from gns_studio.ink.geometry import Floats, Points, length, spaced

KEYS = ("strokes", "drawing", "parses")
"""An object holds a character under one of these."""
_QUOTED = 300
_LONGEST = 100_000
"""Of a spline, in pixels. A longer curve would take too much memory."""
_POINTS = "a list of [x, y] points"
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


def drawing_in(record: object) -> Drawing:
    """The character in a decoded object. A result of `gns-studio parse` gives its best parse."""
    match record:
        case {"parses": [{"strokes": strokes}, *_]}:
            return replace(_from_points(strokes, None), in_frame=True)
        case {"strokes": strokes, "frame": "model", **others}:
            drawing = replace(_from_points(strokes, others.get("times")), in_frame=True)
            return _with_controls(drawing, _points(others["controls"], "controls")) if "controls" in others else drawing
        case {"strokes": strokes, **others}:
            return _from_points(strokes, others.get("times"))
        case {"drawing": strokes}:
            return _from_columns(strokes)
        case {"error": str(cause)}:
            raise InputError(f"This records an input that failed, and has no strokes: {cause[:_QUOTED]}")
    raise InputError('Each character must be a JSON object with "strokes", or with a Quick, Draw! "drawing".')


def _from_points(strokes: object, times: object) -> Drawing:
    paths = _points(strokes, "strokes")
    return checked_drawing(paths, None if times is None else _arrays(times, "times", "a list of times", _numbers))


def _points(strokes: object, key: str) -> list[Points]:
    return _arrays(strokes, key, _POINTS, lambda stroke: all(_numbers(row) and len(row) == 2 for row in stroke))


def _with_controls(drawing: Drawing, controls: list[Points]) -> Drawing:
    """A path that its spline does not draw, such as one that has been edited since, is fitted as any other is."""
    from gns_studio.ink.framing import placed
    from gns_studio.ink.spline import MAX_CONTROLS, Stroke, minimal_spline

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
