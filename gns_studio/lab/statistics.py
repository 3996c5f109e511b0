"""Summaries that experiments share. Each has no value where there is nothing to summarise."""

from collections.abc import Iterator, Sequence

import numpy as np
from scipy.stats import binomtest

from gns_studio.lab.records import Measurement


def rate(measure: str, label: str, hits: Sequence[bool]) -> Measurement:
    if not hits:
        return Measurement(measure, label, None)
    low, high = binomtest(sum(hits), len(hits)).proportion_ci(method="wilson")
    return Measurement(measure, label, 100 * sum(hits) / len(hits), "%", (100 * low, 100 * high))


def median(measure: str, label: str, values: Sequence[float], unit: str = "") -> Measurement:
    return percentile(measure, label, values, 50, unit)


def percentile(measure: str, label: str, values: Sequence[float], rank: float, unit: str = "") -> Measurement:
    return Measurement(measure, label, float(np.percentile(values, rank)) if values else None, unit)


def failures(messages: Sequence[str]) -> Iterator[Measurement]:
    """A line only if there are any. A fault of ours counts against the model, and must not pass unseen."""
    if messages:
        yield Measurement("failed", f"Failed, and counted as wrong. The first: {messages[0]}", len(messages))
