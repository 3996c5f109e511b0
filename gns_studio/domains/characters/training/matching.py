"""Fit classification: the refit and the judge on training alphabets, then costs and odds on validation ones."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import asdict, replace
from functools import cache
from itertools import chain
from pathlib import Path
from typing import TypeAlias

import numpy as np
import torch
from scipy.optimize import minimize, minimize_scalar
from scipy.special import log_softmax, logsumexp

from gns_studio.core.geometry import Floats
from gns_studio.core.records import Measurement, Progress, Work, staged, tracked
from gns_studio.core.spline import Stroke
from gns_studio.domains.characters.episodes import Episode, random_episodes
from gns_studio.domains.characters.omniglot import Item, Omniglot, validation_alphabets
from gns_studio.domains.models import load_model
from gns_studio.errors import InputError
from gns_studio.inference.matching.evidence import Described, describe, gathered
from gns_studio.inference.matching.refit import Refit
from gns_studio.inference.matching.scores import LEAST_NATS, SCORERS, Pair
from gns_studio.inference.matching.shape import Shape
from gns_studio.inference.parsing import best_glyph
from gns_studio.model.judge import Evidence, Judge
from gns_studio.model.matcher import Annealing, Costs, Matcher, Odds
from gns_studio.model.tensor_file import Tensors, from_torch
from gns_studio.model.tokens import TokenScales
from gns_studio.model.training.trainer import TrainingSettings, descend
from gns_studio.model.weights import Model, save_model

_Trial: TypeAlias = tuple[Shape, list[Shape]]
"""A query; and the right example, the wrong ones that are most like it, and one other."""

_START = TokenScales(linear=0.1, warp=6.0, noise=4.8)
_TUNED = ("linear", "warp", "warp_reach", "stroke_shift", "stroke_warp", "noise", *vars(Annealing()))
_STEP, _WORTH, _MOST_STEPS = 1.35, 0.002, 4
"""A scale is multiplied or divided by the first, for as long as that lowers the loss by the second."""
_RIVALS, _SCREENING_ROUNDS = 4, 6
_DISTORTION = 0.15
_SETTINGS = TrainingSettings(epochs=7, batch=16, learning_rate=0.005, weight_decay=0.05, max_gradient=1.0)
_UNKNOWN_WEIGHT = 0.3
"""In the judge's loss, of seeing that the right class is absent."""
_MOST_SHIFT = 3.0
_SHARPNESS = 6.0
"""About what the model's score is multiplied by, to give log odds."""
_SHARE = 12
"""Scales and odds each get one episode for so many of the judge's."""


def fit_matching(weights: Path, data: Path, episodes: int, seed: int) -> Iterator[Progress | Measurement]:
    model, omniglot, rng = (
        load_model(weights).require("characters"),
        Omniglot(data, "background"),
        np.random.default_rng(seed),
    )
    held_out, few = validation_alphabets(model), math.ceil(episodes / _SHARE)
    drawn = random_episodes([item for item in omniglot.items() if item.alphabet not in held_out], episodes, rng)
    checked = random_episodes([item for item in omniglot.items() if item.alphabet in held_out], few, rng)
    strokes = cache(lambda item: best_glyph(model, omniglot.image(item), seed).strokes)

    def trials(episode: Episode[Item], matcher: Matcher) -> list[_Trial]:
        # One distortion for the whole episode makes an alphabet that the judge has not seen.
        linear = np.eye(2) + rng.normal(0, _DISTORTION, (2, 2))
        try:
            shapes = [[Shape.of([Stroke(s.controls @ linear) for s in strokes(i)]) for i in part] for part in episode]
        except InputError:
            return []
        return list(_trials(Episode(*shapes), matcher, rng))

    first = yield from tracked("Parsing", (trials(episode, Matcher(_START)) for episode in drawn[:few]), few)
    matcher = yield from fit_scales(list(chain(*first)), Matcher(_START))
    refits = ([_described(trial, matcher) for trial in trials(episode, matcher)] for episode in drawn)
    described = list(chain(*(yield from tracked("Refitting", refits, episodes))))
    matcher = replace(matcher, judge=(yield from fit_judge(described, rng)))
    matcher, scores = yield from calibrated(replace(model, matcher=matcher), omniglot, checked, seed)

    latest = load_model(weights)
    save_model(replace(latest, matcher=matcher, history=latest.history | {"matching_episodes": episodes}), weights)
    for name, value in (asdict(matcher.scales) | asdict(matcher.annealing) | matcher.costs._asdict()).items():
        yield Measurement(name, name.replace("_", " ").capitalize(), value)
    for name, own in scores.items():
        wrong = own.argmax(2) != np.arange(own.shape[1])
        yield Measurement(f"validation_error_{name}", f"Validation error, {name}", 100 * wrong.mean(), "%")


