"""Whether the pictures that people really have give the same strokes as clean ones, and pages the right boxes."""

import time
import zlib
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path

import numpy as np
from scipy import ndimage

from benchmarks.picture_kinds import KINDS, Kind, Rng, clean, encoded, painted, photo
from benchmarks.picture_pages import Page, page_of
from gns_studio.api.experiments.statistics import percentile, rate
from gns_studio.api.parsing import parse
from gns_studio.core.framing import Box, frame_drawing
from gns_studio.core.geometry import Bitmap, Drawing, resample
from gns_studio.core.records import Measurement, Progress, Record
from gns_studio.core.render import bitmap
from gns_studio.domains.characters.omniglot import Item, Omniglot, held_out, subset
from gns_studio.errors import InputError, OptionError
from gns_studio.inference.agreement import Outline
from gns_studio.io.pictures.decoding import decode_image
from gns_studio.io.pictures.framing import frame_picture
from gns_studio.io.pictures.pages import find_characters
from gns_studio.model.weights import Model

_NUDGE = 0.1
"""In pixels of the model's frame."""
_SLACK = 2
"""The pixels by which a box may cut into a character's blurred edge."""
_PHOTO = (3000, 4000)


def run(
    model: Model, data: Path, n: int, kind: Sequence[str], pages: int, photos: int, validation: bool, seed: int
) -> Iterator[Record]:
    if unknown := set(kind) - {each.name for each in KINDS}:
        raise OptionError(f"There is no kind {min(unknown)}. Choose from {', '.join(each.name for each in KINDS)}.")
    omniglot, items = held_out(data, model, validation)
    items, kinds = subset(items, len(items), seed), [each for each in KINDS if each.name in kind or not kind]
    if n:
        yield from evaluate_pictures(model, list(map(omniglot.drawing, items[:n])), kinds, seed)
    if pages:
        yield from evaluate_pages(omniglot, items, pages, seed)
    if photos:
        yield from time_photos(list(map(omniglot.drawing, items[:photos])), seed)


def evaluate_pictures(
    model: Model, drawings: Sequence[Drawing], kinds: Sequence[Kind], seed: int
) -> Iterator[Progress | Measurement]:
    """Compare each kind of picture of each drawing with a clean picture of it. A refusal counts as a miss."""
    ranks = defaultdict(list)
    for index, drawing in enumerate(drawings):
        rank_of = _Comparison(model, seed)
        reference = _seen(encoded(painted(clean(drawing)), "BMP"))
        framed = frame_drawing(drawing)
        paths = drawing.transformed(framed.to_source.inverse()).paths
        ranks["nudged"].append(rank_of(framed.image, bitmap([resample(path) + _NUDGE for path in paths])))
        ranks["clean"].append(rank_of(framed.image, reference))
        for kind in kinds:
            ranks[kind.name].append(rank_of(reference, _seen(kind.make(drawing, _stream(seed, kind.name, index)))))
        yield Progress("Pictures", (index + 1) / len(drawings))

    yield Measurement("characters", "Characters", len(drawings))
    labels = {
        "nudged": f"Control: the pen's paths, and the same moved by {_NUDGE} px",
        "clean": "Control: the pen's paths, and the clean picture",
        **{kind.name: kind.label for kind in kinds},
    }
    for name, label in labels.items():
        yield rate(f"same_strokes_{name}", label, [rank == 0 for rank in ranks[name]])
        yield rate(
            f"offered_{name}", "  The same strokes in one of the five", [rank is not None for rank in ranks[name]]
        )


