"""Split JSON text into its records, be it JSON lines, one object, a list of them or several pretty-printed."""

import json
import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice
from typing import BinaryIO

from gns_studio.errors import InputError
from gns_studio.io.strokes.checks import decoded
from gns_studio.settings import MAX_TEXT_BYTES

_TOO_LONG = f"is over {MAX_TEXT_BYTES // 10**6} MB. Write JSON lines, with one character on each line."
_OPENING_LINES = 10
"""A file of JSON lines is still recognised if fewer than this many at its top are damaged."""
_VALUE_START = re.compile(r"\S")
_LIST_START = re.compile(rb"\[\s*(?:[\[{]|$)")
"""Not just any bracket, which may open a line of some program's log."""
_DECODER = json.JSONDecoder()


@dataclass(frozen=True)
class Record:
    line: int
    """Where it starts. The entries of a list all have the line of the list."""
    value: object = None
    error: str = ""


def records(file: BinaryIO) -> Iterator[Record]:
    """JSON lines are streamed, and a bad one does not stop the rest. The file must be seekable."""
    in_lines = _is_in_lines(file)
    file.seek(0)
    if not in_lines:
        data = file.read(MAX_TEXT_BYTES + 1)
        if len(data) > MAX_TEXT_BYTES:
            raise InputError(f"The JSON {_TOO_LONG}")
        yield from _values(data, 1)
        return
    for number, line in enumerate(_lines(file), 1):
        if len(line) > MAX_TEXT_BYTES:
            yield Record(number, error=f"The line {_TOO_LONG}")
        else:
            yield from _values(line.rstrip(), number)


def _is_in_lines(file: BinaryIO) -> bool:
    """Whether an object fills a line near the top. Inside a pretty-printed one, it would be indented."""
    lines = (line.removeprefix(b"\xef\xbb\xbf").rstrip() for line in _lines(file))
    for line in islice(filter(None, lines), _OPENING_LINES):
        if _LIST_START.match(line) or len(line) > MAX_TEXT_BYTES:
            return False
        if line.startswith(b"{") and line.endswith(b"}"):
            return True
    return False


def _lines(file: BinaryIO) -> Iterator[bytes]:
    """A line beyond the limit is cut one byte after it, and its remainder is never held."""
    while line := file.readline(MAX_TEXT_BYTES + 1):
        yield line
        while line and not line.endswith(b"\n"):
            line = file.readline(MAX_TEXT_BYTES)


def _values(data: bytes, first_line: int) -> Iterator[Record]:
    """The values that follow one another in `data`, as far as the first fault."""
    line, counted, end = first_line, 0, 0
    try:
        text = decoded(data).rstrip()
        while start := _VALUE_START.search(text, end):
            line, counted = line + text.count("\n", counted, start.start()), start.start()
            value, end = _DECODER.raw_decode(text, start.start())
            is_list = isinstance(value, list) and any(isinstance(entry, dict) for entry in value)
            yield from (Record(line, entry) for entry in (value if is_list else [value]))
    except json.JSONDecodeError as error:
        line = first_line + error.lineno - 1
        cut_short = error.pos >= len(text) or error.msg.startswith("Unterminated")
        cause = "it is cut short" if cut_short else error.msg.removesuffix(" at")
        yield Record(line, error=f"This is not valid JSON at line {line}, column {error.colno}: {cause}.")
    except (RecursionError, ValueError):
        yield Record(line, error="The JSON is nested too deeply, or has a number with thousands of digits.")
    except InputError as error:
        yield Record(line, error=str(error))
