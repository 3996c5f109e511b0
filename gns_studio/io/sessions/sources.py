"""The files that a session's items came from. No output may replace them."""

import re
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import TYPE_CHECKING

from gns_studio.io.sessions.items import Character, Classification, Item

if TYPE_CHECKING:
    from gns_studio.io.sessions.rows import Rows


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
