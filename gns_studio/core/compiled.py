"""The decorators for compiled kernels, and news of their compiling. numba is not imported until there is a kernel."""

import logging
import multiprocessing
import pickle
import tempfile
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any, TypeVar, cast

_Function = TypeVar("_Function", bound=Callable[..., object])

_ONCE = "Compiling kernels for their first use, which takes up to half a minute. Later launches reuse them."
_ALWAYS = "Compiling kernels, as every launch must while no folder can keep them. See `gns-studio doctor`."
_TEMPORARY_NAMES = 20
"""numba tries each cache folder with a `TemporaryFile`. On Windows that takes a refusal for a name in use, and before
Python 3.13.13 it tries two billion names. Later Pythons try this many (cpython 66305)."""

cache_folders: set[Path | None] = set()
"""Where the kernels that have been imported are kept. None stands for any that cannot be."""
_notice = ""


def kernel(function: _Function) -> _Function:
    """Compile `function` on first use, to run without the GIL.

    A kernel calls only kernels of its own file: numba's cache notices a change to that file alone.
    """
    return _compiled(function)


def summing_kernel(function: _Function) -> _Function:
    """A kernel whose sums may be taken in any order, so that its loops are vectorised. It must see no NaN."""
    return _compiled(function, fastmath=True, error_model="numpy")


def compiling_notice() -> str:
    """A sentence for the user once this process has met a kernel that was not in the cache, and "" until then."""
    return _notice


def _compiled(function: _Function, **options: Any) -> _Function:
    import numba

    _listen()
    tempfile.TMP_MAX = _TEMPORARY_NAMES  # type: ignore[misc]
    # A kernel that is called, and not inlined, is optimised once in the launch that compiles it and twice in the cache.
    # Its sums would then differ in their last digits between the first launch and later ones.
    compiled: Any = numba.njit(nogil=True, forceinline=True, **options)(function)
    try:
        compiled._cache = _forgiving_cache()(function)  # What `cache=True` does with numba's own class.
        cache_folders.add(Path(compiled._cache.cache_path))
    except RuntimeError:  # No folder is writable, so each process compiles afresh.
        cache_folders.add(None)
    return cast(_Function, compiled)


@cache
def _forgiving_cache() -> Any:
    """A cache only saves time, but numba's makes a call fail when its disk is full or a file of it is cut short."""
    from numba.core import caching

    base: Any = caching.FunctionCache

    class Forgiving(base):  # type: ignore[misc]
        def load_overload(self, sig: Any, target_context: Any) -> Any:
            try:
                return super().load_overload(sig, target_context)
            except (OSError, EOFError, pickle.UnpicklingError):
                with suppress(OSError):
                    self.flush()
                return None

        def save_overload(self, sig: Any, data: Any) -> None:
            with suppress(OSError, EOFError, pickle.UnpicklingError):
                super().save_overload(sig, data)

    return Forgiving


@cache
def _listen() -> None:
    from numba.core import event

    class Announcer(event.Listener):
        def on_start(self, started: Any) -> None:
            global _notice
            if not _notice and str(started.data["dispatcher"].py_func.__module__).startswith("gns_studio."):
                _notice = _ALWAYS if None in cache_folders else _ONCE
                # Workers share one terminal, so only the first speaks for them.
                if multiprocessing.current_process().name.partition("-")[2] in ("", "1"):
                    logging.getLogger(__name__).warning(_notice)

        def on_end(self, ended: Any) -> None:
            pass

    event.register("numba:compile", Announcer())
