"""What the window and the command line share in making samples."""

from typing import TYPE_CHECKING

from gns_studio.model.kinds import PRIORS
from gns_studio.session.classifying import glyph_of
from gns_studio.session.items import Character, as_name

if TYPE_CHECKING:
    from gns_studio.model.prior import Type
    from gns_studio.model.weights import Model


def sample_name(prior: str, seed: int, like: bool = False) -> str:
    what = "Alphabet" if like else "Concepts" if prior == "gns" else PRIORS.get(prior, prior)
    return as_name(f"{what}, seed {seed}")


def example_of(character: Character, model: "Model") -> "Type":
    """Its pinned parse, or else its best."""
    from gns_studio.ink.spline import type_of

    return type_of(glyph_of(0, model, character).strokes)
