"""Folders of what people or other models drew: new examples of target characters, or free characters."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from PIL import Image
from scipy import ndimage

from gns_studio.core.geometry import FRAME, Bitmap
from gns_studio.errors import InputError
from gns_studio.io.inputs import entries_of
from gns_studio.io.pictures import IMAGE_SUFFIXES
from gns_studio.io.pictures.decoding import decode_image

TARGETS, PEOPLE = "targets", "people"
_LAYOUT = f"It needs {TARGETS}/NAME.png and, for each model, two or more MODEL/NAME/*.png of every target."
_TURING_TARGET = re.compile(r"handwritten(\d+)")
"""In the visual Turing tests of Lake et al. (2015), handwritten7.png has the examples image_c7_r*.png."""


@dataclass(frozen=True, eq=False)
class Comparison:
    """Every image is 105x105."""

    names: Sequence[str]
    targets: Sequence[Bitmap]
    rows: dict[str, Sequence[Sequence[Bitmap]]]
    """For people and for each model, the examples of each target."""


def read_comparison(folder: Path) -> Comparison:
    targets = _images(folder / TARGETS)
    if len(targets) < 2:
        raise InputError(f"{folder} has fewer than two targets. {_LAYOUT}")
    makers = [path for path in _listed(folder) if path.is_dir() and path.name != TARGETS]
    makers.sort(key=lambda path: path.name != PEOPLE)
    files = {maker.name: [_examples(maker, target.stem) for target in targets] for maker in makers}
    return Comparison(
        [target.stem for target in targets],
        list(map(_ink, targets)),
        {name: [list(map(_ink, paths)) for paths in row] for name, row in files.items()},
    )


def write_comparison(comparison: Comparison, folder: Path) -> None:
    if folder.exists() and (not folder.is_dir() or any(folder.iterdir())):
        raise InputError(f"{folder} is in use. Save the targets in a new or empty folder.")
    for index, name in enumerate(comparison.names):
        _write(comparison.targets[index], folder / TARGETS / f"{name}.png")
        for maker, row in comparison.rows.items():
            for number, image in enumerate(row[index], 1):
                _write(image, folder / maker / name / f"{number}.png")


def read_characters(folder: Path, limit: int) -> dict[str, list[list[Bitmap]]]:
    """For each maker, people first, the characters in each of its files, until it has `limit`. They keep their size.

    A maker is a folder inside `folder` or, if none has images, `folder` itself. A file is a character or a ruled grid.
    """
    inside = [path for path in _listed(folder) if _images(path)]
    makers = sorted(inside or [folder], key=lambda path: path.name.lower() != PEOPLE)
    if not _images(makers[0]):
        raise InputError(f"{folder} is not a folder of images, or of folders of images such as {PEOPLE}/ and MODEL/.")
    found: dict[str, list[list[Bitmap]]] = {}
    for maker in makers:
        name = PEOPLE if inside and maker.name.lower() == PEOPLE else maker.absolute().name
        files = found[name] = []
        for path in _images(maker):
            if sum(map(len, files)) < limit:
                files.append(_cells(path))
    return found


def _cells(path: Path) -> list[Bitmap]:
    """A rule or a frame is ink that crosses the whole image. What it encloses is a character, unless it is blank."""
    ink = _inkiness(path) > 0
    is_ruled = ink.all(1, keepdims=True) | ink.all(0, keepdims=True)
    cells = (ink[place] for place in ndimage.find_objects(ndimage.label(~is_ruled)[0]))
    if not (inked := [cell for cell in cells if cell.any()]):
        raise InputError(f"{path} has no ink.")
    return inked


def _write(image: Bitmap, path: Path) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    Image.fromarray(~image).save(path)


def _examples(maker: Path, target: str) -> list[Path]:
    paths = _images(maker / target)
    if not paths and (match := _TURING_TARGET.fullmatch(target)):
        paths = sorted(maker.glob(f"image_c{match[1]}_r*.png"))
    if len(paths) < 2:
        raise InputError(f"{maker.parent} has too few examples of {target} in {maker.name}. {_LAYOUT}")
    return paths


def _listed(folder: Path) -> list[Path]:
    return entries_of(folder) if folder.is_dir() else []


def _images(folder: Path) -> list[Path]:
    return [path for path in _listed(folder) if path.suffix.lower() in IMAGE_SUFFIXES]


def _inkiness(path: Path) -> np.ndarray:
    """Above zero where there is ink, which is the rarer tone."""
    try:
        grey = decode_image(path.read_bytes()).astype(np.float32)
    except InputError as error:
        raise InputError(f"{path}: {error}") from error
    middle = (grey.min() + grey.max()) / 2
    return grey - middle if (grey > middle).mean() < 0.5 else middle - grey


def _ink(path: Path) -> Bitmap:
    """The whole image stands for the model's frame, less any line drawn around its edge."""
    grey = _inkiness(path)
    if grey.shape[0] != grey.shape[1]:
        raise InputError(f"{path} is not square, so it cannot be compared with its target.")
    border = 0
    while border < len(grey) // 4 and (grey[[border, -1 - border]] > 0).all():
        border += 1
    inside = slice(border, len(grey) - border)
    page = np.pad(grey[inside, inside], border, constant_values=grey.min())
    framed = Image.fromarray(page.astype(np.float32)).resize((FRAME.size, FRAME.size), Image.Resampling.BILINEAR)
    ink = np.asarray(framed) > 0
    if not ink.any():
        raise InputError(f"{path} has no ink, or none that shows at {FRAME.size}x{FRAME.size} pixels.")
    return ink