def evaluate_pages(data: Omniglot, items: Sequence[Item], count: int, seed: int) -> Iterator[Progress | Measurement]:
    """`count` pages of 2 to 24 characters of one alphabet, and as many lone characters of several pieces."""
    noticed, ordered, right = [], [], []
    for index in range(count):
        rng = _stream(seed, "page", index)
        alphabet = items[int(rng.integers(len(items)))].alphabet
        choice = [item for item in items if item.alphabet == alphabet]
        columns, rows = rng.integers((2, 1), (7, 5)).tolist()
        page = page_of(
            [data.image(choice[each]) for each in rng.integers(len(choice), size=columns * rows)], columns, rng
        )
        boxes = _boxes(page)
        places = [_place(character, page, boxes) for character in page.characters]
        noticed.append(len(boxes) != 1)
        ordered.append(places == list(range(len(boxes))))
        right += [place is not None for place in places]
        yield Progress("Pages", (index + 1) / count / 2)

    whole: list[bool] = []
    for image in (image for image in map(data.image, items) if ndimage.label(image, np.ones((3, 3)))[1] > 1):
        if len(whole) == count:
            break
        page = page_of([image], 1, _stream(seed, "pieces", len(whole)))
        boxes = _boxes(page)
        whole.append(len(boxes) == 1 and _place(page.characters[0], page, boxes) == 0)
        yield Progress("Pages", (count + len(whole)) / count / 2)

    yield rate("pages_noticed", f"Pages not taken for one character ({count})", noticed)
    yield rate("pages_characters", f"Their characters that get a box alone, with every dot ({len(right)})", right)
    yield rate("pages_right", "Pages with every box right, and in reading order", ordered)
    yield rate("pieces_whole", f"Lone characters of several pieces that are kept whole ({len(whole)})", whole)


def time_photos(drawings: Sequence[Drawing], seed: int) -> Iterator[Progress | Measurement]:
    """From a 12-megapixel JPEG's bytes to the model's frame, on plain, ruled and squared paper in turn."""
    seconds, busy, framed = [], [], []
    for index, drawing in enumerate(drawings):
        frame_drawing(drawing)  # The renderer's first call loads its compiled code.
        file = photo(drawing, _stream(seed, "large", index), _PHOTO, ("", "ruled", "squared")[index % 3])
        start, used = time.perf_counter(), time.process_time()
        framed.append(_seen(file) is not None)
        seconds.append(time.perf_counter() - start)
        busy.append(time.process_time() - used)
        yield Progress("Photos", (index + 1) / len(drawings))
    yield Measurement("photos_framed", f"12-megapixel photos framed, of {len(drawings)}", sum(framed))
    yield percentile("photo_seconds_median", "A 12-megapixel photo to the model's frame, median", seconds, 50, "s")
    yield percentile("photo_seconds_most", "The same, slowest", seconds, 100, "s")
    yield percentile("photo_processor_seconds_most", "The same, most processor time", busy, 100, "s")


class _Comparison:
    """The rank, among the second image's parses, of the strokes of the first's best. Each image is parsed once."""

    def __init__(self, model: Model, seed: int) -> None:
        self._model, self._seed = model, seed
        self._known: dict[bytes, list[Outline]] = {}

    def __call__(self, first: Bitmap | None, second: Bitmap | None) -> int | None:
        if first is None or second is None:
            return None
        with suppress(InputError):
            same = map(self._outlines(first)[0].same_strokes, self._outlines(second))
            return next((rank for rank, is_same in enumerate(same) if is_same), None)
        return None

    def _outlines(self, image: Bitmap) -> list[Outline]:
        if image.tobytes() not in self._known:
            parses = parse(image, seed=self._seed, model=self._model).result.parses
            self._known[image.tobytes()] = [each.outline for each in parses]
        return self._known[image.tobytes()]


def _stream(seed: int, name: str, index: int) -> Rng:
    """A picture does not depend on which others are made."""
    return np.random.default_rng([seed, zlib.crc32(name.encode()), index])


def _seen(file: bytes) -> Bitmap | None:
    with suppress(InputError):
        return frame_picture(decode_image(file)).image
    return None


def _boxes(page: Page) -> list[Box]:
    with suppress(InputError):
        return find_characters(decode_image(page.file))
    return []


def _place(character: Box, page: Page, boxes: Sequence[Box]) -> int | None:
    """Which box holds all of the character, and overlaps no other."""
    for index, box in enumerate(boxes):
        holds = (np.subtract(character, box) * (1, 1, -1, -1) >= -_SLACK).all()
        if holds and not any(_overlap(box, other) for other in page.characters if other != character):
            return index
    return None


def _overlap(first: Box, second: Box) -> bool:
    return bool((np.minimum(first[2:], second[2:]) > np.maximum(first[:2], second[:2])).all())
