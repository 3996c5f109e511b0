"""How the rows of each table of a session file become objects, and the objects rows."""

import math
from collections.abc import Callable, Mapping
from dataclasses import asdict, astuple, replace
from numbers import Integral
from typing import Any, NamedTuple, TypeAlias, get_args

import numpy as np

from gns_studio.core.framing import Adjustment, Box
from gns_studio.core.geometry import FRAME, Bitmap, Drawing, Frame, Transform
from gns_studio.core.parts import Label, PartStroke
from gns_studio.core.records import Group, HeatMap, Intervals, Measurement, Plot, Series, Sheet, Table
from gns_studio.core.spline import Stroke
from gns_studio.inference.graph import Graph
from gns_studio.inference.matching.results import Fit, Glyph, Match, Ranking
from gns_studio.inference.mcmc.diagnostics import Diagnosis, Tally, Visited
from gns_studio.inference.mcmc.run import STROKE, Run, step_type
from gns_studio.inference.move_kinds import EARLIER_MOVES, MOVES, ChainSettings
from gns_studio.inference.parse import AnyTerms, Parse, ParseResult, Parts, Program, SevenTerms, Space
from gns_studio.io.sessions import items
from gns_studio.io.sessions.items import ChainRun, Character, Classification, Item, Parsed, Provenance, Samples
from gns_studio.io.sessions.schema import SCHEMA
from gns_studio.model.distributions import Bernoulli, Categorical, Mixture
from gns_studio.model.joint import Calibration, Terms
from gns_studio.model.prior import Choice, Token, Trace
from gns_studio.settings import Score

Cells: TypeAlias = dict[str, Any]

_TRACES = ("log_joint", "stroke_count")
_ITEMS = {"character": Character, "samples": Samples, "classification": Classification, "experiment": items.Experiment}
_RESULTS = {
    "measurement": Measurement,
    "intervals": Intervals,
    "sheet": Sheet,
    "heat_map": HeatMap,
    "plot": Plot,
    "table": Table,
}
"""A row of `items`, or of `results`, fills only the column for its class."""
_EMPTY, _TEXT, _WHOLE, _NUMBER = range(4)


class Converter(NamedTuple):
    make: Callable[..., Any]
    """The object, from a row's cells by name."""
    cells: Callable[[Any], Cells] = lambda _: {}
    """Those of an object's cells that are not simply its attributes."""


def _bare(column: str) -> Converter:
    """For a table whose objects are the cells of its one column."""
    return Converter(lambda **cells: cells[column], lambda cell: {column: cell})


def _by_class(thing: object, classes: Mapping[str, type]) -> Cells:
    return {name: thing if isinstance(thing, kind) else None for name, kind in classes.items()}


def _only(**cells: Any) -> Any:
    (thing,) = filter(None, cells.values())
    return thing


def _provenance(
    version: str, weights: str, seed: int, frame: tuple[float, ...] | None, **constants: float
) -> Provenance:
    size, extent, pen = frame or astuple(FRAME)
    calibration = Calibration(habit=constants.pop("junction_weight"), **constants)
    return Provenance(version, weights, calibration, seed, Frame(round(size), extent, round(pen)))


def _provenance_cells(made: Provenance) -> Cells:
    return asdict(made.calibration) | {"junction_weight": made.calibration.habit, "frame": astuple(made.frame)}


def _take_image(cells: Cells) -> Bitmap:
    image, other = cells.pop("image"), cells.pop("other_image")
    return other.reshape(math.isqrt(len(other)), -1) if len(other) else image


def _image_cells(image: Bitmap) -> Cells:
    shape = SCHEMA["glyphs"]["image"].shape
    return {"other_image": ()} if image.shape == shape else {"image": np.zeros(shape), "other_image": image.ravel()}


def _take_terms(cells: Cells) -> AnyTerms:
    terms, joint = cells.pop("terms"), cells.pop("joint")
    return SevenTerms(*terms) if terms else Terms(*joint or (math.nan,) * 4)


def _terms_cells(thing: object) -> Cells:
    terms = getattr(thing, "terms", None)
    return {"terms": None, "joint": terms} if isinstance(terms, Terms) else {"terms": terms, "joint": None}


def _take_adjustment(cells: Cells) -> Adjustment:
    crop, threshold, invert = map(cells.pop, ("crop", "threshold", "invert"))
    return Adjustment(crop and Box(*crop), threshold, None if invert is None else bool(invert))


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
    to_source = Transform(scale, tuple(shift.tolist()))
    result = ParseResult(parses, parts, ambiguity, _take_image(cells), to_source, drawn, space, cells.pop("categories"))
    return Parsed(result, used=_take_adjustment(cells), **cells)


def _search_cells(parsed: Parsed) -> Cells:
    return vars(parsed.result) | vars(parsed.result.to_source) | vars(parsed.used) | _image_cells(parsed.result.image)


