"""The decorators for compiled kernels."""

from collections.abc import Callable
from typing import Any, TypeVar, cast

import numba

_Function = TypeVar("_Function", bound=Callable[..., object])


def kernel(function: _Function) -> _Function:
    """Compile `function` on first use, to run without the GIL.

    A kernel calls only kernels of its own file: numba's cache notices a change to that file alone.
    """
    return _compiled(function)


def summing_kernel(function: _Function) -> _Function:
    """A kernel whose sums may be taken in any order, so that its loops are vectorised. It must see no NaN."""
    return _compiled(function, fastmath=True, error_model="numpy")


def _compiled(function: _Function, **options: Any) -> _Function:
    try:
        return cast(_Function, numba.njit(nogil=True, cache=True, **options)(function))
    except RuntimeError:  # No folder is writable, so each process compiles afresh.
        return cast(_Function, numba.njit(nogil=True, **options)(function))
