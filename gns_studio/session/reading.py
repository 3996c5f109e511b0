"""Make a session's objects from the cells of its file."""

import math
from collections.abc import Callable
from dataclasses import replace
from typing import Any, get_args

import numpy as np

from gns_studio.inference.matching.results import Fit, Glyph, Match, Ranking
from gns_studio.inference.mcmc.diagnostics import Diagnosis, Tally
from gns_studio.inference.mcmc.kinds import MOVES, Move
from gns_studio.inference.mcmc.run import STEP, STROKE, Run
from gns_studio.inference.mcmc.visits import Visited
from gns_studio.inference.parse import Parse, ParseResult, Program, Terms
from gns_studio.ink.adjustment import Adjustment, Box
from gns_studio.ink.drawing import Drawing
from gns_studio.ink.geometry import Transform
from gns_studio.ink.spline import Stroke
from gns_studio.model.calibration import Calibration
from gns_studio.model.distributions import Bernoulli, Mixture
from gns_studio.model.prior import Choice, Trace
from gns_studio.model.tokens import Exemplar
from gns_studio.session import results
from gns_studio.session.items import (
    ChainRun,
    Character,
    Classification,
    Exemplars,
    Experiment,
    HandEdit,
    Item,
    Parsed,
    Pinned,
    Provenance,
    SampleKind,
    Samples,
    Specimen,
)
from gns_studio.tasks.settings import ChainSettings, Score

_TRACES = ("log_joint", "stroke_count")


def _provenance(version: str, weights: str, seed: int, **calibration: float) -> Provenance:
    return Provenance(version, weights, Calibration(**calibration), seed)


def _program(weight: float | None, terms: list[float], **cells: Any) -> Program:
    return Program(**cells) if weight is None else Parse(**cells, terms=Terms(*terms), weight=weight)


def _search(parses: tuple[Parse, ...], image: np.ndarray, scale: float, shift: np.ndarray, **cells: Any) -> Parsed:
    if not parses:
        raise ValueError("a search has no parses")
    result = ParseResult(parses, image, Transform(scale, tuple(shift.tolist())), cells.pop("refined"))
    return Parsed(result, used=_take_adjustment(cells), **cells)


def _take_adjustment(cells: dict[str, Any]) -> Adjustment:
    crop, threshold, invert = map(cells.pop, ("crop", "threshold", "invert"))
    return Adjustment(crop and Box(*crop), threshold, None if invert is None else bool(invert))


def _diagnosis(moves: np.ndarray, **cells: Any) -> Diagnosis:
    rhat, ess = ({name: cells.pop(f"{measure}_{name}") for name in _TRACES} for measure in ("rhat", "ess"))
    tallies = {move: Tally(*row) for move, row in zip(MOVES, moves.tolist(), strict=False)}
    return Diagnosis(rhat, ess, moves=tallies, **cells)


def _run(chains: int, seed: int, beta: float | None, moves: str, plain: bool, **cells: Any) -> ChainRun:
    def records(prefix: str, kind: np.dtype[np.void]) -> np.ndarray:
        rows = np.empty(len(cells[f"{prefix}_count"]), kind)
        for name in kind.names or ():
            rows[name] = cells.pop(f"{prefix}_{name}")
        return rows

    steps, strokes = records("step", STEP).reshape(-1, chains), records("stroke", STROKE)
    run = Run(steps, cells.pop("members"), strokes, cells.pop("controls"), cells.pop("walks"))
    return ChainRun(
        run, settings=ChainSettings(chains, seed, beta, frozenset(map(Move, moves.split(","))), plain), **cells
    )


def _character(curves: object, **cells: Any) -> Character:
    return Character("", adjustment=_take_adjustment(cells), **cells)


def _choice(value: np.ndarray, logit: float | None, mixture: np.ndarray, **cells: Any) -> Choice:
    if logit is not None:
        return Choice(value=bool(value[0]), distribution=Bernoulli(logit), **cells)
    return Choice(value=value, distribution=Mixture(mixture[:, 0], mixture[:, 1:3], mixture[:, 3:]), **cells)


def _samples(kind: SampleKind, traces: tuple[Trace, ...], **cells: Any) -> Samples:
    if kind not in get_args(SampleKind) or not traces:
        raise ValueError("some samples are of no known kind, or have no traces")
    return Samples("", kind, traces, **cells)


def _classification(score: str, **cells: Any) -> Classification:
    made = Classification("", score=Score(score), **cells)
    for ranking in filter(None, (query.ranking for query in made.queries)):
        if not (ranking.matches and all(made.examples[match.example].glyph for match in ranking.matches)):
            raise ValueError("a ranking does not match its classes")
    return made


def _item(name: str, notes: np.ndarray, files: tuple[str, ...], **kinds: Any) -> Item:
    (item,) = filter(None, kinds.values())
    return replace(item, name=name, notes=notes.tobytes().decode(errors="surrogatepass"), files=files)


MAKERS: dict[str, Callable[..., Any]] = {
    "provenance": _provenance,
    "pictures": lambda file: file.tobytes(),
    "paths": lambda points: points,
    "times": lambda milliseconds: milliseconds,
    "drawings": lambda times, in_frame, **cells: Drawing(times=times or None, in_frame=bool(in_frame), **cells),
    "splines": Stroke,
    "walks": lambda arcs: tuple(arcs.tolist()),
    "parses": _program,
    "searches": _search,
    "edits": HandEdit,
    "pins": lambda terms, **cells: Pinned(terms=Terms(*terms.tolist()), **cells),
    "visited": lambda at, **cells: Visited(at=at and tuple(at), **cells),
    "diagnoses": _diagnosis,
    "runs": _run,
    "tokens": Exemplar,
    "exemplars": Exemplars,
    "characters": _character,
    "maps": lambda cells: cells.reshape(math.isqrt(len(cells)), -1),
    "choices": _choice,
    "traces": Trace,
    "types": lambda strokes: strokes,
    "samples": _samples,
    "glyphs": Glyph,
    "fits": Fit,
    "matches": Match,
    "rankings": Ranking,
    "specimens": Specimen,
    "classifications": _classification,
    **results.MAKERS,
    "priors": lambda name, weights: (name, weights),
    "files": lambda path: path,
    "experiments": lambda **cells: Experiment("", **cells),
    "items": _item,
}
