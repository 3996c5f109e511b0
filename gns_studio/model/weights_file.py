"""What every weights file has: a format version, a kind and a checksum."""

import hashlib
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any, TypeAlias, TypeVar

import torch
from torch import Tensor

from gns_studio.errors import WeightsError
from gns_studio.model import tensor_file

FORMAT_VERSION = 2
_REMEDY = "Choose another weights file, or install GNS Studio again to restore the one that it ships with."

Tensors: TypeAlias = dict[str, Tensor]
Header: TypeAlias = dict[str, Any]
_Built = TypeVar("_Built")


def header_for(kind: str, tensors: Tensors, **fields: Any) -> Header:
    return {"format_version": FORMAT_VERSION, "kind": kind, **fields, "sha256": digest(tensors)}


def read(path: Path, builders: Mapping[str, Callable[[Tensors, Header], _Built]]) -> _Built:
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
            raise WeightsError(
                f"{path} holds weights of the kind {header['kind']}, and this needs {' or '.join(builders)}."
            )
        if header["sha256"] != digest(tensors):
            raise ValueError("its numbers do not match their checksum")
        with torch.random.fork_rng(devices=[]):  # Making a network draws numbers that are the caller's.
            return builders[header["kind"]](tensors, header)
    except tensor_file.UNREADABLE as error:
        cause = str(error).partition("\n")[0]
        raise WeightsError(f"{path} is damaged or is not a GNS Studio weights file ({cause}). {_REMEDY}") from error


def digest(tensors: Tensors) -> str:
    summed = hashlib.sha256()
    for name in sorted(tensors):
        summed.update(name.encode() + tensors[name].numpy().tobytes())
    return summed.hexdigest()


def save(path: Path, kind: str, tensors: Tensors, **fields: Any) -> None:
    tensor_file.write(path, tensors, header_for(kind, tensors, **fields))
