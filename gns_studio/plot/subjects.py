"""Pick out the part of an item that an export shows, and say how it was made."""

import json
from collections.abc import Iterable, Sequence
from dataclasses import asdict, dataclass
from importlib.metadata import version
from typing import Any, TypeAlias, TypeVar

from gns_studio.core.framing import frame_drawing
from gns_studio.core.geometry import Drawing, Transform
from gns_studio.core.parts import named_fields, splines_of
from gns_studio.errors import InputError
from gns_studio.inference.parse import Program
from gns_studio.io.sessions.items import ChainRun, Character, Exemplars, Item, Provenance, Samples
from gns_studio.plot.picture import Picture
from gns_studio.plot.products import Focus
from gns_studio.plot.scene import drawn_paths, in_frame, parse_title, scene_of
from gns_studio.plot.story import Story
from gns_studio.plot.words import counted, percent_text

Fields: TypeAlias = dict[str, Any]
_Part = TypeVar("_Part")


@dataclass(frozen=True, eq=False)
class Reading:
    """One way to draw a character: a parse, the pinned one, or the way that it was really drawn."""

    item: Character
    label: str
    program: Program | None = None
    """None for the strokes as drawn."""
    made: Provenance | None = None
    weight: float | None = None

    @property
    def name(self) -> str:
        return self.item.name

    @property
    def caption(self) -> str:
        return self.label if self.weight is None else f"{self.label}: {percent_text(self.weight)}"

    def picture(self, order: bool = True) -> Picture:
        """Without `order`, retraced lines stay where they really lie."""
        scene = scene_of(self.item)
        if self.program and order:
            return scene.parse(self.program.strokes)
        curves = [stroke.curve for stroke in self.program.strokes] if self.program else drawn_paths(self.item)
        return scene.picture(curves) if order else Picture(tuple(map(scene.to_view, curves)))

    def drawing(self) -> Drawing:
        """In the model's frame."""
        if self.program:
            return Drawing([stroke.curve for stroke in self.program.strokes], in_frame=True)
        assert self.item.drawing
        drawing, to_source = self.item.drawing, self._to_source()
        return drawing if drawing.in_frame and to_source == Transform() else drawing.transformed(to_source.inverse())

    def fields(self) -> Fields:
        scores = {name: getattr(self.program, name) for name in ("log_prior", "log_likelihood", "fit") if self.program}
        weight = {} if self.weight is None else {"weight": self.weight}
        to_source, named = asdict(self._to_source()), named_fields(self.program.strokes if self.program else ())
        return {"source": self.item.source, "shows": self.label, **weight, **scores, **named, "to_source": to_source}

    def _to_source(self) -> Transform:
        if self.item.parsed:
            return self.item.parsed.result.to_source
        assert self.item.drawing
        return frame_drawing(self.item.drawing).to_source


@dataclass(frozen=True, eq=False)
class Cell:
    """One cell of a grid from the prior."""

    item: Samples
    index: int

    @property
    def name(self) -> str:
        return f"{self.item.name} {self.index + 1}" if len(self.item.traces) > 1 else self.item.name

    @property
    def made(self) -> Provenance:
        return self.item.provenance

    @property
    def story(self) -> Story:
        return Story(self.item.traces[self.index], self.made.frame, self.item.own)

    def picture(self, order: bool = True) -> Picture:
        return self.story.thumbnail()

    def drawing(self) -> Drawing:
        return Drawing(self.story.curves, in_frame=True, controls=splines_of(self.story.trace.strokes))

    def fields(self) -> Fields:
        trace, number = self.item.traces[self.index], self.index + 1
        scores = {"log_prior": trace.log_prior, "temperature": trace.temperature, "cut": trace.cut}
        return {"concept": number, **scores, **named_fields(trace.strokes)}


@dataclass(frozen=True, eq=False)
class DrawnToken:
    """One of an item's exemplars."""

    item: Character | Samples
    drawn: Exemplars
    index: int

    @property
    def name(self) -> str:
        return f"{self.item.name} {self.index + 1}"

    @property
    def made(self) -> Provenance:
        return self.drawn.provenance

    def picture(self, order: bool = True) -> Picture:
        return in_frame(self.drawn.tokens[self.index].strokes, self.made.frame, lanes=order)

    def drawing(self) -> Drawing:
        return Drawing([stroke.curve for stroke in self.drawn.tokens[self.index].strokes], in_frame=True)

    def fields(self) -> Fields:
        return {"exemplar": self.index + 1, "variability": self.drawn.variability}


Subject: TypeAlias = Reading | Cell | DrawnToken


def about(made: Iterable[Provenance | None], **settings: object) -> str:
    """An image's metadata, as JSON. Images are published, so no name, note or path of the user's belongs here."""
    results = [asdict(each) for each in dict.fromkeys(made) if each]
    return json.dumps({"exported_by": software(), "results": results, **settings})


def software() -> str:
    return f"GNS Studio {version('gns-studio')}"


def subjects_of(item: Character | Samples, focus: Focus) -> list[Subject]:
    if focus.exemplars:
        drawn = item.exemplars
        return [DrawnToken(item, drawn, index) for index in range(len(drawn.tokens))] if drawn else []
    return [*concepts_of(item, focus)] if isinstance(item, Samples) else [reading_of(item, focus)]


def concepts_of(item: Samples, focus: Focus) -> list[Cell]:
    return picked(item, "concept", [Cell(item, index) for index in range(len(item.traces))], focus.concept)


def reading_of(item: Character, focus: Focus) -> Reading:
    if focus.drawn:
        return Reading(item, "As drawn")
    if item.pinned and focus.parse is None:
        return Reading(item, "Pinned", item.pinned.program, item.pinned.provenance)
    assert item.parsed
    index, result, made = focus.parse or 0, item.parsed.result, item.parsed.provenance
    if focus.parts is not None:
        order = result.parts[focus.parts].orders[index]
        return Reading(item, parse_title(result, order), order, made, order.weight)
    (parse,) = picked(item, "parse", result.parses, index)
    return Reading(item, f"Parse {index + 1}", parse, made, parse.weight)


def about_run(chains: ChainRun, **others: object) -> str:
    moves = sorted(chains.settings.moves)
    settings = asdict(chains.settings) | {"moves": moves, "steps": chains.run.length}
    return about([chains.provenance], run=settings, **others)


def picked(item: Item, thing: str, among: Sequence[_Part], index: int | None) -> list[_Part]:
    """That one of an item's parts or, without an index, all of them."""
    if index is not None and not 0 <= index < len(among):
        raise InputError(f"{item.name!r} has {counted(len(among), thing)}, so there is no {thing} {index + 1}.")
    return list(among) if index is None else [among[index]]