def _diagnosis(moves: np.ndarray, **cells: Any) -> Diagnosis:
    rhat, ess = ({name: cells.pop(f"{measure}_{name}") for name in _TRACES} for measure in ("rhat", "ess"))
    names = EARLIER_MOVES if len(moves) == len(EARLIER_MOVES) else MOVES[: len(moves)]
    tallies = {move: Tally(*row) for move, row in zip(names, moves.tolist(), strict=True)}
    return Diagnosis(rhat, ess, moves=tallies, **cells)


def _diagnosis_cells(diagnosis: Diagnosis) -> Cells:
    return {
        **{f"rhat_{name}": value for name, value in diagnosis.rhat.items()},
        **{f"ess_{name}": value for name, value in diagnosis.ess.items()},
        "moves": [(tally.accepted, tally.rejected, tally.impossible) for tally in diagnosis.moves.values()],
    }


def _run(chains: int, seed: int, beta: float | None, moves: str, plain: bool, **cells: Any) -> ChainRun:
    def records(prefix: str, kind: np.dtype[np.void]) -> np.ndarray:
        rows = np.empty(len(cells[f"{prefix}_count"]), kind)
        for name in kind.names or ():
            rows[name] = cells.pop(f"{prefix}_{name}")
        return rows

    cells["step_ratio"] = max(cells["step_ratio"], cells.pop("step_terms"), key=len)
    steps = records("step", step_type(cells["step_ratio"].shape[1])).reshape(-1, chains)
    run = Run(steps, cells.pop("members"), records("stroke", STROKE), *map(cells.pop, ("controls", "walks", "named")))
    return ChainRun(run, settings=ChainSettings(chains, seed, beta, frozenset(moves.split(",")), plain), **cells)


def _run_cells(chains: ChainRun) -> Cells:
    run, steps = chains.run, chains.run.steps.ravel()
    return {
        **vars(run),
        **vars(chains.settings),
        "moves": ",".join(sorted(chains.settings.moves)),
        **{f"step_{name}": steps[name] for name in steps.dtype.names or ()},
        **({"step_terms": ()} if run.is_earlier else {"step_terms": steps["ratio"], "step_ratio": ()}),
        **{f"stroke_{name}": run.strokes[name] for name in run.strokes.dtype.names or ()},
    }


def _character(curves: object, **cells: Any) -> Character:
    return Character("", adjustment=_take_adjustment(cells), **cells)


def _character_cells(character: Character) -> Cells:
    """`curves` is for other programs, so that they need not evaluate splines."""
    strokes = character.program.strokes if character.program else ()
    return {**vars(character.adjustment), "curves": [stroke.curve for stroke in strokes]}


def _choice(value: np.ndarray, logit: float | None, mixture: np.ndarray, **cells: Any) -> Choice:
    words = Categorical(cells.pop("options"), cells.pop("log_weights"))
    if len(words.options) != len(words.log_weights):
        raise ValueError("a choice's options do not match their weights")
    if words.options:
        return Choice(value=words.options[round(value[0])], distribution=words, **cells)
    if logit is not None:
        return Choice(value=bool(value[0]), distribution=Bernoulli(logit), **cells)
    return Choice(value=value, distribution=Mixture(mixture[:, 0], mixture[:, 1:3], mixture[:, 3:]), **cells)


def _choice_cells(choice: Choice) -> Cells:
    drawn_from, blank = choice.distribution, {"logit": None, "mixture": (), "options": (), "log_weights": ()}
    if isinstance(drawn_from, Bernoulli):
        return blank | {"value": (choice.value, 0), "logit": drawn_from.logit}
    if isinstance(drawn_from, Categorical):
        return blank | vars(drawn_from) | {"value": (drawn_from.options.index(choice.value), 0)}
    return blank | {"mixture": np.column_stack([drawn_from.log_weights, drawn_from.means, drawn_from.covariances])}


def _samples(kind: items.SampleKind, traces: tuple[Trace, ...], **cells: Any) -> Samples:
    if kind not in get_args(items.SampleKind) or not traces:
        raise ValueError("some samples are of no known kind, or have no traces")
    return Samples("", kind, traces, **cells)


def _classification(score: str, **cells: Any) -> Classification:
    made = Classification("", score=Score(score), **cells)
    for ranking in filter(None, (query.ranking for query in made.queries)):
        if not (ranking.matches and all(made.examples[match.example].glyph for match in ranking.matches)):
            raise ValueError("a ranking does not match its classes")
    return made


def _measurement(value: float | None, whole: bool, **cells: Any) -> Measurement:
    return Measurement(value=round(value) if whole and value is not None else value, **cells)


def _group(label: str, images: np.ndarray, captions: tuple[str, ...]) -> Group:
    if len(captions) not in (0, len(images)):
        raise ValueError("some captions do not match their images")
    return Group(label, images, captions)


def _heat_map(values: np.ndarray, characters: Group, **cells: Any) -> HeatMap:
    return HeatMap(values=values.reshape(2 * [len(characters.images)]), rows=characters, **cells)


