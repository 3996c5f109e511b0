"""Tensors with a JSON header, as safetensors. Weights and training checkpoints both use this."""

import json
from pathlib import Path
from typing import Any, TypeAlias, TypeVar

import numpy as np
import safetensors
import safetensors.torch
from torch import Tensor, nn

from gns_studio.core.atomic import replacing
from gns_studio.core.geometry import Singles

# One string under one key, because safetensors writes several keys in varying order.
_KEY = "gns_studio"
UNREADABLE = (OSError, safetensors.SafetensorError, LookupError, TypeError, ValueError, RuntimeError)
"""What reading a bad file, or building networks from its contents, can raise."""
Tensors: TypeAlias = dict[str, Tensor]
Header: TypeAlias = dict[str, Any]
Network = TypeVar("Network", bound=nn.Module)


def write(path: Path, tensors: Tensors, header: Header) -> None:
    with replacing(path) as file:
        file.write(encode(tensors, header))


def encode(tensors: Tensors, header: Header) -> bytes:
    plain = {name: tensor.detach().cpu().contiguous() for name, tensor in tensors.items()}
    return safetensors.torch.save(plain, {_KEY: json.dumps(header)})


def decode(data: bytes) -> tuple[Tensors, Header]:
    """safetensors gives metadata only for a path. Its bytes open with the length of a JSON object that has it."""
    contents = json.loads(data[8 : 8 + int.from_bytes(data[:8], "little")])
    return safetensors.torch.load(data), json.loads(contents["__metadata__"][_KEY])


def read(path: Path) -> tuple[Tensors, Header]:
    with safetensors.safe_open(path, framework="pt") as file:
        metadata = file.metadata() or {}
        if _KEY not in metadata:
            raise ValueError("another program wrote it")
        return {name: file.get_tensor(name).clone() for name in file.keys()}, json.loads(metadata[_KEY])  # noqa: SIM118


def under(prefix: str, tensors: Tensors) -> Tensors:
    """The tensors named `prefix.*`, without the prefix."""
    start = f"{prefix}."
    return {name.removeprefix(start): tensor for name, tensor in tensors.items() if name.startswith(start)}


def prefixed(prefix: str, tensors: Tensors) -> Tensors:
    return {f"{prefix}.{name}": tensor for name, tensor in tensors.items()}


def singles(weights: Tensor) -> Singles:
    """As compiled kernels take them."""
    return np.ascontiguousarray(weights.detach().numpy())


def loaded(network: Network, tensors: Tensors) -> Network:
    network.load_state_dict(tensors)
    return network
