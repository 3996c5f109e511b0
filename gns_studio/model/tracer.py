"""Making the random choices of a prior's program, and recording them."""

import math
from collections.abc import Sequence
from typing import Literal

import numpy as np

from gns_studio.errors import InputError
from gns_studio.ink.geometry import Floats
from gns_studio.ink.spline import MAX_CONTROLS, Stroke
from gns_studio.model.canvas import PEN_AT_REST
from gns_studio.model.distributions import Bernoulli, Mixture
from gns_studio.model.prior import MAX_STROKES, Choice, Trace, Value, cooling

_FARTHEST = 100_000
"""In pixels. A longer curve would take too much memory."""
_NEXT = {("end", False): "offset", ("end", True): "stop", ("stop", False): "start", ("stop", True): "trace"}


class Tracer:
    """One character being drawn.

    For each stroke call `start`, then `offset` until `end` is true, then `stop`. Each call takes the next of the
    `given` values or, when there are no more, draws one.
    """

    def __init__(self, rng: np.random.Generator, temperature: float, given: Sequence[Value] = ()) -> None:
        self._rng, self._temperature, self._given = rng, temperature, iter(given)
        self._choices: list[Choice] = []
        self._due = "start"
        self.strokes: list[Stroke] = []
        """Those that are finished."""
        self.controls: list[Floats] = []
        """Of the latest stroke."""
        self.canvas: Floats | None = None
        """Set this to show, with each later choice, the memory that it was made from."""

    @property
    def last_end(self) -> Floats:
        return self.strokes[-1].controls[-1] if self.strokes else PEN_AT_REST

    def pen(self) -> list[Floats]:
        """The start, position and last offset of the stroke under way."""
        recent = self.controls[-2:]
        return [self.controls[0], recent[-1], recent[-1] - recent[0]]

    def start(self, where: Mixture) -> Floats:
        self.controls = [self._point("start", where, None)]
        return self.controls[0]

    def end(self, coin: Bernoulli, attention: Floats | None = None) -> bool:
        ended = self._flag("end", coin, len(self.controls) == MAX_CONTROLS, attention)
        if ended:
            self.strokes.append(Stroke(np.array(self.controls)))
        return ended

    def offset(self, step: Mixture, attention: Floats | None = None) -> Floats:
        offset = self._point("offset", step, attention)
        self.controls.append(self.controls[-1] + offset)
        return offset

    def stop(self, coin: Bernoulli) -> bool:
        return self._flag("stop", coin, len(self.strokes) == MAX_STROKES, None)

    def trace(self) -> Trace:
        self._expect("trace")
        return Trace(tuple(self.strokes), tuple(self._choices), self._temperature)

    def _point(self, name: Literal["start", "offset"], mixture: Mixture, attention: Floats | None) -> Floats:
        self._expect(name)
        self._due = "end"
        given = next(self._given, None)
        value = mixture.sample(self._rng, self._temperature) if given is None else np.asarray(given, dtype=float)
        log_prob = mixture.log_prob(value)
        if not math.isfinite(log_prob) or np.abs(value).max() > _FARTHEST:
            raise InputError(f"The prior's {name} came to {value}, with a log density of {log_prob}.")
        self._choices.append(Choice(name, value, mixture, log_prob, given is not None, self.canvas, attention))
        return value

    def _flag(self, name: Literal["end", "stop"], coin: Bernoulli, forced: bool, attention: Floats | None) -> bool:
        self._expect(name)
        given = next(self._given, None)
        value = (forced or coin.sample(self._rng, cooling(name, self._temperature))) if given is None else bool(given)
        self._due = _NEXT[name, bool(value)]
        self._choices.append(Choice(name, value, coin, coin.log_prob(value), given is not None, self.canvas, attention))
        return value

    def _expect(self, call: str) -> None:
        if call != self._due:
            raise InputError(f"The prior called `{call}` where `{self._due}` was due.")
