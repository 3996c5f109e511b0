"""The checks and limits that every stroke format shares."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from gns_studio.core.drawing import Drawing
from gns_studio.core.geometry import Floats, Points
from gns_studio.errors import InputError

MAX_POINTS = 100_000
MAX_STROKES = 2_000
MAX_NUMBER = 1e15
"""Of a coordinate or a time. It leaves room for milliseconds since 1970, and its square does not overflow."""
MIN_SIZE = 1e-9
"""Of a character or its pen, unless it is 0. Framing divides by these."""


@dataclass(frozen=True)
class Found:
    """One of the characters in a file, or else why it cannot be read."""

    drawing: Drawing | None = None
    name: str = ""
    """Its own, if it has one."""
    line: int | None = None
    error: str = ""
    word: str = ""
    """What it is a drawing of. Many may share this."""
    participant: str = ""

    @classmethod
    def of(cls, read: Callable[[], Drawing], name: str = "", line: int | None = None, word: str = "") -> "Found":
        try:
            return cls(read(), name, line, "", word)
        except InputError as error:
            return cls(None, name, line, str(error), word)


def decoded(data: bytes) -> str:
    try:
        return data.decode("utf-8-sig")
    except UnicodeDecodeError as error:
        raise InputError("This is not UTF-8 text. Save it again as UTF-8.") from error


def check_counts(strokes: int, points: int) -> None:
    for count, limit, things in ((strokes, MAX_STROKES, "strokes"), (points, MAX_POINTS, "points")):
        if count > limit:
            raise InputError(f"This has more than {limit:,} {things}, which is too many for one character.")


def checked_drawing(paths: Sequence[Points], times: Sequence[Floats] | None = None, pen_width: float = 0.0) -> Drawing:
    """A drawing whose numbers are safe to compute with. Times that are all 0 mean that they are not known."""
    if not paths:
        raise InputError("There are no strokes in it.")
    check_counts(len(paths), sum(map(len, paths)))
    if times is not None and len(times) != len(paths):
        raise InputError(f"There must be one list of times for each stroke, not {len(times)} for {len(paths)}.")
    for index, path in enumerate(paths):
        if not len(path):
            raise InputError(f"Stroke {index + 1} has no points.")
        if times is not None and len(times[index]) != len(path):
            raise InputError(f"Stroke {index + 1} must have one time for each of its points.")
        if not (_in_range(path) and (times is None or _in_range(times[index]))):
            raise InputError(f"Stroke {index + 1} has a number that is not finite, or is beyond {MAX_NUMBER:.0e}.")
    if 0 < np.ptp(np.concatenate(paths), axis=0).max() < MIN_SIZE:
        raise InputError(f"The character is less than {MIN_SIZE:.0e} units across. Scale its coordinates up.")
    timed = times is not None and any(each.any() for each in times)
    return Drawing(paths, times if timed else None, pen_width if MIN_SIZE <= pen_width <= MAX_NUMBER else 0.0)


def _in_range(numbers: Floats) -> bool:
    return bool(np.abs(numbers).max() <= MAX_NUMBER)  # NaN fails every comparison.
