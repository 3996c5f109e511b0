"""The image model: P(image | strokes)."""

from collections.abc import Sequence

from gns_studio.core.geometry import Bitmap, Frame
from gns_studio.core.render import blur_taps, image_log_likelihood, stack
from gns_studio.core.spline import Stroke

# Every parse of every image shares these, or their likelihoods would not compare.
BLUR = 0.5
EPSILON = 0.01
TAPS = blur_taps(BLUR)


def log_likelihood(strokes: Sequence[Stroke], image: Bitmap, frame: Frame) -> float:
    points, bounds = stack([stroke.curve for stroke in strokes])
    return image_log_likelihood(points, bounds, image, frame.pen, TAPS, EPSILON)
