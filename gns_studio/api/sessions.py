"""Open sessions, add results to them, and export either. This needs no model."""

from collections import deque
from collections.abc import Hashable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import replace
from os import PathLike
from pathlib import Path
from typing import Any, NamedTuple

from gns_studio.api.display import Results, flat, view_of
from gns_studio.api.results import result_of
from gns_studio.errors import InputError, SessionError
from gns_studio.io.inputs import inputs_below
from gns_studio.io.outputs import check_not_read, file_of, files_in, files_of
from gns_studio.io.sessions.items import SESSION_SUFFIXES, Character, Item, as_name
from gns_studio.io.sessions.rows import Row
from gns_studio.io.sessions.storage import Stored, add_to_session, opened, read_session, write_session  # noqa: F401
from gns_studio.paths import MODELS
from gns_studio.plot import export as exporting, tables
from gns_studio.plot.export import Planned, plan
from gns_studio.plot.products import Product
from gns_studio.plot.summary import contents_text
from gns_studio.plot.words import counted

_ARCHIVES = ("images_*", "strokes_*", "all_runs*", "python", "one-shot-classification")


def open_session(path: str | PathLike[str]) -> list[Any]:
    """A result for each item of a session file, or a list of them for concepts and for a classification's queries."""
    return list(map(result_of, read_session(Path(path)).items))


def save_session(results: object, path: str | PathLike[str]) -> None:
    """Add results to a session file, which is created if need be. A character that it has already is not added."""
    if Path(path).suffix.lower() not in SESSION_SUFFIXES:
        raise InputError(f"A session's name must end in {' or '.join(SESSION_SUFFIXES)}.")
    add_to_session(Path(path), view_of([results]).items, identity)


def export(results: object, path: str | PathLike[str], product: str | None = None, **focus: Any) -> list[Path]:
    """Write results in the format of the suffix of `path`, and give the files. Several lie beside `path`.

    `product` is one of the `export` command's. By default it is their figure, their `rows()` in a .csv, or their
    strokes in a .jsonl or a .txt. `focus` takes that command's choices, counted from 0, and `order=False` for ink.
    """
    path, view = Path(path), view_of(results)
    read = list(files_of(view.items, None))
    if product is None and path.suffix.lower() == ".csv":
        check_not_read([path], read)
        write_rows(Results(flat(results)).rows(), path)
        return [path]
    view = view.choosing(product or ("strokes" if path.suffix.lower() in Product.STROKES.suffixes else None), **focus)
    return list(filter(None, exporting.export(view.items, view.figure, path, view.focus, read)))


def write_rows(rows: Sequence[Mapping[str, object]], path: Path) -> None:
    deque(exporting.write({path: Planned(tables.csv_of_dicts(rows))}, path), maxlen=0)


def draw(results: object, given: Path, *paths: Path) -> None:
    """Their figure, with a path for each file. Any name but the one `given` is made up, and replaces nothing."""
    items, figure, focus = view_of(results)
    files = plan(items, figure, given.suffix.lower(), focus)
    deque(exporting.write(dict(zip(paths or [given], files, strict=True)), given), maxlen=0)


@contextmanager
def saving(session: Path | None, figure: Path | None, read: Sequence[Path]) -> Iterator[list[Any]]:
    """Gives a list for results, which are added to `session` even if the work is interrupted.

    A session that cannot be added to, or a `figure` that would replace an input, is refused before the work.
    """
    earlier, results = [], list[Any]()
    if session and session.exists():
        with opened(session) as held:
            held.rows.check()
            earlier = [session, *files_in(held.rows, session)]
    check_not_read([figure] if figure else [], [*read, *earlier])
    try:
        yield results
    finally:
        if session and results:
            add_to_session(session, [_made_from(item, read) for item in view_of(results).items], identity)


def files_read(options: Mapping[str, Any]) -> list[Path]:
    """Whatever these options of a command give it to read."""
    # Omniglot may be unpacked beside the user's own files.
    found = [each for pattern in _ARCHIVES if "data" in options for each in options["data"].glob(pattern)]
    for name in options.keys() - {"data", "figure", "session", "out", "save"}:
        for each in options[name] if isinstance(options[name], tuple) else [options[name]]:
            if isinstance(each, Path) or (each and name in ("prior", "priors", "model") and each not in MODELS):
                found += inputs_below(Path(each)) if Path(each).is_dir() else [Path(each)]
    return sorted(found)


def identity(item: Item) -> Hashable:
    """The same for the same ink, parsed in the same way, whether or not it has been through a session file."""
    if not isinstance(item, Character):
        return None
    paths = tuple(path.astype("float32").tobytes() for path in item.drawing.paths) if item.drawing else ()
    parsed = item.parsed and (item.parsed.k, item.parsed.plain, item.parsed.provenance)
    runs = tuple((each.settings, each.run.length) for each in item.runs)
    drawn = item.exemplars and tuple(each.strokes[0].controls.tobytes() for each in item.exemplars.tokens)
    pinned = item.pinned and (item.pinned.program.walks, item.pinned.program.log_prior)
    ink = (item.source, item.picture, item.adjustment, paths, item.error)
    return item.name, item.notes, ink, parsed, runs, drawn, pinned


def _made_from(item: Item, read: Sequence[Path]) -> Item:
    files = [file_of(item.source)] if isinstance(item, Character) else read
    return replace(item, files=tuple(str(path.absolute()) for path in files))


class Listed(NamedTuple):
    """Some items of a session file."""

    numbers: list[int]
    """Their places, from 0."""
    items: list[Item]
    read: list[Path]
    """The files that the session came from, which no export may replace."""


def items_in(session: Path, wanted: Sequence[str]) -> Listed:
    """Those with these numbers, from 1, or names; or else all. Nothing else is read."""
    with opened(session) as held:
        numbers = _found(session, held.rows.of("items"), wanted)
        return Listed(numbers, held.items(numbers), [session, *files_in(held.rows, session)])


def index_of(session: Path, wanted: Sequence[str]) -> list[tuple[int, str, str]]:
    """The number, the name and the contents of the same, from the file's index alone."""
    with opened(session) as held:
        rows = held.rows.of("items")
        return [(n + 1, as_name(rows[n].name), contents_text(rows[n])) for n in _found(session, rows, wanted)]


def _found(session: Path, rows: Sequence[Row], wanted: Sequence[str]) -> list[int]:
    """A number comes before a name, so that every item can be reached, even among those named for digits."""
    found: list[int] = []
    for word in wanted:
        own = [row.number for row in rows if str(row.number + 1) == word] or [r.number for r in rows if r.name == word]
        if not own:
            count = counted(len(rows), "item")
            raise SessionError(f"{session} has no item {word!r}. Give only the session to list its {count}.")
        found += own
    return list(dict.fromkeys(found)) if wanted else list(range(len(rows)))