def _sheet(title: str, groups: tuple[Group, ...], columns: int) -> Sheet:
    if columns < 1:
        raise ValueError("a sheet has no columns")
    return Sheet(title, groups, columns)


def _table(
    title: str, columns: tuple[str, ...], kinds: np.ndarray, numbers: np.ndarray, texts: tuple[str, ...]
) -> Table:
    words = dict(zip(np.flatnonzero(kinds == _TEXT).tolist(), texts, strict=True))
    cells = (
        {_EMPTY: None, _TEXT: words.get(index), _NUMBER: number}[kind] if kind != _WHOLE else round(number)
        for index, (kind, number) in enumerate(zip(kinds.tolist(), numbers.tolist(), strict=True))
    )
    return Table(title, columns, tuple(zip(*[cells] * len(columns), strict=True)))


def _table_cells(table: Table) -> Cells:
    cells = [cell for row in table.rows for _, cell in zip(table.columns, row, strict=True)]
    return {
        "kinds": np.array([_kind(cell) for cell in cells], np.int8),
        "numbers": np.array([cell if _kind(cell) > _TEXT else np.nan for cell in cells], float),
        "texts": [cell for cell in cells if isinstance(cell, str)],
    }


def _kind(cell: object) -> int:
    if cell is None:
        return _EMPTY
    return _TEXT if isinstance(cell, str) else _WHOLE if isinstance(cell, Integral) else _NUMBER


def _item(name: str, notes: np.ndarray, files: tuple[str, ...], **kinds: Item | None) -> Item:
    return replace(_only(**kinds), name=name, notes=notes.tobytes().decode(errors="surrogatepass"), files=files)


def _item_cells(item: Item) -> Cells:
    return {"notes": np.frombuffer(item.notes.encode(errors="surrogatepass"), np.uint8), **_by_class(item, _ITEMS)}


CONVERTERS = {
    "provenance": Converter(_provenance, _provenance_cells),
    "pictures": Converter(lambda file: file.tobytes(), lambda file: {"file": np.frombuffer(file, np.uint8)}),
    "paths": _bare("points"),
    "times": _bare("milliseconds"),
    "pressures": _bare("shares"),
    "drawings": Converter(
        lambda times, **cells: Drawing(times=times or None, **cells), lambda drawing: {"times": drawing.times or ()}
    ),
    "labels": Converter(Label),
    "splines": Converter(
        lambda controls, label: PartStroke(controls, label) if label else Stroke(controls),
        lambda stroke: {"label": getattr(stroke, "label", None)},
    ),
    "walks": Converter(lambda arcs: tuple(arcs.tolist()), lambda arcs: {"arcs": arcs}),
    "parses": Converter(_program, lambda parse: {"weight": getattr(parse, "weight", None), **_terms_cells(parse)}),
    "parts": Converter(Parts),
    "spaces": Converter(
        lambda edges, origins, **cells: Space(Graph(edges, origins) if edges else None, **cells),
        lambda space: vars(space.graph) if space.graph else {"edges": (), "origins": ()},
    ),
    "searches": Converter(_search, _search_cells),
    "edits": Converter(items.HandEdit),
    "pins": Converter(lambda **cells: items.Pinned(terms=_take_terms(cells), **cells), _terms_cells),
    "visited": Converter(Visited),
    "diagnoses": Converter(_diagnosis, _diagnosis_cells),
    "runs": Converter(_run, _run_cells),
    "tokens": Converter(Token),
    "exemplars": Converter(items.Exemplars),
    "characters": Converter(_character, _character_cells),
    "maps": Converter(lambda cells: cells.reshape(math.isqrt(len(cells)), -1), lambda grid: {"cells": grid.ravel()}),
    "choices": Converter(_choice, _choice_cells),
    "traces": Converter(Trace),
    "types": _bare("strokes"),
    "samples": Converter(_samples),
    "glyphs": Converter(lambda **cells: Glyph(_take_image(cells), **cells), lambda glyph: _image_cells(glyph.image)),
    "fits": Converter(Fit),
    "matches": Converter(Match),
    "rankings": Converter(Ranking),
    "specimens": Converter(items.Specimen),
    "classifications": Converter(_classification, lambda item: {"score": item.score.value}),
    "words": _bare("text"),
    "measurements": Converter(_measurement, lambda each: {"whole": isinstance(each.value, Integral)}),
    "intervals": Converter(Intervals),
    "groups": Converter(_group),
    "sheets": Converter(_sheet),
    "heat_maps": Converter(_heat_map, lambda map_: {"values": np.ravel(map_.values), "characters": map_.rows}),
    "series": Converter(Series),
    "plots": Converter(Plot),
    "tables": Converter(_table, _table_cells),
    "results": Converter(_only, lambda result: _by_class(result, _RESULTS)),
    "priors": Converter(lambda name, weights: (name, weights), lambda prior: {"name": prior[0], "weights": prior[1]}),
    "experiments": Converter(lambda **cells: items.Experiment("", **cells)),
    "files": _bare("path"),
    "items": Converter(_item, _item_cells),
}
