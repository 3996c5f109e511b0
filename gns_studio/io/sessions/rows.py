"""The tables of an open file. A column is read, and an object is made, only when it is asked for.

Damage raises whatever h5py, numpy or a maker does.
"""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import Any, TypeAlias

import h5py
import numpy as np

from gns_studio.io.sessions.schema import LARGE, NUL, Column, Schema

Makers: TypeAlias = Mapping[str, Callable[..., Any]]
"""For each table, what makes its object from a row's cells, given by name."""

_BEST_RATIO = 1100
"""No gzip stream grows by more than this, so a dataset that claims to is damaged, and is not read."""


class StoredElsewhere(Exception):
    """The object of this name is a link to another file, or has its data in one."""


class Rows:
    def __init__(self, file: h5py.File, version: int, schema: Schema) -> None:
        self.schema = schema
        groups = list(_members(file, h5py.Group))
        found = {each.name[1:]: each for group in groups for each in _members(group, h5py.Dataset)}
        self.datasets: dict[str, h5py.Dataset] = {}
        self.counts: dict[str, int] = {}
        for table, columns in schema.items():
            held = {f"{table}/{name}": column for name, column in columns.items() if column.since <= version}
            counts = {self._adopt(found, name, column) for name, column in held.items()}
            if len(counts) > 1:
                raise ValueError(f"the columns of {table} differ in length")
            self.counts[table] = max(counts, default=0)
        self._cells: dict[tuple[str, str], Sequence[Any]] = {}
        self._made: dict[str, dict[int, Any]] = {table: {} for table in schema}

    def of(self, table: str) -> list["Row"]:
        return [Row(self, table, number) for number in range(self.counts[table])]

    def check(self) -> None:
        """Read all but the large columns, for any damage that they have."""
        for table, columns in self.schema.items():
            for name, column in columns.items():
                if (dataset := self.datasets.get(f"{table}/{name}")) is not None and dataset.nbytes <= LARGE:
                    self._load(f"{table}/{name}", column)

    def cells(self, table: str, name: str) -> Sequence[Any]:
        """One for each row. Those that refer to another table are its row numbers."""
        if (table, name) not in self._cells:
            column, path = self.schema[table][name], f"{table}/{name}"
            if path in self.datasets:
                self._cells[table, name] = _cells(column, *self._load(path, column))
            else:
                self._cells[table, name] = [None if column.optional else column.blank] * self.counts[table]
        return self._cells[table, name]

    def made(self, table: str, number: int, makers: Makers) -> Any:
        """A row that is referred to twice gives one object."""
        if number not in (made := self._made[table]):
            cells = {}
            for name, column in self.schema[table].items():
                cell = self.cells(table, name)[number]
                if column.table and column.ragged:
                    cell = tuple([self.made(column.table, each, makers) for each in cell])
                elif column.table and cell is not None:
                    cell = self.made(column.table, cell, makers)
                cells[name] = cell
            made[number] = makers[table](**cells)
        return made[number]

    def _adopt(self, found: Mapping[str, h5py.Dataset], name: str, column: Column) -> int:
        """Gives its number of rows."""
        if (dataset := found.get(name)) is None:
            raise ValueError(f"{name} is missing")
        if dataset.shape[1:] != column.shape or dataset.nbytes > _BEST_RATIO * dataset.id.get_storage_size():
            raise ValueError(f"{name} has the wrong shape")
        self.datasets[name] = dataset
        return self._adopt(found, f"{name}_offsets", Column(np.int64)) - 1 if column.ragged else len(dataset)

    def _load(self, name: str, column: Column) -> tuple[np.ndarray, np.ndarray | None]:
        """Its values, and any offsets."""
        values = self.datasets[name][:].astype(np.bytes_ if column.kind is str else column.kind, copy=False)
        if column.table and ((values < -column.optional) | (values >= self.counts[column.table])).any():
            raise ValueError(f"{name} refers to a row that does not exist")
        if not column.ragged:
            return values, None
        offsets = self.datasets[f"{name}_offsets"][:].astype(np.int64, copy=False)
        if offsets[0] or offsets[-1] != len(values) or (np.diff(offsets) < 0).any():
            raise ValueError(f"{name} does not match its offsets")
        return values, offsets


@dataclass(frozen=True)
class Row:
    """Its cells are its attributes. One that refers to another table gives that table's rows."""

    rows: Rows
    table_name: str
    number: int

    def __getattr__(self, name: str) -> Any:
        cell, other = self.rows.cells(self.table_name, name)[self.number], self.rows.schema[self.table_name][name].table
        if not other or cell is None:
            return cell
        return Row(self.rows, other, cell) if isinstance(cell, int) else [Row(self.rows, other, each) for each in cell]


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


def _cells(column: Column, values: Any, offsets: np.ndarray | None) -> Sequence[Any]:
    if column.kind is str:
        return [value.replace(NUL, b"\0").decode(errors="surrogatepass") for value in values.tolist()]
    if column.optional:
        missing = (np.isnan(values) | (values == column.nothing)).all(tuple(range(1, values.ndim)))
        return [None if absent else value for absent, value in zip(missing, values.tolist(), strict=True)]
    if column.table or not (column.ragged or column.shape):
        values = values.tolist()
    return values if offsets is None else [values[first:last] for first, last in pairwise(offsets.tolist())]
