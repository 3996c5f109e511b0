"""Fit the scales that exemplars are drawn with, on pairs of drawings of the same character."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import asdict, astuple, dataclass, replace
from functools import cached_property
from pathlib import Path

import numpy as np
from scipy.linalg import cho_factor, cho_solve
from scipy.optimize import linear_sum_assignment

from gns_studio.core.geometry import Floats, Points, length, points_at
from gns_studio.core.records import Measurement, Progress, Work
from gns_studio.core.spline import Stroke
from gns_studio.domains.characters.omniglot import Omniglot, by_character, split_background, validation_alphabets
from gns_studio.domains.models import load_model
from gns_studio.errors import DataError
from gns_studio.inference.agreement import Outline
from gns_studio.model.tokens import TokenScales
from gns_studio.model.variation import Ways
from gns_studio.model.weights import save_model

_SPACING = 8.0
"""Between the points that are compared, in pixels."""
_WITHIN = 0.5
"""Strokes correspond if they lie this close on average, in units of their drawings' radii of gyration."""
_SLIP, _SLIP_REACH = 2.0, 16.0
"""Where the fit of these starts, in pixels."""
_MAX_ROUNDS, _CONVERGED, _MAX_STEP, _NUDGE = 20, 0.02, 0.5, 1e-4
"""All but the first are changes in the logarithm of a scale."""
_LEAST = 0.01
_START = TokenScales(4, 0.05, 2, 16, 1, 3, 20, 1, 0.15, 0.1, 0.05, 2, 16, 2, 0.3, 0.5, 0.3)
_SHAPE = ("linear", "warp", "stroke_shift", "stroke_warp", "aspect", "slant", "proportion", "overshoot")
_SHARES = ("linear", "size", "aspect", "slant", "upright", "straight", "usual")
_WIDENING = 1.5
"""Of the deviations of shape. Drawings that correspond are the most alike, and holding joins and lines takes variance
away. At this factor, `evaluate exemplars --validation` finds exemplars as far from their target as people's."""
_FREEDOM = 4.0
"""Of the Student's t that a pair's moves follow, so that the few wrong correspondences do not set the scales."""


@dataclass(frozen=True, eq=False)
class Pair:
    """One drawing's points, and how far each is from its partner in another drawing."""

    strokes: tuple[Stroke, ...]
    """The first drawing, with the points as its control points."""
    moves: Points
    tangents: Points
    """Of unit length, and zero at a stroke's two ends, whose partners are certain."""

    @cached_property
    def ways(self) -> Ways:
        return Ways.of(self.strokes)


def fit_tokens(weights: Path, data: Path, n: int, seed: int) -> Iterator[Progress | Measurement]:
    """Fit on up to `n` pairs from the alphabets that the prior was trained on, and store the scales in `weights`."""
    held_out = validation_alphabets(load_model(weights).require("characters"))
    omniglot, rng = Omniglot(data, "background"), np.random.default_rng(seed)
    couples = []
    for items in by_character(split_background(omniglot, held_out)[0]):
        order = rng.permutation(len(items))
        couples += [(items[first], items[second]) for first, second in zip(order[::2], order[1::2], strict=False)]
    pairs, tried = [], 0
    for index in rng.permutation(len(couples)):
        tried += 1
        if pair := paired(*(omniglot.drawing(item).paths for item in couples[index])):
            pairs.append(pair)
        yield Progress("Pairing drawings", max(len(pairs) / n, tried / len(couples)))
        if len(pairs) == n:
            break
    scales = yield from fit_scales(pairs)
    scales = replace(scales, **{name: _WIDENING * getattr(scales, name) for name in _SHAPE})
    model = load_model(weights)  # Afresh, as another fit may have been stored in the meantime.
    save_model(replace(model, tokens=scales, history={**model.history, "token_pairs": len(pairs)}), weights)
    yield Measurement("pairs", f"Pairs whose strokes correspond, of {tried:,} tried", len(pairs))
    for name, value in asdict(scales).items():
        yield Measurement(name, name.replace("_", " ").capitalize(), value, "" if name in _SHARES else "px")


