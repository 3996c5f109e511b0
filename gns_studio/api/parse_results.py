"""The results about one drawing: its ink, its parses and its chains."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from types import SimpleNamespace
from typing import Any, NamedTuple, Self

import numpy as np

from gns_studio.api.display import Result, Rows, View, delegated, rows_of
from gns_studio.core.parts import named_fields
from gns_studio.errors import InputError
from gns_studio.inference import parse as records
from gns_studio.inference.agreement import Outline
from gns_studio.inference.matching import results as matching
from gns_studio.inference.mcmc.diagnostics import Diagnosis
from gns_studio.io.inputs import Input
from gns_studio.io.sessions.items import ChainRun, Character, Pinned
from gns_studio.model.prior import Type
from gns_studio.plot import tables
from gns_studio.plot.products import Focus, Product
from gns_studio.plot.scene import drawn_paths
from gns_studio.plot.words import counted, parts_text, percent_text, strokes_text, what_text


@dataclass(frozen=True, eq=False, repr=False)
class Ink(Result):
    """A character as it was read: `name`, `source`, and its `drawing` if it came as strokes."""

    item: Character
    given: Input | None = None
    """As its file had it."""

    name, source, drawing, error = delegated("item", "name source drawing error")

    def rows(self) -> Rows:
        strokes = self.drawing and len(self.drawing.paths)
        return [{"name": self.name, "source": self.source, "strokes": strokes, "error": self.error}]

    @classmethod
    def together(cls, results: Sequence[Self]) -> View:
        items = [each.item for each in results]
        return View(items, Product.GRID, Focus(drawn=not any(item.parsed for item in items)))

    def _summary(self) -> str:
        return strokes_text(len(self.drawing.paths)) if self.drawing else "a picture"


class Parses(Ink):
    """A character with its `parses` and its `parts`, both best first, and the weight of all `other` ways.

    `ambiguity` is the posterior's entropy in bits. `image` is true where the model saw ink, and `to_source` takes
    points from the model's frame to the source's. If the real strokes are known, `drawn` is their parse, or None
    where they are outside the space of programs, and `agreement` is "program", "parts", "count" or "none".
    A doodle has its `categories`, best first, each with a `label` and a `probability`, given that it is of one of
    them; `unknown` is the chance that it is of none. Its `parts` pool the parses that name and group it alike.
    Given to any call but `parse`, it keeps these parses, with their `k` and `plain`.
    """

    other, ambiguity, image, to_source = delegated("result", "other ambiguity image to_source")

    @property
    def result(self) -> records.ParseResult:
        if self.item.parsed is None:
            raise InputError(f"{self.name} has no parses. {self.error}")
        return self.item.parsed.result

    @property
    def categories(self) -> tuple[matching.Match, ...]:
        return self.result.categories.matches if self.result.categories else ()

    @property
    def unknown(self) -> float | None:
        return self.result.categories.unknown if self.result.categories else None

    @cached_property
    def parses(self) -> tuple["Parse", ...]:
        return tuple(Parse(self.item, each, Focus(parse=rank)) for rank, each in enumerate(self.result.parses))

    @cached_property
    def parts(self) -> tuple["Parts", ...]:
        return tuple(
            Parts(parts.weight, tuple(Parse(self.item, each, Focus(rank, parts=index)) for rank, each in orders))
            for index, parts in enumerate(self.result.parts)
            if (orders := enumerate(parts.orders))
        )

    @cached_property
    def drawn(self) -> "Parse | None":
        drawn = self.result.drawn
        if self.result.space is None and self.drawing:  # A session of format 3 knows only the parses that it lists.
            real = Outline.of(drawn_paths(self.item))
            return next((each for each in self.parses if each.program.outline.same_program(real)), None)
        listed = (each for each in self.parses if drawn and each.program.walks == drawn.walks)
        return next(listed, Parse(self.item, drawn, Focus(drawn=True))) if drawn else None

    @property
    def agreement(self) -> str | None:
        known = self.drawing and not self.categories  # A doodle's strokes are given, and its real names are not.
        return self.result.parses[0].outline.agreement(Outline.of(drawn_paths(self.item))) if known else None

    def rows(self) -> Rows:
        """One for each parse."""
        about = {"name": self.name, "source": self.source}
        if self.item.parsed is None:
            return [about | {"error": self.error}]
        return [about | {"rank": rank} | each.rows()[0] for rank, each in enumerate(self.parses, 1)]

    def view(self) -> View:
        return View([self.item], Product.PARSES)

    def _summary(self) -> str:
        return f"{counted(len(self.parses), 'parse')}, the best of {self.parses[0]._summary()}"


class Named:
    """What a doodle's `strokes` say of it. For a character, each is None."""

    strokes: Type

    category, names, part_of, relations = delegated("_named", "category names part_of relations")

    @property
    def _named(self) -> SimpleNamespace:
        return SimpleNamespace(
            **dict.fromkeys(("category", "names", "part_of", "relations")) | named_fields(self.strokes)
        )

    def _named_cells(self) -> dict[str, Any]:
        return {"category": self.category, "parts": parts_text(self.strokes)} if self.category else {}

    def _what(self) -> str:
        return what_text(self.strokes)


