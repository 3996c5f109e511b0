"""Make picture files of a known character, with the damage that people's files have."""

import io
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, TypeAlias

import numpy as np
from PIL import ExifTags, Image, ImageDraw
from scipy import ndimage
from scipy.spatial import KDTree

from gns_studio.core.geometry import Drawing, Floats, Points, resample

PEN = 0.035
"""The usual pen's width over the character's longer side, as of a felt pen."""
_CLEAN_SIDE, _CLEAN_EXTENT = 600, 400
_WHITE, _BLACK, PAPER = (255, 255, 255), (0, 0, 0), (244, 240, 230)
_PENS = ((25, 25, 30), (30, 45, 140), (170, 35, 40), (105, 105, 110))
"""Black, blue, red and pencil."""
_RULES = ((165, 195, 230), (170, 170, 170), (60, 60, 70))
"""Light blue, grey and dark."""
_MARGIN_RULE, _DESK = (225, 110, 120), (105, 75, 50)

_Colour: TypeAlias = Sequence[float]
_Shape: TypeAlias = tuple[int, int]
Rng: TypeAlias = np.random.Generator


@dataclass(frozen=True)
class Kind:
    name: str
    label: str
    make: Callable[[Drawing, Rng], bytes]


def placed(drawing: Drawing, centre: Sequence[float], extent: float) -> list[Points]:
    points = np.concatenate(drawing.paths)
    scale = extent / (np.ptp(points, axis=0).max() or 1)
    return [(path - (points.min(0) + points.max(0)) / 2) * scale + centre for path in drawing.paths]


def inked(paths: Sequence[Points], pen: float, shape: _Shape) -> Floats:
    """The share of each pixel that a round pen covers."""
    points = np.concatenate([resample(path, max(pen / 8, 0.2)) for path in paths])
    near = np.zeros(shape, dtype=bool)
    near[tuple(np.clip(points[:, ::-1].round().astype(int), 0, np.subtract(shape, 1)).T)] = True
    rows, columns = np.nonzero(ndimage.maximum_filter(near, 2 * int(pen / 2) + 5))
    cover: np.ndarray = np.zeros(shape, dtype=np.float32)
    cover[rows, columns] = np.clip(pen / 2 + 0.5 - KDTree(points).query(np.column_stack([columns, rows]))[0], 0, 1)
    return cover


def clean(drawing: Drawing) -> Floats:
    """The cover of the reference picture: large, central and without damage."""
    paths = placed(drawing, (_CLEAN_SIDE / 2, _CLEAN_SIDE / 2), _CLEAN_EXTENT)
    return inked(paths, PEN * _CLEAN_EXTENT, (_CLEAN_SIDE, _CLEAN_SIDE))


def encoded(image: Image.Image, file_format: str, **options: Any) -> bytes:
    file = io.BytesIO()
    image.save(file, file_format, **options)
    return file.getvalue()


def painted(cover: Floats, ink: _Colour = _BLACK, paper: _Colour = _WHITE) -> Image.Image:
    return _over(Image.new("RGB", cover.shape[::-1], tuple(map(int, paper))), cover, ink)


def photographed(page: Image.Image, rng: Rng) -> bytes:
    """With uneven light, a shadow's edge near the middle, often the desk, then blur, noise and JPEG."""
    side = max(page.size)
    x, y = _from_centre((page.height, page.width))
    if rng.random() < 0.5:
        tilt = rng.uniform(-0.05, 0.05)
        page = _over(page, np.clip(x + tilt * y - page.width * rng.uniform(0.4, 0.46), 0, 1), _DESK)
    cosine, sine = _direction(rng.uniform(0, 2 * np.pi))
    into_shadow = (x * cosine + y * sine) / side + 0.03 * np.sin((y * cosine - x * sine) * 9 / side)
    softness = float(np.exp(rng.uniform(np.log(0.003), np.log(0.08))))
    shadow = 0.5 + 0.5 * np.tanh((into_shadow - rng.uniform(-0.1, 0.1)) / softness)
    light = rng.uniform(0.75, 0.95) * (1 - rng.uniform(0.3, 0.6) * shadow) * (1 - 0.5 * (x**2 + y**2) / side**2)
    blur = rng.uniform(0.7, 1.5)
    seen = ndimage.gaussian_filter(np.asarray(page) * light[..., None], (blur, blur, 0))
    return encoded(_noisy(seen, rng.uniform(2, 6), rng), "JPEG", quality=int(rng.integers(70, 93)))


def scanned(page: Image.Image, rng: Rng) -> bytes:
    """In grey, with dust, dark edges on two sides, blur and noise."""
    page = page.convert("L")
    draw = ImageDraw.Draw(page)
    for x, y, radius, tone in rng.uniform((0, 0, 0.4, 30), (*page.size, 1.6, 180), (60, 4)):
        draw.ellipse((x - radius, y - radius, x + radius, y + radius), int(tone))
    top, bottom, left, right = rng.uniform(0, 0.02 * page.width, 4)
    draw.polygon([(0, 0), (top, 0), (bottom, page.height), (0, page.height)], 25)
    draw.polygon([(0, 0), (page.width, 0), (page.width, right), (0, left)], 25)
    return encoded(_noisy(ndimage.gaussian_filter(np.asarray(page, np.float32), 0.6), 4, rng), "JPEG", quality=85)


