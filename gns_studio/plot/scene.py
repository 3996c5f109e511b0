"""Show strokes from the model's frame on the ink that they explain."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np

from gns_studio import core
from gns_studio.core.geometry import Bitmap, Drawing, Frame, Points, Transform
from gns_studio.core.parts import labels_of
from gns_studio.core.spline import PATH_TOLERANCE, minimal_spline
from gns_studio.inference.agreement import Agreement, Outline
from gns_studio.inference.matching.results import Fit, Glyph
from gns_studio.inference.parse import Parse, ParseResult
from gns_studio.io.sessions.items import Character, Parsed, Pinned, Samples, Specimen
from gns_studio.model.prior import Type
from gns_studio.plot.marks import Square, Surface, draw_picture
from gns_studio.plot.picture import Picture, View, in_lanes
from gns_studio.plot.words import difference, percent_text

_MISFIT_COLOUR, _MISFIT_SIZE = "#EE33774D", 0.035
"""Of a mark where a fit fails. The size is its radius, as a share of the view."""
_MODEL_PEN = 2.0
"""About the width of the model's pen, in pixels of its frame."""
_AGREEMENTS = {
    "program": "the strokes, order and directions that were really drawn",
    "parts": "the parts that were really drawn, in another order or direction",
    "count": "as many strokes as were really drawn, but other ones",
    "none": "another number of strokes than were really drawn",
}


@dataclass(frozen=True, eq=False)
class Scene:
    drawing: Drawing
    to_source: Transform = field(default_factory=Transform)
    names: tuple[str, ...] = ()
    """Of a doodle's parts, in the order of their colours."""

    @cached_property
    def view(self) -> View:
        return View.around(self.drawing.paths, smallest=8 * self.drawing.pen_width)

    @cached_property
    def ink(self) -> tuple[Points, ...]:
        return self.view.scaled(self.drawing.paths)

    @cached_property
    def to_view(self) -> Transform:
        """From the model's frame to a `Picture`'s coordinates."""
        return self.to_source.then(self.view.transform)

    def picture(self, curves: Sequence[Points]) -> Picture:
        """The passes of a retraced line are moved apart; the ink shows where they really lie."""
        return Picture(tuple(in_lanes(self.to_view(curve)) for curve in curves), self.ink)

    def parse(self, strokes: Type) -> Picture:
        curves = [stroke.curve for stroke in strokes]
        if labels := labels_of(strokes):
            return Picture(tuple(map(self.to_view, curves)), labels=labels, names=self.names)
        return self.picture(curves)

    def beside(self, best: Type, strokes: Type) -> tuple[Picture, str]:
        """A doodle's parses are much alike, so what one shares with the best is faded. The words say what differs."""
        picture, labels = self.parse(strokes), labels_of(strokes)
        words, changed = difference(labels_of(best), labels) if labels else ("", [])
        return replace(picture, faded=set(range(len(strokes))) - set(changed)) if changed else picture, words


@dataclass(frozen=True, eq=False)
class Bending:
    """A class's program on its way onto a query."""

    query: Glyph
    fit: Fit

    @cached_property
    def _ink(self) -> tuple[Points, ...]:
        return ink_of(self.query.image).paths

    @cached_property
    def _view(self) -> View:
        curves = [stroke.curve for stroke in (*self.fit.start, *self.fit.token)]
        return View.around([*self._ink, *curves], smallest=16)

    def misfits(self, moment: float) -> Points:
        """Ink that only one of the two has. It shows once the last stroke has moved."""
        points = self._view.transform(np.vstack([self.fit.spare, self.fit.missed]))
        return points if moment >= len(self.fit.token) else points[:0]

    def draw(self, surface: Surface, square: Square, moment: float = np.inf) -> None:
        """Stroke i moves between moments i and i + 1."""
        curves = []
        for index, (start, token) in enumerate(zip(self.fit.start, self.fit.token, strict=True)):
            share = (1 - np.cos(np.pi * np.clip(moment - index, 0, 1))) / 2
            curves.append(token.basis @ (start.controls + share * (token.controls - start.controls)))
        draw_picture(surface, square, Picture(self._view.scaled(curves), self._view.scaled(self._ink)))
        surface.discs(list(square.at(self.misfits(moment))), _MISFIT_SIZE * square.side, _MISFIT_COLOUR)


