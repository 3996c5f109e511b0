"""Tensors with a JSON header, as safetensors. Weights and training checkpoints both use this.

They are numpy's arrays, so that what needs no torch need not wait for it to load.
"""

import json
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeAlias, TypeVar

import numpy as np
import safetensors
import safetensors.numpy

from gns_studio.core.atomic import replacing

if TYPE_CHECKING:
    from torch import Tensor, nn

# One string under one key, because safetensors writes several keys in varying order.
_KEY = "gns_studio"
UNREADABLE = (OSError, safetensors.SafetensorError, LookupError, TypeError, ValueError, RuntimeError)
"""What reading a bad file, or building networks from its contents, can raise."""
Tensors: TypeAlias = dict[str, np.ndarray]
Header: TypeAlias = dict[str, Any]
Network = TypeVar("Network", bound="nn.Module")


def write(path: Path, tensors: Tensors, header: Header) -> None:
    with replacing(path) as file:
        file.write(encode(tensors, header))


def encode(tensors: Tensors, header: Header) -> bytes:
    plain = {name: np.asarray(tensor, order="C") for name, tensor in tensors.items()}
    return safetensors.numpy.save(plain, {_KEY: json.dumps(header)})


def decode(data: bytes) -> tuple[Tensors, Header]:
    """safetensors gives metadata only for a path. Its bytes open with the length of a JSON object that has it."""
    contents = json.loads(data[8 : 8 + int.from_bytes(data[:8], "little")])
    return safetensors.numpy.load(data), json.loads(contents["__metadata__"][_KEY])


def read(path: Path) -> tuple[Tensors, Header]:
    with safetensors.safe_open(path, framework="numpy") as file:
        metadata = file.metadata() or {}
        if _KEY not in metadata:
            raise ValueError("another program wrote it")
        return {name: file.get_tensor(name) for name in file.keys()}, json.loads(metadata[_KEY])  # noqa: SIM118


def under(prefix: str, tensors: Tensors) -> Tensors:
    """The tensors named `prefix.*`, without the prefix."""
    start = f"{prefix}."
    return {name.removeprefix(start): tensor for name, tensor in tensors.items() if name.startswith(start)}


def prefixed(prefix: str, tensors: Tensors) -> Tensors:
    return {f"{prefix}.{name}": tensor for name, tensor in tensors.items()}


def typed(tensors: Tensors, precision: type[np.floating]) -> Tensors:
    return {name: tensor.astype(precision) for name, tensor in tensors.items()}


def from_torch(state: Mapping[str, "Tensor"]) -> Tensors:
    """A copy of a network's or an optimiser's state."""
    return {name: tensor.numpy(force=True).copy() for name, tensor in state.items()}


def to_torch(tensors: Tensors) -> dict[str, "Tensor"]:
    import torch

    return {name: torch.tensor(tensor) for name, tensor in tensors.items()}


def loaded(make: Callable[[], Network], tensors: Tensors) -> Network:
    import torch

    with torch.random.fork_rng(devices=[]):  # Making a network draws numbers that are the caller's.
        network = make()
    network.load_state_dict(to_torch(tensors))
    return network
