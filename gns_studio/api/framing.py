"""Bring a character into a model's frame, or find the characters on its page."""

from dataclasses import replace
from functools import lru_cache

import numpy as np

from gns_studio.core.adjustment import Box, Preview
from gns_studio.core.framing import Framed, frame_drawing
from gns_studio.core.geometry import Frame
from gns_studio.errors import InputError
from gns_studio.io.pictures.decoding import decode_image, preview_image
from gns_studio.io.pictures.framing import frame_picture
from gns_studio.io.pictures.pages import find_characters
from gns_studio.io.sessions.items import Character

_PREVIEW_SIDE = 2400


def framed(character: Character, frame: Frame) -> Framed:
    """The one way from an input to what the model sees. A result keeps that image, so nothing is framed twice."""
    if character.picture is not None:
        seen = frame_picture(_brightness(character.picture), character.adjustment, frame)
        drawing = character.drawing and character.drawing.transformed(seen.to_source.inverse())
        return replace(seen, drawn=drawing.paths) if drawing else seen
    if character.drawing is None:
        raise InputError(character.error)
    return frame_drawing(character.drawing, frame)


def boxes_on(page: Character) -> list[Box]:
    assert page.picture is not None
    return find_characters(_brightness(page.picture), page.adjustment)


@lru_cache(maxsize=1)  # The characters of a page come one after another, as do the adjustments of a picture.
def _brightness(picture: bytes) -> np.ndarray:
    return decode_image(picture)


def preview(picture: bytes) -> Preview:
    return Preview(*preview_image(picture, _PREVIEW_SIDE))
