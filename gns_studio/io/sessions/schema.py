"""The tables of a session file. docs/sessions.md says what each column means.

Any change here, or to the meaning of a column, is a new `FORMAT_VERSION`, and old files must still be read.
"""

import math
from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

FORMAT = "GNS Studio session"
FORMAT_VERSION = 6
LARGE = 2**22
"""Bytes of a column that is not read merely to be checked or added to."""
NUL = b"\xc0\x80"
"""Stands for a NUL in text, as in Java and Tcl, because a real one would end an HDF5 string."""


@dataclass(frozen=True)
class Column:
    kind: type
    """`str`, `bool` or a numpy type."""
    shape: tuple[int, ...] = ()
    """Of one value."""
    ragged: bool = False
    """A cell is any number of values: those of row i lie between entries i and i + 1 of `<name>_offsets`."""
    table: str = ""
    """The values are row numbers in this table, and stand for its objects."""
    optional: bool = False
    """None is stored as NaN, or as -1 in a column of whole numbers."""
    dense: bool = False
    """It would hardly shrink, so it gets gzip's checksum and none of its effort."""
    since: int = 1
    """The first format that has it. Older rows are `blank` in it."""
    formerly: str = ""
    """What older rows have in a column of text."""

    @property
    def nothing(self) -> float:
        return math.nan if np.dtype(self.kind).kind == "f" else -1

    @property
    def blank(self) -> Any:
        if self.ragged:
            return ()
        if self.optional:
            return np.full(self.shape, self.nothing)
        return self.formerly if self.kind is str else np.zeros((), self.kind).item()


_TEXT, _FLAG, _WHOLE, _NUMBER = map(Column, (str, bool, np.int64, np.float64))
_NUMBERS, _POINTS = Column(np.float64, ragged=True), Column(np.float64, (2,), ragged=True, dense=True)
_NUMBER_OR_NONE = Column(np.float64, optional=True)
_ADJUSTMENT = {
    "crop": Column(np.int64, (4,), optional=True),
    "threshold": _NUMBER_OR_NONE,
    "invert": Column(np.int8, optional=True),
}


def _one(table: str) -> Column:
    return Column(np.int64, table=table)


def _maybe(table: str) -> Column:
    return Column(np.int64, table=table, optional=True)


def _many(table: str) -> Column:
    return Column(np.int64, table=table, ragged=True)


def _series(kind: type, *shape: int, dense: bool = False) -> Column:
    return Column(kind, shape, ragged=True, dense=dense)


def _since(version: int, **columns: Column) -> dict[str, Column]:
    return {name: replace(column, since=version) for name, column in columns.items()}


_TERMS = {"terms": Column(np.float64, (7,), optional=True), **_since(4, joint=Column(np.float64, (4,), optional=True))}
"""A result has one or the other: the first if it was made for a session of format 3 or earlier."""
_IMAGE, _OTHER_IMAGE = Column(bool, (105, 105)), _since(5, other_image=_series(bool))
"""An image of another size is in the second, row by row, and leaves the first blank."""

