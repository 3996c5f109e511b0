import numpy as np
import pytest
import torch

from gns_studio.domains.characters.architecture import Architecture
from gns_studio.domains.characters.priors.recurrent import RECURRENT, RecurrentPrior
from gns_studio.model.prior import values_of


@pytest.fixture(params=[(kind, layers) for kind in RECURRENT for layers in (1, 2)], ids=str)
def prior(request):
    torch.manual_seed(0)
    kind, layers = request.param
    networks = RECURRENT[kind](Architecture(channels=3, summary=10, hidden=14, layers=layers, components=5))
    with torch.no_grad():  # Fresh weights are so small that a wrong state would hardly show.
        for parameter in networks.parameters():
            parameter *= 2
    return RecurrentPrior(networks)


def test_what_is_sampled_step_by_step_is_what_training_scores_at_once(prior):
    """The sampler cannot see ahead, so this also shows that the scores do not."""
    traces = prior.sample([np.random.default_rng(seed) for seed in range(70)], 1.0)
    assert max(len(trace.strokes) for trace in traces) > 2
    scores = prior.score([trace.strokes for trace in traces])
    np.testing.assert_allclose([trace.log_prior for trace in traces], scores, rtol=1e-4, atol=1e-3)


def test_an_early_stroke_is_remembered(prior, model):
    first, other, second, third = (each.strokes[0] for each in model.prior.sample(np.random.default_rng(0).spawn(4), 1))
    one, two = (prior.sample([None], 1.0, values_of((opening, second, third)))[0] for opening in (first, other))
    assert one.choices[-1].log_prob != two.choices[-1].log_prob
