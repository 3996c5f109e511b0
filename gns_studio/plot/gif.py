"""Write a GIF as its frames come. `Image.save` would hold them all, and could not pause."""

from collections.abc import Iterable, Iterator

import numpy as np
from PIL import GifImagePlugin, Image, ImageChops
from scipy.spatial import KDTree

_KEEP = 1
"""The disposal method that leaves a frame beneath the next."""
_HALF_PALETTE = 128
_PACK = np.array([1 << 16, 1 << 8, 1], np.int32)


def gif(frames: Iterable[tuple[Image.Image, int]], comment: str) -> Iterator[bytes]:
    """Each frame is RGB, with its milliseconds. Only the box that changed is stored, in colours of its own."""
    previous = None
    for frame, duration in frames:
        if previous is None:
            blank = Image.new("P", frame.size)
            blank.putpalette(b"\xff\xff\xff")
            yield b"".join(GifImagePlugin.getheader(blank, info={"loop": 0, "comment": comment})[0])
        box = (ImageChops.difference(previous, frame).getbbox() or (0, 0, 1, 1)) if previous else (0, 0, *frame.size)
        yield b""
        part, previous = _indexed(frame.crop(box)), frame
        yield b"".join(
            GifImagePlugin.getdata(part, box[:2], duration=duration, disposal=_KEEP, include_color_table=True)
        )
    yield b";"


def _indexed(image: Image.Image) -> Image.Image:
    """Half the palette is the commonest colours, exactly, and half is spread over all of them.

    Pillow's own methods either get small marks wrong, or shift flat areas so that they flicker.
    """
    counts = image.getcolors(image.width * image.height)
    assert counts
    colours = np.array([colour for _, colour in sorted(counts, reverse=True)], np.uint8)
    spread = Image.fromarray(colours[None]).quantize(_HALF_PALETTE, Image.Quantize.MAXCOVERAGE).getpalette()
    palette = np.vstack([colours[:_HALF_PALETTE], np.array(spread, np.uint8).reshape(-1, 3)])
    nearest = np.zeros(1 << 24, np.uint8)
    nearest[colours @ _PACK] = KDTree(palette).query(colours)[1]
    indexed = Image.fromarray(nearest[np.asarray(image) @ _PACK])
    indexed.putpalette(palette.tobytes())
    return indexed
