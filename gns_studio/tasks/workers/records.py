"""Jobs and results as bytes that are safe to read back: JSON, and raw arrays. Reading runs no code that they name."""

import json
import sys
import zlib
from collections.abc import Callable
from dataclasses import fields, is_dataclass
from enum import Enum
from functools import partial
from hashlib import sha256
from importlib import import_module
from pathlib import Path
from types import FunctionType
from typing import Any

import numpy as np
from numpy.lib.format import descr_to_dtype, dtype_to_descr

UNREADABLE = (zlib.error, ValueError, TypeError, LookupError, AttributeError, ImportError)
_COLLECTIONS: dict[str, Callable[[Any], Any]] = {kind.__name__: kind for kind in (tuple, list, dict, set, frozenset)}


def digest(value: object) -> bytes:
    """The same for equal contents, in any process. Functions may be among them, and count by name."""
    hashed = sha256()

    def blob(data: bytes) -> int:
        hashed.update(data)
        return len(data)

    hashed.update(json.dumps(_tree(value, blob)).encode())
    return hashed.digest()


def encode(value: object) -> bytes:
    body = bytearray()

    def blob(data: bytes) -> tuple[int, int]:
        body.extend(data)
        return len(body) - len(data), len(body)

    return zlib.compress(json.dumps(_tree(value, blob)).encode() + b"\n" + body, 1)  # zlib adds a checksum.


def decode(data: bytes) -> Any:
    """Raises one of `UNREADABLE`."""
    head, _, body = zlib.decompress(data).partition(b"\n")
    return _value(json.loads(head), body)


def _tree(value: Any, blob: Callable[[bytes], object]) -> object:
    """JSON's own scalars stand for themselves, and all else is a list that starts with its kind."""
    kind, below = type(value), partial(_tree, blob=blob)
    if value is None or kind in (bool, int, float, str):
        return value
    if kind is bytes:
        return ["bytes", blob(value)]
    if isinstance(value, np.ndarray | np.generic) and not value.dtype.hasobject:
        layout = below(dtype_to_descr(value.dtype))
        return ["array" if kind is np.ndarray else "scalar", layout, value.shape, blob(value.tobytes())]
    if kind in (set, frozenset):
        return [kind.__name__, [below(each) for each in sorted(value, key=digest)]]
    if kind in (tuple, list, dict):
        return [kind.__name__, [below(each) for each in (value.items() if kind is dict else value)]]
    if isinstance(value, Path):
        return ["path", str(value)]
    if isinstance(value, Enum):
        return ["member", _name(kind), value.name]
    if isinstance(value, tuple) and hasattr(kind, "_fields"):
        return ["row", _name(kind), [below(each) for each in value]]
    if is_dataclass(kind):
        return ["record", _name(kind), [below(getattr(value, field.name)) for field in fields(kind)]]
    if kind is partial:
        return ["partial", below((value.func, value.args, value.keywords))]
    if kind is FunctionType:
        return ["function", _name(value)]
    raise TypeError(f"A batch that can be resumed cannot hold a {kind.__name__}.")


def _value(tree: Any, body: bytes) -> Any:
    below = partial(_value, body=body)
    match tree:
        case None | int() | float() | str():
            return tree
        case ["bytes", [start, end]]:
            return body[start:end]
        case ["array" | "scalar" as kind, layout, shape, [start, end]]:
            array = np.frombuffer(body[start:end], descr_to_dtype(below(layout))).reshape(shape).copy()
            return array if kind == "array" else array[()]
        case ["path", text]:
            return Path(text)
        case ["member", name, member] if issubclass(kind := _named(name), Enum):
            return kind[member]
        case ["row", name, values]:
            return tuple.__new__(_named(name), map(below, values))
        case ["record", name, values]:
            record = object.__new__(kind := _named(name))
            for field, value in zip(fields(kind), values, strict=True):
                object.__setattr__(record, field.name, below(value))
            return record
        case [kind, values]:
            return _COLLECTIONS[kind](map(below, values))
    raise ValueError("This is not a record.")


def _name(kind: Any) -> str:
    return f"{kind.__module__}:{kind.__qualname__}"


def _named(name: str) -> Any:
    module, _, attribute = name.partition(":")
    return vars(import_module(module) if module.startswith("gns_studio.") else sys.modules[module])[attribute]
