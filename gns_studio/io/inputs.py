"""Turn the paths and the text that a user gives into characters and classes, or into the reasons why they hold none."""

import io
import re
import stat
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import chain, islice
from pathlib import Path
from typing import BinaryIO

from gns_studio.core.framing import placed
from gns_studio.core.geometry import FRAME, Drawing, Frame
from gns_studio.errors import InputError
from gns_studio.io.names import label_of, natural_order, printable
from gns_studio.io.pictures import IMAGE_SUFFIXES
from gns_studio.io.signatures import HEAD_BYTES, in_ascii, true_suffix
from gns_studio.io.strokes.checks import Input as Input, decoded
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
OFTEN_NOTES = (".txt", ".json", ".csv", ".tsv")
_STROKE_MARKS = re.compile(rf'(?i:START|BREAK)[",;\s]++[-+.\de" ]++[,;\t][" ]*[-+.\d]|"(?:{"|".join(KEYS)})"\s*:\s*\[')
"""What tells a stroke file from notes, settings or a licence, where the suffix does not."""
_READABLE = (
    "image (PNG, JPEG, HEIC, AVIF, TIFF, BMP, GIF, WebP) "
    "or strokes (SVG, InkML, Omniglot text, JSON, a table of points, sketch-rnn's .npz)"
)


def expand(paths: Iterable[Path]) -> Iterator[Path]:
    """Each path, with a folder replaced by the inputs in and below it, 2 before 10. A folder with none stays."""
    for path in paths:
        found = inputs_below(path)
        yield next(found, path)
        yield from found


def read_file(path: Path) -> Iterator[Input]:
    """At least one input. A file of many is streamed, and a fault in it becomes an input with an error."""
    return _named(_in_file(path), str(path), printable(path.stem or str(path)))


def read_pasted(text: str) -> Iterator[Input]:
    """As `read_file`, for text in any of the stroke formats."""
    return _named(_read(io.BytesIO(text.encode(errors="replace")), ""), PASTED, PASTED)


def _named(found: Iterator[Input], source: str, stem: str) -> Iterator[Input]:
    try:
        opening = list(islice(found, 2))
        if not opening:
            raise InputError("There is nothing in it.")
        many = len(opening) > 1
        for number, each in enumerate(chain(opening, found), 1):
            name, line = each.name or (each.word or stem) + f" {number}" * many, each.line if many else None
            texts = {field: printable(getattr(each, field)) for field in ("error", "participant", "word", "trial")}
            yield Input(source, printable(name), line, each.picture, each.drawing, each.page, **texts, names=each.names)
    except InputError as fault:
        yield Input(source, stem, error=str(fault))
    except (OSError, ValueError) as fault:  # A path with a null in it is a ValueError.
        yield Input(source, stem, error=f"The file cannot be read: {getattr(fault, 'strerror', None) or fault}.")


def _in_file(path: Path) -> Iterator[Input]:
    mode = path.stat().st_mode
    if stat.S_ISDIR(mode):
        next(path.iterdir(), None)  # A folder that we may not list is not an empty one.
        raise InputError(f"This folder holds no {_READABLE}.")
    if not stat.S_ISREG(mode):  # Opening a pipe can wait for ever.
        raise InputError("This is a pipe or a device. Save its contents to a file first.")
    with path.open("rb") as file:
        yield from _read(file, path.suffix.lower())


def _read(file: BinaryIO, suffix: str) -> Iterator[Input]:
    if not (reader := _READERS.get(true_suffix(file.read(HEAD_BYTES)) or suffix)):
        raise InputError(f"This is not an {_READABLE}.")
    file.seek(0)
    yield from reader(file)


def _contents(file: BinaryIO, limit: int = MAX_TEXT_BYTES) -> bytes:
    if (size := file.seek(0, io.SEEK_END)) > limit:
        raise InputError(f"This is over {limit // 10**6} MB, which is too large for one file of its kind.")
    file.seek(0)
    return file.read(size)


def _svg(file: BinaryIO) -> list[Input]:
    from gns_studio.io.strokes.svg import svg_input  # It brings scipy, and the window imports this to open a dialog.

    return [svg_input(_contents(file))]


_READERS: dict[str, Callable[[BinaryIO], Iterable[Input]]] = {
    **dict.fromkeys(IMAGE_SUFFIXES, lambda file: [Input(picture=_contents(file, MAX_IMAGE_BYTES))]),
    ".svg": _svg,
    **dict.fromkeys((".ndjson", ".jsonl", ".json"), json_characters),
    ".txt": lambda file: [Input(drawing=read_omniglot_text(decoded(_contents(file))))],
    **dict.fromkeys((".csv", ".tsv"), lambda file: table_characters(_contents(file, MAX_TABLE_BYTES))),
    ".inkml": lambda file: inkml_characters(_contents(file)),
    ".npz": sketches,
}
INPUT_SUFFIXES = tuple(_READERS)


def entries_of(folder: Path) -> list[Path]:
    """In natural order, without those that are hidden."""
    shown = (entry for entry in folder.iterdir() if not entry.name.startswith(".") and entry.name != "__MACOSX")
    return sorted(shown, key=lambda entry: (natural_order(entry.stem), entry.name))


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
    if suffix in OFTEN_NOTES and path.is_file():
        with path.open("rb") as file:
            # jsPsych may put a picture, or other trials, before the strokes.
            head = in_ascii(file.read(MAX_TEXT_BYTES if suffix == ".json" else HEAD_BYTES))
        return bool(_STROKE_MARKS.search(head)) or (suffix != ".json" and is_table(head.encode()))
    return suffix in INPUT_SUFFIXES


def strokes_in(given: Input, frame: Frame = FRAME) -> Drawing:
    """In the model's frame, as a prior learns and scores them."""
    if (drawing := given.drawing) is None:
        raise InputError(given.error or NO_STROKES)
    if len(drawing.paths) > MAX_STROKES:
        raise InputError(f"It has {len(drawing.paths)} strokes, and a character can have at most {MAX_STROKES}.")
    return placed(drawing, frame)


def classes_in(folder: Path) -> dict[str, list[Path]]:
    """Each class's files. Other files, such as a manifest, are left out."""
    try:
        entries = entries_of(folder)
    except OSError as error:
        raise InputError(f"{folder} cannot be read as a folder of classes: {error.strerror}.") from error
    return classes_of(entry for entry in entries if entry.is_dir() or any(inputs_below(entry)))


def classes_among(paths: Sequence[Path]) -> dict[str, list[Path]]:
    """A folder by itself is one of classes; otherwise each path is a class."""
    return classes_in(paths[0]) if len(paths) == 1 and not paths[0].is_file() else classes_of(paths)


def classes_of(paths: Iterable[Path]) -> dict[str, list[Path]]:
    """Each path is a class."""
    classes: dict[str, list[Path]] = {}
    origins: dict[str, Path] = {}
    for path in paths:
        label = label_of(path.name if path.is_dir() else path.stem)
        if label in origins:
            raise InputError(
                f"Two classes are named {label!r}: {origins[label]} and {path}. "
                "Rename one, or put both in one sub-folder to make them one class."
            )
        origins[label], classes[label] = path, list(inputs_below(path)) if path.is_dir() else [path]
        if not classes[label]:
            raise InputError(f"The class folder {path} is empty: it holds no images or strokes. Fill it or remove it.")
    return classes