SCHEMA: Mapping[str, Mapping[str, Column]] = {
    "provenance": {
        "version": _TEXT,
        "weights": _TEXT,
        "seed": _WHOLE,
        **dict.fromkeys(("beta", "prior_temperature", "per_stroke", "per_point", "junction_weight"), _NUMBER),
        **_since(4, outside=_NUMBER),
        **_since(5, frame=Column(np.float64, (3,), optional=True)),
    },
    "pictures": {"file": _series(np.uint8, dense=True)},
    "paths": {"points": _POINTS},
    "times": {"milliseconds": _NUMBERS},
    "pressures": _since(6, shares=_NUMBERS),
    "drawings": {
        "paths": _many("paths"),
        "times": _many("times"),
        "pen_width": _NUMBER,
        **_since(4, in_frame=_FLAG, controls=_many("paths")),
        **_since(6, pressures=_many("pressures")),
    },
    "labels": _since(5, category=_TEXT, name=_TEXT, part=_WHOLE, parent=Column(np.int64, optional=True)),
    "splines": {"controls": _POINTS, **_since(5, label=_maybe("labels"))},
    "words": _since(3, text=_TEXT),
    "fits": {
        **_since(2, start=_many("splines"), token=_many("splines"), spare=_POINTS, missed=_POINTS),
        **_since(6, **dict.fromkeys(("alone", "bending", "unmatched"), _NUMBER_OR_NONE)),
    },
    "matches": _since(2, label=_TEXT, score=_NUMBER, probability=_NUMBER, example=_WHOLE, fit=_maybe("fits")),
    "rankings": _since(2, matches=_many("matches"), unknown=_NUMBER),
    "walks": {"arcs": _series(np.int32)},
    "parses": {
        "strokes": _many("splines"),
        "concept": _many("splines"),
        "walks": _many("walks"),
        "weight": _NUMBER_OR_NONE,
        **dict.fromkeys(("log_prior", "log_likelihood", "fit"), _NUMBER),
        **_TERMS,
    },
    "parts": _since(4, weight=_NUMBER, orders=_many("parses")),
    "spaces": {
        **_since(4, edges=_many("paths"), origins=_series(np.int64), leaders=_many("walks"), share=_NUMBER),
        **_since(5, traced=_FLAG),
    },
    "searches": {
        "parses": _many("parses"),
        "image": _IMAGE,
        **_OTHER_IMAGE,
        "scale": _NUMBER,
        "shift": Column(np.float64, (2,)),
        **_ADJUSTMENT,
        "k": _WHOLE,
        "plain": _FLAG,
        "provenance": _one("provenance"),
        **_since(4, parts=_many("parts"), ambiguity=_NUMBER_OR_NONE, drawn=_maybe("parses"), space=_maybe("spaces")),
        **_since(5, categories=_maybe("rankings")),
    },
    "edits": {"source": _TEXT, "original": _many("splines"), "strokes": _many("splines"), "selected": _WHOLE},
    "pins": {"origin": _TEXT, "program": _one("parses"), **_TERMS, "provenance": _one("provenance")},
    "visited": {
        "strokes": _many("splines"),
        "share": _NUMBER,
        "search_weight": _NUMBER_OR_NONE,
        "at": Column(np.int64, (2,), optional=True),
    },
    "diagnoses": {
        **dict.fromkeys(("rhat_log_joint", "rhat_stroke_count", "ess_log_joint", "ess_stroke_count"), _NUMBER_OR_NONE),
        "disagreement": _NUMBER_OR_NONE,
        "mixed": _FLAG,
        "sentence": _TEXT,
        "moves": _series(np.int64, 3),
        "programs": _many("visited"),
        **_since(4, parts=_many("visited")),
    },
    "runs": {
        "chains": _WHOLE,
        "seed": _WHOLE,
        "beta": _NUMBER_OR_NONE,
        "moves": _TEXT,
        "plain": _FLAG,
        "start": _many("splines"),
        "provenance": _one("provenance"),
        "diagnosis": _maybe("diagnoses"),
        "step_move": _series(np.int8),
        "step_accepted": _series(bool),
        "step_ratio": _series(np.float32, 8, dense=True),
        **_since(4, step_terms=_series(np.float32, 4, dense=True)),
        "step_first": _series(np.uint32),
        "step_count": _series(np.uint8),
        "step_state": _series(np.uint32),
        "step_log_joint": _series(np.float32),
        "members": _series(np.uint32),
        "stroke_walk": _series(np.uint32),
        "stroke_first": _series(np.uint32),
        "stroke_count": _series(np.uint8),
        "controls": _series(np.float32, 2, dense=True),
        "walks": _many("walks"),
        **_since(5, named=_many("splines")),
    },
    "tokens": _since(2, strokes=_many("splines"), parse=_WHOLE),
    "exemplars": _since(2, tokens=_many("tokens"), variability=_NUMBER, provenance=_one("provenance")),
    "characters": {
        "source": _TEXT,
        "error": _TEXT,
        "picture": _maybe("pictures"),
        **_ADJUSTMENT,
        "drawing": _maybe("drawings"),
        "parsed": _maybe("searches"),
        "edit": _maybe("edits"),
        "pinned": _maybe("pins"),
        "runs": _many("runs"),
        "curves": _many("paths"),
        **_since(2, exemplars=_maybe("exemplars")),
        **_since(6, participant=_TEXT, stimulus=_TEXT, trial=_TEXT),
    },
    "maps": {"cells": _NUMBERS},
    "choices": {
        "name": _TEXT,
        "value": Column(np.float64, (2,)),
        "log_prob": _NUMBER,
        "given": _FLAG,
        "logit": _NUMBER_OR_NONE,
        "mixture": _series(np.float64, 6),
        "canvas": _maybe("maps"),
        "attention": _maybe("maps"),
        **_since(5, options=_many("words"), log_weights=_NUMBERS),
    },
    "traces": {"strokes": _many("splines"), "choices": _many("choices"), "temperature": _NUMBER},
    "types": _since(3, strokes=_many("splines")),
    "samples": {
        "kind": _TEXT,
        "traces": _many("traces"),
        "own": _many("paths"),
        "provenance": _one("provenance"),
        **_since(2, exemplars=_maybe("exemplars"), drawing=_maybe("drawings")),
        **_since(3, prior=Column(str, formerly="gns"), like=_many("types")),
        **_since(5, category=_TEXT),
    },
    "glyphs": {**_since(2, image=_IMAGE, strokes=_many("splines"), log_prior=_NUMBER), **_OTHER_IMAGE},
    "specimens": _since(
        2, name=_TEXT, character=_one("characters"), label=_TEXT, glyph=_maybe("glyphs"), ranking=_maybe("rankings")
    ),
    "classifications": _since(
        2, examples=_many("specimens"), queries=_many("specimens"), score=_TEXT, provenance=_maybe("provenance")
    ),
    "measurements": _since(
        3,
        measure=_TEXT,
        label=_TEXT,
        value=_NUMBER_OR_NONE,
        whole=_FLAG,
        unit=_TEXT,
        interval=Column(np.float64, (2,), optional=True),
    ),
    "intervals": _since(3, title=_TEXT, axis=_TEXT, rows=_many("measurements"), reference=_NUMBER_OR_NONE),
    "groups": _since(3, label=_TEXT, images=_series(bool, *_IMAGE.shape), captions=_many("words")),
    "sheets": _since(3, title=_TEXT, groups=_many("groups"), columns=_WHOLE),
    "heat_maps": _since(3, title=_TEXT, scale=_TEXT, characters=_one("groups"), values=_NUMBERS),
    "series": _since(3, label=_TEXT, points=_POINTS, joined=_FLAG),
    "plots": _since(3, title=_TEXT, x_axis=_TEXT, y_axis=_TEXT, series=_many("series")),
    "tables": _since(
        3, title=_TEXT, columns=_many("words"), kinds=_series(np.int8), numbers=_NUMBERS, texts=_many("words")
    ),
    "results": _since(
        3,
        measurement=_maybe("measurements"),
        intervals=_maybe("intervals"),
        sheet=_maybe("sheets"),
        heat_map=_maybe("heat_maps"),
        plot=_maybe("plots"),
        table=_maybe("tables"),
    ),
    "priors": _since(4, name=_TEXT, weights=_TEXT),
    "experiments": {
        **_since(3, page=_TEXT, arguments=_many("words"), results=_many("results"), provenance=_one("provenance")),
        **_since(4, priors=_many("priors")),
    },
    "files": _since(4, path=_TEXT),
    "items": {
        "name": _TEXT,
        "notes": _series(np.uint8),
        "character": _maybe("characters"),
        "samples": _maybe("samples"),
        **_since(2, classification=_maybe("classifications")),
        **_since(3, experiment=_maybe("experiments")),
        **_since(4, files=_many("files")),
    },
}
"""Each table comes after those that it refers to."""
