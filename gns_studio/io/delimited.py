"""Tables of text, as spreadsheets and statistics programs save them."""

import csv
import io
import math
import re
import unicodedata
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from itertools import chain, islice
from typing import NamedTuple

import charset_normalizer

from gns_studio.errors import InputError
from gns_studio.settings import MAX_TEXT_BYTES

_MISSING = ("", "na", "n/a", "#n/a", "nan", "null", "none", "-", ".", "\N{EN DASH}", "\N{EM DASH}")
_EXCEL_HINT = re.compile(r'"?sep=(.)"?[^\S\n]*\n', re.IGNORECASE)
_ENCODINGS = ["utf_8", "utf_16", "cp1252"]
"""Excel on Windows writes the last two, as "Unicode text" and as CSV."""
_DELIMITERS = "\t;, "
"""In order of preference. A comma comes late, because it may be a decimal point."""
_SAMPLE_LINES, _SAMPLE_WIDTH = 300, 1000
_NUMBERS = {
    mark: re.compile(
        rf"[-+]?(?:(?:\d+|[1-9]\d{{0,2}}(?:[{other}'\N{{RIGHT SINGLE QUOTATION MARK}}\s]\d{{3}})+)(?:[{mark}]\d*)?"
        rf"|[{mark}]\d+)(?:e[-+]?\d+)?"
    )
    for mark, other in (".,", ",.")
}
"""By their decimal mark. The other mark, an apostrophe or a space may group thousands."""


class Line(NamedTuple):
    number: int
    cells: list[str]


@dataclass(frozen=True)
class Table:
    delimiter: str
    lines: Iterator[Line]
    """Without blank lines, comments that begin "# ", or spaces around a cell."""

    def decimal_mark(self, cells: Iterable[str]) -> str:
        """Whether 1,200 and 1.200 are about one or over a thousand is settled by the other numbers."""
        plain = set(map(_plain, cells))
        fits = {mark: {cell for cell in plain if pattern.fullmatch(cell)} for mark, pattern in _NUMBERS.items()}
        points, commas = len(fits["."] - fits[","]), len(fits[","] - fits["."])
        doubtful = sorted(cell for cell in fits["."] & fits[","] if {".", ","} & set(cell))
        if points or commas or not doubtful or self.delimiter == ",":
            return "," if commas > points else "."
        mark, digits = "," if "," in doubtful[0] else ".", [len(cell) for cell in plain if cell.isdigit()]
        usual = {";": ",", " ": "."}.get(self.delimiter)
        if mark == usual or max(digits, default=0) > 3 or (usual is None and max(digits, default=0) < 2):
            return mark
        raise InputError(
            f"{doubtful[0]} could be a decimal or a number of thousands. Save it without thousands separators, "
            "and with more or fewer than three decimals."
        )


def read_table(data: bytes) -> Table:
    if data.startswith((b"PK\x03\x04", b"\xd0\xcf\x11\xe0")):
        raise InputError("This is a workbook or an archive. Save the sheet as CSV.")
    text = charset_normalizer.from_bytes(data, threshold=math.inf, cp_isolation=_ENCODINGS).best()
    if text is None or "\0" in str(text):
        raise InputError("This is not text, or its encoding is unknown. Save it again as UTF-8.")
    source = io.StringIO(unicodedata.normalize("NFC", str(text)), newline=None)
    rows = ("\n" if row.startswith("# ") else row for row in source)
    top = list(islice(rows, _SAMPLE_LINES))
    if hint := _EXCEL_HINT.fullmatch("".join(top[:1])):
        top[0] = "\n"
    delimiter = hint[1] if hint else _sniffed(top)
    return Table(delimiter, _lines(chain(top, rows), delimiter))


def is_missing(cell: str) -> bool:
    return cell.casefold() in _MISSING


def number_in(cell: str, marks: str = ".,") -> float | None:
    """With the first of these decimal marks that fits. NaN for a missing value, and None for what is no number."""
    plain = _plain(cell)
    for mark in marks:
        if _NUMBERS[mark].fullmatch(plain):
            value = float(re.sub(rf"[^-+\de{mark}]", "", plain).replace(",", "."))
            return value / (100 if cell.endswith("%") else 1) if math.isfinite(value) else None
    return math.nan if is_missing(cell) else None


def _plain(cell: str) -> str:
    return cell.casefold().replace("\N{MINUS SIGN}", "-").removesuffix("%").strip()


def _sniffed(rows: list[str]) -> str:
    """From below any title. The sniffer wants rows of one length, so of a triangle it can be given only one."""
    sniffer, filled = csv.Sniffer(), [row[:_SAMPLE_WIDTH].rstrip("\n") for row in rows if row.strip()]
    sniffer.preferred = list(_DELIMITERS)
    for count in (20, 1):
        with suppress(csv.Error):
            return sniffer.sniff("\n".join(filled[2 * len(filled) // 3 :][:count]), _DELIMITERS).delimiter
    return ","


def _lines(rows: Iterable[str], delimiter: str) -> Iterator[Line]:
    csv.field_size_limit(MAX_TEXT_BYTES)
    reader = csv.reader(map(str.strip, rows) if delimiter == " " else rows, delimiter=delimiter, skipinitialspace=True)
    try:
        for cells in reader:
            if any(stripped := [cell.strip() for cell in cells]):
                yield Line(reader.line_num, stripped)
    except csv.Error as error:
        raise InputError(
            f"It cannot be read as CSV ({error}). Look for a quotation mark that is not closed."
        ) from error
