"""Write items as figures, animations, strokes, stimuli and tables. This needs no model."""

import time
from collections.abc import Generator, Iterator, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from pathvalidate import sanitize_filename

from gns_studio.errors import InputError
from gns_studio.figures.products import Focus, Product
from gns_studio.files.atomic import replacing
from gns_studio.files.names import Distinct
from gns_studio.session.items import Item, as_name

if TYPE_CHECKING:
    from gns_studio.figures.plan import Planned

_WHOLE = Focus()
_PAUSE = 0.03
"""Seconds of work after which the next chance to pause is taken."""
_NAME_BYTES = 100
"""Of the 255 that a file's name can have."""


class WouldReplace(Exception):
    def __init__(self, paths: Sequence[Path]) -> None:
        self.paths = paths


def export(
    items: Sequence[Item], product: Product, path: Path, focus: Focus = _WHOLE, overwrite: bool = True
) -> Generator[Path | None, None, None]:
    """Each file as it is written, with None wherever the work may be paused or dropped.

    One file is `path` itself. Several lie beside it, and add an item's name or a concept's number to its stem.
    Without `overwrite`, finding any of those there already raises `WouldReplace` before anything is written.
    """
    _check_destination(product, path)

    from gns_studio.figures.plan import plan  # It brings numba and scipy, which the window opens without.

    target = path
    try:
        files = plan(items, product, path.suffix.lower(), focus)
        yield None
        if not overwrite and len(files) > 1 and (taken := [each for each in _targets(path, files) if each.exists()]):
            raise WouldReplace(taken)
        for file, target in zip(files, _targets(path, files), strict=True):
            with replacing(target) as partial:
                paused = time.monotonic()
                for chunk in file.chunks:
                    partial.write(chunk)
                    if time.monotonic() - paused > _PAUSE:
                        yield None
                        paused = time.monotonic()
            yield target
    except InputError as error:
        raise InputError(f"{target} cannot be written. {error}") from error
    except OSError as error:
        raise InputError(f"{target} cannot be written. {error.strerror or error}.") from error


def _check_destination(product: Product, path: Path) -> None:
    if path.suffix.lower() not in product.suffixes:
        raise InputError(f"{path} cannot be written. Its name must end in {' or '.join(product.suffixes)}.")
    if not path.parent.is_dir():
        raise InputError(f"{path} cannot be written. There is no folder {path.parent}.")


def png_bytes(items: Sequence[Item], product: Product, focus: Focus = _WHOLE) -> bytes:
    """The first image that `export` would write."""
    from gns_studio.figures.plan import plan

    if ".png" not in product.suffixes:
        raise InputError(f"{product.label} cannot be copied as an image. Export it to a file.")
    return b"".join(plan(items, product, ".png", focus)[0].chunks)


def _targets(path: Path, files: Sequence["Planned"]) -> Iterator[Path]:
    if len(files) == 1:
        yield path
        return
    distinct = Distinct()
    for file in files:
        name = file.name and sanitize_filename(as_name(file.name), "_", max_len=_NAME_BYTES, fs_encoding="utf-8")
        yield path.with_stem(distinct("-".join(filter(None, (path.stem, name, file.number)))))
