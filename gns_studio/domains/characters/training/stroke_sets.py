"""A user's stroke files as drawings to learn from: read, framed and split."""

from collections import defaultdict
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import takewhile
from pathlib import Path

import numpy as np

from gns_studio.core.geometry import Drawing
from gns_studio.core.records import Progress, Work
from gns_studio.domains.characters.training.objectives import fingerprint
from gns_studio.errors import InputError
from gns_studio.io.inputs import NO_STROKES, expand, read_file, strokes_in

MAX_DRAWINGS = 50_000
_HELD_OUT, _MOST_HELD_OUT = 0.2, 4000
_FEWEST_FOLDERS = 5


@dataclass(frozen=True, eq=False)
class StrokeSet:
    name: str
    drawings: list[Drawing]
    """In the model's frame."""
    folders: list[tuple[str, ...]]
    """Those above each drawing, from the one that was given downwards."""
    skipped: list[tuple[str, str]]
    """The source and the cause of each. Images come last."""

    def split(self, seed: int) -> tuple[list[int], list[int], list[str]]:
        """The indices to train on, those to validate on, and the sub-folders that these fill, if any.

        Whole sub-folders are the harder test, as one often holds a single writer or a single character.
        """
        count, rng = len(self.drawings), np.random.default_rng(seed)
        wanted = min(round(_HELD_OUT * count), _MOST_HELD_OUT)
        shared = takewhile(lambda names: len(set(names)) == 1, zip(*self.folders, strict=False))
        depth, groups = len(list(shared)), defaultdict(list)
        for index, folders in enumerate(self.folders):
            if len(folders) > depth:
                groups[folders[depth]].append(index)
        held: list[int] = []
        names = []
        if len(groups) >= _FEWEST_FOLDERS:
            for name in map(list(groups).__getitem__, rng.permutation(len(groups))):
                if len(held) < wanted and len(held) + len(groups[name]) <= 1.5 * wanted:
                    held += groups[name]
                    names.append(name)
        if len(held) < wanted / 2:
            held, names = rng.permutation(count)[:wanted].tolist(), []
        return sorted(set(range(count)) - set(held)), sorted(held), sorted(names)


def read_strokes(root: Path) -> Work[StrokeSet]:
    """`root` is a folder, or one file of many drawings."""
    paths = list(expand([root]))
    expected = sum(map(_lines, paths))
    _check_not_too_many(root, expected)
    drawings, folders, skipped = [], [], []
    seen: dict[str, str] = {}
    for done, each in enumerate(found for path in paths for found in read_file(path)):
        path = Path(each.source)
        source = replace(each, source=path.name if path == root else str(path.relative_to(root))).place
        try:
            drawing = strokes_in(each)
            if (mark := fingerprint([drawing])) in seen:  # A copy could be both learned and held out.
                raise InputError(f"It is the same drawing as {seen[mark]}.")
        except InputError as error:
            skipped.append((source, str(error)))
        else:
            seen[mark] = source
            drawings.append(drawing)
            folders.append((root.resolve().name, *path.relative_to(root).parts[:-1]))
            _check_not_too_many(root, len(drawings))
        if done % 100 == 0:
            yield Progress("Reading strokes", min(done / max(expected, len(paths)), 1))
    return StrokeSet(root.resolve().name, drawings, folders, sorted(skipped, key=lambda each: each[1] == NO_STROKES))


def _check_not_too_many(root: Path, count: int) -> None:
    if count > MAX_DRAWINGS:
        raise InputError(
            f"{root} has more than {MAX_DRAWINGS:,} drawings, which is the limit for training. "
            "Give fewer files, or the first lines of each."
        )


def _lines(path: Path) -> int:
    """Of a file of JSON lines, as far as the limit. One of Quick, Draw!'s is past it, and takes a minute to read."""
    count = 0
    with suppress(OSError):  # Reading it will say why.
        if path.suffix.lower() in (".ndjson", ".jsonl") and path.is_file():
            with path.open("rb") as file:
                while count <= MAX_DRAWINGS and (line := file.readline(2**20)):
                    count += line.startswith(b"{")
    return count
