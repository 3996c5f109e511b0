"""What every result can do: draw itself, give rows, and stand for items of a session."""

import inspect
import io
import logging
import os
from abc import ABC, abstractmethod
from collections.abc import Callable, Generator, Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import update_wrapper
from importlib import import_module
from itertools import chain, groupby
from operator import attrgetter
from os import PathLike
from typing import TYPE_CHECKING, Any, Generic, NamedTuple, ParamSpec, Self, TypeAlias, TypeVar, cast

from gns_studio import plot
from gns_studio.errors import InputError
from gns_studio.io.sessions.items import Item
from gns_studio.plot.export import plan
from gns_studio.plot.products import STILL, Focus, Product

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_Each = TypeVar("_Each", bound="Result")
_Arguments = ParamSpec("_Arguments")
Rows: TypeAlias = list[dict[str, Any]]

_NAMED = 3
"""Results that a list's `repr` shows."""


class View(NamedTuple):
    """Some results as `plot` takes them."""

    items: Sequence[Item]
    figure: Product
    focus: Focus = Focus()

    def choosing(self, product: str | None, **focus: Any) -> "View":
        if product not in (None, *(names := [each.value for each in Product])):
            raise InputError(f"There is no product {product!r}. Choose from {', '.join(names)}.")
        if unknown := focus.keys() - vars(self.focus):
            raise InputError(f"There is no focus {min(unknown)!r}. Choose from {', '.join(vars(self.focus))}.")
        return View(self.items, Product(product or self.figure), replace(self.focus, **focus))


class Shown(ABC):
    """Every result but `Scores` and `Parts`, and every list of them, draws itself in Jupyter and has these methods."""

    @abstractmethod
    def rows(self) -> Rows:
        """Tidy rows, as dicts, for `pandas.DataFrame`."""

    def plot(self, ax: "Axes | None" = None, figure: str | None = None, **focus: Any) -> "Axes":
        """Draw it on a matplotlib `Axes`, or on a new figure of pyplot's. `figure` and `focus` are as for `export`."""

        def axes(width: float, height: float) -> "Axes":
            return ax or import_module("matplotlib.pyplot").figure(figsize=(width, height)).add_axes((0, 0, 1, 1))

        return self._draw(axes, self.view().choosing(figure, **focus))

    @abstractmethod
    def view(self) -> View: ...

    def _repr_png_(self) -> bytes | None:
        with suppress(InputError):
            return self._png(self.view())
        return None

    def _png(self, view: View) -> bytes:
        file = io.BytesIO()
        cast(Any, self._draw(plot.page.whole_figure, view).figure).savefig(file, format="png", dpi=110)
        return file.getvalue()

    def _draw(self, axes: Callable[[float, float], "Axes"], view: View) -> "Axes":
        if view.figure.suffixes != STILL:
            raise InputError(f"{view.figure.label} cannot be plotted. Export it to a file.")
        return plot.page.drawn_on(axes, plan(view.items, view.figure, ".png", view.focus)[0].chunks)


class Result(Shown):
    """A part of `item`. Those of one item, such as the concepts of one call, make it up again together."""

    item: Item
    name: str
    error = ""
    """Why an input in a list has no result."""

    @classmethod
    @abstractmethod
    def together(cls, results: Sequence[Self]) -> View: ...

    def view(self) -> View:
        return self.together([self])

    def __repr__(self) -> str:
        return f"<{type(self).__name__} {self.name!r}: {self.error or self._summary()}>"

    @abstractmethod
    def _summary(self) -> str: ...


class Results(list[_Each], Shown):
    """A list of results. A slice is one too, and `results["name"]` gives the first of that name."""

    def __getitem__(self, which: Any) -> Any:
        if isinstance(which, str):
            return {each.name: each for each in reversed(self)}[which]
        return Results(super().__getitem__(which)) if isinstance(which, slice) else super().__getitem__(which)

    def __repr__(self) -> str:
        return f"[{', '.join(map(repr, self[:_NAMED]))}{f', and {len(self) - _NAMED:,} more' * (len(self) > _NAMED)}]"

    def rows(self) -> Rows:
        return [row for each in self for row in each.rows()]

    def view(self) -> View:
        return view_of(self)


def view_of(results: object) -> View:
    """Of a result, or of any lists of them. The first kind chooses the figure."""
    if isinstance(results, Result):
        return results.view()
    if not (views := [cast(Any, kind).together(list(own)) for kind, own in groupby(flat(results), type)]):
        raise InputError("There are no results.")
    return views[0]._replace(items=[item for view in views for item in view.items])


def flat(results: object) -> Iterator[Any]:
    if isinstance(results, Result):
        yield results
    elif isinstance(results, list | tuple):
        yield from chain.from_iterable(map(flat, results))
    else:
        raise InputError(f"Give results of GNS Studio, or lists of them, and not a {type(results).__name__}.")


def rows_of(table: Iterable[Sequence[object]], **first: object) -> Rows:
    """From rows under a header."""
    header, *rows = table
    return [first | dict(zip(map(str, header), row, strict=True)) for row in rows]


def delegated(path: str, names: str) -> list[Any]:
    """Properties that are those of the attribute at `path`."""
    return [property(attrgetter(f"{path}.{name}")) for name in names.split()]


class Streamed(Generic[_Arguments, _Each]):
    """A function whose results can be taken as they come, from `each`, with the same arguments."""

    def __init__(self, each: Callable[_Arguments, Generator[_Each, None, None]]) -> None:
        self.each = each
        update_wrapper(self, each)

    def __call__(self, *arguments: _Arguments.args, **options: _Arguments.kwargs) -> Any:
        """One input gives its result or raises its error, and a list or a folder gives a list."""
        bound = inspect.signature(self.each).bind(*arguments, **options)
        bound.apply_defaults()
        source, results = bound.args[0], Results(self.each(*arguments, **options))
        is_folder = isinstance(source, str | PathLike) and os.path.isdir(source)  # noqa: PTH112 (never raises)
        is_one = len(results) == 1 and not (is_folder or isinstance(source, list | tuple | Mapping | Iterator))
        if is_one and results[0].error:
            raise InputError(results[0].error)
        for each in filter(attrgetter("error"), results):
            logging.getLogger(__name__).warning("%s: %s", each.name, each.error)
        if "n" in bound.arguments:  # It makes a list of new things, in which an input has no place.
            return Results(each for each in results if not each.error)
        return results[0] if is_one else results

    def __reduce__(self) -> str:
        return self.each.__name__
