"""The constants that turn a parse's scores into a weight."""

import math
from collections.abc import Sequence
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

    def terms(self, log_prior: float, log_likelihood: float, log_odds: float, sizes: Sequence[int]) -> dict[str, float]:
        """Those that a parse's weight and a chain's log joint share. `sizes` counts each stroke's control points."""
        return {
            "prior": log_prior / self.prior_temperature,
            "image": self.beta * log_likelihood,
            "strokes": self.per_stroke * len(sizes),
            "points": self.per_point * sum(sizes),
            "junctions": self.junction_weight * log_odds,
        }
