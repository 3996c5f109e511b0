"""The Parse tab's work for the engine."""

from collections.abc import Generator
from dataclasses import dataclass

from gns_studio import api
from gns_studio.core.framing import Framed
from gns_studio.core.geometry import FRAME, Points
from gns_studio.core.spline import PATH_TOLERANCE, minimal_spline
from gns_studio.errors import InputError
from gns_studio.gui.engine import Workbench
from gns_studio.inference.agreement import Agreement, Outline
from gns_studio.inference.parse import Parse, ParseResult
from gns_studio.io.sessions.items import Character, Parsed, Pinned
from gns_studio.model.prior import Type
from gns_studio.plot.picture import Picture
from gns_studio.plot.scene import Scene, drawn_paths, scene_of

UNPARSED_YET = "This needs a character that has been parsed."


@dataclass(frozen=True, eq=False)
class ShownParses:
    pictures: dict[Parse, Picture]
    """Of each order of each of the parts."""
    agreements: dict[Parse, Agreement]
    """Of the same, with the strokes that were really drawn, if they are known."""
    parsed: Parsed
    scene: Scene
    drawn: tuple[Points, ...]
    """The strokes that were really drawn, in the model's frame, if they are known."""
    drawn_splines: Type
    pinned: Pinned | None
    """As it was when this was made, weighed as `parsed` is."""

    @property
    def result(self) -> ParseResult:
        return self.parsed.result


Record = Framed | ShownParses | InputError


def parse(character: Character, plain: bool, bench: Workbench) -> Generator[Record | None, None, None]:
    try:
        yield (seen := api.framing.framed(character, bench.model.frame))
        yield _shown((yield from api.parsing.parsing_again(character, seen, bench.model, plain)))
    except InputError as refusal:
        yield refusal


def show(character: Character, bench: Workbench) -> Record:
    """Lay out the parses that it has. One that was refused is framed again, so that the user can see why."""
    frame = bench.loaded.frame if bench.loaded else FRAME
    return _shown(character) if character.parsed else api.framing.framed(character, frame)


def _shown(character: Character) -> ShownParses:
    assert character.parsed
    scene, drawn = scene_of(character), drawn_paths(character)
    outline = Outline.of(drawn) if drawn else None
    parses = [order for parts in character.parsed.result.parts for order in parts.orders]
    pictures = {each: scene.picture([stroke.curve for stroke in each.strokes]) for each in parses}
    agreements = {each: each.outline.agreement(outline) for each in parses if outline}
    splines = tuple(minimal_spline(path, PATH_TOLERANCE) for path in drawn)
    return ShownParses(pictures, agreements, character.parsed, scene, drawn, splines, character.pinned)
