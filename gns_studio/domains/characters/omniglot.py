"""Omniglot (Lake, Salakhutdinov & Tenenbaum, 2015), zipped or unpacked, and which of its drawings are held out."""

import io
import re
import zipfile
import zlib
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass
from functools import cached_property
from operator import attrgetter
from pathlib import Path
from typing import TypeVar

import numpy as np
from PIL import Image
from scipy import ndimage

from gns_studio.core.geometry import FRAME, Bitmap, Drawing, resample
from gns_studio.errors import DataError, InputError, WeightsError
from gns_studio.io.strokes.checks import decoded
from gns_studio.io.strokes.omniglot_text import read_omniglot_text
from gns_studio.model.weights import Model

# Matching the end alone passes over macOS's "._" files and any folders that unpacking added.
_MEMBER = re.compile(r"([^/]+)/character(\d+)/\d+_(\d+)\.(?:png|txt)$")
_FETCH = "Run `gns-studio data` to download Omniglot, or point --data at a folder with its archives."
_UNREADABLE = (InputError, OSError, ValueError, zipfile.BadZipFile, zlib.error)
_Read = TypeVar("_Read")
VALIDATION_ALPHABETS = ("Asomtavruli_(Georgian)", "Bengali", "Greek", "Gujarati", "Japanese_(hiragana)")
_WIDEST_DOT = 12
"""In pixels, with the pen's width."""
_Each = TypeVar("_Each")


@dataclass(frozen=True, order=True)
class Item:
    """One person's drawing of one character. Characters and drawers count from 1."""

    alphabet: str
    character: int
    drawer: int


class Omniglot:
    """One split, such as "background" or "evaluation", in the folder `root`. Its images are enough to browse it."""

    def __init__(self, root: Path, split: str) -> None:
        root = archives_in(root)
        self._images = _Archive(root / f"images_{split}")
        self._strokes_base = root / f"strokes_{split}"
        self._images.require_members()

    @cached_property
    def _strokes(self) -> "_Archive":
        return _Archive(self._strokes_base)

    def items(self) -> list[Item]:
        """The items that have an image, sorted."""
        return sorted(self._images.members)

    def has_strokes(self, item: Item) -> bool:
        return item in self._strokes.members

    def drawn_items(self) -> list[Item]:
        """The items that have both an image and strokes, sorted."""
        self._strokes.require_members()
        return sorted(self._images.members.keys() & self._strokes.members.keys())

    def png(self, item: Item) -> bytes:
        """The image's file, not yet decoded."""
        return self._images.read(item, bytes)

    def image(self, item: Item) -> Bitmap:
        return self._images.read(item, _ink)

    def drawing(self, item: Item) -> Drawing:
        """The strokes, in the frame of the image."""
        return self._strokes.read(item, lambda content: read_omniglot_text(decoded(content)))


def archives_in(root: Path) -> Path:
    """A git clone of Omniglot has them in its folder `python`."""
    return root / "python" if any(root.glob("python/images_*")) else root


def has_split(root: Path, split: str) -> bool:
    """Whether its images are there, zipped or unpacked. Nothing is opened."""
    return any(archives_in(root).glob(f"images_{split}*"))


def _ink(png: bytes) -> Bitmap:
    with Image.open(io.BytesIO(png)) as image:
        if image.size != (FRAME.size, FRAME.size):
            raise ValueError(f"it is not {FRAME.size}x{FRAME.size} pixels")
        return np.asarray(image.convert("L")) < 128


