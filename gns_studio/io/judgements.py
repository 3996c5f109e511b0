"""How alike people find some characters: a matrix from CSV or MAT, or a CSV of same/different trials."""

import io
import math
import re
import zlib
from collections import Counter
from collections.abc import Sequence
from itertools import pairwise, takewhile
from pathlib import Path
from typing import Any, NamedTuple

import h5py
import numpy as np
from scipy.io import loadmat, whosmat
from scipy.io.matlab import MatReadError, matfile_version

from gns_studio.core.geometry import Floats
from gns_studio.errors import InputError
from gns_studio.io.delimited import Line, Table, is_missing, number_in, read_table

MAX_BYTES = 50_000_000
_PUBLISHED_VARIABLE = "acc_M"
_ANSWERS = {
    **dict.fromkeys(("same", "s", "yes", "y", "true", "1", "1.0"), 1),
    **dict.fromkeys(("different", "diff", "d", "no", "n", "false", "0", "0.0"), 0),
}
_NUMBERED = re.compile(r"(?:V|X|Var|Row)?(\d{1,6})")
"""What R, MATLAB and pandas call a row or a column that has no name."""
_SUFFIX = re.compile(r"\.(png|jpe?g|tiff?|bmp|gif|webp|svg|txt|jsonl?)$")
_LISTED, _TITLE_LINES = 6, 30
_DAMAGE = (MatReadError, OSError, ArithmeticError, LookupError, RuntimeError, TypeError, ValueError, zlib.error)


class Judgements(NamedTuple):
    similarity: Floats
    """Symmetric, with NaN where there is no judgement."""
    others: list[str]
    """Names in the file that are of none of the characters, and were left out."""


class _Names:
    """Finds the characters that a file's labels name."""

    def __init__(self, ours: Sequence[str]) -> None:
        self.ours = ours
        self.others: dict[str, None] = {}
        loose = list(map(_loose, ours))
        self._exact = {name: index for index, name in enumerate(ours)}
        self._loose = {key: index for index, key in enumerate(loose) if loose.count(key) == 1}

    def has(self, labels: Sequence[str]) -> bool:
        return any(self._index(label) < len(self.ours) for label in labels)

    def could_be(self, numbers: Sequence[str]) -> bool:
        """Numbers are labels only if they count, or are all names."""
        return _is_count(numbers) or (len(set(numbers)) == len(numbers) and set(numbers) <= self._exact.keys())

    def indices(self, labels: Sequence[str]) -> list[int]:
        """Others get the index after the last, unless one of ours is absent too: that is likely a misspelling."""
        indices = list(map(self._index, labels))
        unknown = [label for label, index in zip(labels, indices, strict=True) if label and index == len(self.ours)]
        if unknown and (absent := [name for name, index in self._exact.items() if index not in indices]):
            raise InputError(f"It has {listed(unknown)}, which no character is named, and lacks {listed(absent)}.")
        self.others |= dict.fromkeys(unknown)
        return indices

    def order(self, labels: Sequence[str]) -> list[int] | None:
        """None if the labels only count."""
        if _is_count(labels) and not set(labels) <= self._exact.keys():
            return None
        indices = self.indices(labels)
        if twice := [index for index, count in Counter(indices).items() if count > 1 and index < len(self.ours)]:
            raise InputError(f"It has {self.ours[twice[0]]!r} twice.")
        return indices

    def _index(self, label: str) -> int:
        return self._exact.get(label, self._loose.get(_loose(label), len(self.ours)))


def read_judgements(
    path: Path, names: Sequence[str], columns: Sequence[str] | None = None, variable: str | None = None
) -> Judgements:
    """In the order of `names`.

    `columns` names those of a file of trials: the two characters, and the answer. `variable` is a MAT file's matrix.
    """
    known = _Names(names)
    try:
        if path.exists() and not path.is_file():
            raise InputError("This is not a file.")
        if path.stat().st_size > MAX_BYTES:
            raise InputError(f"This is over {MAX_BYTES // 10**6} MB. Keep only the matrix, or the three columns.")
        data = path.read_bytes()
        is_mat = data.startswith(b"MATLAB") or path.suffix.lower() == ".mat"
        if columns if is_mat else variable:
            raise InputError("--columns is for a CSV of trials, and --variable is for a MAT file.")
        if is_mat:
            matrix = _of_mat(data, len(names), variable)
        else:
            table = read_table(data)
            if not (lines := list(table.lines)):
                raise InputError("There is nothing in it.")
            matrix = _of_trials(lines, known, columns) if columns else _of_table(table, _trimmed(lines, known), known)
    except OSError as error:
        raise InputError(f"{path} cannot be read: {error.strerror}.") from error
    except InputError as error:
        raise InputError(f"{path}: {error}") from error
    return Judgements(_pooled(np.nan_to_num(matrix), ~np.isnan(matrix)), list(known.others))


