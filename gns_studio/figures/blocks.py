"""Make a trace readable. A chain that mixes jumps at nearly every step, which would be drawn as a solid band."""

import numpy as np

from gns_studio.ink.geometry import Floats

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


def blocks_text(width: int) -> str:
    return f", means of {width:,} steps" * (width > 1)
