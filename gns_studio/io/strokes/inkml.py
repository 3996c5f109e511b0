"""W3C InkML, as tablets, Microsoft Office and handwriting data sets such as CROHME and MathWriting write it."""

import re
from collections.abc import Iterator, Mapping, Sequence
from functools import partial
from xml.etree import ElementTree
from xml.etree.ElementTree import Element

import numpy as np

from gns_studio.core.geometry import Drawing, Floats
from gns_studio.errors import InputError
from gns_studio.io.strokes.checks import Input, check_counts, timed_drawing

_VALUE = re.compile(r"""([!'"]?)\s*([-+]?(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?|[*?TF])""")
_ORDERS = {"!": 0, "'": 1, '"': 2}
"""A value is explicit, a velocity or an acceleration, until its channel is marked otherwise."""
_XML_ID = "{http://www.w3.org/XML/1998/namespace}id"
_PLAIN = [Element("channel", name=name) for name in "XY"]


def inkml_characters(data: bytes) -> Iterator[Input]:
    """Each group of traces that is labelled with its truth, or else all the traces as one character."""
    try:
        root = ElementTree.fromstring(data.lstrip())
    except (ElementTree.ParseError, ValueError, LookupError) as error:
        raise InputError(f"This is not valid InkML: {error}.") from error
    named, traces = _by_id(root.iter()), _by_id(root.iterfind(".//{*}trace"))  # A group may have the id of a trace.
    formats = _formats(root, named)
    groups = [each for each in root.iterfind(".//{*}traceGroup") if _truth(each) and each.find("{*}traceGroup") is None]
    for group in groups or [root]:
        yield Input.of(partial(_drawing, group, traces, formats), name=_truth(group))


def _by_id(elements: Iterator[Element]) -> dict[str, Element]:
    return {name: each for each in elements if (name := each.get(_XML_ID) or each.get("id"))}


def _truth(group: Element) -> str:
    labels = (each.text or "" for each in group.iterfind("{*}annotation") if each.get("type") in ("truth", "label"))
    return next(labels, "").strip()


def _formats(root: Element, named: Mapping[str, Element]) -> dict[Element, Sequence[Element]]:
    """Each trace's channels: those of the context that it or its group names, or else the last declared."""

    def channels(element: Element | None, depth: int = 4) -> list[Element]:
        if element is None or not depth:
            return []
        names = (element.get(key, "").lstrip("#") for key in ("traceFormatRef", "inkSourceRef", "contextRef"))
        own = [] if element.tag.endswith("Group") else element.findall(".//{*}channel")
        return own or next(filter(None, (channels(named.get(name), depth - 1) for name in names)), [])

    formats: dict[Element, Sequence[Element]] = {}
    current = _PLAIN
    for element in root.iter():
        kind = element.tag.rpartition("}")[2]
        if kind in ("traceFormat", "context"):
            current = channels(element) or current
        elif kind == "traceGroup" and (own := channels(element)):
            formats |= dict.fromkeys(element.iterfind("{*}trace"), own)
        elif kind == "trace":
            formats[element] = channels(element) or formats.get(element, current)
    return formats


def _drawing(group: Element, traces: Mapping[str, Element], formats: Mapping[Element, Sequence[Element]]) -> Drawing:
    unused = set(group.iterfind("{*}definitions//{*}trace"))
    views = (traces.get(each.get("traceDataRef", "").lstrip("#")) for each in group.iterfind(".//{*}traceView"))
    shown = [*(each for each in group.iterfind(".//{*}trace") if each not in unused), *views]
    place = {trace: index for index, trace in enumerate(formats)}
    tables: list[Floats] = []
    for trace in sorted({each for each in shown if each is not None}, key=place.__getitem__):
        if trace.get("type") != "penUp" and (trace.text or "").strip():
            table = _points(trace.text or "", formats[trace])
            goes_on = tables and trace.get("continuation") in ("middle", "end")
            tables.append(np.vstack([tables.pop(), table]) if goes_on else table)
            check_counts(len(tables), sum(map(len, tables)))
    return timed_drawing(tables)


def _points(text: str, channels: Sequence[Element]) -> Floats:
    """X, Y and milliseconds, which are NaN if there are none."""
    names = [each.get("name", "").upper() for each in channels]
    if not {"X", "Y"} <= set(names):
        raise InputError("Its traces have no X and Y channels.")
    check_counts(1, text.count(","))
    points = [point for point in text.split(",") if point.strip()]
    if fault := next((each for each in points if _VALUE.sub("", each).strip()), None):
        raise InputError(f"A trace has the point {fault.strip()[:40]!r}, which is not a list of numbers.")
    rows, table = list(map(_VALUE.findall, points)), np.full((len(points), 3), np.nan)
    for column, name in enumerate("XYT"):
        if name in names:
            channel, place = channels[names.index(name)], names.index(name)
            scale = (-1 if channel.get("orientation") == "-ve" else 1) * (1000 if channel.get("units") == "s" else 1)
            table[:, column] = scale * _channel([row[place] if place < len(row) else ("", "?") for row in rows])
    return table


def _channel(marked: Sequence[tuple[str, str]]) -> Floats:
    """A `*` repeats what the channel last gave."""
    order, state, values = 0, [0.0, 0.0, 0.0], []
    for mark, word in marked:
        order = _ORDERS.get(mark, order)
        position, velocity, _ = state
        given = state[order] if word == "*" else np.nan if word in "?TF" else float(word)
        step = (given - position, given, velocity + given)[order]
        state = [position + step if order else given, step, step - velocity]
        values.append(state[0])
    return np.array(values)
