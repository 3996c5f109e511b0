"""Make a session's objects from the cells of its file."""

import math
from collections.abc import Callable
from dataclasses import astuple, replace
from typing import Any, get_args

import numpy as np

from gns_studio.core.adjustment import Adjustment, Box
from gns_studio.core.drawing import Drawing
from gns_studio.core.geometry import FRAME, Bitmap, Frame, Transform
from gns_studio.core.spline import Stroke
from gns_studio.inference.graph import Graph
from gns_studio.inference.matching.results import Fit, Glyph, Match, Ranking
from gns_studio.inference.mcmc.diagnostics import Diagnosis, Tally, Visited
from gns_studio.inference.mcmc.kinds import EARLIER_MOVES, MOVES, ChainSettings
from gns_studio.inference.mcmc.run import STROKE, Run, step_type
from gns_studio.inference.parse import AnyTerms, Parse, ParseResult, Parts, Program, SevenTerms, Space
from gns_studio.io.sessions import results
from gns_studio.io.sessions.items import (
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
from gns_studio.model.distributions import Bernoulli, Mixture
from gns_studio.model.joint import Calibration, Terms
from gns_studio.model.prior import Choice, Token, Trace
from gns_studio.settings import Score

_TRACES = ("log_joint", "stroke_count")


def _provenance(version: str, weights: str, seed: int, frame: list[float] | None, **constants: float) -> Provenance:
    size, extent, pen = frame or astuple(FRAME)
    calibration = Calibration(habit=constants.pop("junction_weight"), **constants)
    return Provenance(version, weights, calibration, seed, Frame(round(size), extent, round(pen)))


def _take_image(cells: dict[str, Any]) -> Bitmap:
    image, other = cells.pop("image"), cells.pop("other_image")
    return other.reshape(math.isqrt(len(other)), -1) if len(other) else image


def _take_terms(cells: dict[str, Any]) -> AnyTerms:
    terms, joint = cells.pop("terms"), cells.pop("joint")
    return SevenTerms(*terms) if terms else Terms(*joint or (math.nan,) * 4)


def _program(weight: float | None, **cells: Any) -> Program:
    terms = _take_terms(cells)
    return Program(**cells) if weight is None else Parse(**cells, terms=terms, weight=weight)


def _search(parses: tuple[Parse, ...], scale: float, shift: np.ndarray, **cells: Any) -> Parsed:
    parts, ambiguity, drawn, space = map(cells.pop, ("parts", "ambiguity", "drawn", "space"))
    if not (parses and all(each.orders for each in parts)):
        raise ValueError("a search has no parses")
    if ambiguity is None:  # Before format 4 nothing was pooled by its parts, and the parses listed had all the weight.
        parts = tuple(Parts(each.weight, (each,)) for each in parses)
        ambiguity = sum(each.weight * math.log2(1 / each.weight) for each in parses if each.weight > 1e-300) + 0.0
    result = ParseResult(
        parses, parts, ambiguity, _take_image(cells), Transform(scale, tuple(shift.tolist())), drawn, space
    )
    return Parsed(result, used=_take_adjustment(cells), **cells)


def _take_adjustment(cells: dict[str, Any]) -> Adjustment:
    crop, threshold, invert = map(cells.pop, ("crop", "threshold", "invert"))
    return Adjustment(crop and Box(*crop), threshold, None if invert is None else bool(invert))


def _diagnosis(moves: np.ndarray, **cells: Any) -> Diagnosis:
    rhat, ess = ({name: cells.pop(f"{measure}_{name}") for name in _TRACES} for measure in ("rhat", "ess"))
    names = EARLIER_MOVES if len(moves) == len(EARLIER_MOVES) else MOVES
    tallies = {move: Tally(*row) for move, row in zip(names, moves.tolist(), strict=True)}
    return Diagnosis(rhat, ess, moves=tallies, **cells)


def _run(chains: int, seed: int, beta: float | None, moves: str, plain: bool, **cells: Any) -> ChainRun:
    def records(prefix: str, kind: np.dtype[np.void]) -> np.ndarray:
        rows = np.empty(len(cells[f"{prefix}_count"]), kind)
        for name in kind.names or ():
            rows[name] = cells.pop(f"{prefix}_{name}")
        return rows

    cells["step_ratio"] = max(cells["step_ratio"], cells.pop("step_terms"), key=len)
    steps, strokes = (
        records("step", step_type(cells["step_ratio"].shape[1])).reshape(-1, chains),
        records("stroke", STROKE),
    )
    run = Run(steps, cells.pop("members"), strokes, cells.pop("controls"), cells.pop("walks"))
    return ChainRun(run, settings=ChainSettings(chains, seed, beta, frozenset(moves.split(",")), plain), **cells)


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
    "pins": lambda **cells: Pinned(terms=_take_terms(cells), **cells),
    "parts": Parts,
    "spaces": lambda edges, origins, **cells: Space(Graph(edges, origins), **cells),
    "visited": lambda at, **cells: Visited(at=at and tuple(at), **cells),
    "diagnoses": _diagnosis,
    "runs": _run,
    "tokens": Token,
    "exemplars": Exemplars,
    "characters": _character,
    "maps": lambda cells: cells.reshape(math.isqrt(len(cells)), -1),
    "choices": _choice,
    "traces": Trace,
    "types": lambda strokes: strokes,
    "samples": _samples,
    "glyphs": lambda **cells: Glyph(_take_image(cells), **cells),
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
