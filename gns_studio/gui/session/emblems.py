"""An experiment's thumbnail: a few lines that are like its first chart."""

import numpy as np

from gns_studio.core.geometry import Points
from gns_studio.core.records import HeatMap, Intervals, Plot, Sheet
from gns_studio.io.sessions.items import Experiment

_AXES = [(0, 0), (0, 12), (12, 12)]
_LINES: dict[type | None, list[list[tuple[int, int]]]] = {
    Intervals: [_AXES, [(3, 2), (8, 2)], [(6, 5), (12, 5)], [(3, 8), (6, 8)]],
    Plot: [_AXES, [(2, 1), (4, 6), (7, 8), (12, 9)]],
    HeatMap: [line for at in range(0, 13, 4) for line in ([(0, at), (12, at)], [(at, 0), (at, 12)])],
    Sheet: [[(x, y), (x + 4, y), (x + 4, y + 4), (x, y + 4), (x, y)] for x in (0, 7) for y in (0, 7)],
    None: [line for at in (0, 5, 10) for line in ([(0, at), (3, at)], [(6, at), (12, at)])],
}


def emblem(item: Experiment) -> tuple[Points, ...]:
    return tuple(np.array(line, float) for line in _LINES[next(map(type, item.charts), None)])
