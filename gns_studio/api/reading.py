"""Whatever a call may be given, as characters; and each of those as the model sees it."""

from collections.abc import Generator, Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import replace
from functools import lru_cache
from os import PathLike
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np

from gns_studio.api import pages
from gns_studio.api.display import Streamed
from gns_studio.api.parse_results import Ink, Parse, Parses, Parts
from gns_studio.api.results import Concept, Exemplar, Ranking
from gns_studio.core.framing import Adjustment, Box, Framed, Preview, frame_drawing
from gns_studio.core.geometry import FRAME, Drawing, Frame
from gns_studio.core.parts import splines_of
from gns_studio.errors import InputError, SeveralCharacters
from gns_studio.io.inputs import PASTED, Input, expand, read_file, read_pasted
from gns_studio.io.pictures.decoding import decode_image, encode_array, preview_image
from gns_studio.io.pictures.framing import frame_picture
from gns_studio.io.pictures.pages import find_characters
from gns_studio.io.sessions.items import Character, as_name

Source: TypeAlias = Any
"""A file, a folder, a `Drawing`, a 2-D array of brightness or any result; a list of those, or a dict by name."""

_MANY = (".ndjson", ".jsonl", ".json", ".csv", ".tsv", ".inkml", ".npz")
"""How many characters such a file holds is not known until it has been read."""
_PREVIEW_SIDE = 2400


@Streamed
def read(source: Source, *, split: bool | None = None) -> Generator[Ink, None, None]:
    """Read characters without parsing them. With `split`, a page gives each character on it; with False, it is one."""
    yield from Inputs(source, split)


class Inputs:
    """The characters of a source, read as they are asked for."""

    def __init__(self, source: Source, split: bool | None = None, frame: Frame = FRAME) -> None:
        """The model's `frame` decides what counts as one thing on a page."""
        self._split, self._objects, self._given = split, frame.holds_objects, _flat(source)
        self.count: int | None = None
        typed = source if isinstance(source, list | tuple) else [source]
        self.paths = [
            Path(each).resolve() for each in typed if isinstance(each, str | PathLike) and "\0" not in str(each)
        ]
        self.is_listed = not isinstance(source, Iterator)
        if self.is_listed:
            self._given = listed = list(self._given)
            many = any(each.suffix.lower() in _MANY for _, each in listed if isinstance(each, Path))
            self.count = None if split or many else len(listed)
        self.key = list(map(str, self.paths)) if self.paths and self.count != 1 else None
        """Tells this batch from others, if it is of several files and so worth resuming."""

    def __iter__(self) -> Iterator[Ink]:
        return map(ink_of, self.results())

    def results(self) -> Iterator[Ink | Concept | Exemplar]:
        """What the model made stays as it is."""
        for name, given in self._given:
            for each in self._results_of(given):
                yield each if name is None else _named(each, name)

    def _results_of(self, given: object) -> Iterator[Ink | Concept | Exemplar]:
        if isinstance(given, Path):
            yield from _read(given, self._split, self._objects)
        elif type(result := _converted(given)) is Ink:
            yield from (replace(result, item=each) for each in _on_page(result.item, self._split, self._objects))
        else:
            yield result


def ink_of(result: Ink | Concept | Exemplar) -> Ink:
    if isinstance(result, Ink):
        return result
    curves = [stroke.curve for stroke in result.strokes]
    if isinstance(result, Exemplar):
        return Ink(Character(as_name(f"{result.name} {result.number}"), drawing=Drawing(curves, in_frame=True)))
    return Ink(Character(result.name, drawing=Drawing(curves, in_frame=True, controls=splines_of(result.strokes))))


def character_of(given: Input) -> Character:
    drawing, error = (given.page, "") if given.page else (given.drawing, given.error)
    return Character(as_name(given.name), "", given.place, given.picture, drawing=drawing, error=error)


def characters_in(paths: Iterable[Path]) -> Iterator[Character]:
    return (ink.item for path in expand(paths) for ink in _read(path, None))


def pasted(data: str | bytes) -> Iterator[Character]:
    """Text in any of the stroke formats, or an image file."""
    return map(character_of, read_pasted(data) if isinstance(data, str) else [Input(PASTED, PASTED, picture=data)])


@contextmanager
def advising_on_pages() -> Iterator[None]:
    try:
        yield
    except SeveralCharacters as error:
        advice = "Add --split, or --whole if it is one character; in Python, split=True or split=False."
        raise InputError(f"{error} {advice}") from error


def _flat(source: Source, name: str | None = None) -> Iterable[tuple[str | None, object]]:
    if isinstance(source, str | PathLike):
        yield from ((name, path) for path in expand([Path(source)]))
    elif isinstance(source, Mapping):
        yield from (found for key, each in source.items() for found in _flat(each, as_name(str(key))))
    elif isinstance(source, list | tuple | Iterator) and not isinstance(source, Parts):
        yield from (found for each in source for found in _flat(each, name))
    else:
        yield name, source


def _converted(given: object) -> Ink | Concept | Exemplar:
    if isinstance(given, Ink | Concept | Exemplar):
        return given
    if isinstance(given, Parse | Parts):
        return Parses((given if isinstance(given, Parse) else given.orders[0]).pinned())
    if isinstance(given, Ranking):
        return Ink(replace(given.query.character, name=given.name), given.given)
    if isinstance(given, Drawing):
        return Ink(Character("Drawing", drawing=given))
    if isinstance(given, np.ndarray):
        if given.shape[-1:] == (2,):
            raise InputError("These look like points. Give strokes as Drawing(paths), and an image as a 2-D array.")
        return Ink(Character("Image", picture=encode_array(given)))
    raise InputError(f"Give paths, 2-D arrays, Drawings or results, and not a {type(given).__name__}.")


def _named(result: Ink | Concept | Exemplar, name: str) -> Ink | Concept:
    if isinstance(result, Concept):
        return replace(result, name=name)
    return replace(ink := ink_of(result), item=replace(ink.item, name=name))


def _read(path: Path, split: bool | None, objects: bool = False) -> Iterator[Ink]:
    return (Ink(each, given) for given in read_file(path) for each in _on_page(character_of(given), split, objects))


def _on_page(page: Character, split: bool | None, objects: bool) -> list[Character]:
    if split is False and page.drawing:
        return [replace(page, picture=None)]
    try:
        boxes = [] if split is None or page.picture is None else boxes_on(page, objects)
    except InputError as error:
        return [replace(page, error=str(error))]
    if len(boxes) < 2:
        return [page]
    return pages.split(page, boxes) if split else [replace(page, adjustment=Adjustment(pages.joined(boxes)))]


def framed(character: Character, frame: Frame) -> Framed:
    """The one way from an input to what the model sees. A result keeps that image, so nothing is framed twice."""
    if character.picture is not None:
        seen = frame_picture(_brightness(character.picture), character.adjustment, frame)
        drawing = character.drawing and character.drawing.transformed(seen.to_source.inverse())
        return replace(seen, drawn=drawing.paths) if drawing else seen
    if character.drawing is None:
        raise InputError(character.error)
    return frame_drawing(character.drawing, frame)


def boxes_on(page: Character, objects: bool = False) -> list[Box]:
    assert page.picture is not None
    return find_characters(_brightness(page.picture), page.adjustment, objects)


@lru_cache(maxsize=1)  # The characters of a page come one after another, as do the adjustments of a picture.
def _brightness(picture: bytes) -> np.ndarray:
    return decode_image(picture)


def preview(picture: bytes) -> Preview:
    return Preview(*preview_image(picture, _PREVIEW_SIDE))
