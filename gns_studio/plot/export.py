"""Write items as figures, animations, strokes, stimuli and tables. This needs no model."""

import io
import os
import time
from collections.abc import Generator, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO

from pathvalidate import sanitize_filename

from gns_studio.core.atomic import replacing
from gns_studio.errors import InputError
from gns_studio.io.names import Distinct
from gns_studio.io.outputs import NameTaken, check_not_read
from gns_studio.io.sessions.items import Item, as_name
from gns_studio.plot.plan import Planned, plan
from gns_studio.plot.products import Focus, Product

_WHOLE = Focus()
_PAUSE = 0.03
"""Seconds of work after which the next chance to pause is taken."""
_NAME_BYTES = 100
"""Of the 255 that a file's name can have."""


def export(
    items: Sequence[Item],
    product: Product,
    path: Path,
    focus: Focus = _WHOLE,
    read: Iterable[Path] = (),
    overwrite: bool = False,
) -> Generator[Path | None, None, None]:
    """Each file as it is written, with None wherever the work may be paused or dropped.

    One file is `path` itself. Several lie beside it, and add an item's name or a concept's number to its stem.
    None may be among the files that were `read`.
    """
    _check_destination(product, path)

    with _naming(path):
        files = plan(items, product, path.suffix.lower(), focus)
    yield None
    targets = dict(zip(_targets(path, files), files, strict=True))
    check_not_read(targets, read)
    yield from write(targets, path, overwrite)


def write(files: Mapping[Path, Planned], given: Path, overwrite: bool = False) -> Generator[Path | None, None, None]:
    """Nothing is written if a name other than the one `given` is taken, unless by just what would be written."""
    there = [] if overwrite else [path for path in files if path != given and os.path.lexists(path)]
    for index, path in enumerate(there):
        with _naming(path):
            made = io.BytesIO()
            yield from _copy(files[path], made)
            same = path.is_file() and path.stat().st_size == made.tell() and path.read_bytes() == made.getvalue()
        if not same:
            raise NameTaken(there[index:])
    finished = set(there)
    for path, file in files.items():
        if path not in finished:
            with _naming(path), replacing(path) as partial:
                yield from _copy(file, partial)
        yield path


def _copy(file: Planned, to: BinaryIO) -> Iterator[None]:
    paused = time.monotonic()
    for chunk in file.chunks:
        to.write(chunk)
        if time.monotonic() - paused > _PAUSE:
            yield None
            paused = time.monotonic()


@contextmanager
def _naming(path: Path) -> Iterator[None]:
    try:
        yield
    except InputError as error:
        raise InputError(f"{path} cannot be written. {error}") from error
    except OSError as error:
        raise InputError(f"{path} cannot be written. {error.strerror or error}.") from error


def _check_destination(product: Product, path: Path) -> None:
    if path.suffix.lower() not in product.suffixes:
        raise InputError(f"{path} cannot be written. Its name must end in {' or '.join(product.suffixes)}.")
    if not path.parent.is_dir():
        raise InputError(f"{path} cannot be written. There is no folder {path.parent}.")


def png_bytes(items: Sequence[Item], product: Product, focus: Focus = _WHOLE) -> bytes:
    """The first image that `export` would write."""
    if ".png" not in product.suffixes:
        raise InputError(f"{product.label} cannot be copied as an image. Export it to a file.")
    return b"".join(plan(items, product, ".png", focus)[0].chunks)


def _targets(path: Path, files: Sequence[Planned]) -> Iterator[Path]:
    if len(files) == 1:
        yield path
        return
    distinct = Distinct()
    for file in files:
        name = file.name and sanitize_filename(as_name(file.name), "_", max_len=_NAME_BYTES, fs_encoding="utf-8")
        yield path.with_stem(distinct("-".join(filter(None, (path.stem, name, file.number)))))
