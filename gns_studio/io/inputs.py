"""Turn the paths and the text that a user gives into characters, or into the reasons why they hold none."""

import io
import re
import stat
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from itertools import chain, islice
from pathlib import Path
from typing import BinaryIO

from gns_studio.core.adjustment import SeveralCharacters
from gns_studio.core.drawing import Drawing
from gns_studio.core.framing import placed
from gns_studio.core.geometry import FRAME, Frame
from gns_studio.errors import InputError
from gns_studio.io.names import natural_order, printable
from gns_studio.io.pictures import IMAGE_SUFFIXES
from gns_studio.io.signatures import HEAD_BYTES, Kind, in_ascii, kind_of
from gns_studio.io.strokes.checks import Found, decoded
from gns_studio.io.strokes.inkml import inkml_characters
from gns_studio.io.strokes.json_lines import KEYS, json_characters
from gns_studio.io.strokes.omniglot_text import read_omniglot_text
from gns_studio.io.strokes.point_tables import MAX_TABLE_BYTES, is_table, table_characters
from gns_studio.io.strokes.sketch_rnn import sketches
from gns_studio.model.prior import MAX_STROKES
from gns_studio.settings import MAX_TEXT_BYTES

MAX_IMAGE_BYTES = 500_000_000
"""An uncompressed colour TIFF of 100 megapixels has 300 MB."""
PASTED = "Pasted"
NO_STROKES = "An image has no strokes to learn or score. `gns-studio parse` finds them."
_KINDS = {
    **dict.fromkeys(IMAGE_SUFFIXES, Kind.IMAGE),
    ".svg": Kind.SVG,
    **dict.fromkeys((".ndjson", ".jsonl", ".json"), Kind.JSON),
    ".txt": Kind.OMNIGLOT,
    **dict.fromkeys((".csv", ".tsv"), Kind.TABLE),
    ".inkml": Kind.INKML,
    ".npz": Kind.SKETCH_RNN,
}
INPUT_SUFFIXES = tuple(_KINDS)
_OFTEN_NOTES = (".txt", ".json", ".csv", ".tsv")
_STROKE_MARKS = re.compile(rf'(?i:START|BREAK)[",;\s]++[-+.\de" ]++[,;\t][" ]*[-+.\d]|"(?:{"|".join(KEYS)})"\s*:\s*\[')
"""What tells a stroke file from notes, settings or a licence, where the suffix does not."""
_READABLE = (
    "image (PNG, JPEG, HEIC, AVIF, TIFF, BMP, GIF, WebP) "
    "or strokes (SVG, InkML, Omniglot text, JSON, a table of points, sketch-rnn's .npz)"
)


@dataclass(frozen=True, eq=False)
class Input:
    """One character as it came: a picture, a drawing or else an error."""

    source: str
    """The file's path, as given or found."""
    name: str
    """For people: the character's own name, or the file's stem, numbered in a file of many."""
    line: int | None = None
    """Where it is in a file of many."""
    picture: bytes | None = None
    """An image file's bytes, not yet decoded."""
    drawing: Drawing | None = None
    page: Drawing | None = None
    """The strokes of several characters, in the pixels of their `picture`. The error says that they are not one."""
    error: str = ""
    """The cause, in a sentence that leaves it to callers to name the source."""
    participant: str = ""
    word: str = ""
    """Who drew it, and what it is a drawing of, where the file says so."""

    @property
    def place(self) -> str:
        """The source and any line, for a message."""
        return printable(self.source) + f", line {self.line}" * bool(self.line)


def expand(paths: Iterable[Path]) -> Iterator[Path]:
    """Each path, with a folder replaced by the inputs in and below it, 2 before 10. A folder with none stays."""
    for path in paths:
        found = inputs_below(path)
        yield next(found, path)
        yield from found


def read_file(path: Path) -> Iterator[Input]:
    """At least one input. A file of many is streamed, and a fault in it becomes an input with an error."""
    blank = Input(str(path), printable(path.stem or str(path)))
    try:
        mode = path.stat().st_mode
        if stat.S_ISDIR(mode):
            next(path.iterdir(), None)  # A folder that we may not list is not an empty one.
            raise InputError(f"This folder holds no {_READABLE}.")
        if not stat.S_ISREG(mode):  # Opening a pipe can wait for ever.
            raise InputError("This is a pipe or a device. Save its contents to a file first.")
        with path.open("rb") as file:
            yield from _read(file, blank, _KINDS.get(path.suffix.lower()))
    except InputError as error:
        yield replace(blank, error=str(error))
    except (OSError, ValueError) as error:  # A path with a null in it is a ValueError.
        yield replace(blank, error=f"The file cannot be read: {getattr(error, 'strerror', None) or error}.")


