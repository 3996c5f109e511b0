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
from gns_studio.inference.listing import listed
from gns_studio.inference.matching.results import Glyph
from gns_studio.inference.parse import ParseResult
from gns_studio.inference.posterior import Posterior
from gns_studio.inference.search import finish, search
from gns_studio.inference.skeleton import skeleton_graph
from gns_studio.ink.drawing import Drawing
from gns_studio.ink.framing import Framed, frame_drawing, frame_picture
from gns_studio.ink.geometry import Bitmap
from gns_studio.model.weights import Model, model_or_shipped
from gns_studio.tasks.settings import MAX_PARSES, MAX_SEED, PARSES, check_range

Source: TypeAlias = str | PathLike[str] | np.ndarray | Drawing


def parse(
    source: Source, *, k: int = PARSES, seed: int = 0, model: Model | None = None, plain: bool = False
) -> ParseResult:
    """Find up to `k` visibly different ways to draw a character, and as many ways to cut it into parts.

    `source` is a file with one character's image or strokes, a 2-D array of brightness or a `Drawing`. Only the ink is
    used, never the stroke order. With `plain`, the weights are by Bayes' rule alone.
    """
    return finish(parse_in_steps(source, model_or_shipped(model), k, seed, plain))


def parse_in_steps(
    source: Source | Framed, model: Model, k: int = PARSES, seed: int = 0, plain: bool = False
) -> Generator[None, None, ParseResult]:
    """It yields wherever the work may be paused or dropped."""
    check_range("k", k, 1, MAX_PARSES)
    check_range("The seed", seed, 0, MAX_SEED)
    seen = source if isinstance(source, Framed) else framed(source)
    posterior = Posterior(model, model.weighing(plain), seen.image, skeleton_graph(seen.image))
    found = yield from search(posterior, max(k, PARSES), np.random.default_rng(seed))
    return (yield from listed(posterior, found, model.prior, seen, k))


def best_glyph(model: Model, image: Bitmap, seed: int) -> Glyph:
    """The best of `parse`'s parses, as classification needs it: alone, and not yet fitted closely to the ink."""
    posterior = Posterior(model, model.calibration, image, skeleton_graph(image))
    found = finish(search(posterior, PARSES, np.random.default_rng(seed)))
    best = next(iter(found.pools(found.evidence @ model.calibration.powers).values())).members[0]
    walks = found.programs[best]
    return Glyph(image, posterior.strokes(walks), float(found.evidence[best, 0]) - posterior.log_volume(walks))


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
