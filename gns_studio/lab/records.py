"""What experiments and fits yield."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Progress:
    stage: str
    share: float
    """From 0 to 1."""


@dataclass(frozen=True)
class Measurement:
    measure: str
    """A name for programs, which stays the same from release to release."""
    label: str
    value: float | None
    """None where it could not be measured; the label then says why."""
    unit: str = ""
    interval: tuple[float, float] | None = None
    """A 95% confidence interval."""
