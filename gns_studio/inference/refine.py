"""Fit strokes to an image, and measure how tightly the image holds them."""

from collections.abc import Sequence

import numpy as np
from scipy.sparse import block_diag

from gns_studio.ink.geometry import Bitmap, Floats
from gns_studio.ink.render import blur_taps, log_likelihood_and_gradient, render_points, stack
from gns_studio.ink.spline import Stroke
from gns_studio.model.image import BLUR, EPSILON

_STAGES = ((1.0, 0.5, 12), (BLUR, 0.5, 36))
"""Blur (px), first step (px) and steps, from coarse to fine."""
_MOMENTUM, _SCALE_MEMORY = 0.7, 0.95
_NUDGE = 0.25
"""The finite difference for the renderer's Jacobian, in pixels."""


def refine(strokes: Sequence[Stroke], image: Bitmap) -> list[Stroke]:
    """Climb the image likelihood with Adam, moving the control points of all strokes together."""
    basis = block_diag([stroke.basis for stroke in strokes], format="csr")
    transposed = basis.T
    _, bounds = stack([stroke.curve for stroke in strokes])
    controls, firsts = stack([stroke.controls for stroke in strokes])
    for blur, first_step, steps in _STAGES:
        taps, mean, square = blur_taps(blur), np.zeros_like(controls), np.zeros((len(controls), 1))
        for step in range(1, steps + 1):
            gradient = transposed @ log_likelihood_and_gradient(basis @ controls, bounds, image, taps, EPSILON)[1]
            mean += (1 - _MOMENTUM) * (gradient - mean)
            # One scale for x and y, so that a point moves across its line and does not drift along it.
            square += (1 - _SCALE_MEMORY) * ((gradient**2).sum(1, keepdims=True) - square)
            direction = mean / (1 - _MOMENTUM**step) / (np.sqrt(square / (1 - _SCALE_MEMORY**step)) + 1e-6)
            controls += first_step * (1 - (step - 1) / steps) * direction
    return [Stroke(own) for own in np.split(controls, firsts[1:-1])]


def curvatures(stroke: Stroke) -> Floats:
    """Eigenvalues, per px², of the Gauss-Newton Hessian of the log likelihood in this stroke's control points.

    The stroke is rendered alone, so that the cost grows only in step with the number of strokes.
    """
    points, bounds = stack([stroke.curve])
    taps = blur_taps(BLUR)
    shade = render_points(points, bounds, taps)
    inked = shade > 0
    nudges = [weights[:, None] * axis * _NUDGE for weights in stroke.basis.T for axis in np.eye(2)]
    moved = np.array([render_points(points + nudge, bounds, taps)[inked] for nudge in nudges])
    chance = EPSILON + (1 - 2 * EPSILON) * shade[inked]
    jacobian = (1 - 2 * EPSILON) * (moved - shade[inked]) / _NUDGE / np.sqrt(chance * (1 - chance))
    return np.linalg.eigvalsh(jacobian @ jacobian.T).clip(min=0)
