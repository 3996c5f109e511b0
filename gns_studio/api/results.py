"""Concepts, exemplars, rankings and reports. Like every result, each is a view of an item of a session."""

import base64
import html
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import groupby
from operator import attrgetter
from pathlib import Path
from typing import Any, Self

from gns_studio.api.display import Result, Results, Rows, View, delegated, rows_of
from gns_studio.api.parse_results import Chains, Ink, Named, Parses
from gns_studio.core.records import Measurement, Table
from gns_studio.errors import InputError
from gns_studio.inference.matching import results as matching
from gns_studio.io.inputs import Input
from gns_studio.io.sessions import items as session
from gns_studio.io.sessions.items import Character, Classification, Experiment, Item, Samples
from gns_studio.model import sampling
from gns_studio.model.prior import Choice, Token, Trace, Type
from gns_studio.plot import tables
from gns_studio.plot.products import Focus, Product
from gns_studio.plot.subjects import Cell
from gns_studio.plot.words import counted, interval_text, percent_text, strokes_text, value_text
from gns_studio.settings import MAX_KEPT


@dataclass(frozen=True, eq=False, repr=False)
class Concept(Result, Named):
    """A new concept: `strokes`, `log_prior` at temperature 1, and whether it was `cut` off at a limit.

    `choices` are the random choices that made it, in order. The first few can be `given` to `sample`, to branch.
    A doodle has `category`, `names`, `part_of` and `relations`, as a `Parse` does.
    """

    item: Samples
    name: str
    number: int
    strokes: Type
    log_prior: float
    cut: bool
    made: Trace | Callable[[Type], Trace]
    """Its trace or, since that is large and there may be millions, how to replay it."""
    settings: Mapping[str, object] = field(default_factory=dict)
    """All that it depends on, for a data set to be resumed by."""

    @cached_property
    def trace(self) -> Trace:
        return self.made if isinstance(self.made, Trace) else self.made(self.strokes)

    (choices,) = delegated("trace", "choices")

    def without(self, part: int) -> Sequence[Choice]:
        """To be `given` to `sample`, which then draws that part of a doodle again and keeps the others."""
        return sampling.without(self.trace, part)

    def rows(self) -> Rows:
        counts = {"strokes": len(self.strokes), "control_points": sum(len(each.controls) for each in self.strokes)}
        return [{"name": self.name, **counts, "log_prior": self.log_prior, "cut": self.cut, **self._named_cells()}]

    @classmethod
    def together(cls, results: Sequence[Self]) -> View:
        if len(results) > MAX_KEPT:
            raise InputError(f"A figure or a session takes at most {MAX_KEPT:,} concepts.")
        items = []
        for item, own in ((item, list(own)) for item, own in groupby(results, attrgetter("item"))):
            traces = tuple(each.trace for each in own)
            if [each.number for each in own] == list(range(1, len(own) + 1)):
                items.append(item if traces == item.traces else replace(item, traces=traces, exemplars=None))
            else:  # One grid would number them afresh.
                items += [replace(item, name=each.name, traces=(each.trace,), exemplars=None) for each in own]
        return View(items, Product.GRID)

    def _summary(self) -> str:
        return f"{self._what()}, log prior {self.log_prior:.1f}"


