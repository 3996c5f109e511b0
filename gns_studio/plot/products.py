"""What can be exported. The window and `--help` import this as they start, so nothing slow is imported here."""

from dataclasses import dataclass
from enum import Enum
from types import UnionType

from gns_studio.core.records import Chart, Measurement, Table
from gns_studio.io.sessions.items import Classification, Experiment, Item, Samples

STILL = (".png", ".svg", ".pdf")
MAX_CELLS = 1000
"""In one grid."""
MAX_NUMBERED = 200
"""Strokes of one character, in colours and with numbers."""
CHAIN_STEPS, MAX_CHAIN_STEPS = 60, 1000
"""In one animation."""


class Product(Enum):
    """The value is its name on the command line."""

    PARSE = "parse"
    PARSES = "parses"
    TRACES = "traces"
    GRID = "grid"
    EXEMPLARS = "exemplars"
    RANKING = "ranking"
    CHARTS = "charts"
    REPLAY = "replay"
    CHAIN = "chain"
    CHOICES = "choices"
    STROKES = "strokes"
    STIMULI = "stimuli"
    TABLE = "table"
    STEPS = "steps"
    RANKINGS = "rankings"
    MEASURES = "measures"
    DATA = "data"

    @property
    def label(self) -> str:
        return _OFFERS[self][0]

    @property
    def suffixes(self) -> tuple[str, ...]:
        """Each has its dot. The first is the default."""
        return _OFFERS[self][1]

    def options_for(self, item: Item, exemplars: bool = False) -> set[str]:
        """The fields of `Focus` that make a difference to it, for an item that suits."""
        if self in (Product.GRID, Product.STROKES, Product.STIMULI) and exemplars:
            return _OPTIONS[self] - _SUBJECT
        return _OPTIONS.get(self, set()) - ({"parse", "drawn"} if isinstance(item, Samples) else {"concept"})

    def suits(self, item: Item, drawn: bool = False) -> bool:
        """With `drawn`, as in `Focus`, a product that shows strokes needs those that were really drawn."""
        if isinstance(item, Experiment):
            return self in _SHOWS and any(isinstance(result, _SHOWS[self]) for result in item.results)
        if self in _SHOWS:
            return False
        if isinstance(item, Classification):
            return self in (Product.RANKING, Product.RANKINGS) and any(query.ranking for query in item.queries)
        if self in (Product.EXEMPLARS, Product.RANKING, Product.RANKINGS):
            return self is Product.EXEMPLARS and item.exemplars is not None
        if isinstance(item, Samples):
            return self is Product.CHOICES or ("concept" in _OPTIONS.get(self, ()) and not drawn)
        if drawn and self in (Product.PARSE, Product.GRID, Product.REPLAY, Product.STROKES, Product.TABLE):
            return bool(item.drawing and item.drawing.paths)
        if self in (Product.TRACES, Product.CHAIN, Product.STEPS):
            return bool(item.parsed and item.runs)
        return self is Product.TABLE or (self is not Product.CHOICES and item.parsed is not None)


_OFFERS = {
    Product.PARSE: ("Figure of one parse", STILL),
    Product.PARSES: ("Figure of all parses", STILL),
    Product.TRACES: ("Figure of the chains", STILL),
    Product.GRID: ("Figure of a grid", STILL),
    Product.EXEMPLARS: ("Figure of exemplars", STILL),
    Product.RANKING: ("Figure of a ranking", STILL),
    Product.CHARTS: ("Figures of an experiment", STILL),
    Product.REPLAY: ("Animation of a parse", (".gif",)),
    Product.CHAIN: ("Animation of a chain", (".gif",)),
    Product.CHOICES: ("Animation of the prior's choices", (".gif",)),
    Product.STROKES: ("Strokes", (".jsonl", ".txt")),
    Product.STIMULI: ("Stimulus images", (".png",)),
    Product.TABLE: ("Table of results", (".csv",)),
    Product.STEPS: ("Table of chain steps", (".csv",)),
    Product.RANKINGS: ("Table of rankings", (".csv",)),
    Product.MEASURES: ("Table of an experiment's measurements", (".csv",)),
    Product.DATA: ("Tables of an experiment's data", (".csv",)),
}
_SUBJECT = {"parse", "drawn", "concept"}
_OPTIONS = {
    **{product: {"parse", "drawn", "order"} for product in (Product.PARSE, Product.REPLAY)},
    **{product: {"order"} for product in (Product.PARSES, Product.EXEMPLARS)},
    **{product: {"run"} for product in (Product.TRACES, Product.STEPS)},
    **{product: {"query"} for product in (Product.RANKING, Product.RANKINGS)},
    **{product: {*_SUBJECT, "exemplars"} for product in (Product.STROKES, Product.STIMULI)},
    Product.GRID: {*_SUBJECT, "exemplars", "order"},
    Product.TABLE: _SUBJECT,
    Product.CHARTS: {"chart"},
    Product.CHAIN: {"run", "chain", "step", "steps"},
    Product.CHOICES: {"concept"},
}
_SHOWS: dict[Product, type | UnionType] = {Product.CHARTS: Chart, Product.MEASURES: Measurement, Product.DATA: Table}
"""The products of experiments, and the results that each is made of."""


@dataclass(frozen=True)
class Focus:
    """Which part of an item to export. Indices count from 0, and a product ignores those that it has no use for."""

    parse: int | None = None
    """None for the pinned parse, or else the best."""
    run: int = -1
    """-1 for the latest."""
    chain: int = 0
    step: int = 0
    """Where a chain's animation starts. Step 0 is the state before the first move."""
    concept: int | None = None
    """None for all, or for the first where only one can be shown."""
    order: bool = True
    """Coloured and numbered strokes, or else plain ink."""
    drawn: bool = False
    """A character's strokes as they were really drawn, in place of a parse."""
    steps: int = CHAIN_STEPS
    """The most steps that a chain's animation shows."""
    exemplars: bool = False
    """An item's exemplars, in place of its parse or its concepts."""
    query: int | None = None
    """None for all of a classification's."""
    chart: int | None = None
    """None for all of an experiment's."""
    parts: int | None = None
    """With this, `parse` is one of the orders of these parts."""
