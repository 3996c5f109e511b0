"""The official one-shot runs of Lake, Salakhutdinov and Tenenbaum (2015), zipped or unpacked."""

import io
import re
import zipfile
import zlib
from dataclasses import dataclass
from pathlib import Path, PurePosixPath

from gns_studio.errors import DataError

_FETCH = "Run `gns-studio data` to download them, or point --data at a folder with all_runs.zip."


@dataclass(frozen=True, eq=False)
class Run:
    name: str
    examples: dict[str, bytes]
    """Each class's image file."""
    queries: dict[str, tuple[bytes, str]]
    """Each query's image file, and its class."""


def has_runs(root: Path) -> bool:
    return _place(root) is not None


def _place(root: Path) -> Path | None:
    """The archive, or the folder that it was unpacked to. A git clone of Omniglot has them further down."""
    folders = (root, root / "one-shot-classification", root / "python" / "one-shot-classification")
    places = (place for folder in folders for place in (folder / "all_runs.zip", folder / "all_runs", folder))
    found = (each for each in places if (each.is_file() and each.suffix == ".zip") or (each / "run01").is_dir())
    return next(found, None)


def official_runs(root: Path) -> list[Run]:
    if (place := _place(root)) is None:
        raise DataError(f"The official one-shot runs are not in {root}. {_FETCH}")
    try:
        top = zipfile.Path(io.BytesIO(place.read_bytes())) if place.is_file() else place
        names = sorted(each.name for each in top.iterdir() if re.fullmatch(r"run\d+", each.name))
        runs = [_run(top, name) for name in names]
        if not runs:
            raise ValueError("there are none")
    except (OSError, LookupError, ValueError, zipfile.BadZipFile, zlib.error) as error:
        raise DataError(f"The official one-shot runs in {root} cannot be read ({error}). {_FETCH}") from error
    return runs


def _run(top: zipfile.Path | Path, name: str) -> Run:
    """Each line of its labels has the paths of a query and of its class's example."""
    pairs = [line.split() for line in (top / name / "class_labels.txt").read_text("utf-8").splitlines() if line.strip()]
    examples = {PurePosixPath(path).stem: (top / path).read_bytes() for path in sorted(path for _, path in pairs)}
    queries = {PurePosixPath(path).stem: ((top / path).read_bytes(), PurePosixPath(own).stem) for path, own in pairs}
    return Run(name, examples, queries)
