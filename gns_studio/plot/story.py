"""A trace laid out for stepping through, free of any toolkit."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from gns_studio.core.geometry import Floats, Frame, Ints, Points
from gns_studio.core.spline import Stroke
from gns_studio.model.distributions import Bernoulli, Mixture
from gns_studio.model.prior import Choice, Trace, cooling
from gns_studio.plot.picture import Picture, View

_MARGIN = 5.0
_GRID = 220


@dataclass(frozen=True, eq=False)
class Story:
    """Step i shows choice i: its distribution, and the character once its value is drawn."""

    trace: Trace
    frame: Frame
    own: tuple[Points, ...] = ()
    """The user's own paths, shown in place of the splines of the first strokes."""

    @cached_property
    def curves(self) -> list[Points]:
        return [*self.own, *(stroke.curve for stroke in self.trace.strokes[len(self.own) :])]

    @cached_property
    def view(self) -> View:
        """The model's frame, and more if the character leaves it."""
        reach = np.abs(np.concatenate([stroke.controls for stroke in self.trace.strokes]) - self.frame.centre).max()
        return replace(View.of(self.frame), side=2 * (max(float(reach), self.frame.size / 2) + _MARGIN))

    @cached_property
    def strokes(self) -> Ints:
        """The index of the stroke that each choice belongs to."""
        return np.cumsum([choice.name == "start" for choice in self.trace.choices]) - 1

    @cached_property
    def surprises(self) -> Floats:
        """Minus each log probability, less its expectation. Unlike the former, this compares points with flags."""
        return np.array([-choice.log_prob - choice.distribution.entropy() for choice in self.trace.choices])

    @cached_property
    def given(self) -> int:
        """How many choices were handed to the sampler."""
        return sum(choice.given for choice in self.trace.choices)

    def controls(self, step: int) -> Points:
        """Those of the stroke under way, as far as they have been drawn."""
        stroke = self.strokes[step]
        first = int(np.searchsorted(self.strokes, stroke))
        count = sum(choice.name in ("start", "offset") for choice in self.trace.choices[first : step + 1])
        return self.trace.strokes[stroke].controls[:count]

    def so_far(self, step: int) -> list[Points]:
        stroke, controls = self.strokes[step], self.controls(step)
        if len(controls) == len(self.trace.strokes[stroke].controls):
            return self.curves[: stroke + 1]
        return [*self.curves[:stroke], Stroke(controls).curve]

    def thumbnail(self) -> Picture:
        """What was given lies beneath, in a fixed frame, so that futures can be compared."""
        if not self.given:
            return Picture(View.around(self.curves, smallest=self.frame.size).scaled(self.curves))
        return Picture(self.view.scaled(self.curves), self.view.scaled(self.so_far(self.given - 1)))

    def temperature(self, choice: Choice) -> float:
        """That of the distribution to show: a given value is judged by the prior as it was learned."""
        return 1.0 if choice.given else cooling(choice.name, self.trace.temperature)

    def chance(self, step: int, name: str) -> tuple[float, float] | None:
        """The chance of yes at the latest "end" of this stroke or "stop": by the prior, and as it was drawn."""
        for choice in self.trace.choices[step::-1]:
            if choice.name == name and isinstance(coin := choice.distribution, Bernoulli):
                return coin.probability, coin.tempered(self.temperature(choice)).probability
            if choice.name == "start" and name == "end":
                break
        return None

    def density(self, step: int) -> Floats | None:
        """Where this step's control point could have fallen, as a square over the view. None for a flag."""
        choice = self.trace.choices[step]
        if not isinstance(choice.distribution, Mixture):
            return None
        x, y = self.controls(step)[-2] if choice.name == "offset" else (0, 0)
        axis = self.frame.centre + self.view.side * ((np.arange(_GRID) + 0.5) / _GRID - 0.5)
        return choice.distribution.tempered(self.temperature(choice)).on_grid(axis - x, axis - y)