def fit_scales(trials: Sequence[_Trial], matcher: Matcher) -> Work[Matcher]:
    """One pass of coordinate search on the misfit's cross-entropy. Easy trials say little, and are left out."""

    def misfits(chosen: Sequence[_Trial], matcher: Matcher) -> Floats:
        return np.log([[_misfit(each, query, matcher) for each in examples[:-1]] for query, examples in chosen])

    def loss(matcher: Matcher) -> float:
        logs = misfits(hard, matcher)
        return minimize_scalar(lambda scale: -log_softmax(-scale * logs, 1)[:, 0].mean(), bounds=(0, 50)).fun

    logs = misfits(trials, matcher)
    margins = logs[:, 1:].min(1, initial=math.inf) - logs[:, 0]
    hard = [trials[index] for index in margins.argsort()[: math.ceil(0.4 * len(trials))]]
    best = loss(matcher)
    for index, name in enumerate(_TUNED):
        before = matcher
        for factor in (_STEP, 1 / _STEP):
            for _ in range(_MOST_STEPS):
                if (value := loss(tried := _scaled(matcher, name, factor))) > best - _WORTH:
                    break
                matcher, best = tried, value
            if matcher is not before:
                break
        yield Progress("Fitting the scales", (index + 1) / len(_TUNED))
    return matcher


def fit_judge(trials: list[list[Described]], rng: np.random.Generator) -> Work[Tensors]:
    """It learns to pick the right example, and to pick none when that is taken away. The list is used up."""
    rng.shuffle(trials)
    batches: list[tuple[Evidence, int]] = []
    while trials:
        batch = [trials.pop() for _ in range(min(_SETTINGS.batch, len(trials)))]
        batches.append((gathered([refit for trial in batch for refit in trial]), len(batch)))
    with torch.random.fork_rng(devices=[]):
        torch.manual_seed(int(rng.integers(2**31)))
        judge = Judge()

    def log_probs(evidence: Evidence, count: int) -> torch.Tensor:
        scores = judge(evidence).view(count, -1)
        with_none = torch.nn.functional.pad(scores, (0, 1))
        unknown = with_none.log_softmax(1)[:, 0] + with_none[:, 1:].log_softmax(1)[:, -1]
        return scores.log_softmax(1)[:, 0] + _UNKNOWN_WEIGHT * unknown

    order = np.concatenate([rng.permutation(len(batches)) for _ in range(_SETTINGS.epochs)])
    yield from staged(
        "Training the judge", descend(judge, _SETTINGS, len(order), (log_probs(*batches[n]) for n in order))
    )
    return from_torch(judge.state_dict())


