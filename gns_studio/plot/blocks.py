"""Make a trace readable. A chain that mixes jumps at nearly every step, which would be drawn as a solid band."""

import numpy as np

from gns_studio.core.geometry import Floats, Ints

_APART = 0.1
"""The room, in strokes, that the chains' counts share so that none hides another."""
_WIDTHS = np.outer(10 ** np.arange(7), (1, 2, 5)).ravel()


def block_width(steps: float, most: int) -> int:
    """The least round number of steps to a block that gives no more than `most` blocks."""
    return int(_WIDTHS[np.searchsorted(_WIDTHS * most, steps)])


def block_means(trace: np.ndarray, width: int, left: float, right: float) -> tuple[Floats, Floats]:
    """The middle steps of the blocks that span `left` to `right`, and their means of `trace`, shape (steps, chains).

    Step 0 joins the first block of several steps. There is always a block, even if the trace ends before `left`.
    """
    first, last = int(min(left, len(trace) - 1) // width) - 1, int(right // width) + 2
    edges = 1 + width * np.arange(first, last + 1)
    edges = np.unique(np.clip(edges - ((edges == 1) & (width > 1)), 0, len(trace)))
    sizes = np.diff(edges)
    return edges[:-1] + (sizes - 1) / 2, np.add.reduceat(trace[: edges[-1]], edges[:-1], dtype=float) / sizes[:, None]


def moved_apart(counts: Ints) -> Floats:
    """Stroke counts, shape (steps, chains)."""
    return counts + _APART * ((np.arange(counts.shape[1]) + 0.5) / counts.shape[1] - 0.5)


def count_limits(low: float, high: float) -> tuple[float, float]:
    """Of an axis for those, with a whole number just inside each end."""
    return np.floor(low + _APART) - 2 * _APART, np.ceil(high - _APART) + 2 * _APART


def blocks_text(width: int) -> str:
    return f", means of {width:,} steps" * (width > 1)
