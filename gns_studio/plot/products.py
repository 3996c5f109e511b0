"""What can be exported. The window and `--help` import this as they start, so nothing slow is imported here."""

from dataclasses import dataclass
from enum import Enum
from types import UnionType
from typing import Self

from gns_studio.core.records import Chart, Measurement, Table
from gns_studio.io.sessions.items import Classification, Experiment, Item, Samples

STILL = (".png", ".svg", ".pdf")
MAX_CELLS = 1000
"""In one grid."""
MAX_NUMBERED = 200
"""Strokes of one character, in colours and with numbers."""
CHAIN_STEPS, MAX_CHAIN_STEPS = 60, 1000
"""In one animation."""
_Names = tuple[str, ...]
_GIF, _CSV = (".gif",), (".csv",)
_SUBJECT = ("parse", "drawn", "concept")


class Product(Enum):
    """The value is its name on the command line."""

    PARSE = "parse", "Figure of one parse", STILL, ("parse", "drawn", "order")
    PARSES = "parses", "Figure of all parses", STILL, ("order",)
    TRACES = "traces", "Figure of the chains", STILL, ("run",)
    GRID = "grid", "Figure of a grid", STILL, (*_SUBJECT, "exemplars", "order")
    EXEMPLARS = "exemplars", "Figure of exemplars", STILL, ("order",)
    RANKING = "ranking", "Figure of a ranking", STILL, ("query",)
    CHARTS = "charts", "Figures of an experiment", STILL, ("chart",)
    REPLAY = "replay", "Animation of a parse", _GIF, ("parse", "drawn", "order")
    CHAIN = "chain", "Animation of a chain", _GIF, ("run", "chain", "step", "steps")
    CHOICES = "choices", "Animation of the prior's choices", _GIF, ("concept",)
    STROKES = "strokes", "Strokes", (".jsonl", ".txt"), (*_SUBJECT, "exemplars")
    STIMULI = "stimuli", "Stimulus images", (".png",), (*_SUBJECT, "exemplars")
    TABLE = "table", "Table of results", _CSV, _SUBJECT
    STEPS = "steps", "Table of chain steps", _CSV, ("run",)
    RANKINGS = "rankings", "Table of rankings", _CSV, ("query",)
    MEASURES = "measures", "Table of an experiment's measurements", _CSV
    DATA = "data", "Tables of an experiment's data", _CSV

    label: str
    suffixes: _Names
    """Each has its dot. The first is the default."""
    options: _Names
    """The fields of `Focus` that it can use."""

    def __new__(cls, value: object, label: str = "", suffixes: _Names = (), options: _Names = ()) -> Self:
        product = object.__new__(cls)
        product._value_, product.label, product.suffixes, product.options = value, label, suffixes, options
        return product

    def options_for(self, item: Item, exemplars: bool = False) -> set[str]:
        """The fields of `Focus` that make a difference to it, for an item that suits."""
        if exemplars and "exemplars" in self.options:
            return set(self.options) - set(_SUBJECT)
        return set(self.options) - ({"parse", "drawn"} if isinstance(item, Samples) else {"concept"})

    def needs(self, drawn: bool = False) -> str:
        """The items that suit, in words."""
        if "run" in self.options:
            return "a character with a run of chains"
        if "query" in self.options:
            return "a classification with a ranked query"
        if drawn and self not in (*_NEEDS, Product.PARSES, Product.STIMULI):
            return "a character whose strokes were recorded as it was drawn"
        return _NEEDS.get(self, "a parsed character" + " or a concept" * ("concept" in self.options))

    def suits(self, item: Item, drawn: bool = False) -> bool:
        """With `drawn`, as in `Focus`, a product that shows strokes needs those that were really drawn."""
        if isinstance(item, Experiment):
            return self in _SHOWS and any(isinstance(result, _SHOWS[self]) for result in item.results)
        if self in _SHOWS:
            return False
        if isinstance(item, Classification):
            return "query" in self.options and any(query.ranking for query in item.queries)
        if self in (Product.EXEMPLARS, Product.RANKING, Product.RANKINGS):
            return self is Product.EXEMPLARS and item.exemplars is not None
        if isinstance(item, Samples):
            return self is Product.CHOICES or ("concept" in self.options and not drawn)
        if drawn and self in (Product.PARSE, Product.GRID, Product.REPLAY, Product.STROKES, Product.TABLE):
            return bool(item.drawing and item.drawing.paths)
        if "run" in self.options:
            return bool(item.parsed and item.runs)
        return self is Product.TABLE or (self is not Product.CHOICES and item.parsed is not None)


_NEEDS = {
    Product.CHOICES: "a concept from the prior",
    Product.TABLE: "a character or a concept",
    Product.EXEMPLARS: "a character or a concept with exemplars",
    Product.CHARTS: "an experiment with a figure",
    Product.MEASURES: "an experiment with measurements",
    Product.DATA: "an experiment with a table of data",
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
