"""Numbers as the window and the figures write them."""

from collections.abc import Mapping
from itertools import accumulate

from gns_studio.core.records import Measurement
from gns_studio.inference.mcmc.diagnostics import Diagnosis

NO_VALUE = "\N{EN DASH}"
JOINT = {
    "prior": ("Prior", "How likely the model is to invent these strokes, in this order"),
    "image": ("Ink", "How well they explain the ink"),
    "habit": ("Habit", "How like a person it is to draw this ink in this way, by the learned proposal"),
    "volume": ("Volume", "The room that the control points have to move"),
    "strokes": ("Strokes", "A fitted constant for each stroke"),
    "points": ("Points", "A fitted constant for each control point"),
    "junctions": ("Junctions", "How often people join, lift and retrace like this at such junctions"),
}
"""The title and the meaning of each term of a log joint. The last four are only in sessions of format 3 or earlier."""


def counted(count: int, thing: str) -> str:
    plural = {"class": "classes", "query": "queries"}.get(thing, f"{thing}s")
    return f"{count:,} {thing if count == 1 else plural}"


def strokes_text(count: int) -> str:
    return counted(count, "stroke")


def nats_text(value: float, sign: str = "", digits: int = 1) -> str:
    return f"{value:{sign}z.{digits}f}".replace("-", "\N{MINUS SIGN}")


def adding_up(terms: Mapping[str, float]) -> dict[str, float]:
    """In tenths, whose sum is the true sum rounded. The ink's is rounded first, so it reads alike in every order."""
    names = sorted(terms, key=lambda name: name != "image")
    sums = [0.0, *(round(each, 1) for each in accumulate(terms[name] for name in names))]
    tenths = {name: round(sums[index + 1] - sums[index], 1) for index, name in enumerate(names)}
    return {name: tenths[name] for name in terms}


def change_text(nats: float) -> str:
    return nats_text(nats, "+" * bool(round(nats, 1)))


def digits_of(measurement: Measurement) -> int:
    return 0 if isinstance(measurement.value, int) else 1 if measurement.unit in ("%", "px", "ms", "MB", "/s") else 3


def value_text(measurement: Measurement) -> str:
    return NO_VALUE if measurement.value is None else nats_text(measurement.value, digits=digits_of(measurement))


def interval_text(measurement: Measurement) -> str:
    return " to ".join(nats_text(end, digits=digits_of(measurement)) for end in measurement.interval or ())


def weight_text(weight: float | None) -> str:
    """Of what the chains visited, which the search may have missed."""
    return "not listed" if weight is None else f"weight {percent_text(weight)}"


def mixing_text(diagnosis: Diagnosis, name: str) -> str:
    rhat, ess = diagnosis.rhat[name], diagnosis.ess[name]
    return ("R-hat undefined" if rhat is None else f"R-hat {rhat:.2f}") + ("" if ess is None else f", ESS {ess:,.0f}")


def percent_text(share: float) -> str:
    return "<1%" if 0 < share < 0.005 else ">99%" if 0.995 <= share < 1 else f"{share:.0%}"
