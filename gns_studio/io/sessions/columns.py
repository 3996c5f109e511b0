"""Objects as tables of columns, and columns as HDF5 datasets. `rows` reads them again.

A group for each object would take seconds to open; a dataset for each column takes milliseconds however many there are.
"""

from collections.abc import Callable, Hashable, Mapping, Sequence
from itertools import chain
from typing import Any

import h5py
import numpy as np

from gns_studio.io.sessions.rows import Rows
from gns_studio.io.sessions.schema import LARGE, NUL, Column, Schema


class Tables:
    """Takes objects apart. One that is referred to twice is stored once."""

    def __init__(
        self, schema: Schema, parts: Mapping[str, Callable[[Any], dict[str, Any]]], earlier: Rows | None = None
    ) -> None:
        """A cell is the attribute with its column's name, unless the table's function in `parts` gives it.

        The rows follow those of an `earlier` file, which are written again without being made into objects.
        """
        self._schema, self._parts, self._earlier = schema, parts, earlier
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
        return len(cells) - 1 + (self._earlier.counts[table] if self._earlier else 0)

    def _row(self, table: str, thing: Any) -> int:
        # The thing is kept with its row, so that its id cannot pass to another.
        key, rows = thing if isinstance(thing, Hashable) else id(thing), self._rows[table]
        if key not in rows:
            rows[key] = self.append(table, thing), thing
        return rows[key][0]

    def write(self, file: h5py.File) -> None:
        earlier = self._earlier
        for table, columns in self._schema.items():
            for name, column in columns.items():
                cells, name = self._cells[table][name], f"{table}/{name}"
                old = earlier.datasets.get(name) if earlier else None
                if earlier and old is None:  # Its format is older than the column.
                    cells = [column.blank] * earlier.counts[table] + cells
                _store(file, name, old, _joined(column, cells), column.dense)
                if column.ragged:
                    offsets = np.cumsum([0 if old is None else len(old), *map(len, cells)])
                    if earlier and old is not None:
                        _store(file, f"{name}_offsets", earlier.datasets[f"{name}_offsets"], offsets[1:], dense=False)
                    else:
                        _store(file, f"{name}_offsets", None, offsets, dense=False)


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