def fit_costs(terms: Floats) -> Costs:
    """`terms` is indexed [episode, query, class], and then has `Pair.alone` and the departures.

    The costs make the right class likeliest. Their common factor then gives even odds at a score of 0.
    """
    right = np.eye(terms.shape[1], dtype=bool)

    def loss(logs: Floats) -> float:
        scores = _model_scores(terms, np.exp(logs[1:]).tolist())
        wrong = -log_softmax(math.exp(logs[0]) * scores, 2)[:, right].sum()
        return float(wrong + ((logs - start) ** 2).sum() / 2) / len(terms)

    start = np.log([_SHARPNESS, *Costs()])
    costs = np.exp(minimize(loss, start).x[1:])
    odds = fit_odds(_model_scores(terms, costs.tolist()))
    return Costs(*(costs * math.exp(np.clip(-odds.offset / odds.scale, -_MOST_SHIFT, _MOST_SHIFT))).tolist())


def fit_odds(scores: Floats) -> Odds:
    """`scores` is indexed [episode, query, class], with the right classes on the diagonal.

    The scale makes the right class likeliest. The offset then best tells a trial from the same one without that class.
    """
    ways, spread = scores.shape[1], scores.std() or 1.0
    right = np.eye(ways, dtype=bool)
    fitted = minimize_scalar(lambda scale: -log_softmax(scale / spread * scores, 2)[:, right].mean(), bounds=(0.01, 99))
    scale = fitted.x / spread
    present = logsumexp(scale * scores, 2) - math.log(ways)
    absent = logsumexp(scale * scores, 2, b=~right) - math.log(ways - 1)

    def loss(offset: Floats) -> float:
        return np.logaddexp(0, -present - offset).mean() + np.logaddexp(0, absent + offset).mean()

    return Odds(float(scale), float(minimize(loss, -np.median([present, absent])).x[0]))


def _trials(episode: Episode[Shape], matcher: Matcher, rng: np.random.Generator) -> Iterator[_Trial]:
    for index, query in enumerate(episode.queries):
        wrong = [*episode.examples[:index], *episode.examples[index + 1 :]]
        wrong.sort(key=lambda example: Refit.of(example, query, matcher, _SCREENING_ROUNDS).misfit)
        other = wrong[rng.integers(min(_RIVALS, len(wrong) - 1), len(wrong))]
        yield query, [episode.examples[index], *wrong[:_RIVALS], other]


def _misfit(example: Shape, query: Shape, matcher: Matcher) -> float:
    return Refit.of(example, query, matcher).misfit + Refit.of(query, example, matcher).misfit + 1e-3


def _scaled(matcher: Matcher, name: str, factor: float) -> Matcher:
    part = "scales" if hasattr(matcher.scales, name) else "annealing"
    values = getattr(matcher, part)
    return replace(matcher, **{part: replace(values, **{name: factor * getattr(values, name)})})


def _described(trial: _Trial, matcher: Matcher) -> list[Described]:
    query, examples = trial
    return [describe(Refit.of(*pair, matcher)) for each in examples for pair in ((each, query), (query, each))]


def calibrated(
    model: Model, data: Omniglot, episodes: Sequence[Episode[Item]], seed: int
) -> Work[tuple[Matcher, dict[str, Floats]]]:
    """Its matcher with the costs and odds that suit these episodes, and each score's values on them."""
    glyph = cache(lambda item: best_glyph(model, data.image(item), seed))
    scores: dict[str, list[list[list[float]]]] = {name: [] for name in SCORERS}
    terms = []
    for index, (examples, queries) in enumerate(episodes):
        pairs = [[Pair(glyph(example), glyph(query), model) for example in examples] for query in queries]
        for name, scorer in SCORERS.items():
            scores[name].append(list(map(scorer, pairs)))
        terms.append([[(pair.alone, *pair.departures) for pair in row] for row in pairs])
        yield Progress("Calibrating", (index + 1) / len(episodes))
    found, table = {name: np.array(own) for name, own in scores.items()}, np.array(terms)
    found["model"] = _model_scores(table, costs := fit_costs(table))
    return replace(model.matcher, costs=costs, odds={name: fit_odds(own) for name, own in found.items()}), found


def _model_scores(terms: Floats, costs: Sequence[float]) -> Floats:
    return np.log(terms[..., 0] / (LEAST_NATS + terms[..., 1:] @ np.array(costs)))
