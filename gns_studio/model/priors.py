"""Find a prior by its name or in its file."""

from collections.abc import Callable, Sequence
from dataclasses import asdict, dataclass, field, replace
from functools import cache
from os import PathLike
from pathlib import Path
from typing import Any

from gns_studio.errors import InputError
from gns_studio.files.names import Distinct
from gns_studio.model import tensor_file, weights_file
from gns_studio.model.kinds import PRIORS
from gns_studio.model.networks import Architecture
from gns_studio.model.prior import Prior
from gns_studio.model.python_prior import PythonPrior
from gns_studio.model.recurrent import RECURRENT, RecurrentNetworks
from gns_studio.model.recurrent_prior import RecurrentPrior
from gns_studio.model.symbolic_prior import SymbolicPrior
from gns_studio.model.weights import Model, build_model
from gns_studio.model.weights_file import Header, Tensors
from gns_studio.paths import shipped_prior


@dataclass(frozen=True, eq=False)
class NamedPrior:
    prior: Prior
    name: str
    """A key of `PRIORS`, or a file's name."""
    sha256: str
    """Of the weights, or of a Python file."""
    history: dict[str, Any] = field(default_factory=dict)

    @property
    def title(self) -> str:
        return PRIORS.get(self.name, self.name)


def find_prior(which: str | PathLike[str], model: Model) -> NamedPrior:
    """The name "gns" stands for the prior of `model`."""
    if which == "gns":
        return _of_model(model)
    if isinstance(which, str) and which in PRIORS:
        return _shipped(which)
    path = Path(which)
    if not path.is_file():
        raise InputError(f"There is no prior called {path}. Give {', '.join(PRIORS)}, a weights file or a Python file.")
    if path.suffix.lower() == ".py":
        return prior_from_bytes(path.read_bytes(), path.name)
    # A file called "gns" must not pass for the shipped prior.
    return replace(weights_file.read(path, _BUILDERS), name=f"./{path.name}" if path.name in PRIORS else path.name)


def find_priors(names: Sequence[str], model: Model) -> list[NamedPrior]:
    """Each once. Files of one name in different folders are numbered, since a figure must not show their paths."""
    found, distinct = (find_prior(which, model) for which in dict.fromkeys(names)), Distinct()
    return [replace(named, name=distinct(named.name)) for named in found]


def prior_from_bytes(data: bytes, name: str) -> NamedPrior:
    """Python source, or the contents of a weights file that `find_prior` has read."""
    if name.lower().endswith(".py"):
        prior = PythonPrior(data, name)
        return NamedPrior(prior, name, prior.sha256)
    tensors, header = tensor_file.decode(data)
    return replace(_BUILDERS[header["kind"]](tensors, header), name=name)


def save_recurrent(networks: RecurrentNetworks, history: dict[str, Any], path: Path) -> None:
    tensors = networks.state_dict()
    header = weights_file.header_for(networks.kind, tensors, architecture=asdict(networks.sizes), history=history)
    tensor_file.write(path, tensors, header)


@cache
def _shipped(name: str) -> NamedPrior:
    return weights_file.read(shipped_prior(name), {name: _BUILDERS[name]})


def _of_model(model: Model) -> NamedPrior:
    return NamedPrior(model.prior, "gns", model.sha256, model.history)


def _recurrent(tensors: Tensors, header: Header) -> NamedPrior:
    networks = RECURRENT[header["kind"]](Architecture(**header["architecture"]))
    networks.load_state_dict(tensors)
    return NamedPrior(RecurrentPrior(networks), header["kind"], header["sha256"], dict(header["history"]))


_BUILDERS: dict[str, Callable[[Tensors, Header], NamedPrior]] = {
    "gns": lambda tensors, header: _of_model(build_model(tensors, header)),
    **dict.fromkeys(RECURRENT, _recurrent),
    "bpl": lambda tensors, header: NamedPrior(SymbolicPrior(tensors), "bpl", header["sha256"], dict(header["history"])),
}
