"""The held-out loss of some priors, compared drawing by drawing."""

from collections.abc import Generator, Iterator, Mapping, Sequence

import numpy as np

from gns_studio.files.omniglot import Item, Omniglot
from gns_studio.ink.geometry import Floats
from gns_studio.ink.spline import as_type
from gns_studio.lab.records import Intervals, Measurement, Plot, Progress, Record, Series, Table
from gns_studio.lab.statistics import clustered_mean
from gns_studio.model.prior import Type, scores_of
from gns_studio.model.priors import NamedPrior

_CHUNK = 128


def evaluate_likelihood(priors: Sequence[NamedPrior], data: Omniglot, items: Sequence[Item]) -> Iterator[Record]:
    """Measures are named `loss.PRIOR`, and `excess.PRIOR` for its loss less the first prior's."""
    types: list[Type] = []
    for item in items:
        types.append(as_type(data.drawing(item)))
        if len(types) % _CHUNK == 0:
            yield Progress("Fitting splines", len(types) / len(items))
    losses = {}
    for named in priors:
        losses[named] = yield from _losses(named, types)
    alphabets = [item.alphabet for item in items]
    yield Measurement("drawings", f"Drawings, of {len(set(alphabets))} alphabets", len(items))
    yield from _compared(losses, alphabets)
    rows = zip(items, *(loss.tolist() for loss in losses.values()), strict=True)
    yield Table(
        "Loss of each drawing",
        ("alphabet", "character", "drawer", *(f"loss.{named.name}" for named in priors)),
        tuple((item.alphabet, item.character, item.drawer, *each) for item, *each in rows),
    )


def summary(priors: Sequence[NamedPrior], rows: Sequence[Sequence[float]]) -> Iterator[Record]:
    """Of drawings that are taken to be independent. Each has a row of losses."""
    if rows:
        losses, numbers = dict(zip(priors, np.array(rows).T, strict=True)), np.arange(1, len(rows) + 1)
        series = (Series(named.title, np.column_stack([numbers, loss])) for named, loss in losses.items())
        yield Plot("Loss of each drawing", "Drawing", "Nats", tuple(series))
        yield from _compared(losses, list(map(str, numbers)))


def _compared(losses: Mapping[NamedPrior, Floats], groups: Sequence[str]) -> Iterator[Record]:
    for named, loss in losses.items():
        yield clustered_mean(f"loss.{named.name}", f"Loss, {named.title}", loss, groups, "nats")
    first, *others = losses
    excesses = list(
        excess_over(first.title, losses[first], {(each.name, each.title): losses[each] for each in others}, groups)
    )
    yield from excesses
    for named in others:
        wins = 100.0 * (losses[first] < losses[named])
        label = f"Drawings on which {first.title} beats {named.title}"
        yield clustered_mean(f"beaten.{named.name}", label, wins, groups, "%")
    if excesses:
        yield Intervals(
            "Held-out loss, paired", f"Nats a drawing. Above 0, {first.title} is better", tuple(excesses), 0.0
        )


def excess_over(
    title: str, first: Floats, others: Mapping[tuple[str, str], Floats], alphabets: Sequence[str]
) -> Iterator[Measurement]:
    """`others` has the losses of each prior under its name and title."""
    for (name, other), loss in others.items():
        yield clustered_mean(f"excess.{name}", f"{other} less {title}", loss - first, alphabets, "nats")


def _losses(named: NamedPrior, types: Sequence[Type]) -> Generator[Progress, None, Floats]:
    parts = []
    for first in range(0, len(types), _CHUNK):
        yield Progress(f"Scoring with {named.title}", first / len(types))
        parts.append(scores_of(named.prior, types[first : first + _CHUNK]))
    return -np.concatenate(parts)
