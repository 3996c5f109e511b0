"""Tables of text, as spreadsheets and statistics programs save them."""

import csv
import io
import math
import re
import unicodedata
from typing import NamedTuple

from gns_studio.errors import InputError
from gns_studio.files.strokes import decoded

_MISSING = ("", "na", "n/a", "#n/a", "nan", "null", "none", "-", ".", "\N{EN DASH}", "\N{EM DASH}")
_NUMBER = re.compile(r"[-+]?(\d+\.?\d*|\.\d+)(e[-+]?\d+)?")
_EXCEL_HINT = re.compile(r'\A"?sep=(.)"?[^\S\r\n]*(?=[\r\n])', re.IGNORECASE)
_SAMPLE = 100_000
"""Characters by which the delimiter is chosen."""


class Line(NamedTuple):
    number: int
    cells: list[str]


def read_lines(data: bytes) -> list[Line]:
    """Without blank lines, comments that begin "# ", spaces around a cell, or empty columns at the right."""
    text = _text(data)
    hint = _EXCEL_HINT.match(text)
    text = text[hint.end() :] if hint else text
    try:
        lines = _split(text, hint[1] if hint else _delimiter(text))
    except csv.Error as error:
        raise InputError(
            f"It cannot be read as CSV ({error}). Look for a quotation mark that is not closed."
        ) from error
    if not lines:
        raise InputError("There is nothing in it.")
    width = max(index + 1 for line in lines for index, cell in enumerate(line.cells) if cell)
    return [Line(number, cells[:width]) for number, cells in lines]


def is_missing(cell: str) -> bool:
    return cell.casefold() in _MISSING


def number_in(cell: str) -> float | None:
    """NaN for a missing value, and None for anything else that is not a finite number. A comma is a decimal point."""
    if is_missing(cell):
        return math.nan
    plain = cell.casefold().replace("\N{MINUS SIGN}", "-").replace(",", ".").removesuffix("%").strip()
    if not _NUMBER.fullmatch(plain) or not math.isfinite(value := float(plain)):
        return None
    return value / 100 if cell.endswith("%") else value


def _text(data: bytes) -> str:
    if data.startswith((b"PK\x03\x04", b"\xd0\xcf\x11\xe0")):
        raise InputError("This is a workbook or an archive. Save the sheet as CSV.")
    if b"\0" in data:
        raise InputError("This is UTF-16, or not text at all. Save it again as UTF-8 CSV.")
    return unicodedata.normalize("NFC", decoded(data))


def _delimiter(text: str) -> str:
    """The first that splits half the lines. A comma comes late, because it may be a decimal point.

    Sniffers look for rows of one length, and so go wrong on a title or a triangle.
    """
    for delimiter in "\t;,":
        lines = _split(text[:_SAMPLE], delimiter)
        if 2 * sum(len(line.cells) > 1 for line in lines) >= len(lines):
            return delimiter
    return " "


def _split(text: str, delimiter: str) -> list[Line]:
    source = ("\n" if line.startswith("# ") else line for line in io.StringIO(text, newline=None))
    reader = csv.reader(
        map(str.strip, source) if delimiter == " " else source, delimiter=delimiter, skipinitialspace=True
    )
    lines = (Line(reader.line_num, [cell.strip() for cell in cells]) for cells in reader)
    return [line for line in lines if any(line.cells)]
