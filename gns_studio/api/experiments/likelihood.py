"""The held-out loss of some priors, compared drawing by drawing."""

from collections.abc import Generator, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any, cast

import numpy as np

from gns_studio.api.experiments.statistics import clustered_mean
from gns_studio.core.geometry import Floats
from gns_studio.core.records import Intervals, Line, Measurement, Plot, Progress, Record, Series, Table
from gns_studio.core.spline import as_type
from gns_studio.domains.characters.omniglot import Item, Omniglot
from gns_studio.domains.characters.splits import held_out, subset
from gns_studio.domains.priors import NamedPrior
from gns_studio.errors import InputError
from gns_studio.io.inputs import expand, read_file, strokes_in
from gns_studio.model.prior import Type, scores_of
from gns_studio.model.weights import Model

_CHUNK = 128


def run(
    model: Model, prior: Sequence[NamedPrior], files: Sequence[Path], data: Path, n: int, validation: bool, seed: int
) -> Iterator[Record]:
    if files:
        yield from _of_files(files, prior)
        return
    omniglot, items = held_out(data, model, validation)
    records, found = evaluate_likelihood(prior, omniglot, sorted(subset(items, n or len(items), seed))), {}
    for record in records:
        found[getattr(record, "measure", "")] = cast(Measurement, record)
        yield record
    for each in prior:
        loss, excess = found[f"loss.{each.name}"], found.get(f"excess.{each.name}")
        fields = {"prior": each.name, "weights": each.sha256, "loss": loss.value, "interval": loss.interval}
        paired = {"excess": excess and excess.value, "excess_interval": excess and excess.interval}
        yield Line({**fields, **paired, "drawings": found["drawings"].value})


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


def _of_files(files: Sequence[Path], priors: Sequence[NamedPrior]) -> Iterator[Record]:
    """Their drawings are taken to be independent."""
    rows: list[tuple[Any, ...]] = []
    for given in (each for path in expand(files) for each in read_file(path)):
        origin, heading = (
            {"source": given.source, "name": given.name},
            given.source + f": {given.name}" * bool(given.line),
        )
        try:
            own = {each: -float(scores_of(each.prior, [as_type(strokes_in(given, each.frame))])[0]) for each in priors}
        except InputError as error:
            yield Line({**origin, "error": str(error)}, f"{heading}: {error}")
            continue
        rows.append((given.source, given.name, *own.values()))
        yield from (Line({**origin, "prior": each.name, "weights": each.sha256, "loss": own[each]}) for each in own)
        yield Line({}, f"{heading}: loss of " + ", ".join(f"{each.title} {own[each]:.2f}" for each in own))
    yield Table("Loss of each drawing", ("source", "name", *(f"loss.{each.name}" for each in priors)), tuple(rows))
    if rows:
        losses, numbers = (
            dict(zip(priors, np.array([row[2:] for row in rows]).T, strict=True)),
            np.arange(len(rows)) + 1,
        )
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
