"""A white page to draw on with matplotlib, and its bytes. Units are half points, from the top left."""

import io
import re
import warnings
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from contextvars import ContextVar
from functools import wraps
from typing import Any, ParamSpec, cast

import numpy as np
from matplotlib import style
from matplotlib.axes import Axes
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.colors import to_hex, to_rgba
from matplotlib.figure import Figure
from matplotlib.font_manager import FontProperties
from matplotlib.image import BboxImage
from matplotlib.patches import PathPatch
from matplotlib.path import Path
from matplotlib.patheffects import withStroke
from matplotlib.textpath import text_to_path
from matplotlib.transforms import Affine2D, Bbox
from PIL import Image

from gns_studio.core.geometry import Bitmap, Floats, Points
from gns_studio.plot.fonts import families_for
from gns_studio.plot.marks import FADED, MUTED, TEXT, Square
from gns_studio.plot.products import MAX_NUMBERED
from gns_studio.plot.subjects import software

POINT = 2
INCH = 72 * POINT
CAPTION, LINE = 15, 21
"""The size of a caption's type, and from one line of it to the next."""
_HALF_DIGIT = 0.365
"""Half the height of a digit, as a share of the type's size."""
_DPI, _TYPE = 300, 7
_MAX_SIDE = 5000
"""Pixels of a PNG. Only grids of several hundred cells reach it, and lose some resolution."""
_STYLE = {
    "text.parse_math": False,  # A name may have dollar signs.
    "svg.fonttype": "none",
    "svg.hashsalt": "gns-studio",  # The ids are otherwise random.
    "pdf.fonttype": 42,  # Many publishers refuse Type 3.
    "font.size": _TYPE,
    "axes.linewidth": 0.6,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.formatter.useoffset": False,
}
_UNIT_BOX = np.asarray(Path.unit_rectangle().vertices)
_NOT_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")
_Arguments = ParamSpec("_Arguments")
_target: ContextVar[Callable[[float, float], Axes] | None] = ContextVar("_target", default=None)


def styled(work: Callable[_Arguments, Iterator[bytes]]) -> Callable[_Arguments, Iterator[bytes]]:
    """Use our style and not the user's matplotlibrc. A style is global, so it is given back at every pause."""

    @wraps(work)
    def steps(*arguments: _Arguments.args, **options: _Arguments.kwargs) -> Iterator[bytes]:
        chunks = work(*arguments, **options)
        while True:
            with style.context(["default", _STYLE]), warnings.catch_warnings():
                warnings.filterwarnings("ignore", "Glyph .* missing from|Matplotlib currently does not support")
                chunk = next(chunks, None)
            if chunk is None:
                return
            yield chunk

    return steps


