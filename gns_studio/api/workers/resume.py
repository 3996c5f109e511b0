"""The finished jobs of a batch, kept in the user's cache until it is complete. They are JSON, never pickles."""

import base64
import json
import os
import shutil
import sys
import time
import zlib
from collections.abc import Callable
from contextlib import suppress
from dataclasses import fields
from enum import Enum
from functools import partial
from hashlib import sha256
from importlib import import_module
from typing import Any

import numpy as np
from numpy.lib.format import descr_to_dtype, dtype_to_descr

from gns_studio import paths

MISSING = object()
_KEPT_SECONDS = 30 * 24 * 3600
_UNREADABLE = (OSError, zlib.error, ValueError, TypeError, LookupError, AttributeError, ImportError)
_COLLECTIONS: dict[str, Callable[[Any], Any]] = {kind.__name__: kind for kind in (tuple, list, dict, frozenset)}


class Finished:
    """A folder with a file for each job. It only saves time, so one that is damaged or unwritable keeps nothing."""

    def __init__(self, batch: str) -> None:
        self._folder = paths.batches_folder() / batch
        self.was_begun = os.path.exists(self._folder)  # noqa: PTH110 (never raises)
        with suppress(OSError):
            self._folder.mkdir(parents=True, exist_ok=True, mode=0o700)
            for other in self._folder.parent.iterdir():
                if other.stat().st_mtime < time.time() - _KEPT_SECONDS:
                    shutil.rmtree(other, ignore_errors=True)

    def get(self, job: str) -> Any:
        """The result, or `MISSING`."""
        with suppress(*_UNREADABLE):
            return _value(json.loads(zlib.decompress((self._folder / job).read_bytes())))
        return MISSING

    def put(self, job: str, result: object) -> None:
        with suppress(OSError):  # zlib's checksum shows up a file that was cut short.
            (self._folder / job).write_bytes(zlib.compress(json.dumps(_tree(result)).encode(), 1))

    def remove(self) -> None:
        shutil.rmtree(self._folder, ignore_errors=True)


def digest(value: object) -> str:
    """The same for equal contents, in any process. Functions may be among them, and count by name."""
    return sha256(json.dumps(_tree(value)).encode()).hexdigest()[:32]


def _tree(value: Any) -> object:
    """JSON's own scalars stand for themselves, and all else is a list that starts with its kind."""
    if value is None or (kind := type(value)) in (bool, int, float, str):
        return value
    if kind is bytes:
        return ["bytes", base64.b64encode(value).decode()]
    if isinstance(value, np.ndarray | np.generic):
        return [kind is np.ndarray, *map(_tree, (dtype_to_descr(value.dtype), value.shape, value.tobytes()))]
    if kind in _COLLECTIONS.values():
        members = value.items() if kind is dict else sorted(value) if kind is frozenset else value
        return [kind.__name__, *map(_tree, members)]
    if isinstance(value, Enum):
        return ["member", _name(kind), value.name]
    if isinstance(value, tuple):
        return ["row", _name(kind), *map(_tree, value)]
    if kind is partial:
        return ["partial", _name(value.func), _tree(value.args), _tree(value.keywords)]
    return ["record", _name(kind), *(_tree(getattr(value, each.name)) for each in fields(kind))]


def _value(tree: Any) -> Any:
    match tree:
        case ["bytes", text]:
            return base64.b64decode(text)
        case [bool(is_array), layout, shape, data]:
            array = np.frombuffer(_value(data), descr_to_dtype(_value(layout))).reshape(_value(shape)).copy()
            return array if is_array else array[()]
        case ["member", name, member] if issubclass(kind := _named(name), Enum):
            return kind[member]
        case ["row", name, *values]:
            return tuple.__new__(_named(name), map(_value, values))
        case ["record", name, *values]:
            record = object.__new__(kind := _named(name))
            vars(record).update(zip((each.name for each in fields(kind)), map(_value, values), strict=True))
            return record
        case [kind, *values]:
            return _COLLECTIONS[kind](map(_value, values))
    return tree


def _name(kind: Any) -> str:
    return f"{kind.__module__}:{kind.__qualname__}"


def _named(name: str) -> Any:
    module, _, attribute = name.partition(":")
    return vars(import_module(module) if module.startswith("gns_studio.") else sys.modules[module])[attribute]
