"""The rule for every output: it replaces nothing that was read, and under a made-up name it replaces nothing at all."""

import os
import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING

from gns_studio.errors import InputError
from gns_studio.io.sessions.items import Character, Classification, Item

if TYPE_CHECKING:
    from gns_studio.io.sessions.rows import Rows


class NameTaken(InputError):
    """Other files have the names that were made up for some outputs."""

    def __init__(self, paths: list[Path]) -> None:
        others = f", as do {len(paths) - 1:,} more" * (len(paths) > 1)
        super().__init__(
            f"{paths[0]} exists already{others}. A name that you did not give replaces nothing: "
            "give another name or folder, or remove what is there."
        )
        self.paths = paths


def check_not_read(targets: Iterable[Path], read: Iterable[Path]) -> None:
    """However a file is named or linked. A folder among those `read` stands for all that it holds."""
    existing = [target for target in targets if _identity(target)]
    spared = set(map(_identity, read)) - {None} if existing else set()
    for target in existing:
        if not spared.isdisjoint(map(_identity, (target, *target.resolve().parents))):
            raise InputError(f"{target} is one of the inputs, and is never replaced. Give another name.")


def _identity(path: Path) -> object:
    """None if there is no such file. Some drives on Windows give every file the number 0."""
    with suppress(OSError, ValueError):
        status = path.stat()
        return (status.st_dev, status.st_ino) if status.st_ino else os.path.normcase(path.resolve())
    return None


def file_of(source: str) -> Path:
    return Path(re.sub(r", line \d+$", "", source))


def files_of(items: Iterable[Item], session: Path | None) -> Iterator[Path]:
    for item in items:
        inner = [each.character for each in (*item.examples, *item.queries)] if isinstance(item, Classification) else []
        yield from _files(item.files, [each.source for each in (item, *inner) if isinstance(each, Character)], session)


def files_in(rows: "Rows", session: Path) -> Iterator[Path]:
    """As `files_of`, from the index of a file."""
    return _files(rows.cells("files", "path"), rows.cells("characters", "source"), session)


def _files(recorded: Iterable[str], sources: Iterable[str], session: Path | None) -> Iterator[Path]:
    """A source is as it was typed, in a folder that may have been this one or the session's."""
    yield from map(Path, recorded)
    for path in map(file_of, filter(None, sources)):
        yield path
        if session:
            yield session.parent / path
