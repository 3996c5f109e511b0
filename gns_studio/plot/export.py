"""Decide which files an export makes, and write them. This needs no model."""

import io
import os
import time
from collections.abc import Generator, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import BinaryIO

from pathvalidate import sanitize_filename

from gns_studio import plot
from gns_studio.core.atomic import replacing
from gns_studio.core.records import Table
from gns_studio.errors import InputError
from gns_studio.io.names import Distinct
from gns_studio.io.outputs import NameTaken, check_not_read
from gns_studio.io.sessions.items import (
    Character,
    Classification,
    Experiment,
    Item,
    Provenance,
    Samples,
    Specimen,
    as_name,
)
from gns_studio.plot import tables
from gns_studio.plot.answers import Answer
from gns_studio.plot.products import MAX_CELLS, MAX_CHAIN_STEPS, Focus, Product
from gns_studio.plot.subjects import Cell, Reading, Subject, concepts_of, picked, reading_of, subjects_of
from gns_studio.settings import check_range

_WHOLE = Focus()
_PAUSE = 0.03
"""Seconds of work after which the next chance to pause is taken."""
_NAME_BYTES = 100
"""Of the 255 that a file's name can have."""


@dataclass(frozen=True, eq=False)
class Planned:
    chunks: Iterator[bytes]
    """The file's contents, made as they are asked for. An empty chunk is only a place to pause."""
    name: str = ""
    """What sets it apart from the export's other files."""
    number: str = ""
    """A concept's place in its grid."""


def plan(items: Sequence[Item], product: Product, suffix: str, focus: Focus) -> list[Planned]:
    """Items that do not suit are left out. A focus that misses is refused before anything is made."""
    suited = [item for item in items if product.suits(item, focus.drawn)]
    if not suited:
        raise InputError(f"There is nothing suitable: this needs {product.needs(focus.drawn)}.")
    if classifications := [item for item in suited if isinstance(item, Classification)]:
        return _of_classifications(classifications, product, suffix, focus)
    if experiments := [item for item in suited if isinstance(item, Experiment)]:
        return _of_experiments(experiments, product, suffix, focus)
    chosen = [item for item in suited if isinstance(item, Character | Samples)]
    if product is Product.TABLE:
        return [Planned(tables.csv_of(tables.result_rows([row for item in chosen for row in _entries(item, focus)])))]
    if product not in (Product.GRID, Product.STROKES, Product.STIMULI):
        return [Planned(_of_item(item, product, suffix, focus), item.name) for item in chosen]
    subjects = [subject for item in chosen for subject in subjects_of(item, focus)]
    if not subjects:
        raise InputError(f"There is nothing suitable: this needs {Product.EXEMPLARS.needs()}.")
    if product is Product.GRID:
        if len(subjects) > MAX_CELLS:
            raise InputError(f"A grid holds at most {MAX_CELLS:,} cells, and this has {len(subjects):,}. Choose fewer.")
        return [Planned(plot.stills.grid_figure(subjects, focus.order, suffix))]
    if suffix == ".jsonl":
        return [Planned(plot.stimuli.stroke_lines(subjects))]
    write = partial(plot.stimuli.stimulus, focus=focus) if product is Product.STIMULI else plot.stimuli.stroke_text
    return [Planned(write(each), each.item.name if len(chosen) > 1 else "", _number(each)) for each in subjects]


def _entries(item: Character | Samples, focus: Focus) -> Sequence[Character | Reading | Cell]:
    """A character that failed keeps its row, with the cause."""
    if isinstance(item, Samples):
        return concepts_of(item, focus)
    return [reading_of(item, focus) if focus.drawn or item.parsed else item]


def _part_name(items: Sequence[Item], item: Item, part: str) -> str:
    return f"{item.name} {part}" if len(items) > 1 else part


def _queries(item: Classification, focus: Focus) -> list[Specimen]:
    queries = picked(item, "query", item.queries, focus.query)
    if focus.query is not None and queries[0].ranking is None:
        raise InputError(f"{queries[0].name!r} has no ranking. {queries[0].character.error}".strip())
    return [query for query in queries if query.ranking]


def _of_classifications(items: Sequence[Classification], product: Product, suffix: str, focus: Focus) -> list[Planned]:
    if product is Product.RANKINGS:
        chosen = items if focus.query is None else [replace(it, queries=tuple(_queries(it, focus))) for it in items]
        return [Planned(tables.csv_of(tables.ranking_rows(chosen)))]
    return [
        Planned(plot.stills.ranking_figure(item, query, suffix), _part_name(items, item, query.name))
        for item in items
        for query in _queries(item, focus)
    ]


def _of_experiments(items: Sequence[Experiment], product: Product, suffix: str, focus: Focus) -> list[Planned]:
    if product is Product.MEASURES:
        return [Planned(tables.csv_of(tables.measure_rows(items)))]
    if product is Product.DATA:
        return [
            Planned(tables.csv_of([table.columns, *table.rows]), _part_name(items, item, table.title))
            for item in items
            for table in item.results
            if isinstance(table, Table)
        ]
    return [
        Planned(plot.charts.chart_figure(item, chart, suffix), _part_name(items, item, chart.title))
        for item in items
        for chart in picked(item, "chart", item.charts, focus.chart)
    ]


def _of_item(item: Character | Samples, product: Product, suffix: str, focus: Focus) -> Iterator[bytes]:
    if product is Product.EXEMPLARS:
        return plot.stills.exemplars_figure(item, focus.order, suffix)
    if isinstance(item, Samples):
        return plot.animations.choices_animation(concepts_of(item, replace(focus, concept=focus.concept or 0))[0])
    if product is Product.PARSE:
        return plot.stills.parse_figure(reading_of(item, focus), focus.order, suffix)
    if product is Product.PARSES:
        return plot.stills.parses_figure(item, focus.order, suffix)
    if product is Product.REPLAY:
        return plot.animations.replay_animation(reading_of(item, focus), focus.order)
    (chains,) = picked(item, "run", item.runs, len(item.runs) - 1 if focus.run == -1 else focus.run)
    if product is Product.STEPS:
        return tables.csv_of(tables.step_rows(chains.run), marked=False)
    if product is Product.TRACES:
        return plot.traces.traces_figure(item, chains, suffix)
    (chain,) = picked(item, "chain", range(chains.run.chains), focus.chain)
    check_range("The first step", focus.step, 0, chains.run.length)
    check_range("The number of steps", focus.steps, 1, MAX_CHAIN_STEPS)
    steps = range(focus.step, min(focus.step + focus.steps, chains.run.length + 1))
    return plot.animations.chain_animation(item, chains, chain, steps)


def _number(subject: Subject) -> str:
    if isinstance(subject, Reading):
        return ""
    count = len(subject.item.traces if isinstance(subject, Cell) else subject.drawn.tokens)
    return f"{subject.index + 1:0{len(str(count))}}"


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


def export_answers(
    item: Character,
    answers: Sequence[Answer],
    made: Sequence[Provenance],
    path: Path,
    read: Iterable[Path],
    overwrite: bool,
) -> Generator[Path | None, None, None]:
    check_not_read([path], read)
    yield from write(
        {path: Planned(plot.stills.answers_figure(item, answers, made, path.suffix.lower()))}, path, overwrite
    )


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
