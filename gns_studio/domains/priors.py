"""Find a prior by its name or in its file."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from functools import cache, lru_cache
from os import PathLike
from pathlib import Path
from typing import Any, TypeAlias

from gns_studio.core.geometry import FRAME, Drawing, Frame
from gns_studio.domains.characters.gns import GNSPrior, build_prior
from gns_studio.domains.characters.priors.names import ALPHABETS, PRIORS
from gns_studio.domains.characters.priors.recurrent import RECURRENT, RecurrentPrior
from gns_studio.domains.characters.priors.symbolic import SymbolicPrior
from gns_studio.domains.characters.style import StyleNetworks, upgraded
from gns_studio.domains.models import checked_model, load_model
from gns_studio.errors import InputError
from gns_studio.inference.parsing import concept_of
from gns_studio.io.names import Distinct
from gns_studio.model import tensor_file
from gns_studio.model.prior import Prior, PriorSource, Type
from gns_studio.model.python_prior import PythonPrior
from gns_studio.model.tensor_file import Header, Tensors
from gns_studio.model.weights import KIND, Model, read_weights
from gns_studio.paths import shipped_prior

AnyPrior: TypeAlias = str | PathLike[str] | Prior
_ALONE: dict[str, Callable[[Tensors, Header], object]] = {
    **dict.fromkeys(RECURRENT, RecurrentPrior.of),
    "bpl": lambda tensors, _: SymbolicPrior(tensors),
    ALPHABETS: lambda *file: GNSPrior.of(build_prior(*upgraded(*file), FRAME).networks),
}
"""How to build each kind of prior that has a file to itself."""
_KINDS = (KIND, *_ALONE)


@dataclass(frozen=True, eq=False)
class NamedPrior:
    prior: Any
    """A `Prior`, once it has any condition that it needs."""
    name: str
    """A shipped prior's, or a file's."""
    sha256: str
    """Of the weights, or of a Python file."""
    history: dict[str, Any] = field(default_factory=dict)
    frame: Frame = FRAME
    model: Model | None = None
    """Its own, if it is a whole model's."""

    def concept_of(self, drawing: Drawing) -> Type:
        """Strokes in its frame, as it scores them."""
        return concept_of(self.model and replace(self.model, prior=self.prior), drawing)

    @property
    def title(self) -> str:
        return PRIORS.get(self.name, self.name)

    def conditioned(self, condition: object) -> "NamedPrior":
        """None is no condition."""
        if condition is not None and not hasattr(self.prior, "conditioned"):
            if isinstance(condition, str):
                raise InputError(f"The prior {self.name} has no categories. The model doodles has.")
            raise InputError(f"The prior {self.name} cannot follow examples. Only GNS can.")
        return self if condition is None else replace(self, prior=self.prior.conditioned(condition))


def prior_source(which: AnyPrior | None) -> PriorSource:
    """A file is checked and read here."""
    if which is None or (isinstance(which, str) and which in _KINDS):
        return PriorSource(which or KIND)
    if not isinstance(which, str | PathLike):
        if isinstance(which, type) or not hasattr(which, "sample"):
            raise InputError("Give `prior` a name, a file or an object with a `sample` method. Weights go in `model`.")
        return PriorSource(type(which).__name__, which)
    if not (path := Path(which)).is_file():
        raise InputError(f"There is no prior called {path}. Give {', '.join(PRIORS)}, a weights file or a Python file.")
    if path.suffix.lower() != ".py":
        read_weights(path, dict.fromkeys(_KINDS, _built))
    # A file called "gns" must not pass for the shipped prior.
    return PriorSource(f"./{path.name}" if path.name in _KINDS else path.name, path.read_bytes())


def find_prior(which: AnyPrior | None, model: Model) -> NamedPrior:
    """None and the name "gns" stand for the prior of `model`."""
    return load_prior(prior_source(which), model)


def find_priors(names: Sequence[AnyPrior], model: Model) -> list[NamedPrior]:
    """Each once. Files of one name in different folders are numbered, since a figure must not show their paths."""
    found, distinct = (find_prior(which, model) for which in dict.fromkeys(names)), Distinct()
    return [replace(named, name=distinct(named.name)) for named in found]


@lru_cache(maxsize=1)
def load_prior(source: PriorSource, model: Model) -> NamedPrior:
    return unconditioned(source, model).conditioned(source.condition)


def unconditioned(source: PriorSource, model: Model) -> NamedPrior:
    name, contents = source.name, source.contents
    if contents is None:
        if name not in _KINDS:
            raise InputError(f"The prior {name} is not open. Choose Imagine > Open Prior.")
        if name == KIND:
            return _of_model(model)
        model.require("characters")
        if name == ALPHABETS:
            able = model if isinstance(model.prior.networks, StyleNetworks) else load_model()
            return replace(_of_model(able), name=name)
        return _shipped(name)
    if not isinstance(contents, bytes):
        return NamedPrior(contents, name, "", frame=model.frame)
    if name.lower().endswith(".py"):
        return NamedPrior(prior := PythonPrior(contents, name), name, prior.sha256, frame=model.frame)
    return replace(_built(*tensor_file.decode(contents)), name=name)


@cache
def _shipped(name: str) -> NamedPrior:
    return read_weights(shipped_prior(name), {name: _built})


def _of_model(model: Model) -> NamedPrior:
    return NamedPrior(model.prior, KIND, model.sha256, model.history, model.frame, model)


def _built(tensors: Tensors, header: Header) -> NamedPrior:
    if (kind := header["kind"]) == KIND:
        return _of_model(checked_model(tensors, header))
    return NamedPrior(_ALONE[kind](tensors, header), kind, header["sha256"], dict(header["history"]))
