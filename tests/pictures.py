"""Pictures that several tests of reading use."""

import numpy as np
from PIL import Image, ImageDraw
from scipy.ndimage import binary_dilation

from benchmarks.picture_kinds import inked
from gns_studio.core.framing import frame_drawing
from gns_studio.core.geometry import Drawing


def nearly_same(first, second, pixels=2):
    wider = [binary_dilation(image, iterations=pixels) for image in (first, second)]
    return (first <= wider[1]).all() and (second <= wider[0]).all()


def shows(framed, paths):
    return nearly_same(framed.image, frame_drawing(Drawing(paths)).image)


def boxed(paths, margin=50, wall=3, pen=8, angle=0, shift=0):
    """A character in a printed box of 300 pixels, or `shift` pixels to the right of its middle."""
    box = Image.new("L", (300 + 2 * margin,) * 2, 255)
    ImageDraw.Draw(box).rectangle((margin, margin, margin + 299, margin + 299), outline=0, width=wall)
    box = box.rotate(angle, Image.Resampling.BICUBIC, fillcolor=255)
    return np.minimum(box, drawn(moved(paths, margin - 6 + shift, margin - 6, 3), box.size, pen))


def drawn(paths, shape, pen=4):
    """Black on white."""
    return (255 * (1 - inked(paths, pen, shape))).astype(np.uint8)


def moved(paths, x, y=0, scale=1):
    return [scale * path + (x, y) for path in paths]
