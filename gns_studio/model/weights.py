"""A whole model, and weights files. Each has a format version, a kind and a checksum."""

import hashlib
from collections.abc import Callable, Mapping
from dataclasses import asdict, dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import Any, TypeVar

import numpy as np

from gns_studio.core.geometry import FRAME, Frame
from gns_studio.errors import InputError, WeightsError
from gns_studio.model import tensor_file
from gns_studio.model.joint import Calibration
from gns_studio.model.matcher import Matcher
from gns_studio.model.prior import ModelPrior
from gns_studio.model.tensor_file import Header, Tensors
from gns_studio.model.tokens import TokenScales

KIND = "gns"
"""Of a whole model's file. The other kinds hold a prior alone."""
FORMAT_VERSION = 2
_REMEDY = "Choose another weights file, or install GNS Studio again to restore the one that it ships with."

_Built = TypeVar("_Built")


@dataclass(frozen=True, eq=False)
class Model:
    prior: ModelPrior
    proposal: Tensors
    """The weights of a `Proposal`."""
    tokens: TokenScales
    """Those that exemplars are drawn with."""
    matcher: Matcher
    calibration: Calibration
    calibrated: bool
    """False while `calibration` is inherited from the weights of another prior."""
    history: dict[str, Any] = field(default_factory=dict)
    """How the model was trained and calibrated, as JSON values."""
    frame: Frame = FRAME

    @property
    def uses_skeletons(self) -> bool:
        """A prior that has its own inference needs no `proposal` and no `matcher`, and its file has neither."""
        return not hasattr(self.prior, "parse_in_steps")

    @cached_property
    def sha256(self) -> str:
        """Of the tensors, so it is the same whatever file they are in."""
        return digest(_tensors(self))

    @cached_property
    def plain(self) -> "Model":
        """The same, weighing by Bayes' rule alone: no habit, and no calibration."""
        return replace(self, calibration=Calibration())

    def require(self, domain: str) -> "Model":
        if self.uses_skeletons != (domain == "characters"):
            raise InputError(f"This is for a model of {domain}, and not of {self.prior.domain}. Choose that model.")
        return self

    def weighing(self, plain: bool) -> "Model":
        return self.plain if plain else self


def save_model(model: Model, path: Path) -> None:
    tensor_file.write(path, *contents_of(model))


def save_weights(path: Path, kind: str, tensors: Tensors, **fields: Any) -> None:
    """Those of a prior alone."""
    tensor_file.write(path, *_contents(kind, tensors, **fields))


def contents_of(model: Model) -> tuple[Tensors, Header]:
    return _contents(
        KIND,
        _tensors(model),
        domain=model.prior.domain,
        frame=asdict(model.frame),
        architecture=asdict(model.prior.sizes),
        calibration=asdict(model.calibration),
        calibrated=model.calibrated,
        history=model.history,
    )


def read_weights(path: Path, builders: Mapping[str, Callable[[Tensors, Header], _Built]]) -> _Built:
    """Build what the file holds, with the builder for its kind."""
    if not path.is_file():
        raise WeightsError(f"There is no weights file at {path}. {_REMEDY}")
    try:
        tensors, header = tensor_file.read(path)
        if "format_version" not in header:
            raise ValueError("it has no format version; a training checkpoint is not a weights file")
        if header["format_version"] > FORMAT_VERSION:
            raise WeightsError(f"{path} was made by a newer GNS Studio. Update this one to use it.")
        if header["kind"] not in builders:
            needed = " or ".join(builders)
            raise WeightsError(f"{path} holds weights of the kind {header['kind']}, and this needs {needed}.")
        if header["sha256"] != digest(tensors):
            raise ValueError("its numbers do not match their checksum")
        return builders[header["kind"]](tensors, header)
    except tensor_file.UNREADABLE as error:
        cause = str(error).partition("\n")[0]
        raise WeightsError(f"{path} is damaged or is not a GNS Studio weights file ({cause}). {_REMEDY}") from error


def digest(tensors: Tensors) -> str:
    summed = hashlib.sha256()
    for name in sorted(tensors):
        summed.update(name.encode() + tensors[name].tobytes())
    return summed.hexdigest()


def _contents(kind: str, tensors: Tensors, **fields: Any) -> tuple[Tensors, Header]:
    return tensors, {"format_version": FORMAT_VERSION, "kind": kind, **fields, "sha256": digest(tensors)}


def _tensors(model: Model) -> Tensors:
    """Scales are tensors too, so that the hash covers them. The proposal needs only half precision."""

    def numbers(values: dict[str, float]) -> Tensors:
        return {name: np.array(value, float) for name, value in values.items()}

    parts = {"prior": model.prior.tensors, "tokens": numbers(asdict(model.tokens))}
    on_skeletons = {
        "proposal": tensor_file.typed(model.proposal, np.float16),
        "matching": numbers(asdict(model.matcher.scales)),
        "annealing": numbers(asdict(model.matcher.annealing)),
        "costs": numbers(model.matcher.costs._asdict()),
        "judge": model.matcher.judge,
        **{f"odds.{score}": numbers(odds._asdict()) for score, odds in model.matcher.odds.items()},
    }
    parts |= on_skeletons if model.uses_skeletons else {}
    return {name: tensor for part in parts.items() for name, tensor in tensor_file.prefixed(*part).items()}