def ruled(shape: _Shape, spacing: float, squared: bool, rng: Rng) -> Image.Image:
    """Paper that is tilted by up to 3 degrees, with light blue, grey or dark lines and a red margin."""
    x, y = _from_centre(shape)
    cosine, sine = _direction(np.radians(rng.uniform(-3, 3)))
    along, across = x * cosine + y * sine, y * cosine - x * sine
    width, colour = max(shape) / 1200 * rng.uniform(1.2, 2.5), _RULES[rng.integers(len(_RULES))]
    page = Image.new("RGB", shape[::-1], PAPER)
    for position in (across, along)[: 1 + squared]:
        distance = np.abs((position + rng.uniform(0, spacing)) % spacing - spacing / 2)
        page = _over(page, np.clip(width / 2 + 0.5 - distance, 0, 1), colour)
    margin = np.abs(along + shape[1] * rng.uniform(0.05, 0.35))
    return _over(page, np.clip(width / 2 + 0.5 - margin, 0, 1), _MARGIN_RULE)


def written(page: Image.Image, cover: Floats, rng: Rng) -> Image.Image:
    """In black, blue, red or pencil, with a pressure that varies."""
    pressure = Image.fromarray(rng.uniform(0.8, 1, (page.height // 40 + 1, page.width // 40 + 1)).astype(np.float32))
    cover = cover * np.asarray(pressure.resize(page.size, Image.Resampling.BILINEAR))
    return _over(page, cover, _PENS[rng.integers(len(_PENS))])


def photo(drawing: Drawing, rng: Rng, shape: _Shape = (900, 1200), rules: str = "") -> bytes:
    """`rules` is "ruled", "squared" or nothing."""
    extent = shape[0] * rng.uniform(0.2, 0.45)
    spacing = extent / rng.uniform(1.5, 5)
    page = ruled(shape, spacing, rules == "squared", rng) if rules else Image.new("RGB", shape[::-1], PAPER)
    paths = placed(drawing, (rng.uniform(0.4, 0.6, 2) * shape[::-1]).tolist(), extent)
    return photographed(written(page, inked(paths, PEN * extent * rng.uniform(0.7, 1.2), shape), rng), rng)


def _on_desk(drawing: Drawing, rng: Rng) -> bytes:
    """A tilted sheet, plain, ruled or squared, with grained wood round it."""
    shape, extent, rules = (900, 1200), rng.uniform(150, 300), rng.integers(3)
    grain = ndimage.gaussian_filter(rng.normal(size=shape), (2, 40))
    wood = (rng.uniform(70, 170) + grain * rng.uniform(5, 22) / grain.std())[..., None] * (1.1, 0.9, 0.7)
    desk = Image.fromarray(wood.clip(0, 255).astype(np.uint8))
    sheet = ruled((700, 800), extent / 3, bool(rules == 2), rng) if rules else Image.new("RGB", (800, 700), PAPER)
    sheet = sheet.convert("RGBA").rotate(rng.uniform(-6, 6), Image.Resampling.BICUBIC, expand=True)
    desk.paste(sheet, (int(rng.uniform(0, 200)), int(rng.uniform(-60, 100))), sheet)
    return photographed(written(desk, inked(placed(drawing, (540, 420), extent), PEN * extent, shape), rng), rng)


def _scan(drawing: Drawing, rng: Rng) -> bytes:
    """A character 2 to 4 cm high in the corner of an A4 page at 150 dpi."""
    extent = rng.uniform(120, 240)
    paths = placed(drawing, (extent / 2 + rng.uniform(45, 120, 2)).tolist(), extent)
    return scanned(written(Image.new("RGB", (1240, 1754), PAPER), inked(paths, PEN * extent, (1754, 1240)), rng), rng)


def _redrawn(extents: tuple[float, float], pens: tuple[float, float]) -> Callable[[Drawing, Rng], bytes]:
    def make(drawing: Drawing, rng: Rng) -> bytes:
        extent = float(np.exp(rng.uniform(*np.log(extents))))
        paths = placed(drawing, (extent * rng.uniform(0.65, 0.85, 2)).tolist(), extent)
        cover = inked(paths, max(extent * rng.uniform(*pens), 1), (int(1.5 * extent), int(1.5 * extent)))
        return encoded(painted(cover).convert("L"), "PNG", compress_level=1)

    return make


def _brush(drawing: Drawing, rng: Rng) -> bytes:
    """The width swells and shrinks along each stroke."""
    image = Image.new("L", (2 * _CLEAN_SIDE, 2 * _CLEAN_SIDE), 255)
    draw = ImageDraw.Draw(image)
    for path in map(resample, placed(drawing, (_CLEAN_SIDE, _CLEAN_SIDE), 2 * _CLEAN_EXTENT)):
        swell = np.sin(np.arange(len(path)) * rng.uniform(3, 6) / _CLEAN_EXTENT + rng.uniform(0, 2 * np.pi))
        for centre, radius in zip(path.tolist(), PEN * _CLEAN_EXTENT * (1.5 + 0.5 * swell), strict=True):
            draw.circle(centre, radius, 0)
    return encoded(image.reduce(2), "PNG", compress_level=1)


def _digit(drawing: Drawing, rng: Rng) -> bytes:
    """As in MNIST: white on black, with the ink in a box of 20 pixels."""
    paths = placed(drawing, rng.uniform(104, 120, 2).tolist(), 146)
    return encoded(painted(inked(paths, 14, (224, 224)), _WHITE, _BLACK).convert("L").reduce(8), "PNG")


def _colour(drawing: Drawing, rng: Rng) -> bytes:
    pairs = (((255, 235, 0), _WHITE), ((230, 40, 40), (30, 145, 30)), ((20, 60, 200), (255, 220, 120)))
    return encoded(painted(clean(drawing), *pairs[rng.integers(len(pairs))]), "JPEG", quality=90)


def _transparent(drawing: Drawing, rng: Rng) -> bytes:
    image = Image.new("RGB", (_CLEAN_SIDE, _CLEAN_SIDE), (_BLACK, _WHITE)[rng.integers(2)])
    image.putalpha(_mask(clean(drawing)))
    return encoded(image, "WEBP", method=0)


def _turned(drawing: Drawing, rng: Rng) -> bytes:
    orientation, angle = ((3, 180), (6, 90), (8, 270))[rng.integers(3)]
    exif = Image.Exif()
    exif[ExifTags.Base.Orientation] = orientation
    return encoded(painted(clean(drawing)).rotate(angle), "JPEG", quality=90, exif=exif)


def _deep(drawing: Drawing, rng: Rng) -> bytes:
    """A 12-bit camera's range and noise."""
    cover = clean(drawing)
    return encoded(Image.fromarray((3800 - 3400 * cover + rng.normal(0, 20, cover.shape)).astype(np.uint16)), "TIFF")


def _from_centre(shape: _Shape) -> tuple[np.ndarray, np.ndarray]:
    y, x = np.indices(shape, dtype=np.float32, sparse=True)
    return x - shape[1] / 2, y - shape[0] / 2


def _direction(angle: float) -> tuple[float, float]:
    return float(np.cos(angle)), float(np.sin(angle))


def _mask(cover: Floats) -> Image.Image:
    return Image.fromarray((255 * cover).round().astype(np.uint8))


def _over(page: Image.Image, cover: Floats, ink: _Colour) -> Image.Image:
    return Image.composite(Image.new("RGB", page.size, tuple(map(int, ink))), page, _mask(cover))


def _noisy(values: Floats, sigma: float, rng: Rng) -> Image.Image:
    noise = float(sigma) * rng.standard_normal(values.shape, dtype=np.float32)
    return Image.fromarray((values + noise).clip(0, 255).astype(np.uint8))


KINDS = (
    Kind("moved", "Clean, a little moved and scaled", _redrawn((380, 420), (PEN, PEN))),
    Kind("size", "60 to 1,500 px across", _redrawn((60, 1500), (PEN, PEN))),
    Kind("thin_pen", "A pen from a hairline to half the usual", _redrawn((200, 800), (0, PEN / 2))),
    Kind("thick_pen", "A pen 1.5 to 3 times the usual", _redrawn((200, 800), (1.5 * PEN, 3 * PEN))),
    Kind("brush", "A brush that varies from 1 to 2 times the usual", _brush),
    Kind("light", "Light on dark, BMP", lambda each, _: encoded(painted(clean(each), PAPER, (30, 50, 40)), "BMP")),
    Kind("colour", "Yellow on white, red on green or blue on buff, JPEG", _colour),
    Kind("transparent", "Black or white on transparent, WebP", _transparent),
    Kind("palette", "A palette of 4, GIF", lambda each, _: encoded(painted(clean(each), _PENS[1]).quantize(4), "GIF")),
    Kind("16_bit", "12 bits in a 16-bit TIFF", _deep),
    Kind("cmyk", "CMYK, JPEG", lambda each, _: encoded(painted(clean(each), _PENS[1]).convert("CMYK"), "JPEG")),
    Kind("exif", "EXIF rotation, JPEG", _turned),
    Kind("digit", "28x28, as in MNIST", _digit),
    Kind("scan", "In the corner of a scanned page", _scan),
    Kind("photo", "A photo with a shadow", photo),
    Kind("ruled", "The same on ruled paper", lambda each, rng: photo(each, rng, rules="ruled")),
    Kind("squared", "The same on squared paper", lambda each, rng: photo(each, rng, rules="squared")),
    Kind("desk", "The same with a wooden desk round the sheet", _on_desk),
)
