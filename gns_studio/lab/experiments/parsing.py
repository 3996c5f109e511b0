"""How well parses fit the ink and recover what people did, and whether samples are as complex as their drawings."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from gns_studio.errors import InputError
from gns_studio.files.omniglot import Item, Omniglot
from gns_studio.inference.agreement import Outline
from gns_studio.ink.drawing import Drawing
from gns_studio.ink.geometry import Bitmap
from gns_studio.ink.spline import as_type
from gns_studio.lab.embedding import inked
from gns_studio.lab.records import Intervals, Measurement, Plot, Progress, Record, Series
from gns_studio.lab.statistics import calibration_error, failures, rate, reliability
from gns_studio.model.weights import Model
from gns_studio.tasks.concepts import sample
from gns_studio.tasks.parsing import parse
from gns_studio.tasks.workers import Failed, Workers

_GROUPS = {"1": (1, 1), "2": (2, 2), "3": (3, 3), "4_or_more": (4, np.inf)}


@dataclass(frozen=True)
class _Outcome:
    """A drawing that the parser refuses has no fit, and nothing right."""

    strokes: int
    fit: float = 0.0
    same_strokes: bool = False
    right: tuple[bool, ...] = (False,)
    weights: tuple[float, ...] = (1.0,)


def evaluate_parsing(
    workers: Workers, data: Omniglot, items: Sequence[Item], seed: int, redraw: bool = False, plain: bool = False
) -> Iterator[Record]:
    """With `redraw`, each drawing is framed and inked from its strokes, as if it were drawn in the window."""
    jobs = ((data.drawing(item), None if redraw else data.image(item)) for item in items)
    results = workers.map(partial(_outcome, seed, plain), jobs, resume=(list(items), redraw))
    outcomes, failed = [], []
    for item, result in zip(items, results, strict=True):
        if isinstance(result, Failed):
            failed.append(result.message)
        outcomes.append(_Outcome(_strokes(data.drawing(item))) if isinstance(result, Failed) else result)
        yield Progress("Parsing", len(outcomes) / len(items))

    yield Measurement("drawings", "Drawings", len(outcomes))
    yield from failures(failed)
    yield Measurement("fit", "Fit of the best parse", float(np.mean([each.fit for each in outcomes])), "IoU")
    rows = [
        rate("same_strokes", "Best parse has the drawer's strokes", [each.same_strokes for each in outcomes]),
        rate("same_program", "Best parse is the drawer's program", [each.right[0] for each in outcomes]),
        rate("same_program_top_5", "One of the five is", [any(each.right) for each in outcomes]),
    ]
    yield from rows
    for name, (fewest, most) in _GROUPS.items():
        hits = [each.right[0] for each in outcomes if fewest <= each.strokes <= most]
        label = f"Best parse is, with {name.replace('_', ' ')} drawn ({len(hits)} drawings)"
        yield (row := rate(f"same_program_strokes_{name}", label, hits))
        rows.append(replace(row, label=f"Best parse is the program, strokes drawn: {name.replace('_', ' ')}"))
    yield Intervals("Agreement with the drawer", "Drawings (%)", tuple(rows))

    found, curves = [each for each in outcomes if any(each.right)], []
    for name, label, shown in (("all", "every parse", slice(None)), ("best", "the best parse", slice(1))):
        weights = [weight for each in found for weight in each.weights[shown]]
        hits = [right for each in found for right in each.right[shown]]
        error = calibration_error(weights, hits)
        curves.append(Series(label.capitalize(), reliability(weights, hits), joined=True))
        yield Measurement(f"calibration_error_{name}", f"Expected calibration error, {label}", error)
    ideal = Series("Ideal", np.array([[0.0, 0], [100, 100]]), joined=True)
    yield Plot("Calibration", "Weight of a parse (%)", "It is the drawer's program (%)", (*curves, ideal))
    yield from _compare_samples(workers.model, data, items, seed)


def _strokes(drawing: Drawing) -> int:
    return len(Outline.of(drawing.paths).points)


def _outcome(seed: int, plain: bool, model: Model, job: tuple[Drawing, Bitmap | None]) -> _Outcome:
    drawing, image = job
    strokes = _strokes(drawing)
    try:
        result = parse(drawing if image is None else image, seed=seed, model=model, plain=plain)
    except InputError:
        return _Outcome(strokes)
    truth = Outline.of(drawing.transformed(result.to_source.inverse()).paths)
    best = result.parses[0]
    return _Outcome(
        strokes,
        fit=best.fit,
        same_strokes=best.outline.same_strokes(truth),
        right=tuple(each.outline.same_program(truth) for each in result.parses),
        weights=tuple(each.weight for each in result.parses),
    )


def _compare_samples(model: Model, data: Omniglot, items: Sequence[Item], seed: int) -> Iterator[Measurement]:
    """People's strokes are inked with the model's pen, from their minimal splines, as the samples are."""
    people = [as_type(data.drawing(item)) for item in items]
    samples = [concept.strokes for concept in sample(len(items), temperature=1.0, seed=seed, model=model)]
    for name, label, types in (
        ("people", "People", people),
        ("samples", "Samples at temperature 1", samples),
    ):
        ink = [inked(strokes).sum() for strokes in types]
        yield Measurement(f"{name}_strokes", f"{label}: mean strokes", float(np.mean(list(map(len, types)))))
        yield Measurement(f"{name}_ink", f"{label}: mean ink", float(np.mean(ink)), "px")
