"""The decorator for compiled kernels."""

from collections.abc import Callable
from typing import TypeVar, cast

import numba

_Function = TypeVar("_Function", bound=Callable[..., object])


def kernel(function: _Function) -> _Function:
    """Compile `function` on first use, to run without the GIL.

    A kernel calls only kernels of its own file: numba's cache notices a change to that file alone.
    """
    try:
        return cast(_Function, numba.njit(nogil=True, cache=True)(function))
    except RuntimeError:  # No folder is writable, so each process compiles afresh.
        return cast(_Function, numba.njit(nogil=True)(function))
