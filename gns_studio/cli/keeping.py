"""`--session` and `--figure`: keep a command's results in files."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

import click

from gns_studio.cli.options import Option, Output
from gns_studio.figures.products import STILL, Focus, Product
from gns_studio.files.outputs import check_not_read
from gns_studio.session.items import SESSION_SUFFIXES, Character, Item
from gns_studio.session.sources import file_of, files_in

if TYPE_CHECKING:
    from gns_studio.session.storage import Identity

_OUTPUTS = ("figure", "session", "out", "save")
_ARCHIVES = ("images_*", "strokes_*", "all_runs*", "python", "one-shot-classification")

session_option = click.option(
    "--session",
    type=Output(SESSION_SUFFIXES),
    metavar="FILE.h5",
    help="Add the results to this session, which is created if need be.",
)


def figure_option(text: str) -> Option:
    return click.option("--figure", type=Output(STILL), metavar="FILE", help=text)


@contextmanager
def keeping(session: Path | None, identity: "Identity | None" = None) -> Iterator[Callable[[Item], Item]]:
    """Gives a function that keeps an item. Those kept are saved even if the work is interrupted.

    A session that cannot be added to, or a figure that would replace an input, is refused now, before the work.
    With `identity`, an item that the session already has is not added again, so a command can be resumed.
    """
    read, earlier, kept = list(_inputs()), _files_behind(session), []
    if figure := click.get_current_context().params.get("figure"):
        check_not_read([figure], [*read, *earlier])

    def keep(item: Item) -> Item:
        files = [file_of(item.source)] if isinstance(item, Character) else read
        item = replace(item, files=tuple(str(path.absolute()) for path in files))
        kept.extend([item] * bool(session))
        return item

    try:
        yield keep
    finally:
        if session and kept:
            from gns_studio.session.storage import add_to_session

            add_to_session(session, kept, identity)


def _inputs() -> Iterator[Path]:
    """Whatever the command has been given to read, by any argument or option."""
    from gns_studio.files.inputs import inputs_below

    for name, given in click.get_current_context().params.items():
        if name == "root":  # Omniglot may be unpacked beside the user's own files.
            yield from (each for pattern in _ARCHIVES for each in given.glob(pattern))
        elif name not in _OUTPUTS:
            for each in given if isinstance(given, tuple) else [given]:
                if isinstance(each, Path) or (each and name in ("prior", "priors")):
                    yield from inputs_below(Path(each)) if Path(each).is_dir() else [Path(each)]


def _files_behind(session: Path | None) -> list[Path]:
    if session is None or not session.exists():
        return []
    from gns_studio.session.storage import opened

    with opened(session) as held:
        held.rows.check()
        return [session, *files_in(held.rows, session)]


def numbered(figure: Path, number: int, several: bool = True) -> Path:
    return figure.with_stem(f"{figure.stem}-{number}") if several else figure


def draw_figure(item: Item, product: Product, *paths: Path) -> None:
    """One path for each file. Any name but that of `--figure` is made up."""
    from gns_studio.figures.export import write
    from gns_studio.figures.plan import plan

    files = plan([item], product, paths[0].suffix.lower(), Focus())
    list(write(dict(zip(paths, files, strict=True)), click.get_current_context().params["figure"]))
