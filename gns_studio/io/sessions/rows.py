"""Objects as rows of tables, and the tables' columns as HDF5 datasets.

A group for each object would take seconds to open; a dataset for each column takes milliseconds however many there are.
"""

from collections.abc import Hashable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import chain, pairwise
from typing import Any

import h5py
import numpy as np

from gns_studio.errors import SessionError
from gns_studio.io.sessions.converters import CONVERTERS
from gns_studio.io.sessions.schema import LARGE, NUL, SCHEMA, Column

_BEST_RATIO = 1100
"""No gzip stream grows by more than this, so a dataset that claims to is damaged, and is not read."""


class Rows:
    """The tables of an open file. A column is read, and an object is made, only when it is asked for.

    Damage raises whatever h5py, numpy or a converter does.
    """

    def __init__(self, file: h5py.File, version: int) -> None:
        groups = list(_members(file, h5py.Group))
        found = {each.name[1:]: each for group in groups for each in _members(group, h5py.Dataset)}
        self.datasets: dict[str, h5py.Dataset] = {}
        self.counts: dict[str, int] = {}
        for table, columns in SCHEMA.items():
            held = {f"{table}/{name}": column for name, column in columns.items() if column.since <= version}
            counts = {self._adopt(found, name, column) for name, column in held.items()}
            if len(counts) > 1:
                raise ValueError(f"the columns of {table} differ in length")
            self.counts[table] = max(counts, default=0)
        self._cells: dict[tuple[str, str], Sequence[Any]] = {}
        self._made: dict[str, dict[int, Any]] = {table: {} for table in SCHEMA}

    def of(self, table: str) -> list["Row"]:
        return [Row(self, table, number) for number in range(self.counts[table])]

    def check(self) -> None:
        """Read all but the large columns, for any damage that they have."""
        for table, columns in SCHEMA.items():
            for name, column in columns.items():
                if (dataset := self.datasets.get(f"{table}/{name}")) is not None and dataset.nbytes <= LARGE:
                    self._load(f"{table}/{name}", column)

    def cells(self, table: str, name: str) -> Sequence[Any]:
        """One for each row. Those that refer to another table are its row numbers."""
        if (table, name) not in self._cells:
            column, path = SCHEMA[table][name], f"{table}/{name}"
            if path in self.datasets:
                self._cells[table, name] = _cells(column, *self._load(path, column))
            else:
                self._cells[table, name] = [None if column.optional else column.blank] * self.counts[table]
        return self._cells[table, name]

    def made(self, table: str, number: int) -> Any:
        """A row that is referred to twice gives one object."""
        if number not in (made := self._made[table]):
            cells = {}
            for name, column in SCHEMA[table].items():
                cell = self.cells(table, name)[number]
                if column.table and column.ragged:
                    cell = tuple([self.made(column.table, each) for each in cell])
                elif column.table and cell is not None:
                    cell = self.made(column.table, cell)
                cells[name] = cell
            made[number] = CONVERTERS[table].make(**cells)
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
        cell, other = self.rows.cells(self.table_name, name)[self.number], SCHEMA[self.table_name][name].table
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
            raise SessionError(
                f"{group.file.filename} points to other files for {name!r}, and they are not read. "
                "Ask for a copy that GNS Studio saved."
            )
        if isinstance(member, kind):
            yield member


def _cells(column: Column, values: Any, offsets: np.ndarray | None) -> Sequence[Any]:
    if column.kind is str:
        return [value.replace(NUL, b"\0").decode(errors="surrogatepass") for value in values.tolist()]
    if column.optional:
        missing = (np.isnan(values) | (values == column.nothing)).all(tuple(range(1, values.ndim)))
        given = map(tuple, values.tolist()) if column.shape else values.tolist()
        return [None if absent else value for absent, value in zip(missing, given, strict=True)]
    if column.table or not (column.ragged or column.shape):
        values = values.tolist()
    return values if offsets is None else [values[first:last] for first, last in pairwise(offsets.tolist())]


