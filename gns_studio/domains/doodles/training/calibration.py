"""Fit the constants that make a doodle's percentages true, on sketches that were held out."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import torch
from scipy.optimize import minimize
from scipy.special import log_expit, log_softmax

from gns_studio.core.geometry import Floats
from gns_studio.core.parts import Label, PartStroke
from gns_studio.core.records import Work, tracked
from gns_studio.core.render import bitmap
from gns_studio.domains.doodles.gns import DoodlePrior
from gns_studio.domains.doodles.namings import Naming
from gns_studio.domains.doodles.search import search
from gns_studio.domains.doodles.sketch import DOODLE_FRAME, Sketch
from gns_studio.domains.doodles.tracing import traced
from gns_studio.domains.doodles.training.examples import NO_CATEGORY, Example, Lesson, strokes_under
from gns_studio.inference.calibration import Case, fit_powers
from gns_studio.inference.matching.results import Glyph
from gns_studio.inference.search import finish
from gns_studio.model.joint import Calibration
from gns_studio.model.training.checkpoints import FEWEST_TO_CALIBRATE
from gns_studio.model.weights import Model
from gns_studio.settings import PARSES

_WAYS, _EPISODES, _MOST_STRANGERS = 5, 600, 300


def calibrated(model: Model, held_out: Sequence[Lesson], strangers: Sequence[Lesson], seed: int) -> Work[Model]:
    """It changes the prior's constants in place. Those for which there are too few sketches stay as they were."""
    prior = model.prior
    assert isinstance(prior, DoodlePrior)
    rng, known = np.random.default_rng(seed), [each for each in held_out if each.category != NO_CATEGORY]
    if len(known) < FEWEST_TO_CALIBRATE:
        return model
    others = [strangers[index] for index in rng.permutation(len(strangers))[:_MOST_STRANGERS]]
    for is_traced, stage in enumerate(("Calibrating on pen strokes", "Calibrating on pictures")):
        work = (_parsed(prior, model.calibration, each, bool(is_traced), rng) for each in [*known, *others])
        cases, oddities = zip(*(yield from tracked(stage, work, len(known) + len(others))), strict=True)
        powers = fit_powers(cases[: len(known)])
        if is_traced:
            prior.networks.traced[:] = torch.from_numpy(powers)
        else:
            model = replace(model, calibration=Calibration.of(powers.tolist()), calibrated=True)
        if len(others) >= FEWEST_TO_CALIBRATE:
            prior.networks.strange[is_traced] = _logistic(
                np.array(oddities[len(known) :]), np.array(oddities[: len(known)])
            )
    words = defaultdict(list)
    for each in strangers:
        words[each.kind].append(Glyph(np.zeros(0, bool), _strokes(each.drawn.sketch), 0))
    if len(groups := [each for each in words.values() if len(each) > 1]) >= _WAYS:
        episodes = (_episode(prior, groups, rng) for _ in range(_EPISODES))
        prior.networks.alike[:] = _fit_alike(
            np.array((yield from tracked("Comparing new objects", episodes, _EPISODES)))
        )
    return model


def _parsed(
    prior: DoodlePrior, calibration: Calibration, lesson: Lesson, is_traced: bool, rng: np.random.Generator
) -> tuple[Case, float]:
    """The search's candidates, with the true naming among them; and the sketch's `strangeness`."""
    truth = lesson.drawn
    if is_traced:
        curves = [stroke.curve for stroke in _strokes(truth.sketch)]
        paths = traced(prior.networks.namer, bitmap(curves, DOODLE_FRAME)) if len(truth.sketch.points) > 1 else curves
        truth = Example.of(Sketch.of(paths), truth.names[strokes_under(paths, curves)])
    posterior = prior.posterior(truth.sketch, is_traced, calibration)
    found = finish(search(posterior, PARSES, rng))
    counts = dict(zip(found.programs, found.log_counts, strict=True))
    real = posterior.program(Naming(max(lesson.category, 0), tuple(truth.names.tolist()), tuple(truth.joins.tolist())))
    counts[real] = 0.0
    right = np.array([each == real for each in counts])
    case = Case(np.array(posterior.evidence(list(counts))), np.array(list(counts.values())), right)
    return case, posterior.namings.strangeness


def _strokes(sketch: Sketch) -> tuple[PartStroke, ...]:
    return tuple(PartStroke(line, Label("", "", 0, None)) for line in sketch.lines)


def _episode(prior: DoodlePrior, words: Sequence[Sequence[Glyph]], rng: np.random.Generator) -> Floats:
    """The likenesses of some examples to a query, which is of the first's word."""
    own, *others = (words[index] for index in rng.permutation(len(words))[:_WAYS])
    query, example = (own[index] for index in rng.permutation(len(own))[:2])
    return prior.likenesses([example, *(each[int(rng.integers(len(each)))] for each in others)], query)


def _fit_alike(episodes: Floats) -> torch.Tensor:
    """The weights that best pick out the right example, and then the offset that tells it from a wrong one."""
    spread = episodes.std((0, 1))
    weights = minimize(lambda each: -log_softmax(episodes / spread @ each, 1)[:, 0].mean(), np.zeros(2)).x / spread
    right, wrong = np.split(episodes @ weights, [1], 1)
    offset = minimize(lambda each: -log_expit(right + each).mean() - log_expit(-wrong - each).mean(), np.zeros(1)).x
    return torch.from_numpy(np.append(weights, offset))


def _logistic(yes: Floats, no: Floats) -> torch.Tensor:
    """A scale and an offset, with the two as likely beforehand."""

    def loss(line: Floats) -> float:
        return -float(log_expit(line[0] * yes + line[1]).mean() + log_expit(-line[0] * no - line[1]).mean())

    return torch.from_numpy(minimize(loss, np.zeros(2), bounds=[(0, 20), (-100, 100)]).x)