def _trimmed(lines: list[Line], names: _Names) -> list[Line]:
    """Without a title above the table, or empty columns on either side of it."""
    widest = max(sum(map(bool, line.cells)) for line in lines)

    def is_title(pair: tuple[Line, Line]) -> bool:
        """It begins with a word, and names no character, as the first row of a triangle would."""
        line, below = pair
        filled = list(filter(None, line.cells))
        if number_in(filled[0]) is not None or names.has(filled):
            return False
        return len(filled) < max(widest - 1, 2) or sum(names.has([each]) for each in below.cells if each) > 1

    lines = lines[len(list(takewhile(is_title, pairwise(lines)))) :]
    used = [index for line in lines for index, cell in enumerate(line.cells) if cell]
    return [Line(number, cells[min(used) : max(used) + 1]) for number, cells in lines]


def _pooled(sums: Floats, counts: np.ndarray) -> Floats:
    """Over both orders of each pair."""
    both = 1.0 * counts + counts.T
    return np.divide(sums + sums.T, both, out=np.full(sums.shape, np.nan), where=both > 0)


def _of_trials(lines: Sequence[Line], names: _Names, columns: Sequence[str]) -> Floats:
    """The share of each pair's answers that are "same". A trial without an answer is left out."""
    top = max(lines[:_TITLE_LINES], key=lambda line: sum(bool(_matching(column, line.cells)) for column in columns))
    header, body = top.cells, lines[lines.index(top) + 1 :]
    places = [_matching(column, header) for column in columns]
    for column, found in zip(columns, places, strict=True):
        if len(found) != 1:
            fault = "more than one column" if found else "no column"
            raise InputError(f"It has {fault} named {column!r}. Its columns are {listed(header, 30)}.")
    if len({found[0] for found in places}) < len(columns):
        raise InputError("--columns needs three different ones: the two characters, and the answer.")
    trials: Counter[tuple[str, str, int]] = Counter()
    for number, cells in body:
        if len(cells) > len(header) and any(cells[len(header) :]):
            raise InputError(f"Line {number} has more cells than there are names of columns.")
        first, second, answer = (cells[place] if place < len(cells) else "" for (place,) in places)
        if cells == header or is_missing(answer):  # Each person's file may have brought its header.
            continue
        if answer.casefold() not in _ANSWERS:
            raise InputError(f"Line {number} has the answer {answer[:40]!r}. Use same and different, or 1 and 0.")
        if not (first and second):
            raise InputError(f"Line {number} has an answer, and lacks a character.")
        trials[first, second, _ANSWERS[answer.casefold()]] += 1
    if not trials:
        raise InputError("It has no trial with an answer.")
    seen = list(dict.fromkeys(name for trial in trials for name in trial[:2]))
    index = dict(zip(seen, names.indices(seen), strict=True))
    counts = np.zeros((2, len(names.ours) + 1, len(names.ours) + 1))
    for (first, second, same), count in trials.items():
        counts[same, index[first], index[second]] += count
    return _pooled(counts[1, :-1, :-1], counts.sum(0)[:-1, :-1])


