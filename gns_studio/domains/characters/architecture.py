"""The sizes and scales that the torch networks and their compiled copy share."""

from dataclasses import dataclass

import numpy as np

from gns_studio.core.geometry import FRAME, Floats, Singles
from gns_studio.core.render import coarse_ink
from gns_studio.core.spline import Stroke
from gns_studio.domains.characters.moments import FEATURES, PEN_FEATURES

CELLS, FINE, COARSE = 28, 14, 7
"""Along a side of the canvas, and of its two feature maps."""
START_REACH = FRAME.size / FINE / 2
"""The scale, in pixels, of the location network's outputs."""
PEN_AT_REST = np.array([FRAME.centre, FRAME.centre])
"""Stands for the last stroke's end before the first stroke."""
CHUNK = 64
"""Types scored at once. Larger batches are no faster, and their memory would have no bound."""
MIN_VARIANCE = 0.25
"""A floor of 0.5 px: many offsets are exactly axis-aligned, and the density there must stay finite."""
OFFSET_SPREAD = 7.5
"""The scale, in pixels, of the widths of offsets."""
LEAST_REACH = 2.0
"""In pixels. A turning Gaussian is measured in lengths of the last offset, plus this."""
PARAMETERS = 6
"""Outputs per Gaussian: a logit, a mean, and a triangular factor of the covariance."""


@dataclass(frozen=True)
class Architecture:
    """Sizes of the networks. They travel in the weights file, and one that is missing there has its default."""

    channels: int = 32
    summary: int = 96
    hidden: int = 192
    layers: int = 1
    components: int = 20
    dropout: float = 0.1
    turning: int = 0
    """How many of an offset's Gaussians turn and stretch with the offset before."""
    blocks: int = 0
    """Gated residual blocks in the head for offsets. With none, it has two plain layers."""
    style: int | None = None
    """Heads of attention over example characters. None if the prior cannot follow any."""

    def __post_init__(self) -> None:
        if (
            max(self.channels, self.summary, self.hidden, self.components) > 2048
            or max(self.layers, self.blocks, self.style or 0) > 8
        ):
            raise ValueError(f"its networks are too large: {self}")

    @property
    def features(self) -> int:
        """How many of a moment's features they read."""
        return FEATURES if self.turning else PEN_FEATURES


def stroke_ink(stroke: Stroke) -> Floats:
    """One stroke's ink on the 28x28 canvas, which is all that the prior remembers of earlier strokes.

    A canvas is the sum of its strokes' ink, so it depends on neither their order nor their direction.
    """
    return coarse_ink(stroke.curve, FRAME.size, CELLS)


def cell_centres(cells: int) -> Singles:
    """Shape (cells * cells, 2), row by row."""
    return ((np.indices((cells, cells))[::-1].reshape(2, -1).T + 0.5) * FRAME.size / cells - 0.5).astype(
        np.float32, "C"
    )
