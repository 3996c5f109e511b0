"""The image model: P(image | strokes)."""

from collections.abc import Sequence

from gns_studio.ink.geometry import Bitmap
from gns_studio.ink.render import blur_taps, log_likelihood_and_gradient, stack
from gns_studio.ink.spline import Stroke

# Every parse of every image shares these, or their likelihoods would not compare.
BLUR = 0.5
EPSILON = 0.01


def log_likelihood(strokes: Sequence[Stroke], image: Bitmap) -> float:
    points, bounds = stack([stroke.curve for stroke in strokes])
    return log_likelihood_and_gradient(points, bounds, image, blur_taps(BLUR), EPSILON)[0]
