"""A user's stroke files as drawings to learn from: read, framed and split."""

import hashlib
import logging
from collections import defaultdict
from collections.abc import Generator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import takewhile
from pathlib import Path

import numpy as np

from gns_studio.core.geometry import FRAME, Drawing, Frame
from gns_studio.core.records import Measurement, Progress, Record, Table, Work
from gns_studio.errors import InputError
from gns_studio.io.inputs import NO_STROKES, expand, read_file, strokes_in
from gns_studio.io.names import label_of
from gns_studio.model.training.checkpoints import SKIPPED

_NAMED = 50
"""Of the inputs that are skipped. A folder may hold thousands of images."""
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
    words: list[str]
    """What each is a drawing of: as its file says, or else by the name of that file, or of the folder of its own."""
    names: list[tuple[str, ...]]
    """Of each stroke's part, where they are given."""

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


def fingerprint(drawings: Sequence[Drawing], *labels: object) -> str:
    summed = hashlib.sha256("".join(map(repr, labels)).encode(errors="replace"))
    for drawing in drawings:
        summed.update(np.concatenate(drawing.paths).tobytes())
    return summed.hexdigest()


def read_reporting(root: Path, frame: Frame = FRAME) -> Generator[Record, None, StrokeSet]:
    """As `read_strokes`, and say what was skipped."""
    found, log = (yield from read_strokes(root, frame)), logging.getLogger(__name__)
    for source, cause in found.skipped[:_NAMED]:
        log.info("Skipped %s: %s", source, cause)
    if len(found.skipped) > _NAMED:
        log.info("Skipped %s more.", f"{len(found.skipped) - _NAMED:,}")
    if found.skipped:
        yield Table(SKIPPED, ("source", "cause"), tuple(found.skipped[:_NAMED]))
        yield Measurement("skipped", "Files or drawings skipped", len(found.skipped))
    return found


def read_strokes(root: Path, frame: Frame = FRAME) -> Work[StrokeSet]:
    """`root` is a folder, or one file of many drawings."""
    paths = list(expand([root]))
    expected = sum(map(_lines, paths))
    drawings, folders, skipped, words, names = [], [], [], [], []
    seen: dict[str, str] = {}
    for done, each in enumerate(found for path in paths for found in read_file(path)):
        path = Path(each.source)
        source = replace(each, source=path.name if path == root else str(path.relative_to(root))).place
        try:
            drawing = strokes_in(each, frame)
            if each.names and not len(drawing.paths) == len(each.names) == sum(map(bool, map(str.strip, each.names))):
                raise InputError(f"It must have a part's name for each of its {len(drawing.paths)} strokes, or none.")
            if (mark := fingerprint([drawing])) in seen:  # A copy could be both learned and held out.
                raise InputError(f"It is the same drawing as {seen[mark]}.")
        except InputError as error:
            skipped.append((source, str(error)))
        else:
            seen[mark] = source
            drawings.append(drawing)
            folders.append((root.resolve().name, *path.relative_to(root).parts[:-1]))
            words.append(each.word or label_of(path.stem if each.line else folders[-1][-1]))
            names.append(each.names)
        if done % 100 == 0:
            yield Progress("Reading strokes", min(done / max(expected, len(paths)), 1))
    skipped.sort(key=lambda each: each[1] == NO_STROKES)
    return StrokeSet(root.resolve().name, drawings, folders, skipped, words, names)


def _lines(path: Path) -> int:
    """Of a file of JSON lines, for the progress bar."""
    count = 0
    with suppress(OSError):  # Reading it will say why.
        if path.suffix.lower() in (".ndjson", ".jsonl") and path.is_file():
            with path.open("rb") as file:
                while line := file.readline(2**20):
                    count += line.startswith(b"{")
    return count
