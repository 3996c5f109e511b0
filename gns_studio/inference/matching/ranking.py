"""Rank classes for a query, from one example of each or from several."""

import math
from collections.abc import Generator, Sequence
from dataclasses import replace
from typing import Protocol, runtime_checkable

import numpy as np
from scipy.special import expit, logsumexp, softmax

from gns_studio.core.geometry import Floats
from gns_studio.errors import InputError
from gns_studio.inference.matching.results import Glyph, Match, Ranking
from gns_studio.inference.matching.scores import SCORERS, Pair
from gns_studio.model.matcher import Odds
from gns_studio.model.weights import Model
from gns_studio.settings import MAX_EXAMPLES, Score

EXPLAINED = 20
"""How many of a ranking's best classes keep their fit."""
_AT_ONCE = 20
"""Examples compared between pauses."""


@runtime_checkable
class OwnMatching(Protocol):
    """A prior that compares concepts itself, where characters are bent onto each other."""

    def compared(self, examples: Sequence[Glyph], query: Glyph, score: Score) -> tuple[list[float], Odds]: ...


def check_classes(labels: Sequence[str]) -> None:
    """There is a label for each example."""
    if len(set(labels)) < 2:
        found = f"there is only {labels[0]!r}" if labels else "there are none"
        raise InputError(f"Classifying needs at least two classes, and {found}.")
    if len(labels) > MAX_EXAMPLES:
        raise InputError(f"The classes can have at most {MAX_EXAMPLES:,} examples in all.")


def ranking_in_steps(
    model: Model, examples: Sequence[tuple[str, Glyph | None]], query: Glyph, score: Score
) -> Generator[None, None, Ranking]:
    """Each example comes with its class's label. One without a glyph is left out, and still counts in the indices."""
    labels = {index: label for index, (label, glyph) in enumerate(examples) if glyph}
    pairs, scores = [Pair(glyph, query, model) for _, glyph in examples if glyph], list[float]()
    check_classes(list(labels.values()))
    own, odds = model.prior if isinstance(model.prior, OwnMatching) else None, model.matcher.odds[score.value]
    for first in range(0, len(pairs), _AT_ONCE):
        part = pairs[first : first + _AT_ONCE]  # The refits of copies are let go, or many would fill the memory.
        if own:
            more, odds = own.compared([each.example for each in part], query, score)
        scores += more if own else SCORERS[score.value](list(map(replace, part)) if first else part)
        yield
    found, places = ranked(list(labels.values()), scores, odds), list(labels)
    explained = 0 if own else EXPLAINED
    matches = (
        replace(each, example=places[each.example], fit=pairs[each.example].shown(score) if n < explained else None)
        for n, each in enumerate(found.matches)
    )
    return replace(found, matches=tuple(matches))


def ranked(labels: Sequence[str], scores: Sequence[float] | Floats, odds: Odds) -> Ranking:
    """From the label and the score of each example."""
    members: dict[str, list[int]] = {}
    for index, label in enumerate(labels):
        members.setdefault(label, []).append(index)
    each = np.array(scores)
    pooled = np.array([_log_mean_exp(odds.scale * each[own]) / odds.scale for own in members.values()])
    log_odds = odds.scale * pooled + odds.offset
    best = (own[int(each[own].argmax())] for own in members.values())
    matches = map(Match, members, pooled.tolist(), softmax(log_odds).tolist(), best)
    return Ranking(tuple(sorted(matches, key=lambda match: -match.score)), float(expit(-_log_mean_exp(log_odds))))


def _log_mean_exp(values: np.ndarray) -> float:
    return float(logsumexp(values)) - math.log(len(values))