@dataclass(frozen=True, eq=False, repr=False)
class Parse(Result, Named):
    """One way to draw a character: `weight`, `strokes`, `log_prior`, `log_likelihood`, `fit` and `terms`.

    A doodle's has a `category`; for each stroke, its part's name in `names` and its index in `part_of`; and for each
    part, in `relations`, its `name`, the `parent` that it hangs on, and its `box`.
    """

    item: Character
    program: records.Parse
    focus: Focus

    (name,) = delegated("item", "name")
    weight, strokes, log_prior, log_likelihood, fit, terms = delegated(
        "program", "weight strokes log_prior log_likelihood fit terms"
    )

    def pinned(self) -> Character:
        """Its character, settled on this parse."""
        assert self.item.parsed
        pin = Pinned("Chosen", self.program, self.terms, self.item.parsed.provenance)
        return replace(self.item, pinned=pin, exemplars=None)

    def rows(self) -> Rows:
        scores = {name: getattr(self, name) for name in ("weight", "log_prior", "log_likelihood", "fit")}
        return [{"name": self.name, "strokes": len(self.strokes), **scores, **self._named_cells()}]

    @classmethod
    def together(cls, results: Sequence[Self]) -> View:
        named = (replace(each.pinned(), name=f"{each.name}: {percent_text(each.weight)}") for each in results)
        return View(list(named), Product.GRID)

    def view(self) -> View:
        return View([self.item], Product.PARSE, self.focus)

    def _summary(self) -> str:
        return f"{self._what()}, weight {percent_text(self.weight)}"


class Parts(NamedTuple):
    """One way to cut a character: its `weight`, its likeliest `orders`, and the `strokes` of the first."""

    weight: float
    orders: tuple[Parse, ...]

    @property
    def strokes(self) -> Type:
        return self.orders[0].strokes

    def __repr__(self) -> str:
        return f"<Parts: {strokes_text(len(self.strokes))}, weight {percent_text(self.weight)}>"


class Chains(Parses):
    """A character's parses, and its latest run of chains: `rhat`, `ess`, `mixed`, and the `verdict` in words.

    `visits` and `parts_visits` are the shares of the steps spent on each of `parses` and of `parts`.
    """

    rhat, ess, mixed, verdict = delegated("diagnosis", "rhat ess mixed sentence")

    @cached_property
    def diagnosis(self) -> Diagnosis:
        return self.item.diagnosis(self._latest)

    @property
    def _latest(self) -> ChainRun:
        if not self.item.runs:
            raise InputError(f"{self.name} has no chains. {self.error}")
        return self.item.runs[-1]

    @property
    def visits(self) -> list[float]:
        return [each.share for each in self.diagnosis.programs if each.search_weight is not None]

    @property
    def parts_visits(self) -> list[float]:
        return [each.share for each in self.diagnosis.parts if each.search_weight is not None]

    def to_arviz(self) -> dict[str, dict[str, np.ndarray]]:
        """Groups of (chain, draw) arrays after the warm-up, for `arviz.from_dict`; before ArviZ 1, with `**`."""
        run = self._latest.run
        steps, counts = run.steps[run.warm_up + 1 :].T, run.stroke_counts()[run.warm_up + 1 :].T
        posterior = {"log_joint": steps["log_joint"].astype(float), "stroke_count": counts}
        return {"posterior": posterior, "sample_stats": {"lp": posterior["log_joint"], "accepted": steps["accepted"]}}

    def rows(self) -> Rows:
        """One for each step of each chain."""
        return rows_of(tables.step_rows(self.item.runs[-1].run), name=self.name) if self.item.runs else super().rows()

    def view(self) -> View:
        return View([self.item], Product.TRACES)

    def _summary(self) -> str:
        return self.verdict
