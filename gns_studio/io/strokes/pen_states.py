"""A table's column that says whether the pen is on the page."""

import re
from collections.abc import Sequence

import numpy as np

from gns_studio.core.geometry import Bitmap
from gns_studio.errors import InputError
from gns_studio.io.delimited import number_in

PEN_COLUMNS = {
    "down": "(is)?(pen|mouse|button)?(down|pressed|touching|contact)|isdrawing|button",
    "up": "(is)?(pen)?(up|lift|lifted)|inair|hover",
    "end": "eos|endofstroke|strokeend|endstroke",
    "state": "pen|(pen|button)?(state|status)|(pen|mouse|pointer|touch)?(event|eventtype|action)",
    "pressure": "(pen)?pressure",
}
"""What the name of each kind may be. A table's first kind, in this order, is the one that counts."""
_FLAGS = {**dict.fromkeys(("true", "t", "yes", "y"), 1.0), **dict.fromkeys(("false", "f", "no", "n"), 0.0)}
_DOWN, _MOVE, _UP = range(3)
_EVENTS = {
    "down|start|beg[ai]n|press|touch$|contact": _DOWN,
    "move|drag|draw": _MOVE,
    "up|end|lift|release|hover|air": _UP,
}


def pen_strokes(kind: str, words: Sequence[str]) -> tuple[Bitmap, Bitmap]:
    """Which rows are ink, and which begin a stroke though they may follow ink."""
    nowhere = np.zeros(len(words), bool)
    if not kind:
        return ~nowhere, nowhere
    numbers = {word: _FLAGS.get(word, number_in(word)) for word in set(words)}
    if None in numbers.values():
        return _of_events(words)
    values = np.nan_to_num(np.array([numbers[word] for word in words], float))
    if kind != "pressure" and not np.isin(values, (0, 1)).all():
        raise InputError("The column of the pen's state must hold 0 and 1, or down and up.")
    is_set = values > 0
    if kind == "pressure" and not is_set.any():  # A mouse has none.
        return ~nowhere, nowhere
    # A flag that is never set twice in a row, and is on the last row, marks each stroke's last point.
    marks_ends = is_set[-1] and not is_set[0] and not (is_set[1:] & is_set[:-1]).any()
    if kind == "end" or (kind in ("up", "state") and marks_ends):
        return ~nowhere, np.roll(is_set, 1)
    is_ink = ~is_set if kind == "up" else is_set
    if marks_ends and kind == "down":  # As for a plotter: go there with the pen up, then draw to the next point.
        return ~nowhere, ~is_ink
    return is_ink, nowhere


def _of_events(words: Sequence[str]) -> tuple[Bitmap, Bitmap]:
    """With moves among them they are events, and the pen lifts where it says up. Otherwise they are states."""
    meanings = {
        word: next((meaning for pattern, meaning in reversed(_EVENTS.items()) if re.search(pattern, plain)), None)
        for word, plain in ((word, word.removeprefix("pen")) for word in set(words))
    }
    if unknown := [word for word, meaning in meanings.items() if meaning is None]:
        raise InputError(f"The pen's state is {min(unknown)[:40]!r}. Use 0 and 1, or down, move and up.")
    events = np.array([meanings[word] for word in words])
    alternate = bool((events[1:] != events[:-1]).all())
    if _MOVE not in events and not alternate:
        return events == _DOWN, np.zeros(len(words), bool)
    latest = np.maximum.accumulate(np.where(events != _MOVE, np.arange(len(events)), 0))
    is_down = events[latest] == _DOWN if _DOWN in events else events == _MOVE
    return is_down | np.r_[False, is_down[:-1]], np.r_[False, events[:-1] == _UP] | (events == _DOWN)