class Tables:
    """Takes objects apart. One that is referred to twice is stored once."""

    def __init__(self, earlier: Rows | None = None) -> None:
        """The rows follow those of an `earlier` file, which are written again without being made into objects."""
        self._earlier = earlier
        self._cells: dict[str, dict[str, list[Any]]] = {table: {name: [] for name in SCHEMA[table]} for table in SCHEMA}
        self._rows: dict[str, dict[object, tuple[int, object]]] = {table: {} for table in SCHEMA}

    def append(self, table: str, thing: Any) -> int:
        """Give it a new row, and return the row's number."""
        parts = CONVERTERS[table].cells(thing)
        for name, column in SCHEMA[table].items():
            cell = parts[name] if name in parts else getattr(thing, name)
            if cell is None:
                cell = np.full(column.shape, column.nothing) if column.shape else column.nothing
            elif column.table and column.ragged:
                cell = [self._row(column.table, each) for each in cell]
            elif column.table:
                cell = self._row(column.table, cell)
            cells = self._cells[table][name]
            cells.append(cell)
        return len(cells) - 1 + (self._earlier.counts[table] if self._earlier else 0)

    def _row(self, table: str, thing: Any) -> int:
        by_value = isinstance(thing, Hashable) and table != "measurements"  # A count of 1 would equal 1.0.
        key, rows = thing if by_value else id(thing), self._rows[table]
        if key not in rows:
            rows[key] = self.append(table, thing), thing  # The thing is kept, so that its id cannot pass to another.
        return rows[key][0]

    def write(self, file: h5py.File) -> None:
        held = self._earlier.datasets if self._earlier else {}
        for table, columns in SCHEMA.items():
            for name, column in columns.items():
                cells, name = self._cells[table][name], f"{table}/{name}"
                if (old := held.get(name)) is None and self._earlier:  # Its format is older than the column.
                    cells = [column.blank] * self._earlier.counts[table] + cells
                _store(file, name, old, _joined(column, cells), column.dense)
                if column.ragged:
                    offsets = np.cumsum([0 if old is None else len(old), *map(len, cells)])
                    before = held.get(f"{name}_offsets")
                    _store(file, f"{name}_offsets", before, offsets if before is None else offsets[1:], dense=False)


def _joined(column: Column, cells: Sequence[Any]) -> np.ndarray:
    if column.kind is str:
        # Text of fixed width lies in the checksummed chunks; that of varying width would not.
        texts = [cell.encode(errors="surrogatepass").replace(b"\0", NUL) for cell in cells]
        return np.array(texts, h5py.string_dtype(length=max(map(len, [b" ", *texts]))))
    kind = np.uint8 if column.kind is bool else column.kind  # MATLAB would read h5py's booleans as words.
    if column.ragged and not column.table:
        parts = [cell for cell in cells if len(cell)]
        return np.concatenate([np.empty((0, *column.shape), kind), *parts], dtype=kind, casting="unsafe")
    return np.array(list(chain.from_iterable(cells)) if column.ragged else cells, kind).reshape(-1, *column.shape)


def _store(file: h5py.File, name: str, old: h5py.Dataset | None, values: np.ndarray, dense: bool) -> None:
    """The `old` values, and then the new. A large column's chunks are copied as they are, still compressed."""
    if old is not None and old.chunks and old.nbytes > max(LARGE, values.nbytes) and values.dtype <= old.dtype:
        grown = file.create_dataset_like(name, old, shape=(len(old) + len(values), *old.shape[1:]))
        for chunk in old.iter_chunks():
            corner = tuple(side.start for side in chunk)
            skipped_filters, data = old.id.read_direct_chunk(corner)
            grown.id.write_direct_chunk(corner, data, skipped_filters)
        grown[len(old) :] = values
        return
    if old is not None:
        joined = np.concatenate([old[:], values])
        values = joined.view(h5py.string_dtype(length=joined.itemsize)) if joined.dtype.kind == "S" else joined
    file.create_dataset(name, data=values, compression="gzip", compression_opts=int(not dense), shuffle=not dense)
