import numpy as np
import pytest
import torch

from gns_studio.files.examples import example_drawings
from gns_studio.lab.training.courses import Drawings
from gns_studio.model import networks
from gns_studio.model.kinds import NETWORKS


@pytest.mark.parametrize("kind", NETWORKS)
def test_a_device_that_cannot_take_packed_sequences_gets_the_same_losses_and_gradients(monkeypatch, kind):
    """As Apple's GPUs cannot."""
    drawings = list(example_drawings().values())
    course = Drawings(kind, drawings, drawings)
    torch.manual_seed(0)
    learner = course.networks(networks.Architecture(channels=8, summary=8, hidden=16, layers=2, dropout=0))

    def step():
        (lesson,) = course.lessons(len(drawings), np.random.default_rng(0))
        losses = lesson(learner, 0.0)
        return losses, *torch.autograd.grad(losses.mean(), list(learner.parameters()))

    def refuse(lstm, inputs):
        assert isinstance(inputs[0], torch.Tensor)

    packed = step()
    monkeypatch.setattr(networks, "_CAN_PACK", ())
    for lstm in (each for each in learner.modules() if isinstance(each, torch.nn.LSTM)):
        lstm.register_forward_pre_hook(refuse)
    torch.testing.assert_close(step(), packed, rtol=1e-4, atol=1e-4)