def _of_table(table: Table, lines: list[Line], names: _Names) -> Floats:
    """Names along one edge serve for both. Without any, the order is that of `names`."""
    top, width, count = lines[0].cells, max(len(line.cells) for line in lines), len(names.ours)
    corner = number_in(top[0])
    fits = len(top) == len(lines) - 1 or (len(top) == len(lines) and (corner is None or math.isnan(corner)))
    has_header = len(lines) > 1 and (_are_words(top[1:]) or (fits and names.could_be(top[1 - len(lines) :])))
    body = lines[has_header:]
    down = [line.cells[0] for line in body]
    has_labels = _are_words(down) or (width == len(body) + 1 and names.could_be(down))
    size, across = len(body), top[has_labels - width :]
    if size != width - has_labels and not (has_header and has_labels and _are_words(across) and names.has(across)):
        raise InputError(
            f"It is not a square matrix: it is {size:,} by {width - has_labels:,}. "
            "Names belong in the first row and column. For a file of trials, name its columns with --columns."
        )
    if has_header and len(across) < width - has_labels:
        raise InputError(f"Line {lines[0].number} does not name all {width - has_labels} columns.")
    rows, columns = names.order(down) if has_labels else None, names.order(across) if has_header else None
    if not (rows or columns) and size != count:
        raise InputError(f"It has {size} rows for {count} characters, and no names to tell which they are.")
    rows, columns = rows or columns or list(range(size)), columns or rows or list(range(size))
    if len(rows) != size:
        raise InputError(f"It has {size:,} rows for {len(rows):,} columns, and no names to tell which they are.")
    matrix = np.full((count, count), np.nan)
    mark = table.decimal_mark(cell for line in body for cell in line.cells[has_labels:])
    is_triangle = [len(line.cells) - has_labels for line in body] in ([*range(1, size + 1)], [*range(size)])
    for row, (number, cells) in zip(rows, body, strict=True):
        if row < count and len(cells) < width and not is_triangle:
            raise InputError(f"Line {number} has {len(cells)} cells, where others have {width}.")
        for column, cell in zip(columns, cells[has_labels:], strict=False):
            if max(row, column) == count:
                continue
            if (value := number_in(cell, mark)) is None:
                raise InputError(f"Line {number} has {cell[:40]!r}, which is not a number with {mark!r} for decimals.")
            matrix[row, column] = value
    return matrix


def _are_words(cells: Sequence[str]) -> bool:
    filled = [cell for cell in cells if cell]
    return 2 * sum(number_in(cell) is None for cell in filled) > len(filled)


def _is_count(labels: Sequence[str]) -> bool:
    numbers = [int(match[1]) if (match := _NUMBERED.fullmatch(label)) else -1 for label in labels]
    return numbers in ([*range(len(labels))], [*range(1, len(labels) + 1)])


def _matching(name: str, header: Sequence[str]) -> list[int]:
    exact = [index for index, each in enumerate(header) if each == name]
    return exact or [index for index, each in enumerate(header) if _loose(each) == _loose(name)]


def _loose(name: str) -> str:
    """The same for "Korean 4", "korean_04" and R's "Korean.4", and for a file's name with its suffix."""
    plain = re.sub(r"(?<!\d)0+(?=\d)", "", _SUFFIX.sub("", name.casefold()))
    return re.sub(r"[\s_.-]+", " ", plain).strip()


def listed(words: Sequence[str], most: int = _LISTED) -> str:
    others = len(words) - most
    return ", ".join(repr(word[:40]) for word in words[:most]) + f" and {others:,} more" * (others > 0)


def _of_mat(data: bytes, size: int, variable: str | None) -> Floats:
    def chosen(shapes: dict[str, tuple[int, ...]]) -> str:
        square = [name for name, shape in shapes.items() if shape == (size, size)]
        if variable is None and len(square) > 1 and _PUBLISHED_VARIABLE not in square:
            raise InputError(f"It has several matrices: {listed(square)}. Choose one with --variable.")
        name = variable or next((each for each in (_PUBLISHED_VARIABLE, *square) if each in square), "")
        if name not in square:
            held = listed([f"{each} ({'x'.join(map(str, shape))})" for each, shape in shapes.items()]) or "none"
            raise InputError(f"It has no {size}x{size} matrix{f' named {name!r}' * bool(name)}. Its arrays: {held}.")
        return name

    try:
        if matfile_version(io.BytesIO(data))[0] == 2:  # MATLAB's -v7.3 is HDF5.
            with h5py.File(io.BytesIO(data)) as file:
                own = {name: file[name] for name in file if isinstance(file.get(name, getlink=True), h5py.HardLink)}
                arrays = {name: each for name, each in own.items() if isinstance(each, h5py.Dataset)}
                shapes = {
                    name: each.shape[::-1] for name, each in arrays.items() if not (each.external or each.is_virtual)
                }
                found: Any = arrays[chosen(shapes)][()].T
        else:
            name = chosen({name: shape for name, shape, _ in whosmat(io.BytesIO(data))})
            found = loadmat(io.BytesIO(data), variable_names=[name])[name]
    except _DAMAGE as error:
        raise InputError(f"It cannot be read as a MAT file ({error}). Save it with -v7, or as CSV.") from error
    found = found.toarray() if hasattr(found, "toarray") else found
    if found.dtype.kind not in "biuf" or np.isinf(found).any():
        raise InputError("Its matrix must hold real, finite numbers, with NaN for any that are missing.")
    return found.astype(float)
