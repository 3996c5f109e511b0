"""Parse a character."""

import os
from collections.abc import Generator
from itertools import islice
from os import PathLike
from pathlib import Path
from typing import TypeAlias

import numpy as np

from gns_studio.errors import InputError
from gns_studio.files.images import decode_image
from gns_studio.files.inputs import Input, read_file
from gns_studio.inference.parse import ParseResult, best_parses
from gns_studio.inference.search import Search, finish
from gns_studio.ink.drawing import Drawing
from gns_studio.ink.framing import Framed, frame_drawing, frame_picture
from gns_studio.model.calibration import Calibration
from gns_studio.model.weights import Model, model_or_shipped
from gns_studio.tasks.settings import MAX_PARSES, MAX_SEED, PARSES, check_range

Source: TypeAlias = str | PathLike[str] | np.ndarray | Drawing


def parse(
    source: Source, *, k: int = PARSES, seed: int = 0, model: Model | None = None, plain: bool = False
) -> ParseResult:
    """Find up to `k` visibly different ways to draw a character.

    `source` is a file with one character's image or strokes, a 2-D array of brightness or a `Drawing`. Only the ink is
    used, never the stroke order. With `plain`, the weights are the model's own posterior, without calibration.
    """
    seen, search, calibration = _begin(source, k, seed, model_or_shipped(model), plain)
    parses = best_parses(finish(search.refined()), calibration, k)
    return ParseResult(parses, seen.image, seen.to_source, refined=True)


def parse_in_steps(
    source: Source | Framed, model: Model, k: int = PARSES, seed: int = 0, plain: bool = False
) -> Generator[ParseResult | None, None, None]:
    """A draft and then the result of `parse`, with None wherever the work may be paused or dropped."""
    seen, search, calibration = _begin(source, k, seed, model, plain)
    for stage, refined in ((search.draft, False), (search.refined, True)):
        programs = yield from stage()
        yield ParseResult(best_parses(programs, calibration, k), seen.image, seen.to_source, refined)


def _begin(source: Source | Framed, k: int, seed: int, model: Model, plain: bool) -> tuple[Framed, Search, Calibration]:
    check_range("k", k, 1, MAX_PARSES)
    check_range("The seed", seed, 0, MAX_SEED)
    seen = source if isinstance(source, Framed) else framed(source)
    search = Search(model, seen.image, k, np.random.default_rng(seed))
    return seen, search, model.weighing(plain)


def framed(source: Source) -> Framed:
    if isinstance(source, Drawing):
        return frame_drawing(source)
    if isinstance(source, np.ndarray):
        return frame_picture(source)
    if not isinstance(source, str | PathLike):
        raise InputError(f"Give a path, a 2-D array or a Drawing to parse, not a {type(source).__name__}.")
    if os.path.isdir(source):  # noqa: PTH112 (never raises)
        raise InputError(f"{Path(source)} is a folder. Give one character's file, or use `gns-studio parse`.")
    first, *others = islice(read_file(Path(source)), 2)
    if others:
        raise InputError("This file holds several characters. Give each as a Drawing, or use `gns-studio parse`.")
    return framed_input(first)


def framed_input(given: Input) -> Framed:
    if given.picture is not None:
        return frame_picture(decode_image(given.picture))
    if given.drawing is None:
        raise InputError(given.error)
    return frame_drawing(given.drawing)
