"""Fit strokes to an image, and measure how tightly the image holds them."""

import math
from collections.abc import Sequence

import numpy as np
from scipy.linalg import block_diag

from gns_studio.core.compiled import kernel
from gns_studio.core.geometry import Bitmap, Floats, Frame, Points
from gns_studio.core.render import blur_taps, log_likelihood_gradient, stack
from gns_studio.core.spline import Stroke
from gns_studio.model.likelihood import BLUR, EPSILON

_STAGES = ((1.0, 0.5, 8), (BLUR, 0.4, 26))
"""Blur (px), first step (px) and steps, from coarse to fine."""
_MOMENTUM, _SCALE_MEMORY = 0.7, 0.95
_STIFFNESS = 5.5
"""The second derivative of the log likelihood as one pixel's length of line moves sideways, in nats per px².

Measured with the renderer, on people's strokes, for shifts of up to a pixel.
"""
_TIP = 3.0
"""The end of a line resists moving along it as this many pixels of line resist moving sideways."""


def refine(strokes: Sequence[Stroke], image: Bitmap, frame: Frame) -> list[Stroke]:
    """Climb the image likelihood with Adam, moving the control points of all strokes together."""
    basis = block_diag(*(stroke.basis for stroke in strokes))
    _, bounds = stack([stroke.curve for stroke in strokes])
    controls, firsts = stack([stroke.controls for stroke in strokes])
    for blur, first_step, steps in _STAGES:
        taps, mean, square = blur_taps(blur), np.zeros_like(controls), np.zeros(len(controls))
        for step in range(1, steps + 1):
            gradient = basis.T @ log_likelihood_gradient(basis @ controls, bounds, image, frame.pen, taps, EPSILON)
            _adam(controls, gradient, mean, square, step, first_step * (1 - (step - 1) / steps))
    return [Stroke(own) for own in np.split(controls, firsts[1:-1])]


@kernel
def _adam(controls: Points, gradient: Points, mean: Points, square: Floats, step: int, size: float) -> None:
    """One step, in place. x and y share a scale, so that a point moves across its line and does not drift along it."""
    mean_seen, square_seen = 1 - _MOMENTUM**step, 1 - _SCALE_MEMORY**step
    for point in range(len(controls)):
        square[point] += (1 - _SCALE_MEMORY) * (gradient[point, 0] ** 2 + gradient[point, 1] ** 2 - square[point])
        scale = math.sqrt(square[point] / square_seen) + 1e-6
        for axis in range(2):
            mean[point, axis] += (1 - _MOMENTUM) * (gradient[point, axis] - mean[point, axis])
            controls[point, axis] += size * mean[point, axis] / mean_seen / scale


def hessian(stroke: Stroke) -> Floats:
    """The Gauss-Newton Hessian of minus the log likelihood, per px², in the stroke's flattened control points.

    The image holds each point of a line across it, and only the ends along it.
    """
    if len(stroke.controls) == 1 or len(stroke.curve) == 1:
        return _STIFFNESS * _TIP * np.eye(stroke.controls.size)
    steps = np.gradient(stroke.curve, axis=0)
    spacing = np.hypot(*steps.T)[:, None] + 1e-9
    along = steps / spacing
    held = np.vstack([np.sqrt(spacing) * along[:, ::-1] * (1, -1), np.sqrt(_TIP) * along[[0, -1]]])
    weights = np.vstack([stroke.basis, stroke.basis[[0, -1]]])
    jacobian = (weights[:, :, None] * held[:, None]).reshape(len(held), -1)
    return _STIFFNESS * jacobian.T @ jacobian
