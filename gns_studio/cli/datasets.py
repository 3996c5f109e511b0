"""`--out`, `--size`, `--pen` and `--variability`: draw exemplars, and write them as a data set."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING

import click

from gns_studio.cli.options import PATH, VARIABILITY, refuse, together
from gns_studio.ink.geometry import SIZE
from gns_studio.tasks import settings

if TYPE_CHECKING:
    from gns_studio.files.datasets import DataSet
    from gns_studio.ink.pen import Pen

_THINNEST, _BROADEST = 0.25, 0.25
"""A pen's least width in pixels, and its greatest as a share of the image's side."""


dataset_options = together(
    click.option(
        "--variability",
        type=VARIABILITY,
        default=settings.VARIABILITY,
        help="How far exemplars stray: 0 is not at all, and 1 is as fitted on people's drawings.",
    ),
    click.option("--out", type=PATH, metavar="DIR", help="Write a data set: a folder of PNGs for each class."),
    click.option(
        "--size",
        type=click.IntRange(settings.MIN_SIZE, settings.MAX_SIZE),
        default=SIZE,
        metavar="PX",
        help="The side of its images.",
    ),
    click.option(
        "--pen", type=float, metavar="PX", show_default="the model's, to scale", help="The width of their lines."
    ),
)


def chosen_pen(out: Path | None, size: int, pen: float | None, *others: str) -> "Pen | None":
    """None without a data set. `others` name more options that mean nothing without one."""
    if out is None:
        refuse("size", "pen", *others, because="describes a data set. Add --out DIR")
        return None
    if pen is not None:
        settings.check_range(f"At --size {size}, the pen", pen, _THINNEST, _BROADEST * size)
    from gns_studio.ink.pen import Pen

    return Pen(size, pen)


@contextmanager
def dataset(
    out: Path | None, pen: "Pen | None", columns: Sequence[str], per_class: int, **made_with: object
) -> Iterator["DataSet | None"]:
    """`made_with` is all else that the images depend on. Only a command that repeats it may add to the folder."""
    if out is None or pen is None:
        yield None
        return
    from gns_studio.files.datasets import writing

    drawn_with = {"exemplars": per_class, "size": pen.size, "pen": pen.width}
    with writing(out, made_with | drawn_with, columns, per_class) as opened:
        yield opened
