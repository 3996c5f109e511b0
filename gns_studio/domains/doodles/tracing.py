"""From a picture to strokes: name its centre lines, join those of one name, and order them as a person might."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import combinations

import numpy as np

from gns_studio.core.centreline import Line, pruned, thinned, trace
from gns_studio.core.geometry import Bitmap, Points, length, points_at
from gns_studio.domains.doodles.namer import Namer
from gns_studio.domains.doodles.namings import Namings
from gns_studio.domains.doodles.sketch import Sketch
from gns_studio.errors import InputError

MAX_LINES = 400
_SPUR, _DOT = 3.0, 1.5
_ARM = 8.0
"""The length over which a line's heading at a junction is taken, in pixels."""
_STUB = 6.0
"""A line shorter than this that joins no other is left by thinning, unless it stands alone."""


def centre_lines(image: Bitmap) -> list[Line]:
    """From junction to junction."""
    return pruned(trace(thinned(image)), _SPUR, _DOT) if image.any() else []


def traced(namer: Namer, image: Bitmap) -> list[Points]:
    if not (lines := centre_lines(image)):
        raise InputError("There is no ink to parse. Draw or open something.")
    if len(lines) > MAX_LINES:
        raise InputError(
            f"This is too dense to be one doodle: it has {len(lines)} lines, and the limit is {MAX_LINES}."
        )
    read = Namings(namer, Sketch.of([line.points for line in lines]), ordered=False)
    names, degrees = (
        read.names[read.categories.argmax()].argmax(1),
        np.bincount([n for each in lines for n in each.nodes]),
    )
    strokes = []
    for ends in _chains(_links(lines, names.tolist()), len(lines)):
        path, own = (
            np.concatenate([lines[end // 2].points[:: -1 if end % 2 else 1] for end in ends]),
            np.array(ends) // 2,
        )
        if length(path) >= _STUB or degrees[lines[own[0]].nodes].max() < 3:
            time = np.average(read.times[own], weights=[length(lines[each].points) + 1 for each in own])
            strokes.append((names[own[0]], time, path if path[0].sum() <= path[-1].sum() else path[::-1]))
    firsts = {name: np.mean([time for other, time, _ in strokes if other == name]) for name, _, _ in strokes}
    return [path for *_, path in sorted(strokes, key=lambda each: (firsts[each[0]], each[1]))] or [lines[0].points]


def _links(lines: Sequence[Line], names: Sequence[int]) -> dict[int, int]:
    """At each junction, pairs of ends of one name, the straightest first. Line i has the ends 2i and 2i + 1."""
    meeting, headings, links = defaultdict(list), [], dict[int, int]()
    for end in range(2 * len(lines)):
        points = lines[end // 2].points[:: -1 if end % 2 else 1]
        meeting[lines[end // 2].nodes[end % 2], names[end // 2]].append(end)
        headings.append(np.angle((points_at(points, np.array([_ARM]))[0] - points[0]) @ (1, 1j)))
    for ends in meeting.values():
        for one, other in sorted(combinations(ends, 2), key=lambda pair: np.cos(headings[pair[0]] - headings[pair[1]])):
            if one not in links and other not in links:
                links[one], links[other] = other, one
    return links


def _chains(links: dict[int, int], count: int) -> Iterator[list[int]]:
    """Each is the ends by which its lines are entered. Those with loose ends come before the loops."""
    done: set[int] = set()
    for first in sorted(range(2 * count), key=links.__contains__):
        chain, end = [], first
        while end >= 0 and end // 2 not in done:
            done.add(end // 2)
            chain.append(end)
            end = links.get(end ^ 1, -1)
        if chain:
            yield chain
