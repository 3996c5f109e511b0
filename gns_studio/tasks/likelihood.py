"""How likely a prior finds characters whose strokes are known."""

from collections.abc import Iterable, Iterator
from os import PathLike
from pathlib import Path
from typing import TypeAlias

import numpy as np

from gns_studio.errors import InputError
from gns_studio.files.inputs import Input, expand, read_file
from gns_studio.inference.parse import Parse
from gns_studio.ink.drawing import Drawing
from gns_studio.ink.framing import placed
from gns_studio.ink.geometry import Floats
from gns_studio.ink.spline import as_type
from gns_studio.model.prior import MAX_STROKES, Type, scores_of
from gns_studio.model.weights import Model, model_or_shipped
from gns_studio.tasks.concepts import AnyPrior, Concept, chosen_prior

Strokes: TypeAlias = str | PathLike[str] | Drawing | Concept | Parse

NO_STROKES = "An image has no strokes to learn or score. `gns-studio parse` finds them."


def score(
    characters: Strokes | Iterable[Strokes], *, prior: AnyPrior | None = None, model: Model | None = None
) -> Floats:
    """The log density of each character, in order, in nats and pixel units. `prior` is as for `sample`.

    Give a file of strokes, a folder of them, a `Drawing`, a concept or a parse, or a list of any of those.
    """
    chosen = chosen_prior(prior, model_or_shipped(model))
    listed = characters if isinstance(characters, Iterable) and not isinstance(characters, str) else [characters]
    types = [concept for each in listed for concept in _types(each)]
    return scores_of(chosen, types) if types else np.zeros(0)


def strokes_in(given: Input) -> Drawing:
    """In the model's frame, as a prior learns and scores them."""
    if (drawing := given.drawing) is None:
        raise InputError(given.error or NO_STROKES)
    if len(drawing.paths) > MAX_STROKES:
        raise InputError(f"It has {len(drawing.paths)} strokes, and a character can have at most {MAX_STROKES}.")
    return placed(drawing)


def _types(given: object) -> Iterator[Type]:
    if isinstance(given, Concept):
        yield given.strokes
    elif isinstance(given, Parse):
        yield given.concept
    elif isinstance(given, Drawing):
        yield as_type(strokes_in(Input("", "", drawing=given)))
    elif isinstance(given, str | PathLike):
        for each in (found for path in expand([Path(given)]) for found in read_file(path)):
            try:
                yield as_type(strokes_in(each))
            except InputError as error:
                raise InputError(f"{each.place}: {error}") from error
    else:
        raise InputError(f"Give paths, Drawings, concepts or parses to score. {type(given).__name__} is none of those.")
