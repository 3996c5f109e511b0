"""Write items as figures, animations, strokes, stimuli and tables."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from tempfile import TemporaryDirectory

from gns_studio.errors import InputError
from gns_studio.figures.products import Focus, Product
from gns_studio.session.items import Character, Item

_WHOLE = Focus()


def export(items: Sequence[Item], product: Product, path: Path, focus: Focus = _WHOLE) -> Iterator[Path | None]:
    """Each file as it is written, with None wherever the work may be paused or dropped."""
    from gns_studio.figures.parse_figure import save_parse_figure

    if product not in (Product.PARSES, Product.TRACES):
        raise InputError(f"{product.label} cannot be exported yet.")
    chosen = [item for item in items if isinstance(item, Character) and product.suits(item)]
    for number, item in enumerate(chosen, 1):
        assert item.parsed
        target = path if len(chosen) == 1 else path.with_stem(f"{path.stem}-{number}")
        chains = item.runs[focus.run] if product is Product.TRACES else None
        save_parse_figure(target, item.parsed.result, (chains.run, item.diagnosis(chains)) if chains else None)
        yield target


def png_bytes(items: Sequence[Item], product: Product, focus: Focus = _WHOLE) -> bytes:
    with TemporaryDirectory() as folder:
        return next(filter(None, export(items, product, Path(folder, "figure.png"), focus))).read_bytes()
