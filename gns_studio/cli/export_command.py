"""`export`."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import click

from gns_studio.cli.options import PATH
from gns_studio.cli.output import print_line
from gns_studio.errors import InputError
from gns_studio.figures.products import CHAIN_STEPS, MAX_CHAIN_STEPS, Focus, Product
from gns_studio.figures.words import counted, strokes_text
from gns_studio.session.items import Classification, Experiment, Item, Samples, as_name

_NUMBER: dict[str, Any] = {"type": click.IntRange(1), "metavar": "N"}
_PRODUCTS = "\b\nA PRODUCT is one of:\n" + "\n".join(
    f"  {product.value:<11}{product.label} ({', '.join(product.suffixes)})" for product in Product
)


@click.command(epilog=_PRODUCTS)
@click.argument("session", metavar="SESSION.h5", type=PATH)
@click.argument("product", metavar="[PRODUCT", required=False, type=click.Choice([each.value for each in Product]))
@click.argument("out", metavar="OUT]", required=False, type=PATH)
@click.option(
    "--item",
    "wanted",
    multiple=True,
    metavar="ITEM",
    show_default="all that suit",
    help="An item's number in the list, or its name. Repeat it for several.",
)
@click.option("--parse", **_NUMBER, show_default="the pinned one, or else the best", help="Which parse.")
@click.option("--run", **_NUMBER, show_default="the latest", help="Which run of chains.")
@click.option("--chain", **_NUMBER, default=1, help="Which chain to animate.")
@click.option(
    "--step", type=click.IntRange(0), metavar="N", default=0, help="The step to animate from; 0 is the start."
)
@click.option(
    "--steps", type=click.IntRange(1, MAX_CHAIN_STEPS), metavar="N", default=CHAIN_STEPS, help="Most steps to animate."
)
@click.option("--concept", **_NUMBER, show_default="all, or the first", help="Which concept of a grid.")
@click.option("--query", **_NUMBER, show_default="all", help="Which query of a classification.")
@click.option("--chart", **_NUMBER, show_default="all", help="Which figure of an experiment.")
@click.option("--exemplars", is_flag=True, help="Use an item's exemplars, for a grid, strokes or stimuli.")
@click.option("--ink", is_flag=True, help="Draw plain ink, without colours, numbers or arrows.")
@click.option("--drawn", is_flag=True, help="Use the strokes that were really drawn, in place of a parse.")
def export(
    session: Path,
    product: str | None,
    out: Path | None,
    wanted: tuple[str, ...],
    parse: int | None,
    run: int | None,
    chain: int,
    step: int,
    steps: int,
    concept: int | None,
    query: int | None,
    chart: int | None,
    exemplars: bool,
    ink: bool,
    drawn: bool,
) -> None:
    """Write a session's figures, animations, strokes, stimuli or tables.

    The suffix of OUT chooses the format, and each file is printed as it is written. Given only the session, this
    lists its items.
    """
    if product and out is None:
        raise click.UsageError(f"Name the file to write, such as {product}{Product(product).suffixes[0]}.")
    if parse and drawn:
        raise click.UsageError("Use --parse or --drawn, and not both.")

    from gns_studio.figures import export as exporting
    from gns_studio.session.storage import read_session

    items = read_session(session).items
    chosen = list(dict.fromkeys(index for word in wanted for index in _find(word, items, session)))
    if product is None or out is None:
        print_line(_listing(items, chosen or range(len(items))))
        return
    focus = Focus(
        parse=parse - 1 if parse else None,
        run=run - 1 if run else -1,
        chain=chain - 1,
        step=step,
        concept=concept - 1 if concept else None,
        order=not ink,
        drawn=drawn,
        steps=steps,
        exemplars=exemplars,
        query=query - 1 if query else None,
        chart=chart - 1 if chart else None,
    )
    asked = [items[index] for index in chosen or range(len(items))]
    for path in filter(None, exporting.export(asked, Product(product), out, focus)):
        print_line(click.format_filename(path))
    for index in chosen:
        if not Product(product).suits(items[index], drawn):
            click.echo(f"Item {index + 1} was left out: it has nothing to export as {product}.", err=True)


def _find(word: str, items: Sequence[Item], session: Path) -> list[int]:
    """A number comes before a name, so that every item can be reached, even among those named for digits."""
    numbered = [index for index in range(len(items)) if str(index + 1) == word]
    if found := numbered or [index for index, item in enumerate(items) if item.name == word]:
        return found
    raise InputError(
        f"{session} has no item {word!r}. Give only the session to list its {counted(len(items), 'item')}."
    )


def _listing(items: Sequence[Item], indices: Sequence[int]) -> str:
    names = {index: as_name(items[index].name) for index in indices}
    width = min(max(map(len, ["name", *names.values()])), 40)
    rows = (f"{index + 1:4}  {name:<{width}}  {_contents(items[index])}" for index, name in names.items())
    return "\n".join([f"item  {'name':<{width}}  holds", *rows])


def _contents(item: Item) -> str:
    if isinstance(item, Classification):
        return f"{counted(len(item.labels), 'class')}, {counted(len(item.queries), 'query')}"
    if isinstance(item, Experiment):
        held = counted(len(item.measurements), "measurement"), counted(len(item.charts), "chart")
        return f"{as_name(item.page)}: {', '.join(held)}"
    if isinstance(item, Samples):
        return f"{counted(len(item.traces), 'concept')} at temperature {item.traces[0].temperature:g}"
    parts = [counted(len(item.parsed.result.parses), "parse") if item.parsed else "no parse"]
    if item.pinned:
        parts.append("a pinned parse")
    if item.drawing and item.drawing.paths:
        parts.append(f"{strokes_text(len(item.drawing.paths))} as drawn")
    if item.exemplars:
        parts.append(counted(len(item.exemplars.tokens), "exemplar"))
    if item.runs:
        parts.append(f"{counted(len(item.runs), 'run')} of chains")
    return ", ".join(parts) + (f": {as_name(item.error)}" if item.error else "")
