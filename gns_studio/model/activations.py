"""Compiled activations for `fast_scoring.py`. Each works in place, in one pass that the compiler can vectorise."""

from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

from gns_studio.ink.compiled import kernel

Singles: TypeAlias = NDArray[np.float32]

# Single precision throughout, or the loops would widen to doubles.
_HALF, _ONE = np.float32(0.5), np.float32(1)
# Lambert's continued fraction for tanh, cut at its ninth term. It reaches 1 at _FLAT, and is within 7e-6 everywhere.
_ABOVE = tuple(map(np.float32, (34459425, 4729725, 135135, 990, 1)))
_BELOW = tuple(map(np.float32, (34459425, 16216200, 945945, 13860, 45)))
_FLAT = np.float32(6.297)


def silu(values: Singles) -> Singles:
    _silu(values.reshape(-1, copy=False))
    return values


@kernel
def lstm_step(gates: Singles, cell: Singles, hidden: Singles) -> None:
    """Update `cell` and fill `hidden`. A row of `gates` is in torch's order: input, forget, candidate, output."""
    width = cell.shape[1]
    for row in range(len(gates)):
        enter, keep = gates[row, :width], gates[row, width : 2 * width]
        candidate, leave = gates[row, 2 * width : 3 * width], gates[row, 3 * width :]
        memory, output = cell[row], hidden[row]
        for unit in range(width):
            memory[unit] = _sigmoid(keep[unit]) * memory[unit] + _sigmoid(enter[unit]) * _tanh(candidate[unit])
        for unit in range(width):
            output[unit] = _sigmoid(leave[unit]) * _tanh(memory[unit])


@kernel
def _silu(values: Singles) -> None:
    for index in range(len(values)):
        values[index] *= _sigmoid(values[index])


@kernel
def _sigmoid(x: np.float32) -> np.float32:
    return _HALF * (_ONE + _tanh(_HALF * x))


@kernel
def _tanh(x: np.float32) -> np.float32:
    x = min(max(x, -_FLAT), _FLAT)
    s = x * x
    above = _ABOVE[0] + s * (_ABOVE[1] + s * (_ABOVE[2] + s * (_ABOVE[3] + s * _ABOVE[4])))
    below = _BELOW[0] + s * (_BELOW[1] + s * (_BELOW[2] + s * (_BELOW[3] + s * _BELOW[4])))
    return np.divide(x * above, below)  # Unlike `/`, this has no test for zero to keep a loop from vectorising.
