"""Making the random choices of a prior's program, and recording them."""

import math
from collections.abc import Sequence
from functools import partial
from typing import Any

import numpy as np

from gns_studio.core.geometry import Floats
from gns_studio.core.spline import MAX_CONTROLS, Stroke
from gns_studio.errors import InputError
from gns_studio.model.distributions import Bernoulli, Categorical, Distribution, Mixture
from gns_studio.model.prior import MAX_STROKES, Choice, Trace, Until, Value, cooling

_FARTHEST = 100_000
"""In pixels. A longer curve would take too much memory."""
_NEXT = {("end", False): "offset", ("end", True): "stop", ("stop", False): "start", ("stop", True): "trace"}


_KINDS: dict[type, Any] = {Bernoulli: bool, Categorical: str, Mixture: partial(np.asarray, dtype=float)}


class Steered(tuple[Value, ...]):
    """Given values, after which each choice to stop is made so that there are just so many strokes."""

    strokes: int


class Tracer:
    """One concept being drawn.

    For each stroke call `start`, then `offset` until `end` is true, then `stop`. Each call takes the next of the
    `given` values or, when there are no more, draws one.
    """

    def __init__(self, rng: np.random.Generator, temperature: float, given: Sequence[Value] = ()) -> None:
        self._rng, self._temperature, self._given = rng, temperature, iter(given)
        self._next = next(self._given, None)
        self._wanted = given.strokes if isinstance(given, Steered) else None
        self.choices: list[Choice] = []
        self._due = "start"
        self.strokes: list[Stroke] = []
        """Those that are finished."""
        self.controls: list[Floats] = []
        """Of the latest stroke."""
        self.canvas: Floats | None = None
        """Set this to show, with each later choice, the memory that it was made from."""

    def __call__(self, name: str, drawn_from: Distribution, attention: Floats | None = None) -> Any:
        """Make one named choice, and record it. The methods below are those that draw strokes."""
        if isinstance(self._next, Until) and self._next.name == name:
            self._next = next(self._given, None)
        value = given = None if isinstance(self._next, Until) else self._next
        if given is not None:
            self._next = next(self._given, None)
            if isinstance(given, str) != isinstance(drawn_from, Categorical):
                raise InputError("Another model made these choices. Choose that model to go on from them.")
        if value is None:
            value = self._forced(name)
        if value is None:
            value = drawn_from.sample(self._rng, cooling(name, self._temperature))
        chosen: Any = _KINDS[type(drawn_from)](value)
        log_prob = drawn_from.log_prob(chosen)
        if isinstance(drawn_from, Mixture) and not (math.isfinite(log_prob) and np.abs(chosen).max() <= _FARTHEST):
            raise InputError(f"The prior's {name} came to {chosen}, with a log density of {log_prob}.")
        self.choices.append(Choice(name, chosen, drawn_from, log_prob, given is not None, self.canvas, attention))
        return chosen

    def start(self, where: Mixture) -> Floats:
        """Choose where a stroke begins, in pixels."""
        self.controls = [self._in_turn("start", where)]
        return self.controls[0]

    def end(self, coin: Bernoulli, attention: Floats | None = None) -> bool:
        """Choose whether the stroke ends here."""
        ended = self._in_turn("end", coin, attention)
        if ended:
            self.strokes.append(Stroke(np.array(self.controls)))
        return ended

    def offset(self, step: Mixture, attention: Floats | None = None) -> Floats:
        """Choose the step to the stroke's next control point."""
        offset = self._in_turn("offset", step, attention)
        self.controls.append(self.controls[-1] + offset)
        return offset

    def stop(self, coin: Bernoulli) -> bool:
        """Choose whether the concept is finished."""
        return self._in_turn("stop", coin)

    def trace(self, strokes: Sequence[Stroke] = ()) -> Trace:
        """The record of its choices, with the strokes that it drew or those that its named choices came to."""
        if not strokes:
            self._expect("trace")
        return Trace(tuple(strokes or self.strokes), tuple(self.choices), self._temperature)

    def _forced(self, name: str) -> bool | None:
        if name in ("stop", "end of part"):
            names = [choice.name for choice in self.choices]
            strokes = names.count("start") or 1 + names.count("stop")
            if name == "stop" and self._wanted:
                return strokes >= self._wanted
            return strokes >= (self._wanted or MAX_STROKES) or None
        return (name == "end" and len(self.controls) == MAX_CONTROLS) or None

    def _in_turn(self, name: str, drawn_from: Mixture | Bernoulli, attention: Floats | None = None) -> Any:
        self._expect(name)
        value = self(name, drawn_from, attention)
        self._due = _NEXT[name, value] if name in ("end", "stop") else "end"
        return value

    def _expect(self, call: str) -> None:
        if call != self._due:
            raise InputError(f"The prior called `{call}` where `{self._due}` was due.")
