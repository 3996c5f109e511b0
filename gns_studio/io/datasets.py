"""Write a data set: a folder of images for each class, and a manifest. No file of the user's is ever replaced."""

import codecs
import csv
import json
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO

from pathvalidate import sanitize_filename

from gns_studio.core.atomic import replacing
from gns_studio.errors import InputError
from gns_studio.io.names import Distinct

MANIFEST, SETTINGS = "manifest.csv", ".gns-studio.json"
"""Readers of class folders pass over both: one is no image, and the other is hidden."""
_MAX_NAME_BYTES = 200
_ELSEWHERE = "Choose a new or empty folder."


class DataSet:
    def __init__(self, folder: Path, manifest: BinaryIO, columns: Sequence[str], per_class: int) -> None:
        self._folder, self._digits = folder, len(str(per_class))
        self._distinct = Distinct((MANIFEST, "__MACOSX"))
        # Without the mark, Excel takes the file for the local code page. Quoted, a label such as 007 stays text.
        self._manifest = csv.writer(codecs.getwriter("utf-8-sig")(manifest), quoting=csv.QUOTE_NONNUMERIC)
        self._manifest.writerow(["file", "label", *columns])

    def new_label(self, name: str) -> str:
        """A folder name that is valid on every system, and that even one blind to case tells from the earlier ones."""
        plain = sanitize_filename(name, "_", max_len=_MAX_NAME_BYTES, fs_encoding="utf-8").strip() or "_"
        return self._distinct("_" + plain if plain.startswith(".") else plain)

    def add(self, label: str, number: int, png: bytes, values: Sequence[object]) -> Path:
        """`values` fill the manifest's own columns."""
        name = f"{label}/{number:0{self._digits}}.png"
        _write(self._folder / name, png)
        self._manifest.writerow([name, label, *values])
        return self._folder / name


@contextmanager
def writing(folder: Path, settings: Mapping[str, object], columns: Sequence[str], per_class: int) -> Iterator[DataSet]:
    """`folder` must be new, empty, or begun with the same `settings`. The manifest appears once the block has ended."""
    if (folder / SETTINGS).is_file() and _holds_files(folder):
        _check_same(folder, settings)
    elif folder.exists() and (not folder.is_dir() or _holds_files(folder)):
        raise InputError(f"{folder} is in use, and not by a data set of ours. {_ELSEWHERE}")
    else:
        with replacing(folder / SETTINGS) as file:
            file.write(json.dumps(settings, indent=2).encode())
    with replacing(folder / MANIFEST) as manifest:
        yield DataSet(folder, manifest, columns, per_class)


def _holds_files(folder: Path) -> bool:
    return any(not entry.name.startswith(".") for entry in folder.iterdir())


def _check_same(folder: Path, settings: Mapping[str, object]) -> None:
    try:
        earlier = dict(json.loads((folder / SETTINGS).read_bytes()))
    except (ValueError, TypeError) as error:
        raise InputError(f"{folder / SETTINGS} is damaged, so this data set cannot go on. {_ELSEWHERE}") from error
    if changed := [name for name, value in settings.items() if earlier.get(name) != value]:
        raise InputError(f"{folder} holds a data set made with other settings ({', '.join(changed)}). {_ELSEWHERE}")


def _write(path: Path, data: bytes) -> None:
    """There are too many files to sync each. One that a kill cut short is the start of `data`, and is finished."""
    try:
        there = path.read_bytes()
    except FileNotFoundError:
        there = b""
        path.parent.mkdir(exist_ok=True)
    if not data.startswith(there):
        raise InputError(f"{path} is not what this command draws, and was kept. Has an input changed? {_ELSEWHERE}")
    if there != data:
        try:
            path.write_bytes(data)
        except BaseException:
            with suppress(OSError):
                path.unlink()
            raise
