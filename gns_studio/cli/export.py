"""`export`."""

from pathlib import Path
from typing import Any

import click

from gns_studio import api
from gns_studio.api.options import PATH, Unused, flag, option, refuse, whole
from gns_studio.cli.printing import print_line
from gns_studio.plot import export as exporting
from gns_studio.plot.products import CHAIN_STEPS, MAX_CHAIN_STEPS, Focus, Product

_PRODUCTS = "\b\nA PRODUCT is one of:\n" + "\n".join(
    f"  {product.value:<11}{product.label} ({', '.join(product.suffixes)})" for product in Product
)
_FROM_ONE = ("parse", "run", "chain", "concept", "query", "chart")


@click.command(
    params=[
        click.Argument(["session"], metavar="SESSION.h5", type=PATH),
        click.Argument(["product"], False, metavar="[PRODUCT", type=click.Choice([each.value for each in Product])),
        click.Argument(["out"], False, metavar="OUT]", type=PATH),
        option("--item", "An item's number or name. May be repeated.", multiple=True, show_default="all that suit"),
        whole("--parse", None, "Which parse.", show_default="the pinned one, or else the best"),
        whole("--run", None, "Which run of chains.", show_default="the latest"),
        whole("--chain", 1, "Which chain to animate."),
        whole("--step", 0, "The step to animate from; 0 is the start.", 0),
        whole("--steps", CHAIN_STEPS, "Most steps to animate.", 1, MAX_CHAIN_STEPS),
        whole("--concept", None, "Which concept of a grid.", show_default="all, or the first"),
        whole("--query", None, "Which query of a classification.", show_default="all"),
        whole("--chart", None, "Which figure of an experiment.", show_default="all"),
        flag("--exemplars", "Use an item's exemplars, for a grid, strokes or stimuli."),
        flag("--ink order", "Draw plain ink, without colours, numbers or arrows."),
        flag("--drawn", "Use the strokes that were really drawn, in place of a parse."),
    ],
    epilog=_PRODUCTS,
)
def export(session: Path, product: str | None, out: Path | None, item: tuple[str, ...], **options: Any) -> None:
    """Write a session's figures, animations, strokes, stimuli or tables.

    The suffix of OUT chooses the format, and each file is printed as it is written. Given only the session, this
    lists its items.
    """
    context = click.get_current_context()
    if options["parse"] and options["drawn"]:
        raise click.UsageError("Use --parse or --drawn, and not both.")
    if product is None:
        refuse(context, Unused(" ".join(options), bool, "chooses what to export. Add a PRODUCT and OUT"))
        rows = [("item", "name", "holds"), *api.sessions.index_of(session, item)]
        width = min(max(len(name) for _, name, _ in rows), 40)
        print_line("\n".join(f"{number:>4}  {name:<{width}}  {holds}" for number, name, holds in rows))
        return
    kind = Product(product)
    if out is None:
        raise click.UsageError(f"Name the file to write, such as {product}{kind.suffixes[0]}.")
    numbers, items, read = api.sessions.items_in(session, item)
    if used := [kind.options_for(each, options["exemplars"]) for each in items if kind.suits(each)]:
        what = "exemplars" if options["exemplars"] and "exemplars" in used[0] else "these items"
        idle = " ".join(set(options).difference(*used))
        refuse(context, Unused(idle, bool, f"makes no difference to the product {product} of {what}"))
    given = {name: value - 1 if name in _FROM_ONE else value for name, value in options.items() if value is not None}
    focus = Focus(**given | {"order": not options["order"]})
    for path in filter(None, exporting.export(items, kind, out, focus, read)):
        print_line(click.format_filename(path))
    for number, each in zip(numbers, items, strict=True) if item else ():
        if not kind.suits(each, focus.drawn):
            click.echo(f"Item {number + 1} was left out: it has nothing to export as {product}.", err=True)
