"""What long work yields: its progress and its results. The window imports this as it opens, so it is kept light."""

from collections.abc import Generator, Iterable
from dataclasses import dataclass
from typing import Any, TypeAlias, TypeVar

from gns_studio.core.geometry import Bitmap, Floats

_Result = TypeVar("_Result")


@dataclass(frozen=True)
class Progress:
    stage: str
    share: float
    """From 0 to 1."""


Work: TypeAlias = Generator[Progress, None, _Result]


def tracked(stage: str, things: Iterable[_Result], count: int, start: float = 0, end: float = 1) -> Work[list[_Result]]:
    """Collect up to `count` things that are slow to make, as the part of a stage from `start` to `end`."""
    made = []
    for thing in things:
        made.append(thing)
        yield Progress(stage, start + (end - start) * len(made) / count)
    return made


def staged(stage: str, work: Generator[float, None, _Result], start: float = 0, end: float = 1) -> Work[_Result]:
    """The same for work that yields the share that is done."""
    while True:
        try:
            yield Progress(stage, start + (end - start) * next(work))
        except StopIteration as finished:
            return finished.value


@dataclass(frozen=True)
class Measurement:
    measure: str
    """A name for programs, which stays the same from release to release."""
    label: str
    value: float | None
    """None where it could not be measured; the label then says why."""
    unit: str = ""
    interval: tuple[float, float] | None = None
    """A 95% confidence interval."""


@dataclass(frozen=True, eq=False)
class Intervals:
    """Measurements along one axis, each with its error bar."""

    title: str
    axis: str
    rows: tuple[Measurement, ...]
    reference: float | None = None
    """A value to mark, such as chance."""


@dataclass(frozen=True, eq=False)
class Group:
    label: str
    images: Bitmap
    """Shape (N, 105, 105)."""
    captions: tuple[str, ...] = ()
    """One for each image, or none."""


@dataclass(frozen=True, eq=False)
class Sheet:
    """Groups of images to compare by eye. Each is a block `columns` wide, under its label."""

    title: str
    groups: tuple[Group, ...]
    columns: int


@dataclass(frozen=True, eq=False)
class HeatMap:
    """A square matrix over some drawings."""

    title: str
    scale: str
    """What the colour means."""
    rows: Group
    """Its captions are their names."""
    values: Floats


@dataclass(frozen=True, eq=False)
class Series:
    label: str
    points: Floats
    """Shape (N, 2)."""
    joined: bool = False
    """A line, and not separate marks."""


@dataclass(frozen=True, eq=False)
class Plot:
    title: str
    x_axis: str
    y_axis: str
    series: tuple[Series, ...]


@dataclass(frozen=True, eq=False)
class Table:
    """Rows for a CSV file."""

    title: str
    columns: tuple[str, ...]
    rows: tuple[tuple[str | int | float | None, ...], ...]


@dataclass(frozen=True, eq=False)
class Line:
    """A line of a command's output that is no measurement. With an "error" among its fields, an input has failed."""

    fields: dict[str, Any]
    text: str = ""


Chart: TypeAlias = Intervals | Sheet | HeatMap | Plot
Result: TypeAlias = Measurement | Chart | Table
Record: TypeAlias = Progress | Line | Result
