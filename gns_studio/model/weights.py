"""A whole model, and its file."""

from dataclasses import asdict, dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import Any

import torch
from torch import Tensor

from gns_studio.core.geometry import FRAME, Frame
from gns_studio.model import tensor_file, weights_file
from gns_studio.model.joint import Calibration
from gns_studio.model.matcher import Matcher
from gns_studio.model.prior import ModelPrior
from gns_studio.model.proposal import Proposal
from gns_studio.model.tokens import TokenScales

KIND = "gns"
"""Of a whole model's file. The other kinds hold a prior alone."""


@dataclass(frozen=True, eq=False)
class Model:
    prior: ModelPrior
    proposal: Proposal
    tokens: TokenScales
    """Those that exemplars are drawn with."""
    matcher: Matcher
    calibration: Calibration
    calibrated: bool
    """False while `calibration` is inherited from the weights of another prior."""
    history: dict[str, Any] = field(default_factory=dict)
    """How the model was trained and calibrated, as JSON values."""
    frame: Frame = FRAME

    @cached_property
    def sha256(self) -> str:
        """Of the tensors, so it is the same whatever file they are in."""
        return weights_file.digest(_tensors(self))

    @cached_property
    def plain(self) -> "Model":
        """The same, weighing by Bayes' rule alone: no habit, and no calibration."""
        return replace(self, calibration=Calibration())

    def weighing(self, plain: bool) -> "Model":
        return self.plain if plain else self


def save_model(model: Model, path: Path) -> None:
    tensor_file.write(path, *contents_of(model))


def contents_of(model: Model) -> tuple[dict[str, Tensor], dict[str, Any]]:
    tensors = _tensors(model)
    return tensors, weights_file.header_for(
        KIND,
        tensors,
        domain=model.prior.domain,
        frame=asdict(model.frame),
        architecture=asdict(model.prior.networks.sizes),
        calibration=asdict(model.calibration),
        calibrated=model.calibrated,
        history=model.history,
    )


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
