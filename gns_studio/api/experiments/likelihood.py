"""The held-out loss of some priors, compared drawing by drawing."""

from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

import numpy as np

from gns_studio.api.experiments.statistics import clustered_mean
from gns_studio.core.geometry import Floats
from gns_studio.core.records import Intervals, Line, Measurement, Plot, Progress, Record, Series, Table
from gns_studio.core.spline import as_type
from gns_studio.domains.characters.omniglot import held_out, subset
from gns_studio.domains.priors import NamedPrior
from gns_studio.errors import InputError
from gns_studio.io.inputs import expand, read_file, strokes_in
from gns_studio.model.prior import scores_of
from gns_studio.model.weights import Model

_CHUNK = 128
_EACH = "Loss of each drawing"


def run(
    model: Model, prior: Sequence[NamedPrior], files: Sequence[Path], data: Path, n: int, validation: bool, seed: int
) -> Iterator[Record]:
    """Measures are named `loss.PRIOR`, and `excess.PRIOR` for its loss less the first prior's."""
    if files:
        yield from _of_files(files, prior)
        return
    omniglot, items = held_out(data, model, validation)
    items, chunks = sorted(subset(items, n or len(items), seed)), []
    for first in range(0, len(items), _CHUNK):
        yield Progress("Scoring", first / len(items))
        types = [as_type(omniglot.drawing(item)) for item in items[first : first + _CHUNK]]
        chunks.append({each: -scores_of(each.prior, types) for each in prior})
    losses = {each: np.concatenate([chunk[each] for chunk in chunks]) for each in prior}
    alphabets = [item.alphabet for item in items]
    yield Measurement("drawings", f"Drawings, of {len(set(alphabets))} alphabets", len(items))
    yield from (compared := list(_compared(losses, alphabets)))
    names = [(item.alphabet, item.character, item.drawer) for item in items]
    yield _table(("alphabet", "character", "drawer"), names, losses)
    found = {each.measure: each for each in compared if isinstance(each, Measurement)}
    for each in prior:
        loss, excess = found[f"loss.{each.name}"], found.get(f"excess.{each.name}")
        fields = {"prior": each.name, "weights": each.sha256, "loss": loss.value, "interval": loss.interval}
        paired = {"excess": excess and excess.value, "excess_interval": excess and excess.interval}
        yield Line({**fields, **paired, "drawings": len(items)})


def _of_files(files: Sequence[Path], priors: Sequence[NamedPrior]) -> Iterator[Record]:
    """Their drawings are taken to be independent."""
    names, scored = [], []
    for given in (each for path in expand(files) for each in read_file(path)):
        origin = {"source": given.source, "name": given.name}
        heading = given.source + f": {given.name}" * bool(given.line)
        try:
            own = {each: -float(scores_of(each.prior, [as_type(strokes_in(given, each.frame))])[0]) for each in priors}
        except InputError as error:
            yield Line({**origin, "error": str(error)}, f"{heading}: {error}")
            continue
        names.append((given.source, given.name))
        scored.append(own)
        yield from (Line({**origin, "prior": each.name, "weights": each.sha256, "loss": own[each]}) for each in own)
        yield Line({}, f"{heading}: loss of " + ", ".join(f"{each.title} {own[each]:.2f}" for each in own))
    losses, numbers = {each: np.array([own[each] for own in scored]) for each in priors}, np.arange(len(names)) + 1
    yield _table(("source", "name"), names, losses)
    if names:
        series = (Series(named.title, np.column_stack([numbers, loss])) for named, loss in losses.items())
        yield Plot(_EACH, "Drawing", "Nats", tuple(series))
        yield from _compared(losses, list(map(str, numbers)))


def _table(columns: Sequence[str], names: Sequence[Sequence[str | int]], losses: Mapping[NamedPrior, Floats]) -> Table:
    rows = ((*name, *own) for name, *own in zip(names, *(loss.tolist() for loss in losses.values()), strict=True))
    return Table(_EACH, (*columns, *(f"loss.{each.name}" for each in losses)), tuple(rows))


def _compared(losses: Mapping[NamedPrior, Floats], groups: Sequence[str]) -> Iterator[Record]:
    for each, loss in losses.items():
        yield clustered_mean(f"loss.{each.name}", f"Loss, {each.title}", loss, groups, "nats")
    first, *others = losses
    excesses = []
    for each in others:
        label = f"{each.title} less {first.title}"
        excesses.append(clustered_mean(f"excess.{each.name}", label, losses[each] - losses[first], groups, "nats"))
    yield from excesses
    for each in others:
        label = f"Drawings on which {first.title} beats {each.title}"
        yield clustered_mean(f"beaten.{each.name}", label, 100.0 * (losses[first] < losses[each]), groups, "%")
    if excesses:
        yield Intervals("Held-out loss, paired", f"Nats a drawing. Above 0, {first.title} is better", (*excesses,), 0.0)
