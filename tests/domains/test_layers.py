import numpy as np
import pytest
import torch
from scipy.stats import multivariate_normal
from torch.nn.utils.rnn import pack_sequence

from gns_studio.core.geometry import Drawing
from gns_studio.core.spline import Stroke
from gns_studio.domains.characters.layers import move_of, run_packed
from gns_studio.domains.characters.moments import HINTS, latest, packed
from gns_studio.domains.characters.training.borrowing import MOST_SOURCES, Guise, source_for
from tests.support import LOLLIPOP


def test_our_loop_gives_the_outputs_and_gradients_of_torchs_lstm():
    torch.manual_seed(0)
    lstm, inputs = torch.nn.LSTM(3, 5, 2), pack_sequence([torch.randn(length, 3) for length in (4, 4, 2, 1)])
    ours, theirs = run_packed(lstm, inputs.data, inputs.batch_sizes.tolist()), lstm(inputs)[0].data
    gradients = (torch.autograd.grad(each.square().sum(), list(lstm.parameters())) for each in (ours, theirs))
    torch.testing.assert_close(ours, theirs)
    torch.testing.assert_close(*gradients)


def test_turning_gaussians_turn_with_the_last_offset_and_the_others_do_not():
    torch.manual_seed(0)
    output, turn = torch.randn(1, 1 + 6 * 3).double(), np.array([[0.6, 0.8], [-0.8, 0.6]])
    level, turned = (move_of(output, torch.tensor([[15.0, 0]] @ each), 2)[1] for each in (np.eye(2), turn))

    def density(mixture, k, point):
        xx, xy, yy = mixture.covariances[0, k].tolist()
        return multivariate_normal(mixture.means[0, k], [[xx, xy], [xy, yy]]).logpdf(point)

    for point in np.random.default_rng(0).normal(0, 15, (5, 2)):
        for k, there in enumerate((point @ turn, point @ turn, point)):
            assert density(turned, k, there) == pytest.approx(density(level, k, point))


def test_a_moments_features_depend_on_nothing_that_comes_after_it():
    controls = np.random.default_rng(0).uniform(10, 90, (6, 2))
    so_far = latest([controls[:count] for count in range(1, 7)])[2]
    np.testing.assert_array_equal(packed([Stroke(controls)]).features, so_far)


def test_every_guise_has_hints_of_its_own_and_only_the_plain_one_has_none():
    rng, drawing, seen = np.random.default_rng(0), Drawing(LOLLIPOP), {}
    for _ in range(1500):
        guise = Guise.drawn(source_for([1] * MOST_SOURCES, rng), rng)._replace(scale=1.0)
        seen[tuple(guise.hints)] = guise.source, guise(Drawing([path + (3, 7) for path in drawing.paths])).paths[1][0]
    assert len(seen) == len({(source, *point) for source, point in seen.values()}) == 2**HINTS
    assert seen[(0,) * HINTS][0] == 0
    np.testing.assert_allclose(seen[(0,) * HINTS][1], drawing.paths[1][0] + (3, 7))
