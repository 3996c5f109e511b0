"""Make characters from inputs and pages, and parse them. The window and the command line both work through here."""

from collections.abc import Generator, Sequence
from dataclasses import replace
from functools import lru_cache
from typing import TYPE_CHECKING, Any

import numpy as np

from gns_studio.errors import InputError
from gns_studio.ink.adjustment import Adjustment, Box
from gns_studio.ink.drawing import Drawing
from gns_studio.ink.geometry import spaced
from gns_studio.session.items import Character, Parsed, Provenance, as_name
from gns_studio.tasks.settings import PARSES

if TYPE_CHECKING:
    from gns_studio.files.inputs import Input
    from gns_studio.ink.framing import Framed
    from gns_studio.model.weights import Model

UNPARSED: dict[str, Any] = {"parsed": None, "error": "", "edit": None, "pinned": None, "runs": (), "exemplars": None}
"""The fields of a character that go when its ink changes."""
_HELD = 0.9
"""A box holds a stroke if it has this share of its length."""


def character_of(given: "Input") -> Character:
    drawing, error = (given.page, "") if given.page else (given.drawing, given.error)
    return Character(as_name(given.name), "", given.place, given.picture, drawing=drawing, error=error)


def frame(character: Character) -> "Framed":
    from gns_studio.ink.framing import frame_drawing, frame_picture

    if character.picture is not None:
        framed = frame_picture(_brightness(character.picture), character.adjustment)
        drawing = character.drawing and character.drawing.transformed(framed.to_source.inverse())
        return replace(framed, drawn=drawing.paths) if drawing else framed
    if character.drawing is None:
        raise InputError(character.error)
    return frame_drawing(character.drawing)


def parsing(
    framed: "Framed", model: "Model", k: int = PARSES, seed: int = 0, plain: bool = False
) -> Generator[None, None, Parsed]:
    """It yields wherever the work may be paused or dropped."""
    from gns_studio.tasks.parsing import parse_in_steps

    result = yield from parse_in_steps(framed, model, k, seed, plain)
    return Parsed(result, k, plain, Provenance.of(model, seed), framed.used or Adjustment())


def boxes_on(page: Character) -> list[Box]:
    from gns_studio.ink.pages import find_characters

    assert page.picture is not None
    return find_characters(_brightness(page.picture), page.adjustment)


def box_name(page: Character, index: int) -> str:
    return f"{page.name} {index + 1}"


def split(page: Character, boxes: Sequence[Box], names: Sequence[str] = ()) -> list[Character]:
    """Each is the drawn strokes in its box. Failing those it keeps the whole page, so that its crop can be widened."""
    names = names or [box_name(page, index) for index in range(len(boxes))]
    drawings = _strokes_in(boxes, page.drawing) if page.drawing and boxes else [None] * len(boxes)
    blank = replace(page, **UNPARSED)
    return [
        replace(
            blank,
            name=as_name(name),
            picture=None if drawing else page.picture,
            adjustment=replace(page.adjustment, crop=box),
            drawing=drawing,
        )
        for box, name, drawing in zip(boxes, names, drawings, strict=True)
    ]


def _strokes_in(boxes: Sequence[Box], drawing: Drawing) -> list[Drawing | None]:
    """A stroke goes to the smallest box that holds it. None for a box that has none, or that cuts one."""
    corners = np.reshape(boxes, (-1, 1, 2, 2)) - 0.5
    areas = np.ptp(corners, axis=2).prod(-1).ravel()
    owned: list[list[int]] = [[] for _ in boxes]
    cuts = np.zeros(len(boxes), dtype=bool)
    for index, path in enumerate(drawing.paths):
        points = spaced(path, 50)
        shares = ((points >= corners[:, :, 0]) & (points <= corners[:, :, 1])).all(2).mean(1)
        if shares.max() > _HELD:
            owned[np.where(shares > _HELD, areas, np.inf).argmin()].append(index)
        else:
            cuts |= shares > 1 - _HELD
    return [
        Drawing([drawing.paths[i] for i in own], drawing.times and [drawing.times[i] for i in own], drawing.pen_width)
        if own and not is_cut
        else None
        for own, is_cut in zip(owned, cuts, strict=True)
    ]


def joined(boxes: Sequence[Box]) -> Box:
    """For one character that was taken for several."""
    lefts, tops, rights, bottoms = zip(*boxes, strict=True)
    return Box(min(lefts), min(tops), max(rights), max(bottoms))


@lru_cache(maxsize=1)  # The characters of a page come one after another, as do the adjustments of a picture.
def _brightness(picture: bytes) -> np.ndarray:
    from gns_studio.files.images import decode_image

    return decode_image(picture)
