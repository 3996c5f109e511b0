"""What every stroke format shares: the record that its reader gives, and the checks and limits."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from gns_studio.core.geometry import Drawing, Floats, Points
from gns_studio.errors import InputError
from gns_studio.io.names import printable

MAX_POINTS = 100_000
MAX_STROKES = 2_000
MAX_NUMBER = 1e15
"""Of a coordinate or a time. It leaves room for milliseconds since 1970, and its square does not overflow."""
MIN_SIZE = 1e-9
"""Of a character or its pen, unless it is 0. Framing divides by these."""

NUMBERED = "(id|idx|index|n|no|nr|num|number|code|name|thisn)?"
_PEOPLE = f"(participant|subject|subj|sub|pid|prolificpid|worker|writer|drawer|user|child){NUMBERED}"
_ITEMS = f"(item|stimulus|stim|prompt|character|char|letter|digit|symbol|shape|word|label){NUMBERED}"
LABEL = f"{_PEOPLE}|{_ITEMS}|(session|block|condition|run|trials?|rep|repetition|drawing|sketch){NUMBERED}|name|id"
"""What a column or a key that tells drawings apart may be called, after `key_of`."""


@dataclass(frozen=True, eq=False)
class Input:
    """One character as it came: a picture, a drawing or else an error."""

    source: str = ""
    """The file's path, as given or found."""
    name: str = ""
    """For people: the character's own name, or the file's stem, numbered in a file of many."""
    line: int | None = None
    """Where it is in a file of many."""
    picture: bytes | None = None
    """An image file's bytes, not yet decoded."""
    drawing: Drawing | None = None
    page: Drawing | None = None
    """The strokes of several characters, in the pixels of their `picture`. The error says that they are not one."""
    error: str = ""
    """The cause, in a sentence that leaves it to callers to name the source."""
    participant: str = ""
    word: str = ""
    """Who drew it, and what it is a drawing of, where the file says so."""
    trial: str = ""
    """Its other labels, such as the block and the condition."""
    names: tuple[str, ...] = ()
    """Of each stroke's part, where the file gives them."""

    @property
    def place(self) -> str:
        """The source and any line, for a message."""
        return printable(self.source) + f", line {self.line}" * bool(self.line)

    @classmethod
    def of(cls, read: Callable[[], Drawing], **fields: Any) -> "Input":
        """With the drawing, or else with why it cannot be read."""
        try:
            return cls(drawing=read(), **fields)
        except InputError as error:
            return cls(error=str(error), **fields)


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


def timed_drawing(tables: Sequence[Floats]) -> Drawing:
    """From each stroke's rows of x, y and milliseconds. It has no times if any is missing."""
    timed = all(np.isfinite(table[:, 2]).all() for table in tables)
    return checked_drawing([table[:, :2] for table in tables], [table[:, 2] for table in tables] if timed else None)


def _in_range(numbers: Floats) -> bool:
    return bool(np.abs(numbers).max() <= MAX_NUMBER)  # NaN fails every comparison.


def key_of(name: str) -> str:
    return re.sub(r"[\W_]", "", name.casefold())


def labelled(labels: Sequence[tuple[str, str]]) -> dict[str, str]:
    """The fields of an `Input` that some names and their values give."""

    def joined(names: str) -> str:
        return " ".join(value for name, value in labels if value and re.fullmatch(names, key_of(name)))

    others = f"(?!(?:{_PEOPLE}|{_ITEMS}|name)$)(?:{LABEL})"
    return {"participant": joined(_PEOPLE), "word": joined(_ITEMS) or joined("name"), "trial": joined(others)}
