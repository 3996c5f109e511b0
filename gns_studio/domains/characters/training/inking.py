"""The same drawing in other ink, so that the proposal learns how people draw and not how one image was thinned."""

import numpy as np
from scipy import ndimage

from gns_studio.core.drawing import Drawing
from gns_studio.core.framing import placed
from gns_studio.core.geometry import FRAME, Bitmap, Points, resample
from gns_studio.core.render import bitmap
from gns_studio.domains.characters.training.objectives import random_warp

_SCALES = (0.8, 1.25)
_ROUND_PEN, _RADII = 0.3, (1.2, 3.8)
"""The share of drawings that get a round pen in place of the model's, whose radius is about 2.3 px."""
_JITTER = 0.6
"""How far each stroke moves against the others, in pixels."""
_MARGIN = 12
"""Room for a warped image to grow."""
_DISC = np.argwhere(np.ones((9, 9))) - 4


def inked_again(drawing: Drawing, rng: np.random.Generator) -> tuple[Bitmap, Drawing]:
    """Warped, at another size, and at times with another pen."""
    scale, shift = rng.uniform(*_SCALES), rng.uniform(-0.5, 0.5, 2)
    paths = [
        resample((path - FRAME.centre) * scale + FRAME.centre + shift + rng.normal(0, _JITTER, 2))
        for path in placed(random_warp(1.5, rng)(drawing)).paths
    ]
    image = _round_pen(np.concatenate(paths), rng.uniform(*_RADII)) if rng.random() < _ROUND_PEN else bitmap(paths)
    return image, Drawing(paths)


def warped(image: Bitmap, drawing: Drawing, rng: np.random.Generator) -> tuple[Bitmap, Drawing]:
    """Both together. The image keeps the marks that its own pen left where it turned or lifted."""
    linear = rng.uniform(*_SCALES) ** 0.5 * (np.eye(2) + rng.normal(0, 0.07, (2, 2)))
    shift = FRAME.centre + _MARGIN + rng.uniform(-0.5, 0.5, 2) - linear @ (FRAME.centre, FRAME.centre)
    back = np.linalg.inv(linear)
    shade = ndimage.affine_transform(
        image.T.astype(np.float32), back, -back @ shift, (FRAME.size + 2 * _MARGIN,) * 2, order=1
    )
    return shade.T > 0.5, Drawing([path @ linear.T + shift for path in drawing.paths])


def some_strokes(drawing: Drawing, rng: np.random.Generator) -> Drawing:
    """Most of its strokes make a character too, and one that has not been learned by heart."""
    count = len(drawing.paths)
    kept = rng.choice(count, max(count - 1 - rng.binomial(count - 1, 0.15), min(count, 2)), replace=False)
    return Drawing([drawing.paths[index] for index in sorted(kept)])


def _round_pen(points: Points, radius: float) -> Bitmap:
    near = points.round().astype(int)[:, None] + _DISC
    inked = near[np.linalg.norm(near - points[:, None], axis=-1) < radius].clip(0, FRAME.size - 1)
    image = np.zeros((FRAME.size, FRAME.size), bool)
    image[inked[:, 1], inked[:, 0]] = True
    return image
