"""A trace of the prior laid out for stepping through, and each of its choices in words and pictures."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import takewhile
from operator import attrgetter

import numpy as np

from gns_studio.core.geometry import Floats, Frame, Ints, Points
from gns_studio.core.parts import Label, labels_of
from gns_studio.model.distributions import Bernoulli, Mixture
from gns_studio.model.prior import Choice, Trace, cooling
from gns_studio.plot.marks import TEXT, Square, Surface, draw_controls, draw_frame, draw_picture
from gns_studio.plot.picture import DENSITY_COLOUR, Picture, View
from gns_studio.plot.words import NO_VALUE, nats_text, percent_text

FACTS = ("Log probability", "Log prior so far", "Surprise", "p(end of stroke)", "p(stop)")
STRIP, STRIP_MARGIN = 70, 10
"""The height of the strip of surprises, and the room at each end of its bars."""
_MARGIN = 10.0
_GRID = 220
_FULL_SURPRISE = 5.0
"""Nats in a full bar, unless some choice was more surprising still."""
_PROGRAM = (
    ("", "procedure GenerateType"),
    ("", "  {memory} ← {blank}"),
    ("", "  loop"),
    ("start", "    y ← sample p(start | {memory})"),
    ("", "    x ← no offsets"),
    ("end", "    until sample p(end | x,y,{memory})"),
    ("offset", "      x += sample p(offset | x,y,{memory})"),
    ("", "    {memory} ← {update}(y, x, {memory})"),
    ("stop", "    if sample p(stop | {memory}): return"),
)
_PART_PROGRAM = (
    ("", "procedure GenerateConcept"),
    ("category", "  c ← sample p(category); C ← blank"),
    ("", "  loop"),
    ("name", "    n ← sample p(name | c,C)"),
    ("parent", "    j ← sample p(parent | n,c,C)"),
    ("place,size", "    b ← sample p(box | j,n,c,C)"),
    ("start,offset,end of stroke,end of part", "    x ← sample p(strokes | b,n,c,C)"),
    ("", "    C ← render(n, b, x, C)"),
    ("stop,lend", "    if sample p(stop | c,C): return"),
)
_PEN, _ENDS = ("start", "offset"), ("end", "end of stroke")
_CANVAS = {"memory": "C", "blank": "blank canvas", "update": "render"}
_HISTORY = {"memory": "h", "blank": "empty history", "update": "remember"}


@dataclass(frozen=True, eq=False)
class Story:
    trace: Trace
    frame: Frame
    own: tuple[Points, ...] = ()
    """The user's own paths, shown in place of the splines of the first strokes."""

    @cached_property
    def curves(self) -> list[Points]:
        return [*self.own, *(stroke.curve for stroke in self.trace.strokes[len(self.own) :])]

    @cached_property
    def view(self) -> View:
        """The model's frame, and more if the ink leaves it. Futures then share it, and a click keeps its place."""
        reach = np.abs(np.concatenate(self.curves) - self.frame.centre).max()
        return replace(View.of(self.frame), side=2 * (max(float(reach), self.frame.size / 2) + _MARGIN))

    @cached_property
    def strokes(self) -> Ints:
        """The index of the stroke that each choice belongs to."""
        return self.trace.owners

    @cached_property
    def labels(self) -> tuple[Label, ...]:
        return labels_of(self.trace.strokes)

    @cached_property
    def parts(self) -> Ints:
        """The same for its part, which for a character is its stroke."""
        return np.take([each.part for each in self.labels], self.strokes) if self.labels else self.strokes

    @cached_property
    def surprises(self) -> Floats:
        """Minus each log probability, less its expectation. Unlike the former, this compares points with flags."""
        return np.array([-choice.log_prob - choice.distribution.entropy() for choice in self.trace.choices])

    @cached_property
    def given(self) -> int:
        """How many choices were handed to the sampler before it made any."""
        return sum(1 for _ in takewhile(attrgetter("given"), self.trace.choices))

    def thumbnail(self) -> Picture:
        """What was given lies beneath, in a fixed frame, so that futures can be compared."""
        if self.labels:
            drawn = {
                own
                for own, each in zip(self.strokes, self.trace.choices, strict=True)
                if not each.given and each.name in _PEN
            }
            kept = set(range(len(self.curves))) - drawn if drawn else ()
            return Picture(self.view.scaled(self.curves), faded=kept, labels=self.labels)
        if not self.given:
            return Picture(View.around(self.curves, smallest=self.frame.size).scaled(self.curves))
        return Picture(self.view.scaled(self.curves), self.view.scaled(ShownChoice(self, self.given - 1).so_far))


