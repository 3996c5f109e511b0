"""The prior of new concepts for an alphabet, and its file."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass
from functools import cache, partial
from pathlib import Path
from typing import Any

import torch

from gns_studio.ink.geometry import Floats
from gns_studio.model import tensor_file, weights_file
from gns_studio.model.gns import GenerateType, GNSPrior
from gns_studio.model.networks import Architecture, Networks
from gns_studio.model.prior import Type
from gns_studio.model.scoring import in_chunks, log_priors
from gns_studio.model.style import StyleNetworks
from gns_studio.paths import shipped_prior


class AlphabetPrior(GenerateType):
    """A `ScoringPrior`: GNS, given some example characters."""

    @torch.no_grad()
    def __init__(self, networks: StyleNetworks, examples: Sequence[Type], lean: float = 0.0) -> None:
        super().__init__(networks.like(examples, lean))

    def score(self, types: Sequence[Type]) -> Floats:
        return in_chunks(partial(log_priors, self.parts), types)


@dataclass(frozen=True, eq=False)
class Alphabets:
    networks: StyleNetworks
    sha256: str

    @property
    def plain(self) -> GNSPrior:
        """Without examples."""
        return GNSPrior(self.networks.base)


def load_alphabets(path: Path | None = None) -> Alphabets:
    return _shipped() if path is None else weights_file.read(path, {StyleNetworks.kind: _build})


def alphabets_from_bytes(data: bytes) -> Alphabets:
    """The contents of a file that `load_alphabets` has read."""
    return _build(*tensor_file.decode(data))


def save_alphabets(networks: StyleNetworks, history: dict[str, Any], path: Path) -> None:
    """The file has its own copy of the GNS networks, since the rest is of no use with any others."""
    tensors, sizes = networks.state_dict(), asdict(networks.base.sizes)
    tensor_file.write(
        path, tensors, weights_file.header_for(networks.kind, tensors, architecture=sizes, history=history)
    )


@cache
def _shipped() -> Alphabets:
    return load_alphabets(shipped_prior(StyleNetworks.kind))


def _build(tensors: weights_file.Tensors, header: weights_file.Header) -> Alphabets:
    networks = StyleNetworks(Networks(Architecture(**header["architecture"])))
    networks.load_state_dict(tensors)
    return Alphabets(networks.eval(), header["sha256"])
