"""Objects as tables of columns, and columns as HDF5 datasets.

A group for each object would take seconds to open; a dataset for each column takes milliseconds however many there are.
"""

import math
from collections.abc import Callable, Hashable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import chain, pairwise
from typing import Any, TypeAlias

import h5py
import numpy as np

_BEST_RATIO = 1100
"""No gzip stream grows by more than this, so a dataset that claims to is damaged, and is not read."""
_NUL = b"\xc0\x80"
"""Stands for a NUL in text, as in Java and Tcl, because a real one would end an HDF5 string."""


class StoredElsewhere(Exception):
    """The object of this name is a link to another file, or has its data in one."""


@dataclass(frozen=True)
class Column:
    kind: type
    """`str`, `bool` or a numpy type."""
    shape: tuple[int, ...] = ()
    """Of one value."""
    ragged: bool = False
    """A cell is any number of values: those of row i lie between entries i and i + 1 of `<name>_offsets`."""
    table: str = ""
    """The values are row numbers in this table, and stand for its objects."""
    optional: bool = False
    """None is stored as NaN, or as -1 in a column of whole numbers."""
    dense: bool = False
    """It would hardly shrink, so it gets gzip's checksum and none of its effort."""
    since: int = 1
    """The first format that has it. A table that has older rows can only gain optional columns."""

    @property
    def nothing(self) -> float:
        return math.nan if np.dtype(self.kind).kind == "f" else -1


Schema: TypeAlias = Mapping[str, Mapping[str, Column]]
"""Each table comes after those that it refers to."""


class Tables:
    """Takes objects apart. One that is referred to twice is stored once."""

    def __init__(self, schema: Schema, parts: Mapping[str, Callable[[Any], dict[str, Any]]]) -> None:
        """A cell is the attribute with its column's name, unless the table's function in `parts` gives it."""
        self._schema, self._parts = schema, parts
        self._cells: dict[str, dict[str, list[Any]]] = {table: {name: [] for name in schema[table]} for table in schema}
        self._rows: dict[str, dict[object, tuple[int, object]]] = {table: {} for table in schema}

    def append(self, table: str, thing: Any) -> int:
        """Give it a new row, and return the row's number."""
        parts = self._parts[table](thing) if table in self._parts else {}
        for name, column in self._schema[table].items():
            cell = parts[name] if name in parts else getattr(thing, name)
            if cell is None:
                cell = np.full(column.shape, column.nothing) if column.shape else column.nothing
            elif column.table and column.ragged:
                cell = [self._row(column.table, each) for each in cell]
            elif column.table:
                cell = self._row(column.table, cell)
            cells = self._cells[table][name]
            cells.append(cell)
        return len(cells) - 1

    def _row(self, table: str, thing: Any) -> int:
        # The thing is kept with its row, so that its id cannot pass to another.
        key, rows = thing if isinstance(thing, Hashable) else id(thing), self._rows[table]
        if key not in rows:
            rows[key] = self.append(table, thing), thing
        return rows[key][0]

    def write(self, file: h5py.File) -> None:
        for table, columns in self._schema.items():
            for name, column in columns.items():
                cells = self._cells[table][name]
                _store(file, f"{table}/{name}", _joined(column, cells), column.dense)
                if column.ragged:
                    _store(file, f"{table}/{name}_offsets", np.cumsum([0, *map(len, cells)]), dense=False)


def read_tables(
    file: h5py.File, version: int, schema: Schema, makers: Mapping[str, Callable[..., Any]]
) -> dict[str, list[Any]]:
    """Each table's objects: its maker is called with each row's cells by name, None where a column is too new.

    Raises `StoredElsewhere`, and for damage whatever h5py, numpy or a maker does.
    """
    groups = list(_members(file, h5py.Group))
    datasets = {each.name[1:]: each for group in groups for each in _members(group, h5py.Dataset)}
    things: dict[str, list[Any]] = {}
    for table, columns in schema.items():
        held = [name for name, column in columns.items() if column.since <= version]
        absent = dict.fromkeys(columns.keys() - held)
        rows = zip(*(_cells(datasets, f"{table}/{name}", columns[name], things) for name in held), strict=True)
        things[table] = [makers[table](**dict(zip(held, row, strict=True)), **absent) for row in rows]
    return things


def _members(group: h5py.Group, kind: type) -> Iterator[Any]:
    """No link is followed that could lead to another file. h5py's own visitors mangle the errors of a damaged one."""
    for name in list(group):
        link = group.get(name, getlink=True)
        member = group[name] if isinstance(link, h5py.HardLink) else None
        is_outside = isinstance(member, h5py.Dataset) and (member.external or member.is_virtual)
        if is_outside or isinstance(link, h5py.ExternalLink):
            raise StoredElsewhere(repr(name))
        if isinstance(member, kind):
            yield member


def _joined(column: Column, cells: Sequence[Any]) -> np.ndarray:
    if column.kind is str:
        # Text of fixed width lies in the checksummed chunks; that of varying width would not.
        texts = [cell.encode(errors="surrogatepass").replace(b"\0", _NUL) for cell in cells]
        return np.array(texts, h5py.string_dtype(length=max(map(len, [b" ", *texts]))))
    kind = np.uint8 if column.kind is bool else column.kind  # MATLAB would read h5py's booleans as words.
    if column.ragged and not column.table:
        parts = [cell for cell in cells if len(cell)]
        return np.concatenate([np.empty((0, *column.shape), kind), *parts], dtype=kind, casting="unsafe")
    return np.array(list(chain.from_iterable(cells)) if column.ragged else cells, kind).reshape(-1, *column.shape)


def _store(file: h5py.File, name: str, values: np.ndarray, dense: bool) -> None:
    file.create_dataset(name, data=values, compression="gzip", compression_opts=int(not dense), shuffle=not dense)


def _cells(datasets: dict[str, Any], name: str, column: Column, things: dict[str, list[Any]]) -> Iterable[Any]:
    values: Any = _load(datasets, name, column)
    if column.kind is str:
        return [value.replace(_NUL, b"\0").decode(errors="surrogatepass") for value in values.tolist()]
    if column.table:
        if (values < -column.optional).any():
            raise ValueError(f"{name} refers to a row that does not exist")
        values = tuple(None if row < 0 else things[column.table][row] for row in values.tolist())
    elif column.optional:
        missing = (np.isnan(values) | (values == column.nothing)).all(tuple(range(1, values.ndim)))
        return [None if absent else value for absent, value in zip(missing, values.tolist(), strict=True)]
    elif not (column.ragged or column.shape):
        return values.tolist()
    if not column.ragged:
        return values
    offsets = _load(datasets, f"{name}_offsets", Column(np.int64))
    if offsets[0] or offsets[-1] != len(values) or (np.diff(offsets) < 0).any():
        raise ValueError(f"{name} does not match its offsets")
    return [values[first:last] for first, last in pairwise(offsets.tolist())]


def _load(datasets: dict[str, Any], name: str, column: Column) -> np.ndarray:
    dataset = datasets.get(name)
    if dataset is None:
        raise ValueError(f"{name} is missing")
    if dataset.shape[1:] != column.shape or dataset.nbytes > _BEST_RATIO * dataset.id.get_storage_size():
        raise ValueError(f"{name} has the wrong shape")
    return dataset[:].astype(np.bytes_ if column.kind is str else column.kind, copy=False)
