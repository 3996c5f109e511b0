"""Read Omniglot (Lake, Salakhutdinov & Tenenbaum, 2015), zipped or unpacked."""

import io
import re
import zipfile
import zlib
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import TypeVar

import numpy as np
from PIL import Image

from gns_studio.core.drawing import Drawing
from gns_studio.core.geometry import FRAME, Bitmap
from gns_studio.errors import DataError, InputError
from gns_studio.io.strokes.checks import decoded
from gns_studio.io.strokes.omniglot_text import read_omniglot_text

# Matching the end alone passes over macOS's "._" files and any folders that unpacking added.
_MEMBER = re.compile(r"([^/]+)/character(\d+)/\d+_(\d+)\.(?:png|txt)$")
_FETCH = "Run `gns-studio data` to download Omniglot, or point --data at a folder with its archives."
_UNREADABLE = (InputError, OSError, ValueError, zipfile.BadZipFile, zlib.error)
_Read = TypeVar("_Read")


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
