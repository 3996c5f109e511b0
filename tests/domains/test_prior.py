import re

import numpy as np
import pytest
import torch
from scipy.stats import multivariate_normal

from gns_studio.core.spline import MAX_CONTROLS, Stroke, minimal_spline
from gns_studio.domains.characters import fast_scoring
from gns_studio.domains.characters.architecture import Architecture, stroke_ink
from gns_studio.domains.characters.gns import GNSPrior
from gns_studio.domains.characters.networks import Networks
from gns_studio.domains.characters.scoring import log_priors
from gns_studio.model.distributions import Bernoulli, Mixture
from gns_studio.model.prior import MAX_STROKES
from gns_studio.model.tracer import Tracer
from tests.support import TEE, line

MIXTURE = Mixture(np.log([0.2, 0.8]), np.array([[-50.0, 0], [50, 3]]), np.array([[1.0, 0, 1], [4, -3, 9]]))


def rngs(count):
    return [np.random.default_rng(seed) for seed in range(count)]


def test_a_mixtures_density_is_scipys():
    point = np.array([48.0, 1.0])
    expected = 0.8 * multivariate_normal([50, 3], [[4, -3], [-3, 9]]).pdf(point)
    assert MIXTURE.log_prob(point) == pytest.approx(np.log(expected))


def test_temperature_divides_logits_and_multiplies_variances():
    rng = np.random.default_rng(0)
    points = np.array([MIXTURE.sample(rng, 0.5) for _ in range(6000)])
    right = points[points[:, 0] > 0]
    assert len(right) / len(points) == pytest.approx(0.64 / 0.68, abs=0.01)
    np.testing.assert_allclose(np.cov(right.T), [[2, -1.5], [-1.5, 4.5]], rtol=0.08)
    coin = Bernoulli(np.log(4))
    assert np.mean([coin.sample(rng, 0.5) for _ in range(6000)]) == pytest.approx(16 / 17, abs=0.01)


def dotting(logit, temperature, rng):
    pen = Tracer(rng, temperature)
    while True:
        pen.start(MIXTURE)
        pen.end(Bernoulli(30))
        if pen.stop(Bernoulli(logit)):
            return pen.trace()


def test_cooling_leaves_the_chance_to_stop_alone_and_a_sample_that_never_stops_is_marked():
    traces = [dotting(np.log(1 / 4), 0.25, rng) for rng in rngs(400)]
    assert np.mean([len(trace.strokes) for trace in traces]) == pytest.approx(5, abs=0.6)
    assert not any(trace.cut for trace in traces) and dotting(-30, 1, *rngs(1)).cut


@pytest.mark.parametrize("temperature", [0.5, 1.0])
def test_a_traces_log_probabilities_sum_to_the_score_of_its_type(model, temperature):
    traces = model.prior.sample(rngs(30), temperature)
    scores = model.prior.score([trace.strokes for trace in traces])
    np.testing.assert_allclose([trace.log_prior for trace in traces], scores, atol=0.01)


@pytest.mark.parametrize(
    "sizes", [None, *(Architecture(6, 10, 14, 2, 3, turning=each, blocks=each) for each in (0, 2))]
)
def test_the_numpy_scores_are_those_that_training_maximises(model, sizes, monkeypatch):
    torch.manual_seed(0)
    if sizes:  # Products are taken in blocks on some processors only.
        monkeypatch.setattr(fast_scoring, "_quickest_product", lambda: 1)
    prior = GNSPrior.of(Networks(sizes)) if sizes else model.prior
    types = [trace.strokes for trace in model.prior.sample(rngs(150), 1.0)]
    np.testing.assert_allclose(prior.score(types), log_priors(prior.networks, types).detach(), rtol=1e-4, atol=0.01)


def test_a_deeper_lstm_steps_as_it_scores():
    torch.manual_seed(0)
    prior = GNSPrior.of(Networks(Architecture(channels=4, summary=4, hidden=6, layers=2)))
    traces = prior.sample(rngs(5), 1.0)
    scores = prior.score([trace.strokes for trace in traces])
    np.testing.assert_allclose([trace.log_prior for trace in traces], scores, atol=1e-3)


def test_a_trace_follows_the_program_and_shows_its_memory(model):
    for trace in model.prior.sample(rngs(10), 1.0):
        assert re.fullmatch(r"(start (end offset )*end stop )+", "".join(f"{each.name} " for each in trace.choices))
        stops = [each.value for each in trace.choices if each.name == "stop"]
        assert stops == [False] * (len(trace.strokes) - 1) + [True]
        assert not trace.choices[0].canvas.any()
        np.testing.assert_allclose(trace.choices[-1].canvas, sum(map(stroke_ink, trace.strokes)))
        assert trace.choices[1].attention.sum() == pytest.approx(1)


def test_the_start_density_is_per_square_pixel(model):
    canvases = fast_scoring.FastCanvases(model.prior.layers, stroke_ink(minimal_spline(TEE[0]))[None])
    grid = np.mgrid[-30:135, -30:135].reshape(2, -1).T.astype(float)
    density = np.exp(canvases.log_start(np.zeros(1, int), TEE[0][-1:], np.zeros(len(grid), int), grid))
    assert density.sum() == pytest.approx(1, abs=0.01)


def test_the_shipped_prior_has_learned_how_people_write(model):
    bar, stem = map(minimal_spline, TEE)
    apart = Stroke(stem.controls + np.array([0, 14]))
    usual, backwards, detached = model.prior.score([(bar, stem), (stem.reversed(), bar.reversed()), (bar, apart)])
    assert usual > backwards + 2 and usual > detached + 2


def test_a_dot_is_not_ruled_out(model):
    stem, dot = minimal_spline(line(52, 42, 52, 84)), Stroke(np.array([[52.0, 24.0]]))
    canvases = fast_scoring.FastCanvases(model.prior.layers, stroke_ink(stem)[None])
    assert np.exp(canvases.log_shape(np.zeros(1, int), [dot])[0]) > 0.02


@pytest.mark.parametrize("endless", ["stroke", "character"])
def test_sampling_ends_even_if_the_networks_never_would(endless):
    torch.manual_seed(0)
    networks = Networks(Architecture(channels=4, summary=4, hidden=4))
    with torch.no_grad():
        networks.stroke.output[-1].bias[0] = -99 if endless == "stroke" else 99
        networks.termination[2].bias[0] = 99 if endless == "stroke" else -99
    (trace,) = GNSPrior.of(networks).sample(rngs(1), 1.0)
    sizes = [len(stroke.controls) for stroke in trace.strokes]
    assert sizes == ([MAX_CONTROLS] if endless == "stroke" else [1] * MAX_STROKES)