class Page:
    """A `Surface` for figures. Use it in a `styled` generator."""

    most_numbered: float = MAX_NUMBERED

    def __init__(self, width: float, height: float, density: float | None = None) -> None:
        """`density` is the pixels to a unit of what is not drawn as lines. The default is for print."""
        self.width, self.height = width, height
        self._density = density or min(_DPI / INCH, _MAX_SIDE / max(width, height))
        size = (width / INCH, height / INCH)
        self._axes = axes = (_target.get() or whole_figure)(*size)
        self._figure = cast(Figure, axes.figure)
        self._scale = float(np.divide(axes.bbox.size, size).min() / self._figure.dpi)
        axes.set_box_aspect(height / width)
        axes.set_axis_off()
        self._units = Affine2D().scale(1 / width, -1 / height).translate(0, 1) + axes.transAxes

    def faded(self, colour: str) -> str:
        return to_hex(tuple(1 - FADED * (1 - np.array(to_rgba(colour)))))

    def lines(self, lines: Sequence[Points], colour: str, width: float, dashed: bool = False) -> None:
        is_point = [np.ptp(line, axis=0).max() < 0.1 * width for line in lines]
        if paths := [Path(line) for line, point in zip(lines, is_point, strict=True) if not point]:
            pen = {"linestyle": "--"} if dashed else {"capstyle": "round", "joinstyle": "round"}
            self._add(paths, fill=False, edgecolor=colour, linewidth=width / POINT, **pen)
        self.discs([line[0] for line, point in zip(lines, is_point, strict=True) if point], width / 2, colour)

    def discs(self, centres: Sequence[Points], radius: float, fill: str, edge: str = "none", width: float = 0) -> None:
        circles = [Path.circle((x, y), radius) for x, y in centres]
        self._add(circles, facecolor=fill, edgecolor=edge, linewidth=width / POINT)

    def polygon(self, corners: Points, colour: str) -> None:
        self._add([Path(np.vstack([corners, corners[0]]), closed=True)], facecolor=colour, linewidth=0)

    def boxes(self, boxes: Sequence[Sequence[float]], fill: str = "none", edge: str = "none", width: float = 1) -> None:
        paths = [Path(_UNIT_BOX * box[2:] + box[:2], closed=True) for box in boxes]
        self._add(paths, facecolor=fill, edgecolor=edge, linewidth=width / POINT)

    def tint(self, opacity: Floats, colour: str, square: Square, smooth: bool = False) -> None:
        """It is for animations alone."""
        x, y, side = square
        pixels = np.tile(to_rgba(colour), (*opacity.shape, 1))
        pixels[..., 3] = opacity.clip(0, 1)
        box = Bbox(self._units.transform([(x, y + side), (x + side, y)]))  # In the pixels of `frame`.
        image = BboxImage(box, interpolation="bilinear" if smooth else "nearest", zorder=1)
        image.set_data((255 * pixels).astype(np.uint8))
        self._axes.add_artist(image)

    def bitmaps(self, images: Bitmap, corners: Sequence[tuple[float, float]], side: float, colour: str) -> None:
        """Each image's ink in a square, from its top left corner. Lines that shrink to under a pixel are darkened."""
        if not corners:
            return
        places, size = np.rint(np.multiply(corners, self._density)).astype(int), max(round(side * self._density), 1)
        first, extent = places.min(0), np.ptp(places, axis=0) + size
        mosaic = Image.new("L", tuple(extent.tolist()))
        for image, place in zip(images, places - first, strict=True):
            small = Image.fromarray(np.uint8(255) * image).resize((size, size), Image.Resampling.BICUBIC)
            mosaic.paste(small, tuple(place.tolist()))
        gain = np.clip(0.45 * images.shape[-1] / size, 1, 1.9)
        pixels = Image.new("RGBA", mosaic.size, to_hex(colour))
        pixels.putalpha(mosaic.point(lambda level: min(255, round(gain * level))))
        axes = self.axes(*first / self._density, *extent / self._density)
        axes.imshow(np.asarray(pixels), interpolation="none", aspect="auto")
        axes.set_axis_off()

    def text(
        self, x: float, y: float, words: str, size: float, colour: str = TEXT, room: float = 0, **properties: Any
    ) -> None:
        """One line, with its baseline at `y`. With `room`, it is cut to that width."""
        words = " ".join(legal(words).split()) if room else words
        family, weight = properties.pop("family", families_for(words)), properties.pop("weight", None)
        font = FontProperties(family=family, size=size / POINT, weight=weight)
        words = _elided(words, font, room) if room else words
        font.set_size(self._scale * size / POINT)
        self._axes.text(x, y, words, transform=self._units, color=colour, fontproperties=font, zorder=1, **properties)

    def number(self, centre: Points, number: int, size: float) -> None:
        self.text(centre[0], centre[1] + _HALF_DIGIT * size, str(number), size, "white", ha="center", weight="bold")

    def word(self, centre: Points, word: str, size: float, colour: str) -> None:
        rim = [withStroke(linewidth=self._scale * size / 4 / POINT, foreground="white")]
        self.text(
            centre[0], centre[1] + _HALF_DIGIT * size, word, size, colour, ha="center", weight="bold", path_effects=rim
        )

    def captions(self, square: Square, *captions: str) -> None:
        """A line each beneath the square, the first darker than the rest."""
        for row, words in enumerate(captions):
            x, y = square.x + square.side / 2, square.y + square.side + 0.8 * CAPTION + row * LINE
            self.text(x, y, words, CAPTION, MUTED if row else TEXT, room=square.side - 8, ha="center")

    def axes(self, x: float, y: float, width: float, height: float) -> Axes:
        bottom = self.height - y - height
        axes = self._axes.inset_axes((x / self.width, bottom / self.height, width / self.width, height / self.height))
        axes.set_zorder(0)
        axes.tick_params(labelsize=self._scale * _TYPE)
        return axes

    def frame(self) -> Image.Image:
        """One pixel to a unit."""
        pixels, size = FigureCanvasAgg(self._figure).print_to_buffer()  # type: ignore[no-untyped-call]
        return Image.frombytes("RGBA", size, pixels).convert("RGB")

    def overlay(self) -> bytes:
        """A PNG without the paper."""
        file = io.BytesIO()
        options = {"compress_level": 1}
        self._figure.savefig(file, format="png", dpi=INCH * self._density, transparent=True, pil_kwargs=options)
        return file.getvalue()

    def saved(self, suffix: str, about: str) -> bytes:
        if _target.get():
            return b""
        metadata: dict[str, dict[str, Any]] = {
            ".png": {"Software": software(), "Comment": about},
            ".svg": {"Creator": software(), "Source": about, "Date": None},
            ".pdf": {"Creator": software(), "Keywords": about, "CreationDate": None},
        }
        file, dpi = io.BytesIO(), round(INCH * self._density, 6)
        self._figure.savefig(file, format=suffix[1:], dpi=dpi, metadata=metadata[suffix])
        return file.getvalue()

    def _add(self, paths: Sequence[Path], **properties: Any) -> None:
        if paths:
            properties["linewidth"] *= self._scale
            whole = Path.make_compound_path(*paths)
            self._axes.add_artist(PathPatch(whole, transform=self._units, clip_on=False, **properties))


def whole_figure(width: float, height: float) -> Axes:
    return Figure((width, height), dpi=INCH).add_axes((0, 0, 1, 1))


def text_width(words: str, size: float, weight: str = "normal") -> float:
    font = FontProperties(family=families_for(words), size=size / POINT, weight=weight)
    return POINT * text_to_path.get_text_width_height_descent(" ".join(legal(words).split()), font, False)[0]


def legal(text: str) -> str:
    return _NOT_XML.sub(" ", text)


def _elided(words: str, font: FontProperties, room: float) -> str:
    """Cut from the middle, since names often differ only in the number at their end."""
    shown, kept = words, len(words)
    while kept and (width := POINT * text_to_path.get_text_width_height_descent(shown, font, False)[0]) > room:
        kept = min(kept - 1, int(kept * room / width))
        shown = f"{words[: (kept + 1) // 2]}\N{HORIZONTAL ELLIPSIS}{words[len(words) - kept // 2 :]}"
    return shown


def drawn_on(axes_for: Callable[[float, float], Axes], figure: Iterator[bytes]) -> Axes:
    """Draw a figure on the axes that are given for its size in inches, in place of saving it."""
    made: list[Axes] = []

    def noted(width: float, height: float) -> Axes:
        made.append(axes_for(width, height))
        return made[0]

    token = _target.set(noted)
    try:
        deque(figure, maxlen=0)
    finally:
        _target.reset(token)
    return made[0]
