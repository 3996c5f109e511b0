"""Long work is a generator that says how far it has got, and returns its result."""

from collections.abc import Generator, Iterable
from dataclasses import dataclass
from typing import TypeAlias, TypeVar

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
