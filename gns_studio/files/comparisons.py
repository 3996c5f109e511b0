"""A folder of target characters, and of the new examples of them that people or other models drew."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from PIL import Image

from gns_studio.errors import InputError
from gns_studio.files.images import SUFFIXES, decode_image
from gns_studio.files.names import natural_order
from gns_studio.ink.geometry import SIZE, Bitmap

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
    makers = [path for path in _listed(folder) if path.is_dir() and path.name not in (TARGETS, "__MACOSX")]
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
    paths = folder.iterdir() if folder.is_dir() else ()
    return sorted((path for path in paths if path.name[0] != "."), key=lambda path: natural_order(path.name))


def _images(folder: Path) -> list[Path]:
    return [path for path in _listed(folder) if path.suffix.lower() in SUFFIXES]


def _ink(path: Path) -> Bitmap:
    """The whole image stands for the model's frame. Its rarer tone is the ink, less any line drawn around its edge."""
    try:
        grey = decode_image(path.read_bytes()).astype(np.float32)
    except InputError as error:
        raise InputError(f"{path}: {error}") from error
    if grey.shape[0] != grey.shape[1]:
        raise InputError(f"{path} is not square, so it cannot be compared with its target.")
    middle = (grey.min() + grey.max()) / 2
    grey = grey - middle if (grey > middle).mean() < 0.5 else middle - grey
    border = 0
    while border < len(grey) // 4 and (grey[[border, -1 - border]] > 0).all():
        border += 1
    inside = slice(border, len(grey) - border)
    page = np.pad(grey[inside, inside], border, constant_values=grey.min())
    ink = np.asarray(Image.fromarray(page.astype(np.float32)).resize((SIZE, SIZE), Image.Resampling.BILINEAR)) > 0
    if not ink.any():
        raise InputError(f"{path} has no ink, or none that shows at {SIZE}x{SIZE} pixels.")
    return ink