def read_pasted(text: str) -> Iterator[Input]:
    """As `read_file`, for text in any of the stroke formats."""
    blank = Input(PASTED, PASTED)
    try:
        yield from _read(io.BytesIO(text.encode(errors="replace")), blank, None)
    except InputError as error:
        yield replace(blank, error=str(error))


def _read(file: BinaryIO, blank: Input, named: Kind | None) -> Iterator[Input]:
    kind = kind_of(file.read(HEAD_BYTES)) or named
    size = file.seek(0, io.SEEK_END)
    file.seek(0)
    if kind is None:
        raise InputError(f"This is not an {_READABLE}.")
    if kind in (Kind.JSON, Kind.SKETCH_RNN):
        yield from _characters(json_characters(file) if kind is Kind.JSON else sketches(file), blank)
        return
    limit = {Kind.IMAGE: MAX_IMAGE_BYTES, Kind.TABLE: MAX_TABLE_BYTES}.get(kind, MAX_TEXT_BYTES)
    if size > limit:
        raise InputError(f"This is over {limit // 10**6} MB, which is too large for one file of its kind.")
    data = file.read(size)
    if kind is Kind.IMAGE:
        yield replace(blank, picture=data)
    elif kind is Kind.SVG:
        yield _from_svg(data, blank)
    elif kind is Kind.OMNIGLOT:
        yield replace(blank, drawing=read_omniglot_text(decoded(data)))
    else:
        yield from _characters(table_characters(data) if kind is Kind.TABLE else inkml_characters(data), blank)


def _from_svg(data: bytes, blank: Input) -> Input:
    # These bring scipy, and the window imports this module to open a dialog.
    from gns_studio.io.strokes.svg import read_svg
    from gns_studio.io.strokes.svg_pages import as_page

    ink = read_svg(data)
    if isinstance(ink, bytes):
        return replace(blank, picture=ink)
    if page := as_page(ink):
        return replace(blank, picture=page.picture, page=page.drawing, error=str(SeveralCharacters(page.boxes)))
    return replace(blank, drawing=ink)


def _characters(found: Iterator[Found], blank: Input) -> Iterator[Input]:
    opening = list(islice(found, 2))
    if not opening:
        raise InputError("There is nothing in it.")
    many = len(opening) > 1
    for number, each in enumerate(chain(opening, found), 1):
        name, line = each.name or (each.word or blank.name) + f" {number}" * many, each.line if many else None
        error, participant, word = map(printable, (each.error, each.participant, each.word))
        yield Input(blank.source, printable(name), line, None, each.drawing, None, error, participant, word)


def entries_of(folder: Path) -> list[Path]:
    """In natural order, without those that are hidden."""
    shown = (entry for entry in folder.iterdir() if not entry.name.startswith(".") and entry.name != "__MACOSX")
    return sorted(shown, key=_natural)


def inputs_below(path: Path, above: frozenset[Path] = frozenset()) -> Iterator[Path]:
    """The inputs at or under `path`. What cannot be examined counts as one, so that its error is seen."""
    try:
        if not path.is_dir():
            if _is_input(path):
                yield path
        elif (real := path.resolve()) not in above:  # A link may lead back up.
            for entry in entries_of(path):
                yield from inputs_below(entry, above | {real})
    except OSError:
        yield path


def _is_input(path: Path) -> bool:
    suffix = path.suffix.lower()
    if suffix in _OFTEN_NOTES and path.is_file():
        with path.open("rb") as file:
            # jsPsych may put a picture, or other trials, before the strokes.
            head = in_ascii(file.read(MAX_TEXT_BYTES if suffix == ".json" else HEAD_BYTES))
        return bool(_STROKE_MARKS.search(head)) or (suffix != ".json" and is_table(head.encode()))
    return suffix in INPUT_SUFFIXES


def _natural(path: Path) -> tuple[list[str | int], str]:
    return natural_order(path.stem), path.name


def strokes_in(given: Input, frame: Frame = FRAME) -> Drawing:
    """In the model's frame, as a prior learns and scores them."""
    if (drawing := given.drawing) is None:
        raise InputError(given.error or NO_STROKES)
    if len(drawing.paths) > MAX_STROKES:
        raise InputError(f"It has {len(drawing.paths)} strokes, and a character can have at most {MAX_STROKES}.")
    return placed(drawing, frame)
