import numpy as np
import pytest
import torch

from gns_studio.domains.characters import networks
from gns_studio.domains.characters.priors.names import NETWORKS
from gns_studio.domains.characters.training.objectives import SIZES, Drawings
from gns_studio.io.examples import example_drawings


@pytest.mark.parametrize("kind", NETWORKS)
def test_a_device_that_cannot_take_packed_sequences_gets_the_same_losses_and_gradients(monkeypatch, kind):
    """As Apple's GPUs cannot."""
    drawings = list(example_drawings().values())
    objective = Drawings(kind, drawings, drawings)
    torch.manual_seed(0)
    monkeypatch.setitem(SIZES, kind, networks.Architecture(channels=8, summary=8, hidden=16, layers=2, dropout=0))
    learner = objective.networks()

    def step():
        (losses,) = objective.log_probs(learner, len(drawings), iter([0.0]), np.random.default_rng(0))
        return losses, *torch.autograd.grad(losses.mean(), list(learner.parameters()))

    def refuse(lstm, inputs):
        assert isinstance(inputs[0], torch.Tensor)

    packed = step()
    monkeypatch.setattr(networks, "_CAN_PACK", ())
    for lstm in (each for each in learner.modules() if isinstance(each, torch.nn.LSTM)):
        lstm.register_forward_pre_hook(refuse)
    torch.testing.assert_close(step(), packed, rtol=1e-4, atol=1e-4)