class ShownChoice:
    """One step of a story: the distribution of its choice, and the character once the value is drawn."""

    titles = ("Canvas memory", "Attention")
    """Of the two small panes."""

    def __init__(self, story: Story, step: int) -> None:
        self.story, self.step, self.stroke = story, step, int(story.strokes[step])
        self.choice, self._made = story.trace.choices[step], story.trace.choices[: step + 1]
        self._in_stroke = self._made[int(np.searchsorted(story.strokes, self.stroke)) :]
        whole = story.trace.strokes[self.stroke].controls
        self.controls = whole[: sum(choice.name in ("start", "offset") for choice in self._in_stroke)]
        self.so_far = story.curves[: self.stroke + (len(self.controls) == len(whole))]
        if 0 < len(self.controls) < len(whole):
            self.so_far.append(replace(story.trace.strokes[self.stroke], controls=self.controls).curve)

    @cached_property
    def density(self) -> Floats | None:
        """Where the control point could have fallen, as a square over the view. None for a flag."""
        if not isinstance(mixture := self.choice.distribution, Mixture):
            return None
        x, y = self.controls[-2] if self.choice.name == "offset" else (0, 0)
        axis = self.story.frame.centre + self.story.view.side * ((np.arange(_GRID) + 0.5) / _GRID - 0.5)
        return mixture.tempered(self._temperature(self.choice)).on_grid(axis - x, axis - y)

    @property
    def headline(self) -> str:
        return _describe(self.choice, self.stroke + 1) + " (given)" * self.choice.given

    @property
    def absent(self) -> tuple[str, str]:
        """For each small pane, why it has nothing to show, if it has not."""
        canvas, attends = self.choice.canvas, any(each.attention is not None for each in self.story.trace.choices)
        memory = (
            "This prior has no canvas" if canvas is None else "Blank until the first stroke ends" * (not canvas.any())
        )
        attention = "Only a stroke's shape is drawn with attention" if attends else "This prior has no attention"
        return memory, attention * (self.choice.attention is None)

    @property
    def facts(self) -> dict[str, str]:
        nats = (
            nats_text(self.choice.log_prob, digits=2),
            nats_text(sum(each.log_prob for each in self._made), digits=2),
            nats_text(self.story.surprises[self.step], "+", digits=2),
        )
        chances = (self._chance_text(_ENDS, self._in_stroke), self._chance_text(["stop"], self._made))
        return dict(zip(FACTS, (*nats, *chances), strict=True))

    def draw_stage(self, surface: Surface, square: Square) -> None:
        """The character so far, the distribution, and the value drawn."""
        view = self.story.view
        draw_frame(surface, square, view, self.story.frame)
        draw_picture(surface, square, Picture((), view.scaled(self.story.curves)))
        if self.density is not None:
            # The square root lets the lesser modes show beside a sharp peak.
            surface.tint(0.8 * np.sqrt(self.density / (self.density.max() or 1)), DENSITY_COLOUR, square, smooth=True)
        draw_picture(surface, square, picture := self._so_far_picture())
        if self.choice.name in (*_PEN, *_ENDS):
            controls = square.at(view.transform(self.controls))
            draw_controls(surface, controls, picture.colour(self.stroke))
            if self.choice.name != "end":
                surface.discs([controls[-1]], 8, "none", TEXT, 2)

    def draw_surprises(self, surface: Surface, x: float, y: float, across: float) -> None:
        """A bar for each of the story's choices, as tall as it was surprising."""
        surprises = self.story.surprises
        left, floor, width = x + STRIP_MARGIN, y + STRIP - 7, (across - 2 * STRIP_MARGIN) / len(surprises)
        surface.boxes([(left + self.step * width, floor - STRIP + 30, width, STRIP - 30)], "0.86")
        heights = 2 + (STRIP - 34) * surprises.clip(0) / max(_FULL_SURPRISE, surprises.max())
        bars = np.array(
            [(left + (n + 0.15) * width, floor - tall, 0.7 * width, tall) for n, tall in enumerate(heights)]
        )
        for stroke in range(len(self.story.curves)):
            surface.boxes(
                bars[self.story.strokes == stroke].tolist(), Picture((), labels=self.story.labels).colour(stroke)
            )

    def draw_memory(self, surface: Surface, square: Square) -> None:
        if self.choice.canvas is not None:
            surface.tint(self.choice.canvas, TEXT, square)

    def draw_attention(self, surface: Surface, square: Square) -> None:
        if (attention := self.choice.attention) is not None:
            surface.tint(0.85 * attention / attention.max(), DENSITY_COLOUR, square)
            lines = View.of(self.story.frame).scaled(self.so_far)
            surface.lines([square.at(line.clip(0, 1)) for line in lines], "0.2", 1.6)

    def _so_far_picture(self) -> Picture:
        return Picture(self.story.view.scaled(self.so_far))

    def _temperature(self, choice: Choice) -> float:
        """That of the distribution to show: a given value is judged by the prior as it was learned."""
        return 1.0 if choice.given else cooling(choice.name, self.story.trace.temperature)

    def _chance_text(self, names: Sequence[str], among: Sequence[Choice]) -> str:
        """Of yes at the latest choice of these names: by the prior and, in brackets, as it was drawn."""
        for choice in reversed(among):
            if choice.name in names and isinstance(coin := choice.distribution, Bernoulli):
                learned, tempered = coin.probability, coin.tempered(self._temperature(choice)).probability
                return percent_text(learned) + (f" ({percent_text(tempered)})" if tempered != learned else "")
        return NO_VALUE


def program(story: Story | None) -> list[tuple[list[str], str]]:
    """Each line, after the names of the choices that it makes."""
    words = _HISTORY if story and story.trace.choices[0].canvas is None else _CANVAS
    lines = _PART_PROGRAM if story and story.labels else _PROGRAM
    return [(names.split(",") if names else [], line.format_map(words)) for names, line in lines]


def _describe(choice: Choice, stroke: int) -> str:
    if choice.name in _ENDS:
        return f"Stroke {stroke} {'ends' if choice.value else 'goes on'}"
    if choice.name == "stop":
        return "Stop: the character is done" if choice.value else "Go on to another stroke"
    x, y = (nats_text(each, "+" * (choice.name == "offset")) for each in np.asarray(choice.value))
    return f"Stroke {stroke} starts at {x}, {y}" if choice.name == "start" else f"Offset {x}, {y}"