@dataclass(frozen=True, eq=False)
class ShownParses:
    pictures: dict[Parse, Picture]
    """Of each order of each of the parts."""
    agreements: dict[Parse, Agreement]
    """Of the same, with the strokes that were really drawn, if they are known."""
    parsed: Parsed
    scene: Scene
    drawn: tuple[Points, ...]
    """The strokes that were really drawn, in the model's frame, if they are known and there is a parse to compare."""
    drawn_splines: Type
    pinned: Pinned | None
    """As it was when this was made, weighed as `parsed` is."""

    @property
    def result(self) -> ParseResult:
        return self.parsed.result


def shown_parses(character: Character) -> ShownParses:
    assert character.parsed
    scene, drawn = scene_of(character), () if character.parsed.result.categories else drawn_paths(character)
    outline = Outline.of(drawn) if drawn else None
    parses = [order for parts in character.parsed.result.parts for order in parts.orders]
    pictures = {each: scene.parse(each.strokes) for each in parses}
    agreements = {each: each.outline.agreement(outline) for each in parses if outline}
    splines = tuple(minimal_spline(path, PATH_TOLERANCE) for path in drawn)
    return ShownParses(pictures, agreements, character.parsed, scene, drawn, splines, character.pinned)


def thumbnail(specimen: Specimen) -> Picture:
    """Its strokes, filling the view. It is blank until a picture has been parsed."""
    drawing = specimen.character.drawing
    paths = [stroke.curve for stroke in specimen.glyph.strokes] if specimen.glyph else drawing.paths if drawing else ()
    labels = labels_of(specimen.glyph.strokes) if specimen.glyph else ()
    return Picture(View.around(paths, smallest=16 * bool(specimen.glyph)).scaled(paths) if paths else (), labels=labels)


def scene_of(character: Character) -> Scene:
    """For a character that is parsed or has a drawing. A picture's ink is the centre lines of what the model saw."""
    if character.parsed is None:
        assert character.drawing
        return Scene(character.drawing)
    result = character.parsed.result
    names = tuple(dict.fromkeys(label.name for each in result.parses for label in labels_of(each.strokes)))
    if character.picture is None and character.drawing:
        return Scene(character.drawing, result.to_source, names)
    return Scene(ink_of(result.image).transformed(result.to_source), result.to_source, names)


def ink_of(image: Bitmap) -> Drawing:
    traced = core.centreline.trace(core.centreline.thinned(image))
    lines = core.centreline.pruned(traced, spur=_MODEL_PEN, dot=_MODEL_PEN / 2)
    return Drawing([line.points for line in lines], pen_width=_MODEL_PEN)


def in_frame(strokes: Type, frame: Frame, lanes: bool = False) -> Picture:
    """Where they lie in the model's frame. With `lanes`, the passes of a character's retraced line are moved apart."""
    placed, labels = View.of(frame).scaled([stroke.curve for stroke in strokes]), labels_of(strokes)
    return Picture(tuple(map(in_lanes, placed)) if lanes and not labels else placed, labels=labels)


def original_of(item: Character | Samples) -> Sequence[Points]:
    """What an item's exemplars are of, in the model's frame."""
    if isinstance(item, Samples):
        assert item.exemplars
        return [stroke.curve for stroke in item.traces[item.exemplars.tokens[0].parse].strokes]
    assert item.parsed
    return ink_of(item.parsed.result.image).paths


def parse_title(result: ParseResult, parse: Parse, by_parts: bool = False) -> str:
    """Its place among the parses, or among the orders of its parts. If it has both, `by_parts` chooses."""
    for index, parts in enumerate(
        result.parts if (by_parts and result.space and not result.categories) or parse not in result.parses else ()
    ):
        if parse in parts.orders:
            return f"Parts {index + 1}, order {parts.orders.index(parse) + 1}"
    return f"Parse {result.parses.index(parse) + 1}"


def agreement_text(result: ParseResult, drawn: Sequence[Points]) -> str:
    sentence = f"The best parse has {_AGREEMENTS[result.parses[0].outline.agreement(Outline.of(drawn))]}."
    if result.drawn:
        return f"{sentence} The drawn way has {percent_text(result.drawn.weight)} of the weight."
    return sentence + " The drawn way does not follow the skeleton of the ink." * (result.space is not None)


def drawn_paths(character: Character) -> tuple[Points, ...]:
    """The strokes that were really drawn, if any, in the frame of `scene_of`: the model's, once it is parsed."""
    if character.drawing is None:
        return ()
    to_source = character.parsed.result.to_source if character.parsed else Transform()
    return character.drawing.transformed(to_source.inverse()).paths
