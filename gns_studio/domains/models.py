"""Read a model's weights file, with the prior of whichever domain it names."""

from functools import cache
from importlib import import_module
from os import PathLike
from pathlib import Path
from pkgutil import iter_modules
from typing import TypeAlias

import numpy as np

from gns_studio import domains
from gns_studio.core.geometry import Frame
from gns_studio.errors import InputError, WeightsError
from gns_studio.inference.own import OwnInference
from gns_studio.model import tensor_file
from gns_studio.model.joint import Calibration
from gns_studio.model.matcher import SCORES, Annealing, Costs, Matcher, Odds
from gns_studio.model.prior import ModelPrior
from gns_studio.model.tensor_file import Header, Tensors, loaded, typed
from gns_studio.model.tokens import TokenScales
from gns_studio.model.weights import KIND, Model, read_weights
from gns_studio.paths import MODELS

AnyModel: TypeAlias = Model | str | PathLike[str] | None


def load_model(path: str | PathLike[str] | None = None) -> Model:
    """Read a weights file, or give a model that ships with GNS Studio: "characters", the default, or "doodles"."""
    if not isinstance(path, str | PathLike | None):
        raise InputError(f"Give the path of a weights file, not {path!r}.")
    if path is None or path in MODELS:
        return _shipped_model(str(path or "characters"))
    return read_weights(Path(path), {KIND: checked_model})


def model_of(model: AnyModel) -> Model:
    return model if isinstance(model, Model) else load_model(model)


@cache
def _shipped_model(name: str) -> Model:
    return read_weights(MODELS[name], {KIND: build_model})


def checked_model(tensors: Tensors, header: Header) -> Model:
    """Our kernels trust the shapes of their weights. torch checks those, as it loads them into the networks."""
    from gns_studio.model.judge import Judge
    from gns_studio.model.proposal import Proposal

    model = build_model(tensors, header)
    _ = model.prior.networks, loaded(Proposal, model.proposal), loaded(Judge, model.matcher.judge)
    return model


def build_model(tensors: Tensors, header: Header) -> Model:
    domain, frame = header.get("domain", "characters"), Frame(**header.get("frame", {}))
    if domain not in [folder.name for folder in iter_modules(domains.__path__) if folder.ispkg]:
        raise WeightsError(f"These weights are of the domain {domain!r}. Update GNS Studio to use them.")
    build_prior = import_module(f"{domains.__name__}.{domain}.gns").build_prior
    prior: ModelPrior = build_prior(tensor_file.under("prior", tensors), header["architecture"], frame)

    def numbers(part: str) -> dict[str, float]:
        return {name: value.item() for name, value in tensor_file.under(part, tensors).items()}

    tokens, history = TokenScales(**numbers("tokens")), dict(header["history"])
    if isinstance(prior, OwnInference):  # The parts that it does not use are those of the characters.
        unused, calibration = _shipped_model("characters"), Calibration(**header["calibration"])
        return Model(prior, unused.proposal, tokens, unused.matcher, calibration, header["calibrated"], history, frame)
    judge = tensor_file.under("judge", tensors)
    # A file from before the model's own score has none of its constants, and takes the shipped ones.
    costs = Costs(**numbers("costs")) if numbers("costs") else _shipped_model("characters").matcher.costs
    odds = {
        score: Odds(**own) if (own := numbers(f"odds.{score}")) else _shipped_model("characters").matcher.odds[score]
        for score in SCORES
    }
    matcher = Matcher(TokenScales(**numbers("matching")), Annealing(**numbers("annealing")), costs, judge, odds)
    if header["format_version"] == 1:  # It has no proposal, and its constants are those of another log joint.
        proposal, calibration, calibrated = (
            _shipped_model("characters").proposal,
            _shipped_model("characters").calibration,
            False,
        )
    else:
        proposal = typed(tensor_file.under("proposal", tensors), np.float32)
        calibration, calibrated = Calibration(**header["calibration"]), header["calibrated"]
    return Model(prior, proposal, tokens, matcher, calibration, calibrated, history, frame)
