"""Cut a page into its characters."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from gns_studio.core.framing import Box
from gns_studio.core.geometry import Drawing, spaced
from gns_studio.io.sessions.items import Character, as_name

UNPARSED: dict[str, Any] = {"parsed": None, "error": "", "edit": None, "pinned": None, "runs": (), "exemplars": None}
"""The fields of a character that go when its ink changes."""
_HELD = 0.9
"""A box holds a stroke if it has this share of its length."""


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
