"""A whole model, and its file."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass, field
from functools import cache, cached_property
from os import PathLike
from pathlib import Path
from typing import Any

import torch
from torch import Tensor

from gns_studio.errors import InputError, WeightsError
from gns_studio.model import tensor_file, weights_file
from gns_studio.model.calibration import Calibration
from gns_studio.model.gns import GNSPrior
from gns_studio.model.matcher import SCORES, Annealing, Judge, Matcher, Odds
from gns_studio.model.networks import Architecture, Networks
from gns_studio.model.proposal import Proposal
from gns_studio.model.tokens import TokenScales
from gns_studio.paths import SHIPPED_WEIGHTS


@dataclass(frozen=True, eq=False)
class Model:
    prior: GNSPrior
    proposal: Proposal
    tokens: TokenScales
    """Those that exemplars are drawn with."""
    matcher: Matcher
    calibration: Calibration
    calibrated: bool
    """False while `calibration` is inherited from the weights of another prior."""
    history: dict[str, Any] = field(default_factory=dict)
    """How the model was trained and calibrated, as JSON values."""

    @cached_property
    def sha256(self) -> str:
        """Of the tensors, so it is the same whatever file they are in."""
        return weights_file.digest(_tensors(self))

    def weighing(self, plain: bool) -> Calibration:
        return Calibration() if plain else self.calibration

    @property
    def validation_alphabets(self) -> Sequence[str]:
        """The background alphabets that the prior never trained on."""
        if "validation_alphabets" not in self.history:
            raise WeightsError("These weights hold out no background alphabet. Train on Omniglot, with --validate.")
        return self.history["validation_alphabets"]


def load_model(path: str | PathLike[str] | None = None) -> Model:
    """Read a weights file: by default, the one that ships with GNS Studio."""
    if not isinstance(path, str | PathLike | None):
        raise InputError(f"Give the path of a weights file, not {path!r}.")
    return _shipped_model() if path is None else _read(Path(path))


def model_or_shipped(model: Model | None) -> Model:
    if not isinstance(model, Model | None):
        raise InputError(f"A model must come from gns_studio.load_model, and {model!r} did not.")
    return model or load_model()


def save_model(model: Model, path: Path) -> None:
    tensor_file.write(path, *_contents(model))


def model_bytes(model: Model) -> bytes:
    """For another process or machine."""
    return tensor_file.encode(*_contents(model))


def model_from_bytes(data: bytes) -> Model:
    return build_model(*tensor_file.decode(data))


def _contents(model: Model) -> tuple[dict[str, Tensor], dict[str, Any]]:
    tensors = _tensors(model)
    return tensors, weights_file.header_for(
        Networks.kind,
        tensors,
        architecture=asdict(model.prior.networks.sizes),
        calibration=asdict(model.calibration),
        calibrated=model.calibrated,
        history=model.history,
    )


@cache
def _shipped_model() -> Model:
    return _read(SHIPPED_WEIGHTS)


def _read(path: Path) -> Model:
    return weights_file.read(path, {Networks.kind: build_model})


def build_model(tensors: dict[str, Tensor], header: dict[str, Any]) -> Model:
    networks, judge = Networks(Architecture(**header["architecture"])), Judge()
    networks.load_state_dict(tensor_file.under("prior", tensors))
    judge.load_state_dict(tensor_file.under("judge", tensors))

    def numbers(part: str) -> dict[str, float]:
        return {name: value.item() for name, value in tensor_file.under(part, tensors).items()}

    odds = {score: Odds(**numbers(f"odds.{score}")) for score in SCORES}
    matcher = Matcher(TokenScales(**numbers("matching")), Annealing(**numbers("annealing")), judge, odds)
    if header["format_version"] == 1:  # It has no proposal, and its constants are those of another log joint.
        proposal, calibration, calibrated = _shipped_model().proposal, _shipped_model().calibration, False
    else:
        proposal, calibration, calibrated = (
            Proposal().eval(),
            Calibration(**header["calibration"]),
            header["calibrated"],
        )
        proposal.load_state_dict(tensor_file.under("proposal", tensors))
    tokens = TokenScales(**numbers("tokens"))
    return Model(GNSPrior(networks), proposal, tokens, matcher, calibration, calibrated, dict(header["history"]))


def _tensors(model: Model) -> dict[str, Tensor]:
    """Scales are tensors too, so that the hash covers them. The proposal needs only half precision."""

    def numbers(values: dict[str, float]) -> dict[str, Tensor]:
        return {name: torch.tensor(value, dtype=torch.float64) for name, value in values.items()}

    parts = {
        "prior": model.prior.networks.state_dict(),
        "proposal": {name: tensor.half() for name, tensor in model.proposal.state_dict().items()},
        "tokens": numbers(asdict(model.tokens)),
        "matching": numbers(asdict(model.matcher.scales)),
        "annealing": numbers(asdict(model.matcher.annealing)),
        "judge": model.matcher.judge.state_dict(),
        **{f"odds.{score}": numbers(odds._asdict()) for score, odds in model.matcher.odds.items()},
    }
    return {name: tensor for part in parts.items() for name, tensor in tensor_file.prefixed(*part).items()}
