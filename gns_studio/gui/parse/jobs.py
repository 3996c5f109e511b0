"""The Parse tab's work for the engine. The heavy imports happen here, on the worker."""

from collections.abc import Generator
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

import numpy as np

from gns_studio.errors import InputError
from gns_studio.figures.picture import Picture
from gns_studio.figures.scene import Scene, drawn_paths, scene_of
from gns_studio.gui.engine import Workbench
from gns_studio.ink.adjustment import Adjustment, Box, SeveralCharacters
from gns_studio.ink.geometry import Bitmap, Points
from gns_studio.session import making
from gns_studio.session.items import Character, HandEdit, Parsed, Pinned, Provenance
from gns_studio.tasks.settings import PARSES

if TYPE_CHECKING:
    from gns_studio.inference.agreement import Agreement
    from gns_studio.inference.parse import Parse, ParseResult
    from gns_studio.model.calibration import Terms
    from gns_studio.model.prior import Type

_PREVIEW_SIDE = 2400

UNPARSED_YET = "This needs a character that has been parsed."


@dataclass(frozen=True, eq=False)
class ShownParses:
    pictures: dict["Parse", Picture]
    """Of each order of each of the parts."""
    agreements: dict["Parse", "Agreement"]
    """Of the same, with the strokes that were really drawn, if they are known."""
    parsed: Parsed
    scene: Scene
    drawn: tuple[Points, ...]
    """The strokes that were really drawn, in the model's frame, if they are known."""
    drawn_splines: "Type"
    pinned: Pinned | None
    """As it was when this was made, weighed as `parsed` is."""

    @property
    def result(self) -> "ParseResult":
        return self.parsed.result


@dataclass(frozen=True, eq=False)
class Seen:
    """What the model sees, which is worth showing even if it cannot be parsed."""

    image: Bitmap
    used: Adjustment


@dataclass(frozen=True)
class Refused:
    message: str
    is_page: bool = False


@dataclass(frozen=True, eq=False)
class Preview:
    pixels: np.ndarray
    """RGB, perhaps shrunk."""
    size: tuple[int, int]
    """The width and height of the picture itself."""


def parse(
    character: Character, plain: bool, bench: Workbench
) -> Generator[Seen | ShownParses | Refused | None, None, None]:
    """With the count and seed of its earlier parses, if it has any."""
    k, seed = (character.parsed.k, character.parsed.provenance.seed) if character.parsed else (PARSES, 0)
    try:
        framed = making.frame(character)
        yield Seen(framed.image, framed.used or Adjustment())
        parsed = yield from making.parsing(framed, bench.model, k, seed, plain)
        pinned = character.pinned and next(
            pin(parsed, character.pinned.origin, character.pinned.program.strokes, bench)
        )
        yield _shown(replace(character, parsed=parsed, pinned=pinned))
    except InputError as error:
        yield Refused(str(error), isinstance(error, SeveralCharacters))


def parse_quietly(character: Character, bench: Workbench) -> Generator[Parsed | Refused | None, None, None]:
    try:
        yield (yield from making.parsing(making.frame(character), bench.model))
    except InputError as error:
        yield Refused(str(error))


def show(character: Character, bench: Workbench) -> Generator[Seen | ShownParses, None, None]:
    """Lay out the parses that it has. One that was refused is framed again, so that the user can see why."""
    if character.parsed:
        yield _shown(character)
    else:
        framed = making.frame(character)
        yield Seen(framed.image, framed.used or Adjustment())


def preview(picture: bytes, bench: Workbench) -> Generator[Preview, None, None]:
    from gns_studio.files.images import preview_image

    yield Preview(*preview_image(picture, _PREVIEW_SIDE))


def find_boxes(page: Character, bench: Workbench) -> Generator[list[Box], None, None]:
    yield making.boxes_on(page)


def score_edit(shown: ShownParses, edit: HandEdit, bench: Workbench) -> Generator[list["Terms"], None, None]:
    """The terms of the original and of the edited strokes."""
    from gns_studio.tasks.scoring import score

    yield [score(bench.model, shown.result, each, shown.parsed.plain)[1] for each in (edit.original, edit.strokes)]


def pin(parsed: Parsed, origin: str, strokes: "Type", bench: Workbench) -> Generator[Pinned, None, None]:
    from gns_studio.tasks.scoring import score

    program, terms = score(bench.model, parsed.result, strokes, parsed.plain)
    yield Pinned(origin, program, terms, Provenance.of(bench.model, parsed.provenance.seed))


def _shown(character: Character) -> ShownParses:
    from gns_studio.inference.agreement import Outline
    from gns_studio.ink.spline import PATH_TOLERANCE, minimal_spline

    assert character.parsed
    scene, drawn = scene_of(character), drawn_paths(character)
    outline = Outline.of(drawn) if drawn else None
    parses = [order for parts in character.parsed.result.parts for order in parts.orders]
    pictures = {each: scene.picture([stroke.curve for stroke in each.strokes]) for each in parses}
    agreements = {each: each.outline.agreement(outline) for each in parses if outline}
    splines = tuple(minimal_spline(path, PATH_TOLERANCE) for path in drawn)
    return ShownParses(pictures, agreements, character.parsed, scene, drawn, splines, character.pinned)
