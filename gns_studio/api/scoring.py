"""How likely a prior finds characters whose strokes are known."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from gns_studio.api.display import Rows
from gns_studio.api.reading import Inputs, Source, advising_on_pages, framed
from gns_studio.core.geometry import Drawing
from gns_studio.domains.models import AnyModel, model_of
from gns_studio.domains.priors import AnyPrior, NamedPrior, find_prior
from gns_studio.errors import InputError
from gns_studio.io.inputs import Input, strokes_in
from gns_studio.io.sessions.items import Character
from gns_studio.model.prior import Type, scores_of


class Scores(np.ndarray):
    """An array with the log density of each character, in nats and pixel units. `rows()` gives them with names."""

    named: Sequence[tuple[str, float]] = ()

    def rows(self) -> Rows:
        if [value for _, value in self.named] != self.tolist():
            raise InputError("These scores were copied, sliced or sorted, and lost their names. Take rows() first.")
        return [{"name": name, "log_prior": value} for name, value in self.named]

    def __array_wrap__(self, array: np.ndarray, context: object = None, return_scalar: bool = False) -> Any:
        """What is computed from them is plain, as the names may no longer fit."""
        return np.asarray(array)[()]

    def __repr__(self) -> str:
        return repr(np.asarray(self))


def score(characters: Source, *, prior: AnyPrior | None = None, model: AnyModel = None) -> Scores:
    """Score strokes by a `prior`, as for `sample`: those of files, drawings, concepts, exemplars or parses.

    A parsed character is scored by its pinned parse, or else its best. The first that cannot be scored is an error.
    """
    named, names, types = find_prior(prior, model_of(model)), [], []
    for ink in Inputs(characters):
        names.append(ink.name)
        try:
            own = ink.item.program if ink.item.parsed and ink.item.parsed.provenance.frame == named.frame else None
            types.append(own.concept if own else drawn_type(ink.item, named))
        except InputError as error:
            raise InputError(f"{ink.source or ink.name}: {error}") from error
    scores = (scores_of(named.prior, types) if types else np.zeros(0)).view(Scores)
    scores.named = list(zip(names, scores.tolist(), strict=True))
    return scores


def drawn_type(character: Character, named: NamedPrior) -> Type:
    """The strokes that were really drawn, in the frame that its parses are in."""
    if character.picture and character.drawing:
        with advising_on_pages():
            character = replace(character, drawing=Drawing(framed(character, named.frame).drawn, in_frame=True))
    return named.concept_of(strokes_in(Input("", "", drawing=character.drawing, error=character.error), named.frame))
