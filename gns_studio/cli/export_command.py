"""`export`."""

from collections.abc import Sequence
from dataclasses import fields
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from gns_studio.cli.options import PATH, refuse
from gns_studio.cli.output import print_line
from gns_studio.errors import InputError
from gns_studio.figures.products import CHAIN_STEPS, MAX_CHAIN_STEPS, Focus, Product
from gns_studio.figures.words import counted, strokes_text
from gns_studio.session.items import as_name
from gns_studio.session.sources import files_in

if TYPE_CHECKING:
    from gns_studio.session.rows import Row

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
@click.option(
    "--ink",
    "order",
    flag_value=False,
    default=True,
    show_default=False,
    help="Draw plain ink, without colours, numbers or arrows.",
)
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
    order: bool,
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

    options = {field.name for field in fields(Focus)}
    if product is None:
        refuse(*options, because="chooses what to export. Add a PRODUCT and OUT")

    from gns_studio.figures import export as exporting
    from gns_studio.session.storage import opened

    with opened(session) as held:
        rows = held.rows.of("items")
        named = {word: _find(word, rows) for word in wanted}
        chosen = list(dict.fromkeys(index for found in named.values() for index in found))
        indices = chosen if wanted else range(len(rows))
        listing = "" if product else _listing([rows[index] for index in indices])
        items, read = held.items(indices if product else ()), [session, *files_in(held.rows, session)]
    for word in (word for word, found in named.items() if not found):
        count = counted(len(rows), "item")
        raise InputError(f"{session} has no item {word!r}. Give only the session to list its {count}.")
    if product is None or out is None:
        print_line(listing)
        return
    kind = Product(product)
    if used := [kind.options_for(item, exemplars) for item in items if kind.suits(item)]:
        what = "exemplars" if exemplars and "exemplars" in used[0] else "these items"
        refuse(*options.difference(*used), because=f"makes no difference to the product {product} of {what}")
    focus = Focus(
        parse=parse - 1 if parse else None,
        run=run - 1 if run else -1,
        chain=chain - 1,
        step=step,
        concept=concept - 1 if concept else None,
        order=order,
        drawn=drawn,
        steps=steps,
        exemplars=exemplars,
        query=query - 1 if query else None,
        chart=chart - 1 if chart else None,
    )
    for path in filter(None, exporting.export(items, kind, out, focus, read)):
        print_line(click.format_filename(path))
    for index, item in zip(chosen, items, strict=False):
        if not kind.suits(item, drawn):
            click.echo(f"Item {index + 1} was left out: it has nothing to export as {product}.", err=True)


def _find(word: str, items: Sequence["Row"]) -> list[int]:
    """A number comes before a name, so that every item can be reached, even among those named for digits."""
    numbered = [item.number for item in items if str(item.number + 1) == word]
    return numbered or [item.number for item in items if item.name == word]


def _listing(items: Sequence["Row"]) -> str:
    """From the file's index alone."""
    width = min(max(map(len, ["name", *(as_name(item.name) for item in items)])), 40)
    rows = (f"{item.number + 1:4}  {as_name(item.name):<{width}}  {_contents(item)}" for item in items)
    return "\n".join([f"item  {'name':<{width}}  holds", *rows])


def _contents(item: "Row") -> str:
    if row := item.classification:
        return f"{counted(len({each.label for each in row.examples}), 'class')}, {counted(len(row.queries), 'query')}"
    if row := item.experiment:
        measurements = sum(bool(each.measurement) for each in row.results)
        charts = sum(not (each.measurement or each.table) for each in row.results)
        return f"{as_name(row.page)}: {counted(measurements, 'measurement')}, {counted(charts, 'chart')}"
    if row := item.samples:
        return f"{counted(len(row.traces), 'concept')} at temperature {row.traces[0].temperature:g}"
    row = item.character
    parts = [counted(len(row.parsed.parses), "parse") if row.parsed else "no parse"]
    if row.pinned:
        parts.append("a pinned parse")
    if row.drawing and row.drawing.paths:
        parts.append(f"{strokes_text(len(row.drawing.paths))} as drawn")
    if row.exemplars:
        parts.append(counted(len(row.exemplars.tokens), "exemplar"))
    if row.runs:
        parts.append(f"{counted(len(row.runs), 'run')} of chains")
    return ", ".join(parts) + (f": {as_name(row.error)}" if row.error else "")
