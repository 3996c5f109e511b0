"""The choices of a doodle: a name among its rivals, a relation as a link and a box, and then the strokes."""

from dataclasses import replace
from functools import cached_property

import numpy as np

from gns_studio.core.geometry import Floats, Points
from gns_studio.model.distributions import Categorical, Mixture
from gns_studio.plot.marks import MUTED, PAPER, TEXT, Square, Surface, draw_picture
from gns_studio.plot.picture import DENSITY_COLOUR, Picture, View
from gns_studio.plot.story import ShownChoice, Story
from gns_studio.plot.words import nats_text, percent_text

_CORNERS = np.array([(-1, -1), (1, -1), (1, 1), (-1, 1), (-1, -1)]) / 2
_RIVALS = 5
_OTHER_SIZES = 12


def shown_choice(story: Story, step: int) -> ShownChoice:
    return (ShownPart if story.labels else ShownChoice)(story, step)


class ShownPart(ShownChoice):
    titles = ("Memory", "Odds")

    def __init__(self, story: Story, step: int) -> None:
        super().__init__(story, step)
        self._label, self._first = story.labels[self.stroke], story.labels.index(story.labels[self.stroke])
        own = self._made[int(np.searchsorted(story.strokes, self._first)) :]
        self._values = {each.name: each.value for each in own}
        """Of its part's choices so far."""
        self._remembered = self.stroke + 1 if self.choice.name in ("stop", "lend") else self._first

    @cached_property
    def density(self) -> Floats | None:
        return None if self.choice.name == "size" else super().density

    @property
    def headline(self) -> str:
        name, value, part = self.choice.name, self.choice.value, self._label.name
        if name == "size":
            words = "Its box is {} by {}".format(*(nats_text(each, digits=0) for each in np.exp(np.asarray(value))))
        elif name == "place":
            words = "It lies at {}, {}".format(*(nats_text(each, digits=0) for each in np.asarray(value)))
        elif name == "parent":
            words = f"It hangs on the {self._option(str(value))}"
        else:
            words = {
                "category": f"Draw: {value}",
                "name": f"Part {self._label.part + 1}: {value}",
                "end of part": f"That finishes the {part}" if value is True else f"Another stroke for the {part}",
                "lend": "Go on to the lent part" if value is True else "Go on to another part",
                "stop": "Stop: the doodle is done" if value is True else "Go on to another part",
            }.get(name, "")
        return words + " (given)" * self.choice.given if words else super().headline

    @property
    def absent(self) -> tuple[str, str]:
        is_word = isinstance(self.choice.distribution, Categorical)
        odds = "Shown when a name or a parent is chosen" * (not is_word)
        return "Blank until the first part ends" * (not self._remembered), odds

    def draw_stage(self, surface: Surface, square: Square) -> None:
        view, drawn_from = self.story.view, self.choice.distribution
        super().draw_stage(surface, square)
        if self.choice.name in ("stop", "lend"):
            return
        if self.choice.name == "parent" and isinstance(drawn_from, Categorical):
            for index, share in enumerate(self._shares(drawn_from)):
                surface.discs([square.at(view.transform(self._centre(index)))], 26 * share**0.5, f"{DENSITY_COLOUR}66")
        if "place" in self._values:
            place = np.asarray(self._values["place"])
            if self.choice.name == "size" and isinstance(drawn_from, Mixture):
                rng, temperature = np.random.default_rng(0), self._temperature(self.choice)
                others = (place + np.exp(drawn_from.sample(rng, temperature)) * _CORNERS for _ in range(_OTHER_SIZES))
                surface.lines([square.at(view.transform(each)) for each in others], f"{DENSITY_COLOUR}55", 1)
            if "size" in self._values:
                box = place + np.exp(np.asarray(self._values["size"])) * _CORNERS
                surface.lines([square.at(view.transform(box))], TEXT, 1, dashed=True)
            if self._label.parent is not None:
                link = square.at(view.transform(np.array([self._centre(self._label.parent), place])))
                surface.lines([link], DENSITY_COLOUR, 2)
            surface.discs([square.at(view.transform(place))], 4.5, PAPER, DENSITY_COLOUR, 2)
        if "parent" in self._values and self._label.parent is not None:
            surface.discs([square.at(view.transform(self._centre(self._label.parent)))], 4.5, DENSITY_COLOUR)

    def draw_memory(self, surface: Surface, square: Square) -> None:
        if curves := self.story.curves[: self._remembered]:
            draw_picture(surface, square, Picture(View.around(curves, 8).scaled(curves), labels=self.story.labels))

    def draw_attention(self, surface: Surface, square: Square) -> None:
        """The likeliest options, and the one that was taken."""
        if not isinstance(words := self.choice.distribution, Categorical):
            return
        shares, taken, pitch = self._shares(words), words.options.index(self.choice.value), square.side / _RIVALS
        best = np.argsort(-shares, kind="stable")[:_RIVALS].tolist()
        for row, index in enumerate(best if taken in best else [*best[:-1], taken]):
            top, option = square.y + row * pitch, words.options[index]
            bar = (square.x, top + 0.72 * pitch, shares[index] * square.side, 0.14 * pitch)
            surface.boxes([bar], DENSITY_COLOUR if index == taken else "0.75")
            text = f"{self._option(option) if self.choice.name == 'parent' else option}  {percent_text(shares[index])}"
            middle = np.array([square.x + square.side / 2, top + 0.38 * pitch])
            surface.word(middle, text, min(0.48 * pitch, 13), TEXT if index == taken else MUTED)

    def _so_far_picture(self) -> Picture:
        return replace(super()._so_far_picture(), labels=self.story.labels, linked=False)

    def _shares(self, words: Categorical) -> Floats:
        return np.exp(words.tempered(self._temperature(self.choice)).log_weights)

    def _option(self, parent: str) -> str:
        names = [each.name for each in dict.fromkeys(self.story.labels)][: self._label.part]
        name = names[int(parent) - 1]
        return f"{name} ({parent})" if names.count(name) > 1 else name

    def _centre(self, part: int) -> Points:
        own = (curve for curve, label in zip(self.story.curves, self.story.labels, strict=True) if label.part == part)
        points = np.concatenate(list(own))
        return (points.min(0) + points.max(0)) / 2
