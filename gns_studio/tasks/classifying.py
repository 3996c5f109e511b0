"""Classify a character from one example of each class, or from several."""

import math
from collections.abc import Generator, Mapping, Sequence
from dataclasses import replace

import numpy as np
from scipy.special import expit, logsumexp, softmax

from gns_studio.errors import InputError
from gns_studio.inference.matching.results import Glyph, Match, Ranking
from gns_studio.inference.matching.scores import SCORERS, Pair
from gns_studio.inference.search import finish
from gns_studio.ink.geometry import Floats
from gns_studio.model.matcher import Odds
from gns_studio.model.weights import Model, model_or_shipped
from gns_studio.tasks.parsing import Source, best_glyph, framed
from gns_studio.tasks.settings import MAX_EXAMPLES, MAX_SEED, Score, check_range

EXPLAINED = 20
"""How many of a ranking's best classes keep their fit."""
_AT_ONCE = 20
"""Examples compared between pauses."""


def classify(
    query: Source,
    classes: Mapping[str, Source | list[Source]],
    *,
    score: str = Score.LEARNED.value,
    seed: int = 0,
    model: Model | None = None,
) -> Ranking:
    """Rank `classes`, each a name with an example or a list of them. Characters are given as for `parse`."""
    if score not in list(SCORERS):
        raise InputError(f"The score must be one of {', '.join(SCORERS)}, not {score!r}.")
    if not isinstance(classes, Mapping):
        raise InputError("Give the classes as a dict from each name to its example, or to a list of examples.")
    check_range("The seed", seed, 0, MAX_SEED)
    listed = {label: each if isinstance(each, list | tuple) else [each] for label, each in classes.items()}
    if empty := [label for label, sources in listed.items() if not sources]:
        raise InputError(f"The class {empty[0]!r} has no examples.")
    check_classes([label for label, sources in listed.items() for _ in sources])
    loaded = model_or_shipped(model)

    def glyph(source: Source, whose: str) -> Glyph:
        try:
            return best_glyph(loaded, framed(source).image, seed)
        except InputError as error:
            raise InputError(f"{whose}: {error}") from error

    examples = [(label, glyph(each, f"Class {label!r}")) for label, sources in listed.items() for each in sources]
    return finish(ranking_in_steps(loaded, examples, glyph(query, "The query"), Score(score), explained=0))


def check_classes(labels: Sequence[str]) -> None:
    """There is a label for each example."""
    if len(set(labels)) < 2:
        found = f"there is only {labels[0]!r}" if labels else "there are none"
        raise InputError(f"Classifying needs at least two classes, and {found}.")
    if len(labels) > MAX_EXAMPLES:
        raise InputError(f"The classes can have at most {MAX_EXAMPLES:,} examples in all.")


def ranking_in_steps(
    model: Model, examples: Sequence[tuple[str, Glyph]], query: Glyph, score: Score, explained: int = EXPLAINED
) -> Generator[None, None, Ranking]:
    """Each example comes with its class's label."""
    check_classes([label for label, _ in examples])
    scores: list[float] = []
    for first in range(0, len(examples), _AT_ONCE):
        pairs = [Pair(glyph, query, model.matcher) for _, glyph in examples[first : first + _AT_ONCE]]
        scores += SCORERS[score.value](pairs)
        yield
    found = ranked([label for label, _ in examples], scores, model.matcher.odds[score.value])
    shown = [
        replace(match, fit=Pair(examples[match.example][1], query, model.matcher).forward.shown())
        for match in found.matches[:explained]
    ]
    return replace(found, matches=(*shown, *found.matches[explained:]))


def ranked(labels: Sequence[str], scores: Sequence[float] | Floats, odds: Odds) -> Ranking:
    """From the label and the score of each example."""
    members: dict[str, list[int]] = {}
    for index, label in enumerate(labels):
        members.setdefault(label, []).append(index)
    each = np.array(scores)
    pooled = np.array([_log_mean_exp(odds.scale * each[own]) / odds.scale for own in members.values()])
    log_odds = odds.scale * pooled + odds.offset
    matches = [
        Match(label, score, probability, own[int(each[own].argmax())])
        for (label, own), score, probability in zip(
            members.items(), pooled.tolist(), softmax(log_odds).tolist(), strict=True
        )
    ]
    return Ranking(tuple(sorted(matches, key=lambda match: -match.score)), float(expit(-_log_mean_exp(log_odds))))


def _log_mean_exp(values: np.ndarray) -> float:
    return float(logsumexp(values)) - math.log(len(values))
