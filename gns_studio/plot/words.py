"""Numbers as the window and the figures write them."""

import math
from collections.abc import Mapping, Sequence
from itertools import accumulate, groupby, pairwise

from gns_studio.core.parts import Label, labels_of, parts_in
from gns_studio.core.records import Measurement
from gns_studio.core.spline import Stroke
from gns_studio.inference.matching.results import Fit, Ranking
from gns_studio.inference.mcmc.diagnostics import Diagnosis

NO_VALUE = "\N{EN DASH}"
JOINT = {
    "prior": ("Prior", "How likely the model is to invent these parts, in this order, as calibration tempers it"),
    "image": ("Likelihood", "How well they explain the ink"),
    "habit": ("Habit", "How like a person it is to draw or to name this ink in this way, by the learned proposal"),
}
"""The title and the meaning of each term of a log joint."""
_WITHIN = dict.fromkeys(("volume", "strokes", "points", "tie"), "prior") | {"junctions": "habit", "shapes": "choice"}
"""Sessions of format 3 or earlier have more terms. Each is shown within the one that has taken its place."""


def folded(terms: Mapping[str, float]) -> dict[str, float]:
    """Those of a log joint or of an acceptance ratio, by the names that they are shown under."""
    names = (name for name in (*JOINT, "choice") if name in JOINT or name in terms)
    return {name: sum(value for own, value in terms.items() if _WITHIN.get(own, own) == name) for name in names}


def counted(count: int, thing: str) -> str:
    plural = {"class": "classes", "query": "queries"}.get(thing, f"{thing}s")
    return f"{count:,} {thing if count == 1 else plural}"


def strokes_text(count: int) -> str:
    return counted(count, "stroke")


def what_text(strokes: Sequence[Stroke]) -> str:
    """A character's count of strokes, or a doodle's category and count of parts."""
    labels = labels_of(strokes)
    return f"{labels[0].category}, {counted(labels[-1].part + 1, 'part')}" if labels else strokes_text(len(strokes))


def parts_text(strokes: Sequence[Stroke]) -> str:
    """Such as "body, legs x 4, head", in the order drawn."""
    runs = ((name, len(list(own))) for name, own in groupby(each.name for each in parts_in(labels_of(strokes))))
    return ", ".join(name + f" \N{MULTIPLICATION SIGN}{count}" * (count > 1) for name, count in runs)


def difference(before: Sequence[Label], after: Sequence[Label]) -> tuple[str, list[int]]:
    """How a doodle's naming differs from another, and the strokes that it concerns."""
    if before[0].category != after[0].category:
        return f"as {after[0].category}", list(range(len(after)))
    if renamed := [index for index, label in enumerate(after) if label.name != before[index].name]:
        old, new = (dict.fromkeys(labels[index].name for index in renamed) for labels in (before, after))
        return f"{', '.join(new)} for {', '.join(old)}", renamed
    was, now = ([one.part == other.part for one, other in pairwise(labels)] for labels in (before, after))
    changed = [index for index, joined in enumerate(now) if joined != was[index]]
    words = dict.fromkeys(f"{after[index].name} {'joined' if now[index] else 'split'}" for index in changed)
    return ", ".join(words), sorted({*changed, *(index + 1 for index in changed)})


def categories_text(ranking: Ranking) -> str:
    likely = ", ".join(
        f"{each.label} {percent_text(each.probability)}" for each in ranking.matches[:3] if each.probability >= 0.005
    )
    doubt = f" But it is probably unfinished, or of no category that the model knows ({percent_text(ranking.unknown)})."
    return f"{likely[:1].upper()}{likely[1:]}." + doubt * (ranking.unknown > 0.5)


def score_text(fit: Fit) -> str:
    """The model's score, from its parts. Nothing for another score."""
    if fit.alone is None or fit.bending is None or fit.unmatched is None:
        return ""
    score = nats_text(math.log(fit.alone / (fit.bending + fit.unmatched)), digits=2)
    return (
        f"From scratch, the prior needs {fit.alone:.0f} nats for the two. Given each other, they need "
        f"{fit.bending:.0f} to bend and {fit.unmatched:.0f} for unmatched ink. The log of the ratio is {score}."
    )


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
