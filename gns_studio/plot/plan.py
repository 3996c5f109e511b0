"""Decide which files an export makes."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from gns_studio import plot
from gns_studio.core.geometry import Bitmap
from gns_studio.core.records import Table
from gns_studio.errors import InputError
from gns_studio.io.sessions.items import Character, Classification, Experiment, Item, Samples
from gns_studio.plot import tables
from gns_studio.plot.products import MAX_CELLS, MAX_CHAIN_STEPS, Focus, Product
from gns_studio.plot.subjects import (
    Cell,
    Reading,
    Subject,
    charts_of,
    check_index,
    concepts_of,
    queries_of,
    reading_of,
    run_of,
    subjects_of,
)
from gns_studio.settings import check_range

_NEEDS = {
    Product.TRACES: "a character with a run of chains",
    Product.CHAIN: "a character with a run of chains",
    Product.STEPS: "a character with a run of chains",
    Product.CHOICES: "a concept from the prior",
    Product.TABLE: "a character or a concept",
    Product.EXEMPLARS: "a character or a concept with exemplars",
    **dict.fromkeys((Product.RANKING, Product.RANKINGS), "a classification with a ranked query"),
    Product.CHARTS: "an experiment with a figure",
    Product.MEASURES: "an experiment with measurements",
    Product.DATA: "an experiment with a table of data",
}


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
        raise InputError(f"There is nothing suitable: this needs {_needed(product, focus)}.")
    if classifications := [item for item in suited if isinstance(item, Classification)]:
        return _of_classifications(classifications, product, suffix, focus)
    if experiments := [item for item in suited if isinstance(item, Experiment)]:
        return _of_experiments(experiments, product, suffix, focus)
    chosen = [item for item in suited if isinstance(item, Character | Samples)]
    if product is Product.TABLE:
        entries: list[Character | Reading | Cell] = [
            each for item in chosen for each in (concepts_of(item, focus) if isinstance(item, Samples) else [item])
        ]
        if focus.drawn or focus.parse is not None:
            entries = [_shown(each, focus) if isinstance(each, Character) else each for each in entries]
        return [Planned(tables.csv_of(tables.result_rows(entries)))]
    if product not in (Product.GRID, Product.STROKES, Product.STIMULI):
        return [Planned(_of_item(item, product, suffix, focus), item.name) for item in chosen]
    subjects = [subject for item in chosen for subject in subjects_of(item, focus)]
    if not subjects:
        raise InputError(f"There is nothing suitable: this needs {_NEEDS[Product.EXEMPLARS]}.")
    if product is Product.GRID:
        if len(subjects) > MAX_CELLS:
            raise InputError(f"A grid holds at most {MAX_CELLS:,} cells, and this has {len(subjects):,}. Choose fewer.")
        return [Planned(plot.stills.grid_figure(subjects, focus.order, suffix))]
    if suffix == ".jsonl":
        return [Planned(plot.stimuli.stroke_lines(subjects))]
    return [
        Planned(
            plot.stimuli.stimulus(each, _seen(each, focus))
            if product is Product.STIMULI
            else plot.stimuli.stroke_text(each),
            each.item.name if len(chosen) > 1 else "",
            _number(each),
        )
        for each in subjects
    ]


def _shown(item: Character, focus: Focus) -> Character | Reading:
    """One that failed keeps its row, with the cause."""
    return reading_of(item, focus) if focus.drawn or item.parsed else item


def _of_classifications(items: Sequence[Classification], product: Product, suffix: str, focus: Focus) -> list[Planned]:
    if product is Product.RANKINGS:
        chosen = items if focus.query is None else [replace(it, queries=tuple(queries_of(it, focus))) for it in items]
        return [Planned(tables.csv_of(tables.ranking_rows(chosen)))]
    return [
        Planned(
            plot.ranking.ranking_figure(item, query, suffix),
            f"{item.name} {query.name}" if len(items) > 1 else query.name,
        )
        for item in items
        for query in queries_of(item, focus)
    ]


def _of_experiments(items: Sequence[Experiment], product: Product, suffix: str, focus: Focus) -> list[Planned]:
    def name(item: Experiment, title: str) -> str:
        return f"{item.name} {title}" if len(items) > 1 else title

    if product is Product.MEASURES:
        return [Planned(tables.csv_of(tables.measure_rows(items)))]
    if product is Product.DATA:
        return [
            Planned(tables.csv_of([table.columns, *table.rows]), name(item, table.title))
            for item in items
            for table in item.results
            if isinstance(table, Table)
        ]
    return [
        Planned(plot.charts.chart_figure(item, chart, suffix), name(item, chart.title))
        for item in items
        for chart in charts_of(item, focus)
    ]


def _of_item(item: Character | Samples, product: Product, suffix: str, focus: Focus) -> Iterator[bytes]:
    if product is Product.EXEMPLARS:
        return plot.stills.exemplars_figure(item, focus.order, suffix)
    if isinstance(item, Samples):
        return plot.choice_animation.choices_animation(concepts_of(item, replace(focus, concept=focus.concept or 0))[0])
    if product is Product.STEPS:
        return tables.csv_of(tables.step_rows(run_of(item, focus).run), marked=False)

    if product is Product.PARSE:
        return plot.stills.parse_figure(reading_of(item, focus), focus.order, suffix)
    if product is Product.PARSES:
        return plot.stills.parses_figure(item, focus.order, suffix)
    if product is Product.REPLAY:
        return plot.animations.replay_animation(reading_of(item, focus), focus.order)
    chains = run_of(item, focus)
    if product is Product.TRACES:
        return plot.traces.traces_figure(item, chains, suffix)
    check_index(item, "chain", focus.chain, chains.run.chains)
    check_range("The first step", focus.step, 0, chains.run.length)
    check_range("The number of steps", focus.steps, 1, MAX_CHAIN_STEPS)
    steps = range(focus.step, min(focus.step + focus.steps, chains.run.length + 1))
    return plot.animations.chain_animation(item, chains, focus.chain, steps)


def _number(subject: Subject) -> str:
    if isinstance(subject, Reading):
        return ""
    count = len(subject.item.traces if isinstance(subject, Cell) else subject.drawn.tokens)
    return f"{subject.index + 1:0{len(str(count))}}"


def _seen(subject: Subject, focus: Focus) -> Bitmap | None:
    """A character's stimulus is its own ink, unless a parse has been pinned or asked for."""
    item = subject.item if isinstance(subject, Reading) else None
    if item and item.parsed and (focus.drawn or (focus.parse is None and not item.pinned)):
        return item.parsed.result.image
    return None


def _needed(product: Product, focus: Focus) -> str:
    if product in _NEEDS:
        return _NEEDS[product]
    if focus.drawn and product not in (Product.PARSES, Product.STIMULI):
        return "a character whose strokes were recorded as it was drawn"
    return "a parsed character" + " or a concept" * (product in (Product.GRID, Product.STROKES, Product.STIMULI))
