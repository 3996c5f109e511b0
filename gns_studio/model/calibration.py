"""The constants that turn a parse's scores into a weight."""

import math
from dataclasses import astuple, dataclass


@dataclass(frozen=True)
class Calibration:
    """The defaults give the plain posterior. `gns-studio calibrate` fits the ones in a weights file."""

    beta: float = 1.0
    """The power of the image likelihood. Neighbouring pixels are far from independent, so 1 overcounts them."""
    prior_temperature: float = 1.0
    per_stroke: float = 0.0
    per_point: float = 0.0
    junction_weight: float = 0.0

    def __post_init__(self) -> None:
        if not all(map(math.isfinite, astuple(self))) or self.beta < 0 or self.prior_temperature <= 0:
            raise ValueError(f"its calibration is impossible: {self}")
