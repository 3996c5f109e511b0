"""Results, chain steps, rankings and experiments as rows under a header, and as CSV."""

import codecs
import csv
import io
import json
import shlex
import unicodedata
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import islice, product
from typing import TypeAlias

import numpy as np

from gns_studio.inference.mcmc.run import Run
from gns_studio.io.sessions.items import Character, Classification, Experiment, Provenance
from gns_studio.plot.subjects import Cell, Reading
from gns_studio.plot.summary import Row, row_of

_RESULTS = (*Row._fields, "concept", "temperature", "source", "notes", "seed", "weights", "version", "shows", "cut")
_STEPS = ("chain", "step", "warm_up", "move", "outcome", "strokes", "log_joint")
_RANKINGS = ("name", "query", "source", "truth", "rank", "label", "score", "probability", "unknown", "error")
_MEASURES = ("name", "measure", "label", "value", "unit", "low", "high", "arguments", "seed", "weights", "version")
_FORMULA = ("=", "+", "-", "@")
_ROWS_AT_ONCE = 2000
_DECIMALS = 4


_Rows: TypeAlias = Iterator[Sequence[object]]
"""The first is the header."""


def csv_of(rows: Iterable[Sequence[object]], marked: bool = True) -> Iterator[bytes]:
    """Without a byte-order mark, Excel takes the file for the local code page."""
    yield codecs.BOM_UTF8 * marked
    remaining = iter(rows)
    while part := list(islice(remaining, _ROWS_AT_ONCE)):
        text = io.StringIO()
        csv.writer(text, quoting=csv.QUOTE_NONNUMERIC).writerows([map(_cell, row) for row in part] if marked else part)
        yield text.getvalue().encode(errors="replace")


def csv_of_dicts(rows: Sequence[Mapping[str, object]]) -> Iterator[bytes]:
    """A list is one cell, in JSON."""
    columns = list(dict.fromkeys(name for row in rows for name in row))
    cells = ([json.dumps(cell) if isinstance(cell, list) else cell for cell in map(row.get, columns)] for row in rows)
    return csv_of([columns, *cells])


def result_rows(entries: Sequence[Character | Reading | Cell]) -> _Rows:
    """A bare character is one that has no parse."""
    yield _RESULTS
    yield from map(_result, entries)


def step_rows(run: Run) -> _Rows:
    """Chain by chain. The terms are empty where nothing was proposed."""
    yield (*_STEPS, *(f"ratio_{name}" for name in run.terms), "log_ratio")
    for chain, first in product(range(run.chains), range(0, run.length + 1, _ROWS_AT_ONCE)):
        yield from _steps(run, chain, first)


def ranking_rows(items: Sequence[Classification]) -> _Rows:
    """A row for each class of each query, and one for a query that has no ranking."""
    yield _RANKINGS
    for item, query in ((each, query) for each in items for query in each.queries):
        about = (item.name, query.name, query.character.source, query.label)
        if query.ranking is None:
            yield (*about, *[None] * 5, query.character.error)
            continue
        for rank, each in enumerate(query.ranking.matches, 1):
            yield (*about, rank, each.label, each.score, each.probability, query.ranking.unknown, "")


def measure_rows(items: Sequence[Experiment]) -> _Rows:
    yield (*_MEASURES, "priors")
    for item in items:
        made, priors = item.provenance, "; ".join(f"{name}: {weights}" for name, weights in item.priors)
        origin = (shlex.join((item.page, *item.arguments)), made.seed, made.weights, made.version, priors)
        for each in item.measurements:
            low, high = each.interval or (None, None)
            yield (item.name, each.measure, each.label, each.value, each.unit, low, high, *origin)


def _result(entry: Character | Reading | Cell) -> tuple[object, ...]:
    if isinstance(entry, Cell):
        grid, trace = entry.item, entry.item.traces[entry.index]
        row = Row(grid.name, None, len(trace.strokes), trace.log_prior, None, False, "")
        return (*row, entry.index + 1, trace.temperature, "", grid.notes, *_made(entry.made), "Concept", trace.cut)
    if isinstance(entry, Character):
        return (*row_of(entry), None, None, entry.source, entry.notes, *_made(None), "", None)
    item, program = entry.item, entry.program
    row = row_of(item)._replace(
        fit=program.fit if program else None,
        strokes=len(program.strokes if program else entry.drawing().paths),
        log_prior=program.log_prior if program else None,
    )
    return (*row, None, None, item.source, item.notes, *_made(entry.made), entry.label, None)


def _made(made: Provenance | None) -> tuple[object, ...]:
    return (made.seed, made.weights, made.version) if made else (None,) * 3


def _steps(run: Run, chain: int, first: int) -> Iterator[tuple[object, ...]]:
    own = run.steps[:, chain]
    steps = own[first : first + _ROWS_AT_ONCE]
    ratios = steps["ratio"].astype(float)
    columns = (
        *(steps[name] for name in ("move", "accepted", "count")),
        own["count"][steps["state"]],
        steps["log_joint"].astype(float).round(_DECIMALS),
        np.column_stack([ratios, ratios.sum(1)]).round(_DECIMALS) + 0.0,  # Adding 0 turns -0 into 0.
    )
    rows = zip(*(column.tolist() for column in columns), strict=True)
    for step, (move, accepted, proposed, strokes, log_joint, terms) in enumerate(rows, first):
        outcome = "accepted" if accepted else "rejected" if proposed else "impossible"
        words = (run.moves[move], outcome) if step else ("", "start")
        shown = terms if step and proposed else [None] * len(terms)
        yield (chain + 1, step, int(step <= run.warm_up), *words, strokes, log_joint, *shown)


def _cell(value: object) -> object:
    """An apostrophe keeps a spreadsheet from running text as a formula."""
    if isinstance(value, str) and unicodedata.normalize("NFKC", value).lstrip().startswith(_FORMULA):
        return f"'{value}"
    return int(value) if isinstance(value, bool) else value
