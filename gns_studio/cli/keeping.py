"""`--session` and `--figure`: keep a command's results in files."""

from collections import Counter
from collections.abc import Callable, Hashable, Iterator
from contextlib import contextmanager
from pathlib import Path

import click

from gns_studio.cli.options import Option, Output
from gns_studio.figures.products import STILL, Product
from gns_studio.session.items import SESSION_SUFFIXES, Item

session_option = click.option(
    "--session",
    type=Output(SESSION_SUFFIXES),
    metavar="FILE.h5",
    help="Add the results to this session, which is created if need be.",
)


def figure_option(text: str) -> Option:
    return click.option("--figure", type=Output(STILL), metavar="FILE", help=text)


@contextmanager
def keeping(
    session: Path | None, identity: Callable[[Item], Hashable] | None = None
) -> Iterator[Callable[[Item], None]]:
    """Gives a function that keeps an item. Those kept are saved even if the work is interrupted.

    With `identity`, an item that the session already has is not added again, so a command can be resumed.
    """
    if session is None:
        yield lambda item: None
        return
    from gns_studio.session.storage import add_to_session, read_session

    kept: list[Item] = []
    add_to_session(session, kept)  # A file that cannot be added to is refused before the work, not after it.
    held = Counter(map(identity, read_session(session).items) if identity else ())

    def keep(item: Item) -> None:
        if identity and held[key := identity(item)]:
            held[key] -= 1
        else:
            kept.append(item)

    try:
        yield keep
    finally:
        if kept:
            add_to_session(session, kept)


def numbered(figure: Path, number: int, several: bool = True) -> Path:
    return figure.with_stem(f"{figure.stem}-{number}") if several else figure


def draw_figure(item: Item, product: Product, path: Path) -> None:
    from gns_studio.figures.export import export

    list(export([item], product, path))
