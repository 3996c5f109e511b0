"""`--session` and `--figure`: keep a command's results in files."""

from collections import Counter
from collections.abc import Callable, Hashable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import click

from gns_studio.figures.products import STILL, Product
from gns_studio.session.items import SESSION_SUFFIXES, Item


def _output_option(name: str, metavar: str, suffixes: Sequence[str], text: str) -> Callable[[Any], Any]:
    def check(context: click.Context, option: click.Parameter, path: Path | None) -> Path | None:
        if path and path.suffix.lower() not in suffixes:
            raise click.BadParameter(f"its name must end in one of {', '.join(suffixes)}.")
        if path and not path.parent.is_dir():
            raise click.BadParameter(f"there is no folder {click.format_filename(path.parent)}.")
        return path

    kind = click.Path(path_type=Path, dir_okay=False)
    return click.option(name, type=kind, metavar=metavar, callback=check, help=text)


session_option = _output_option(
    "--session", "FILE.h5", SESSION_SUFFIXES, "Add the results to this session, which is created if need be."
)


def figure_option(text: str) -> Callable[[Any], Any]:
    return _output_option("--figure", "FILE", STILL, text)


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


def draw_figure(item: Item, product: Product, path: Path) -> None:
    from gns_studio.figures.export import export

    list(export([item], product, path))