def paired(first: Sequence[Points], second: Sequence[Points]) -> Pair | None:
    """None unless the two drawings' strokes correspond one to one, in any order and direction."""
    mine, theirs = Outline.of(first).points, Outline.of(second).points
    if len(mine) != len(theirs):
        return None
    here, there = _standardised(mine)[:, None], _standardised(theirs)
    forward, backward = (np.linalg.norm(here - each, axis=-1).mean(-1) for each in (there, there[:, ::-1]))
    apart = np.minimum(forward, backward)
    rows, columns = linear_sum_assignment(apart)
    if apart[rows, columns].max() > _WITHIN:
        return None
    strokes, moves, tangents = [], [], []
    for row, column in zip(rows, columns, strict=True):
        partner = theirs[column] if forward[row, column] <= backward[row, column] else theirs[column, ::-1]
        shares = np.linspace(0, 1, round(length(mine[row]) / _SPACING) + 1)
        points, others = (points_at(path, shares * length(path)) for path in (mine[row], partner))
        along = np.zeros_like(points)
        along[1:-1] = points[2:] - points[:-2]
        strokes.append(Stroke(points))
        moves.append(others - points)
        tangents.append(along / np.maximum(np.linalg.norm(along, axis=1, keepdims=True), 1e-9))
    return Pair(tuple(strokes), np.concatenate(moves), np.concatenate(tangents))


def fit_scales(pairs: Sequence[Pair]) -> Work[TokenScales]:
    """Maximise the marginal likelihood of the moves, by Fisher scoring in the scales' logarithms.

    Two terms are fitted and then dropped, since they are no change of shape. Partners are found by arc length, and
    so slip along the stroke; and independent noise is the mouse's tremor, which would make lines wobble.
    """
    if not pairs:
        raise DataError("No two drawings of a character have strokes that correspond. Use more drawings.")
    logs = np.log([*astuple(_START), _SLIP, _SLIP_REACH])
    for done in range(_MAX_ROUNDS):
        scores, informations = zip(*(_score_and_information(pair, logs) for pair in pairs), strict=True)
        # The identity damps scales that the data say nothing about.
        step = np.linalg.solve(np.sum(informations, 0) + np.eye(len(logs)), np.sum(scores, 0))
        before, logs = logs, np.maximum(logs + step.clip(-_MAX_STEP, _MAX_STEP), math.log(_LEAST))
        yield Progress("Fitting", (done + 1) / _MAX_ROUNDS)
        if np.abs(logs - before).max() < _CONVERGED:
            break
    return replace(TokenScales(*np.exp(logs[:-2]).tolist()), noise=0.0)


def _score_and_information(pair: Pair, logs: Floats) -> tuple[Floats, Floats]:
    mean, covariance = _moments(pair, logs)
    nudged = zip(*(_moments(pair, logs + nudge) for nudge in _NUDGE * np.eye(len(logs))), strict=True)
    drifts, slopes = ((np.array(each) - own) / _NUDGE for each, own in zip(nudged, (mean, covariance), strict=True))
    precision, moves = cho_solve(cho_factor(covariance), np.eye(len(covariance))), pair.moves.T.ravel() - mean
    pull, relative, size = precision @ moves, precision @ slopes, _FREEDOM + len(moves)
    traces, products = np.trace(relative, axis1=1, axis2=2), np.tensordot(relative, relative, ([1, 2], [2, 1]))
    score = size / (_FREEDOM + moves @ pull) * (0.5 * slopes @ pull + drifts) @ pull - 0.5 * traces
    return score, (size * (0.5 * products + drifts @ precision @ drifts.T) - 0.5 * np.outer(traces, traces)) / (
        size + 2
    )


def _moments(pair: Pair, logs: Floats) -> tuple[Floats, Floats]:
    """The mean and the covariance of its flat move."""
    *scales, slip, reach = np.exp(logs).tolist()
    mean, shape = TokenScales(*scales).of_moves(pair.strokes, pair.ways)
    slips = TokenScales(0, 0, 0, 1, 0, slip, reach, 0).covariance(pair.strokes)
    tangents = pair.tangents.T.ravel()
    return mean, shape + np.tile(slips, (2, 2)) * np.outer(tangents, tangents)


def _standardised(outline: Floats) -> Floats:
    centred = outline - outline.mean((0, 1))
    return centred / max(math.sqrt((centred**2).sum(-1).mean()), 1.0)