class _Archive:
    """The files of `<base>.zip`, or else of the folder `<base>`."""

    def __init__(self, base: Path) -> None:
        zipped = base.with_suffix(".zip")
        self._zip: zipfile.ZipFile | None = None
        if zipped.is_file():
            self._path = zipped
            try:
                # At 10 MB or so an archive is best kept in memory, with no file left open.
                self._zip = zipfile.ZipFile(io.BytesIO(zipped.read_bytes()))
            except _UNREADABLE as error:
                raise DataError(f"{zipped} cannot be read ({error}). {_FETCH}") from error
            names = self._zip.namelist()
        else:
            self._path = base
            names = [path.relative_to(base).as_posix() for path in base.rglob("*.*")]
        matches = filter(None, map(_MEMBER.search, names))
        self.members = {Item(match[1], int(match[2]), int(match[3])): match.string for match in matches}

    def require_members(self) -> None:
        if not self.members:
            base = self._path.with_suffix("")
            raise DataError(f"Found no Omniglot drawings in {base} or {base.name}.zip beside it. {_FETCH}")

    def read(self, item: Item, decode: Callable[[bytes], _Read]) -> _Read:
        if item not in self.members:
            raise DataError(f"{self._path} lacks {item.alphabet}, character {item.character}, drawer {item.drawer}.")
        name = self.members[item]
        try:
            return decode(self._zip.read(name) if self._zip else (self._path / name).read_bytes())
        except _UNREADABLE as error:
            reason = str(error).removesuffix(".")
            raise DataError(f"{name} in {self._path} cannot be read ({reason}). {_FETCH}") from error


def with_dots(drawing: Drawing, image: Bitmap) -> Drawing:
    """Rebuilt strokes lack dots. Each patch of ink that no stroke touches was one, and is taken to have come last."""
    patches, count = ndimage.label(image, np.ones((3, 3)))
    x, y = np.concatenate(list(map(resample, drawing.paths))).round().astype(int).clip(0, FRAME.size - 1).T
    missed = [np.argwhere(patches == each)[:, ::-1] for each in sorted(set(range(1, count + 1)) - set(patches[y, x]))]
    dots = [pixels.mean(0, keepdims=True) for pixels in missed if np.ptp(pixels, axis=0).max() <= _WIDEST_DOT]
    return Drawing([*drawing.paths, *dots], in_frame=True) if dots else drawing


def split_background(data: Omniglot, validation: Collection[str]) -> tuple[list[Item], list[Item]]:
    """Training and validation items. Whole alphabets are held out, as twenty people drew each character."""
    items = data.drawn_items()
    alphabets = {item.alphabet for item in items}
    if missing := sorted(set(validation) - alphabets):
        raise DataError(
            f"These validation alphabets are not in the data: {', '.join(missing)}. "
            f"Choose with --validate from: {', '.join(sorted(alphabets))}."
        )
    if alphabets <= set(validation):
        raise DataError("Every alphabet is held out for validation. Leave at least one to train on.")
    training = [item for item in items if item.alphabet not in validation]
    return training, [item for item in items if item.alphabet in validation]


def by_character(items: Sequence[Item]) -> list[list[Item]]:
    """The drawings of each character, in the order that they come."""
    return grouped(items, attrgetter("alphabet", "character"))


def grouped(items: Sequence[Item], key: Callable[[Item], object]) -> list[list[Item]]:
    found: dict[object, list[Item]] = {}
    for item in items:
        found.setdefault(key(item), []).append(item)
    return list(found.values())


def subset(items: Sequence[_Each], count: int, seed: int) -> list[_Each]:
    return [items[index] for index in np.random.default_rng(seed).permutation(len(items))[:count]]


def validation_alphabets(model: Model) -> Sequence[str]:
    """The background alphabets that its prior never trained on."""
    if "validation_alphabets" not in model.history:
        raise WeightsError("These weights hold out no background alphabet. Train on Omniglot, with --validate.")
    return model.history["validation_alphabets"]


def held_out(root: Path, model: Model, validation: bool, strokes: bool = True) -> tuple[Omniglot, list[Item]]:
    """The drawings of the evaluation alphabets, or of the model's validation alphabets. Some have no `strokes`."""
    data = Omniglot(root, "background" if validation else "evaluation")
    if not strokes:
        return data, [item for item in data.items() if not validation or item.alphabet in validation_alphabets(model)]
    return data, split_background(data, validation_alphabets(model))[1] if validation else data.drawn_items()
