"""Say which prior to use in a form that can be sent to a worker that shares no disk."""

from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path

from gns_studio.errors import InputError
from gns_studio.model.alphabets import alphabets_from_bytes, load_alphabets
from gns_studio.model.kinds import ALPHABETS, PRIORS
from gns_studio.model.prior import Type
from gns_studio.model.priors import NamedPrior, find_prior, prior_from_bytes
from gns_studio.model.weights import Model
from gns_studio.tasks.alphabets import Like


@dataclass(frozen=True, eq=False)
class Recipe:
    name: str
    contents: bytes | None = None
    """Of the prior's file, unless it is shipped."""
    like: tuple[Type, ...] = ()

    @classmethod
    def of(cls, which: str | None, model: Model, like: tuple[Type, ...] = ()) -> "Recipe":
        """A name or a file, which is checked here. With examples it can only be a file of the alphabet prior."""
        if which is None:
            return cls(ALPHABETS if like else "gns", None, like)
        if not like:
            name = find_prior(which, model).name
            return cls(name, None if which in PRIORS else Path(which).read_bytes())
        if which in PRIORS:
            raise InputError(f"The prior {which} cannot follow examples. Only weights from `fit alphabets` can.")
        load_alphabets(Path(which))
        return cls(Path(which).name, Path(which).read_bytes(), like)


@lru_cache(maxsize=1)
def follow(recipe: Recipe, model: Model) -> NamedPrior:
    if recipe.like:
        weights = load_alphabets() if recipe.contents is None else alphabets_from_bytes(recipe.contents)
        return NamedPrior(Like(recipe.like, weights), recipe.name, weights.sha256)
    return find_prior(recipe.name, model) if recipe.contents is None else prior_from_bytes(recipe.contents, recipe.name)
