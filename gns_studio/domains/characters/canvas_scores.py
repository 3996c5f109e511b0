"""Score many types under a prior whose only memory is the canvas and the pen's place, so that they share most of it."""

from collections.abc import Callable, Iterable, Sequence
from operator import itemgetter
from typing import Any, TypeAlias

import numpy as np

from gns_studio.core.geometry import Floats
from gns_studio.core.spline import Stroke
from gns_studio.domains.characters.canvas import CELLS, PEN_AT_REST, stroke_ink
from gns_studio.domains.characters.fast_scoring import FastCanvases
from gns_studio.model.prior import Type

_Canvas: TypeAlias = tuple[int, ...]
"""The numbers of the inks on it, sorted."""
_Turn: TypeAlias = tuple[_Canvas, Stroke | None, Stroke]
"""All that the prior knows as it draws a stroke: the canvas, the stroke before, and the stroke."""

_canvas, _pen, _shape = itemgetter(0), itemgetter(0, 1), itemgetter(0, 2)
"""What each of the prior's networks depends on, of a turn."""


class CanvasScorer:
    """It remembers each turn and each canvas that it has scored. Strokes are told apart by their identity."""

    def __init__(self, encode: Callable[[Floats, int], FastCanvases]) -> None:
        self._encode = encode
        self._inks: list[Floats] = []
        self._numbers: dict[bytes, int] = {}
        self._log_drawn: dict[_Turn, float] = {}
        self._log_stop: dict[_Canvas, list[float]] = {}

    def score(self, types: Sequence[Type]) -> list[float]:
        """The log density of each type. What is new in them is scored in one batch."""
        drawn = list(map(self._turns, types))
        self._ask((turn for turns, _ in drawn for turn in turns), (whole for _, whole in drawn))
        return [
            sum(map(self._log_drawn.__getitem__, turns))
            + sum(self._log_stop[canvas][False] for canvas, _, _ in turns[1:])
            + self._log_stop[whole][True]
            for turns, whole in drawn
        ]

    def _turns(self, concept: Type) -> tuple[list[_Turn], _Canvas]:
        """And the canvas that they leave."""
        inks = list(map(self._ink, concept))
        *canvases, whole = (tuple(sorted(inks[:count])) for count in range(len(inks) + 1))
        return list(zip(canvases, (None, *concept), concept, strict=False)), whole

    def _ink(self, stroke: Stroke) -> int:
        """Its number, which is its reverse's too."""
        if (key := stroke.controls.tobytes()) not in self._numbers:
            self._numbers[key] = self._numbers[stroke.controls[::-1].tobytes()] = len(self._inks)
            self._inks.append(stroke_ink(stroke))
        return self._numbers[key]

    def _ask(self, turns: Iterable[_Turn], wholes: Iterable[_Canvas]) -> None:
        asked = [turn for turn in dict.fromkeys(turns) if turn not in self._log_drawn]
        canvases, pens, shapes = (_numbered(map(key, asked)) for key in (_canvas, _pen, _shape))
        finished = [canvas for canvas in dict.fromkeys(wholes) if canvas not in self._log_stop]
        if not (every := [*canvases, *finished]):
            return
        blank = np.zeros((CELLS, CELLS))
        inked = np.array([sum(map(self._inks.__getitem__, canvas), blank) for canvas in every])
        seen = self._encode(inked, len(finished))
        self._log_stop.update(zip(every, seen.log_stop().tolist(), strict=True))
        if not asked:
            return
        log_starts = seen.log_start(
            np.array([canvases[canvas] for canvas, _ in pens]),
            np.array([last.controls[-1] if last else PEN_AT_REST for _, last in pens]),
            np.array([pens[_pen(turn)] for turn in asked]),
            np.array([stroke.controls[0] for *_, stroke in asked]),
        )
        log_shapes = seen.log_shape(np.array([canvases[canvas] for canvas, _ in shapes]), [each for _, each in shapes])
        totals = log_starts + log_shapes[[shapes[_shape(turn)] for turn in asked]]
        self._log_drawn.update(zip(asked, totals.tolist(), strict=True))


def _numbered(keys: Iterable[Any]) -> dict[Any, int]:
    return {key: number for number, key in enumerate(dict.fromkeys(keys))}
