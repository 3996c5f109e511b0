"""How well parses fit the ink and recover what people did, and whether their weights mean what they say."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import TypeAlias

import numpy as np

from gns_studio.api.experiments.ablation import evaluate_ablation, evaluate_ceiling
from gns_studio.api.experiments.statistics import failures, fifths, rate
from gns_studio.api.workers.jobs import Failed
from gns_studio.api.workers.pool import Workers
from gns_studio.core.framing import Framed, frame_drawing
from gns_studio.core.geometry import FRAME, Bitmap, Drawing, Floats, length, resample
from gns_studio.core.records import Intervals, Measurement, Plot, Record, Series
from gns_studio.core.render import bitmap
from gns_studio.core.spline import as_type
from gns_studio.domains.characters.embedding import inked
from gns_studio.domains.characters.omniglot import held_out, subset
from gns_studio.errors import InputError
from gns_studio.inference.agreement import Outline
from gns_studio.inference.parsing import parse_in_steps
from gns_studio.inference.search import finish
from gns_studio.io.pictures.framing import frame_picture
from gns_studio.io.stroke_sets import read_strokes
from gns_studio.model.sampling import traces_in_steps
from gns_studio.model.weights import Model

Inked: TypeAlias = tuple[Drawing, Bitmap | None]
"""Strokes with their own image; or without one, to be framed and inked as the window does."""

_GROUPS = {"1": (1, 1), "2": (2, 2), "3": (3, 3), "4_or_more": (4, np.inf)}
_DOT, _NEAR = 3.0, 3.0
"""In pixels: the longest stroke that is a dot, and how near a short stroke of the parse must be to stand for it."""
_TOUCHING = 6.0
"""A dot this near to a line runs into its ink. Most such dots are stray clicks, which no picture shows."""
_CHANGES = {
    "shift": ("a shift of a few pixels", 1.0, (3.4, -2.7), ()),
    "scale": ("a rescaling by 10%", 1.1, (0.0, 0.0), ()),
    "pen": ("a pen half as wide again", 1.0, (0.0, 0.0), ((0.5, 0), (-0.5, 0), (0, 0.5), (0, -0.5))),
}
"""Each has its words, a scale, a shift, and where the pen is put down besides the path."""


@dataclass(frozen=True)
class _Outcome:
    """A drawing that the parser refuses has no fit, and nothing right."""

    strokes: int
    fit: float = 0.0
    right: tuple[bool, ...] = (False,)
    weight: float = 0.0
    right_parts: bool = False
    parts_weight: float = 0.0
    in_space: bool = False
    dots: tuple[tuple[bool, bool], ...] = ()
    """Whether each is kept, and whether it stands apart."""


def run(
    workers: Workers,
    strokes: Path | None,
    data: Path,
    n: int,
    validation: bool,
    redraw: bool,
    steadiness: bool,
    ablation: bool,
    plain: bool,
    seed: int,
) -> Iterator[Record]:
    def drawings(validation: bool, n: int) -> list[tuple[Drawing, Bitmap]]:
        omniglot, items = held_out(data, workers.model, validation)
        return [(omniglot.drawing(item), omniglot.image(item)) for item in subset(items, n, seed)]

    if ablation:
        yield from evaluate_ablation(workers, drawings(True, max(n // 2, 1)), drawings(validation, n), seed)
        yield from evaluate_ceiling(*held_out(data, workers.model, validation))
        return
    chosen: Sequence[Inked] = [] if strokes else drawings(validation, n)
    own = subset((yield from read_strokes(strokes)).drawings, n, seed) if strokes else [each for each, _ in chosen]
    if not own:
        raise InputError(f"{strokes or data} holds no strokes.")
    if steadiness:
        yield from evaluate_steadiness(workers, own, seed)
    else:
        jobs = [(each, None) for each in own] if strokes or redraw else chosen
        yield from evaluate_parsing(workers, jobs, seed, plain)
        yield from compare_samples(workers.model, own, seed)


def evaluate_parsing(workers: Workers, drawings: Sequence[Inked], seed: int, plain: bool = False) -> Iterator[Record]:
    results = yield from workers.all("Parsing", partial(_outcome, seed, plain), drawings)
    outcomes = [
        _Outcome(len(Outline.of(_seen(*job).drawn).points)) if isinstance(result, Failed) else result
        for job, result in zip(drawings, results, strict=True)
    ]
    yield Measurement("drawings", "Drawings", len(outcomes))
    yield from failures(results)
    yield Measurement("fit", "Fit of the best parse", float(np.mean([each.fit for each in outcomes])), "IoU")
    rows = [
        rate("in_space", "The drawer's program is in the space", [each.in_space for each in outcomes]),
        rate("same_strokes", "Best parts are the drawer's", [each.right_parts for each in outcomes]),
        rate("same_program", "Best parse is the drawer's program", [each.right[0] for each in outcomes]),
        rate("same_program_top_5", "One of the five is", [any(each.right) for each in outcomes]),
    ]
    yield from rows
    for name, (fewest, most) in _GROUPS.items():
        hits = [each.right[0] for each in outcomes if fewest <= each.strokes <= most]
        label = f"Best parse is, with {name.replace('_', ' ')} drawn ({len(hits)} drawings)"
        yield (row := rate(f"same_program_strokes_{name}", label, hits))
        rows.append(replace(row, label=f"Best parse is the program, strokes drawn: {name.replace('_', ' ')}"))
    if dots := [dot for each in outcomes for dot in each.dots]:
        yield rate("dots_kept", f"Dots that the best parse has, of {len(dots)}", [kept for kept, _ in dots])
    if clear := [kept for kept, apart in dots if apart]:
        yield rate("clear_dots_kept", f"The same, of the {len(clear)} that touch no line", clear)
    yield Intervals("Agreement with the drawer", "Drawings (%)", tuple(rows))

    curves = {
        "parse": fifths([each.weight for each in outcomes], [each.right[0] for each in outcomes]),
        "parts": fifths([each.parts_weight for each in outcomes], [each.right_parts for each in outcomes]),
    }
    for name, curve in curves.items():
        label = f"Best {name}: widest gap of weight and hit rate, in fifths by weight"
        yield Measurement(f"calibration_gap_{name}", label, float(np.abs(np.diff(curve)).max()), "%")
    series = (Series(f"Best {name}", curve, joined=True) for name, curve in curves.items())
    ideal = Series("Ideal", np.array([[0.0, 0], [100, 100]]), joined=True)
    yield Plot("Calibration", "Weight (%)", "It is the drawer's (%)", (*series, ideal))


def _seen(drawing: Drawing, image: Bitmap | None) -> Framed:
    return frame_drawing(drawing) if image is None else replace(frame_picture(~image), drawn=drawing.paths)


def _outcome(seed: int, plain: bool, model: Model, job: Inked) -> _Outcome:
    seen = _seen(*job)
    truth = Outline.of(seen.drawn)
    try:
        result = finish(parse_in_steps(seen, model, seed=seed, plain=plain))
    except InputError:
        return _Outcome(len(truth.points))
    best, parts = result.parses[0], result.parts[0]
    short = [stroke.curve.mean(0) for stroke in best.strokes if length(stroke.curve) < 2 * _DOT]
    dots = [path.mean(0) for path in seen.drawn if length(path) < _DOT]
    lines = [resample(path) for path in seen.drawn if length(path) >= _DOT]

    def near(dot: Floats, places: Sequence[Floats], within: float) -> bool:
        return any(np.linalg.norm(dot - each, axis=-1).min() < within for each in places)

    return _Outcome(
        len(truth.points),
        fit=best.fit,
        right=tuple(each.outline.same_program(truth) for each in result.parses),
        weight=best.weight,
        right_parts=parts.orders[0].outline.same_strokes(truth),
        parts_weight=parts.weight,
        in_space=result.drawn is not None,
        dots=tuple((near(dot, short, _NEAR), not near(dot, lines, _TOUCHING)) for dot in dots),
    )


def evaluate_steadiness(workers: Workers, drawings: Sequence[Drawing], seed: int) -> Iterator[Record]:
    """Whether the best parts stay the same when the same strokes are inked a little differently."""
    results = yield from workers.all("Parsing again", partial(_steadiness, seed), drawings)
    outcomes = [[False] * len(_CHANGES) if isinstance(result, Failed) else result for result in results]
    for (name, (label, *_)), same in zip(_CHANGES.items(), zip(*outcomes, strict=True), strict=True):
        yield rate(f"steady_{name}", f"Same best parts after {label}", same)


def _steadiness(seed: int, model: Model, drawing: Drawing) -> list[bool]:
    paths = frame_drawing(drawing).drawn

    def best_parts(scale: float, shift: tuple[float, float], spread: Sequence[tuple[float, float]]) -> Outline:
        moved = [resample((path - FRAME.centre) * scale + FRAME.centre + shift) for path in paths]
        image = np.any([bitmap([path + offset for path in moved]) for offset in ((0, 0), *spread)], axis=0)
        strokes = finish(parse_in_steps(frame_picture(~image), model, 1, seed)).parts[0].strokes
        return Outline.of([(stroke.curve - shift - FRAME.centre) / scale + FRAME.centre for stroke in strokes])

    usual = best_parts(1.0, (0.0, 0.0), ())
    return [best_parts(*change[1:]).same_strokes(usual) for change in _CHANGES.values()]


def compare_samples(model: Model, drawings: Sequence[Drawing], seed: int) -> Iterator[Measurement]:
    """People's strokes are inked with the model's pen, from their minimal splines, as the samples are."""
    people = list(map(as_type, drawings))
    samples = [each.strokes for batch in traces_in_steps(model.prior, len(people), 1.0, seed) for each in batch]
    for name, label, types in (("people", "People", people), ("samples", "Samples at temperature 1", samples)):
        ink = [inked(strokes).sum() for strokes in types]
        yield Measurement(f"{name}_strokes", f"{label}: mean strokes", float(np.mean(list(map(len, types)))))
        yield Measurement(f"{name}_ink", f"{label}: mean ink", float(np.mean(ink)), "px")
