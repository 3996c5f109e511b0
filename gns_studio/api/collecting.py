"""Collect participants' drawings: the prompts, and the table and training set that come of the answers."""

from collections.abc import Generator, Iterable, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np
from pathvalidate import sanitize_filename

from gns_studio import api
from gns_studio.api.parse_results import Ink
from gns_studio.errors import InputError
from gns_studio.io.names import Distinct, label_of
from gns_studio.io.outputs import check_not_read
from gns_studio.io.pictures import IMAGE_SUFFIXES
from gns_studio.io.pictures.decoding import preview_image
from gns_studio.io.sessions.items import Character
from gns_studio.io.strokes.json_lines import json_line
from gns_studio.plot import tables
from gns_studio.plot.export import Planned, write

MAX_PROMPTS = 1000
_SIDE = 600
"""Of a picture as it is shown, at most."""


class Prompt(NamedTuple):
    item: str
    """The words to show, or the picture's name."""
    picture: np.ndarray | None = None
    """RGB."""


def prompts_in(text: str) -> Generator[list[Prompt] | None, None, None]:
    """One on each line: words, or the path of a picture. They come last, after None wherever the work may pause."""
    lines = [line for each in text.splitlines() if (line := each.strip())]
    if not 0 < len(lines) <= MAX_PROMPTS:
        raise InputError(f"Give from 1 to {MAX_PROMPTS:,} prompts, one on each line. There are {len(lines):,}.")
    prompts, files = dict[str, Prompt](), dict[str, Path]()
    for line in dict.fromkeys(lines):
        path = Path(line.strip('"'))  # Windows copies a path in quotes.
        prompts[line] = _picture(path) if path.suffix.lower() in IMAGE_SUFFIXES else Prompt(label_of(line))
        if prompts[line].picture is not None and files.setdefault(prompts[line].item, path) != path:
            raise InputError(f"Two pictures are named {path.stem}, so the table could not tell them apart. Rename one.")
        yield None
    yield [prompts[line] for line in lines]


def _picture(path: Path) -> Prompt:
    try:
        return Prompt(label_of(path.stem), preview_image(path.read_bytes(), _SIDE)[0])
    except OSError as error:
        raise InputError(f"The picture {path} cannot be read: {error.strerror}. Add it with Add Pictures.") from error
    except InputError as error:
        raise InputError(f"{path}: {error}") from error


def export_study(
    drawings: Sequence[Character], model: "api.Model", path: Path, read: Iterable[Path], overwrite: bool
) -> Generator[Path | None, None, None]:
    """The table at `path`, and beside it a folder for each participant's strokes, as `train` and `study` take them."""
    rows = []
    for each in api.study.study.each(list(map(Ink, drawings)), model=model):
        rows += each.rows()
        yield None
    files = {path: Planned(tables.csv_of_dicts(rows))}
    root, distinct = path.with_name(f"{path.stem} strokes"), Distinct()
    for who in dict.fromkeys(each.participant for each in drawings):
        folder = root / distinct(sanitize_filename(who, "_", max_len=100).lstrip(".") or "_")
        files[folder / "drawings.jsonl"] = Planned(map(_line, [each for each in drawings if each.participant == who]))
    check_not_read(files, read)
    for file in files:
        file.parent.mkdir(parents=True, exist_ok=True)
    yield from write(files, path, overwrite)


def _line(each: Character) -> bytes:
    assert each.drawing
    return f"{json_line(each.drawing, participant=each.participant, item=each.stimulus, trial=each.trial)}\n".encode()