@dataclass(frozen=True, eq=False, repr=False)
class Exemplar(Result, Named):
    """A new drawing `of` a character or a concept, whose `name` it has: its `number` from 1, and its `strokes`.

    `parse` is the index of the parse that it is a token of. In a data set it has a `label` and a `file`.
    """

    of: Parses | Concept
    number: int
    token: Token
    variability: float
    provenance: session.Provenance
    label: str = ""
    file: Path | None = None

    item, name = delegated("of", "item name")
    strokes, parse = delegated("token", "strokes parse")

    def rows(self) -> Rows:
        stored = {"label": self.label, "file": str(self.file)} if self.file else {}
        return [{"name": self.name, "exemplar": self.number, "parse": self.parse + 1, **stored}]

    @classmethod
    def together(cls, results: Sequence[Self]) -> View:
        items = []
        for original, group in groupby(results, attrgetter("of")):
            own = list(group)
            drawn = session.Exemplars(tuple(each.token for each in own), own[0].variability, own[0].provenance)
            items.append(replace(original.view().items[0], name=original.name, exemplars=drawn))
        return View(items, Product.GRID if len(items) > 1 else Product.EXEMPLARS, Focus(exemplars=True))

    def view(self) -> View:
        return self.together([self])._replace(figure=Product.GRID)

    def _summary(self) -> str:
        return f"number {self.number}, {strokes_text(len(self.strokes))}"


@dataclass(frozen=True, eq=False, repr=False)
class Ranking(Result):
    """A query's `matches`, best first, each with a `label`, a `score` and a `probability`.

    `unknown` is the chance that it is of none of the classes. `truth` is its class, if its folder is named for one.
    """

    item: Classification
    query: session.Specimen
    given: Input | None = None

    name, truth, error = delegated("query", "name label character.error")
    matches, unknown = delegated("ranking", "matches unknown")

    @property
    def ranking(self) -> matching.Ranking:
        if self.query.ranking is None:
            raise InputError(f"{self.name} has no ranking. {self.error}")
        return self.query.ranking

    def rows(self) -> Rows:
        """One for each class."""
        return rows_of(tables.ranking_rows([replace(self.item, queries=(self.query,))]))

    @classmethod
    def together(cls, results: Sequence[Self]) -> View:
        grouped = groupby(results, attrgetter("item"))
        return View(
            [replace(item, queries=tuple(each.query for each in own)) for item, own in grouped], Product.RANKING
        )

    def _summary(self) -> str:
        return ", ".join(f"{each.label} {percent_text(each.probability)}" for each in self.matches[:3])


@dataclass(frozen=True, eq=False, repr=False)
class Report(Result):
    """What an experiment or a training run came to. `report["measure"]` has a `value`, a `unit` and an `interval`."""

    item: Experiment

    name, measurements, charts = delegated("item", "name measurements charts")

    def __getitem__(self, measure: str) -> Measurement:
        return {each.measure: each for each in self.measurements}[measure]

    @property
    def tables(self) -> dict[str, Rows]:
        """The rows of each, by its title."""
        found = (each for each in self.item.results if isinstance(each, Table))
        return {each.title: rows_of([each.columns, *each.rows]) for each in found}

    def rows(self) -> Rows:
        """One for each measurement."""
        return rows_of(tables.measure_rows([self.item]))

    @classmethod
    def together(cls, results: Sequence[Self]) -> View:
        return View([each.item for each in results], Product.CHARTS)

    def _summary(self) -> str:
        return f"{counted(len(self.measurements), 'measurement')}, {counted(len(self.charts), 'chart')}"

    def _repr_html_(self) -> str:
        cells = ((each.label, value_text(each), each.unit, interval_text(each)) for each in self.measurements)
        rows = "".join(f"<tr>{''.join(f'<td>{html.escape(cell)}</td>' for cell in row)}</tr>" for row in cells)
        charts = (self._png(self.view().choosing(None, chart=index)) for index in range(len(self.charts)))
        images = (f'<img src="data:image/png;base64,{base64.b64encode(each).decode()}">' for each in charts)
        return f"<table>{rows}</table>{''.join(images)}"


def result_of(item: Item) -> Result | Results[Any]:
    if isinstance(item, Character):
        return (Chains if item.runs else Parses if item.parsed else Ink)(item)
    if isinstance(item, Classification):
        return Results(Ranking(item, query) for query in item.queries)
    if isinstance(item, Experiment):
        return Report(item)
    return Results(
        Concept(item, Cell(item, number - 1).name, number, each.strokes, each.log_prior, each.cut, each)
        for number, each in enumerate(item.traces, 1)
    )
