"""Doodles of our own, with the name of each stroke's part."""

import json

import numpy as np

from gns_studio import Drawing
from tests.support import line, ring


def arc(x, y, across, down, first=0, last=360):
    angles = np.radians(np.linspace(first, last, 60))
    return np.column_stack([x + across * np.cos(angles), y + down * np.sin(angles)])


NAMED = {
    "face": [
        ("outline", ring(128, 128, 100)),
        ("eyes", ring(90, 100, 12)),
        ("eyes", ring(166, 100, 12)),
        ("nose", line(128, 115, 112, 150, 136, 150)),
        ("mouth", arc(128, 160, 50, 35, 160, 20)),
    ],
    "ice cream": [
        ("cone", line(80, 100, 128, 240, 176, 100)),
        ("cone", line(80, 100, 176, 100)),
        ("scoop", arc(128, 75, 55, 55, 150, 390)),
    ],
    "suitcase": [
        ("body", line(20, 80, 22, 200, 236, 202, 234, 78, 20, 80)),
        ("handle", line(95, 80, 96, 45, 160, 44, 161, 79)),
        ("handle", line(108, 80, 109, 58, 147, 58, 148, 79)),
    ],
}
FACE, ICE_CREAM, SUITCASE = (Drawing([path for _, path in strokes]) for strokes in NAMED.values())
STAR = Drawing([line(128, 20, 190, 220, 25, 95, 230, 95, 65, 220, 128, 20)])
LADDER = Drawing(
    [line(90, 10, 88, 240), line(160, 10, 163, 240), *(line(89, y, 161, y + 2) for y in range(40, 230, 45))]
)


def warped(drawing, seed):
    linear = np.eye(2) + np.random.default_rng(seed).normal(0, 0.05, (2, 2))
    return Drawing([path @ linear for path in drawing.paths])


def write_sketches(folder, count, named=True, words=tuple(NAMED), seed=0):
    """As Quick, Draw! has them, with a file for each word."""
    folder.mkdir(parents=True, exist_ok=True)
    for word, strokes in zip(words, NAMED.values(), strict=False):
        names, paths = zip(*strokes, strict=True)
        copies = (warped(Drawing(paths), [seed, index]).paths for index in range(count))
        rows = ({"word": word, "drawing": [path.T.round(1).tolist() for path in each]} for each in copies)
        lines = (json.dumps(row | ({"parts": names} if named else {})) for row in rows)
        (folder / f"{word}.ndjson").write_text("\n".join(lines))
    return folder
