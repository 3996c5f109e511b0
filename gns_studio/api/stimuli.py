"""Keep only the concepts that suit an experiment."""

from collections.abc import Iterable, Iterator
from contextlib import suppress
from typing import TypeVar

import numpy as np

from gns_studio.core.distances import modified_hausdorff
from gns_studio.core.drawing import Drawing
from gns_studio.core.framing import frame_drawing
from gns_studio.core.geometry import Frame, Points
from gns_studio.errors import InputError
from gns_studio.inference.agreement import Outline
from gns_studio.inference.parsing import parse_in_steps
from gns_studio.inference.search import finish
from gns_studio.model.prior import Type
from gns_studio.model.weights import Model

MAX_APART = 1000
"""Concepts that are kept apart. Each is compared with all the others."""
_PATIENCE = 500
"""Candidates in a row that may fail."""

_Drawn = TypeVar("_Drawn")


def is_inside(strokes: Type, frame: Frame) -> bool:
    """Its ink does not reach the edge."""
    return all(np.abs(stroke.curve - frame.centre).max() <= frame.centre - frame.pen - 1 for stroke in strokes)


def has_own_parts(strokes: Type, model: Model) -> bool:
    """The best parts that `parse` finds in its image are the strokes that drew it."""
    seen = frame_drawing(Drawing([stroke.curve for stroke in strokes], in_frame=True), model.frame)
    with suppress(InputError):
        best = finish(parse_in_steps(seen, model)).parts[0].orders[0]
        return len(best.strokes) == len(strokes) and best.outline.same_strokes(Outline.of(seen.drawn))
    return False


def kept_apart(candidates: Iterable[tuple[Type, _Drawn] | None], least: float) -> Iterator[tuple[Type, _Drawn]]:
    """Each at least this far from all before it: in pixels, by the modified Hausdorff distance with centres together.

    None stands for a candidate that has failed already.
    """
    kept: list[Points] = []
    count = failures = 0
    for candidate in candidates:
        if candidate and least:
            points = np.concatenate([stroke.curve for stroke in candidate[0]])
            if all(modified_hausdorff(points - points.mean(0), other) >= least for other in kept):
                kept.append(points - points.mean(0))
            else:
                candidate = None
        count, failures = (count + 1, 0) if candidate else (count, failures + 1)
        if candidate:
            yield candidate
        elif failures == _PATIENCE:
            raise InputError(f"After {count:,} concepts, {_PATIENCE} in a row did not meet the demands. Ask for less.")
