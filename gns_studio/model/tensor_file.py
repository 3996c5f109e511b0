"""Tensors with a JSON header, as safetensors. Weights and training checkpoints both use this."""

import json
from pathlib import Path
from typing import Any

import safetensors
import safetensors.torch
from torch import Tensor

from gns_studio.files.atomic import replacing

# One string under one key, because safetensors writes several keys in varying order.
_KEY = "gns_studio"
UNREADABLE = (OSError, safetensors.SafetensorError, LookupError, TypeError, ValueError, RuntimeError)
"""What reading a bad file, or building networks from its contents, can raise."""


def write(path: Path, tensors: dict[str, Tensor], header: dict[str, Any]) -> None:
    plain = {name: tensor.detach().cpu().contiguous() for name, tensor in tensors.items()}
    with replacing(path) as file:
        file.write(safetensors.torch.save(plain, {_KEY: json.dumps(header)}))


def read(path: Path) -> tuple[dict[str, Tensor], dict[str, Any]]:
    with safetensors.safe_open(path, framework="pt") as file:
        metadata = file.metadata() or {}
        if _KEY not in metadata:
            raise ValueError("another program wrote it")
        return {name: file.get_tensor(name).clone() for name in file.keys()}, json.loads(metadata[_KEY])  # noqa: SIM118


def under(prefix: str, tensors: dict[str, Tensor]) -> dict[str, Tensor]:
    """The tensors named `prefix.*`, without the prefix."""
    start = f"{prefix}."
    return {name.removeprefix(start): tensor for name, tensor in tensors.items() if name.startswith(start)}


def prefixed(prefix: str, tensors: dict[str, Tensor]) -> dict[str, Tensor]:
    return {f"{prefix}.{name}": tensor for name, tensor in tensors.items()}
