"""The records of an experiment as cells of a session file, and back again."""

from collections.abc import Callable
from numbers import Integral
from typing import Any

import numpy as np

from gns_studio.core.records import Group, HeatMap, Intervals, Measurement, Plot, Result, Series, Sheet, Table

_KINDS = {
    "measurement": Measurement,
    "intervals": Intervals,
    "sheet": Sheet,
    "heat_map": HeatMap,
    "plot": Plot,
    "table": Table,
}
"""By their columns in `results`."""
_EMPTY, _TEXT, _WHOLE, _NUMBER = range(4)


def _result_cells(result: Result) -> dict[str, Any]:
    """A measurement goes as its fields, because it would equal one that has 1.0 for its 1, and share a row."""
    held = vars(result) if isinstance(result, Measurement) else result
    return {name: held if isinstance(result, kind) else None for name, kind in _KINDS.items()}


def _kind(cell: object) -> int:
    if cell is None:
        return _EMPTY
    return _TEXT if isinstance(cell, str) else _WHOLE if isinstance(cell, Integral) else _NUMBER


def _table_cells(table: Table) -> dict[str, Any]:
    cells = [cell for row in table.rows for _, cell in zip(table.columns, row, strict=True)]
    return {
        "kinds": np.array([_kind(cell) for cell in cells], np.int8),
        "numbers": np.array([cell if _kind(cell) > _TEXT else np.nan for cell in cells], float),
        "texts": [cell for cell in cells if isinstance(cell, str)],
    }


def _table(
    title: str, columns: tuple[str, ...], kinds: np.ndarray, numbers: np.ndarray, texts: tuple[str, ...]
) -> Table:
    words = dict(zip(np.flatnonzero(kinds == _TEXT).tolist(), texts, strict=True))
    cells = (
        {_EMPTY: None, _TEXT: words.get(index), _NUMBER: number}[kind] if kind != _WHOLE else round(number)
        for index, (kind, number) in enumerate(zip(kinds.tolist(), numbers.tolist(), strict=True))
    )
    return Table(title, columns, tuple(zip(*[cells] * len(columns), strict=True)))


def _measurement(value: float | None, whole: bool, interval: list[float] | None, **cells: Any) -> Measurement:
    number = round(value) if whole and value is not None else value
    return Measurement(value=number, interval=(interval[0], interval[1]) if interval else None, **cells)


def _group(label: str, images: np.ndarray, captions: tuple[str, ...]) -> Group:
    if len(captions) not in (0, len(images)):
        raise ValueError("some captions do not match their images")
    return Group(label, images, captions)


def _heat_map(values: np.ndarray, characters: Group, **cells: Any) -> HeatMap:
    return HeatMap(values=values.reshape(2 * [len(characters.images)]), characters=characters, **cells)


def _sheet(title: str, groups: tuple[Group, ...], columns: int) -> Sheet:
    if columns < 1:
        raise ValueError("a sheet has no columns")
    return Sheet(title, groups, columns)


def _result(**kinds: Result | None) -> Result:
    (result,) = filter(None, kinds.values())
    return result


PARTS: dict[str, Callable[[Any], dict[str, Any]]] = {
    "words": lambda text: {"text": text},
    "measurements": lambda fields: {**fields, "whole": isinstance(fields["value"], Integral)},
    "intervals": lambda chart: {"rows": list(map(vars, chart.rows))},
    "heat_maps": lambda chart: {"values": np.ravel(chart.values)},
    "tables": _table_cells,
    "results": lambda cells: cells,
    "experiments": lambda item: {"results": list(map(_result_cells, item.results))},
}
MAKERS: dict[str, Callable[..., Any]] = {
    "words": lambda text: text,
    "measurements": _measurement,
    "intervals": Intervals,
    "groups": _group,
    "sheets": _sheet,
    "heat_maps": _heat_map,
    "series": Series,
    "plots": Plot,
    "tables": _table,
    "results": _result,
}
