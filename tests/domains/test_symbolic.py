import numpy as np
import pytest
import torch

from gns_studio.core.spline import Stroke
from gns_studio.domains.characters.priors.symbolic import COUNTS, Library, SymbolicPrior
from gns_studio.domains.priors import find_prior
from gns_studio.model.prior import values_of


@pytest.fixture(scope="module")
def prior(model):
    return find_prior("bpl", model).prior


@pytest.fixture(scope="module")
def traces(prior):
    return prior.sample(np.random.default_rng(0).spawn(200), 1.0)


def test_filtering_choice_by_choice_gives_the_density_that_fitting_maximises(prior, traces):
    """The sampler is never told the number of strokes, and the score is."""
    scores = prior.score([trace.strokes for trace in traces])
    np.testing.assert_allclose([trace.log_prior for trace in traces], scores, atol=1e-6)


def test_the_number_of_strokes_follows_its_table_though_it_is_never_drawn(prior, traces):
    drawn = np.bincount([len(trace.strokes) - 1 for trace in traces], minlength=COUNTS)[:4] / len(traces)
    np.testing.assert_allclose(drawn, prior.library.counts.softmax(0)[:4].detach(), atol=0.09)


def test_a_stroke_tends_to_start_on_earlier_ink(prior):
    def start_after(x):
        bar = Stroke(np.array([[x, 20.0], [x, 85.0]]))
        (trace,) = prior.sample([np.random.default_rng(0)], 1.0, values_of((bar,), stop=False))
        return trace.choices[5].distribution

    assert start_after(70).log_prob(np.array([70, 52])) > start_after(30).log_prob(np.array([70, 52])) + 0.5


@pytest.mark.parametrize(("strokes", "controls"), [(1, 1), (COUNTS, 2), (40, 1), (2, 49)])
def test_any_type_can_be_replayed_and_continued(prior, strokes, controls):
    rng = np.random.default_rng(0)
    concept = tuple(Stroke(rng.uniform(-300, 400, (controls, 2))) for _ in range(strokes))
    (trace,) = prior.sample([rng], 1.0, values_of(concept))
    assert all(choice.given for choice in trace.choices)
    assert trace.log_prior == pytest.approx(prior.score([concept])[0], rel=1e-6)
    assert max(len(getattr(choice.distribution, "means", ())) for choice in trace.choices) < 50
    (longer,) = prior.sample([rng], 0.05, values_of(concept[:39], stop=False))
    assert len(longer.strokes) > len(concept[:39]) and np.isfinite(longer.log_prior)


def test_the_chain_is_the_product_of_its_tables_normalised():
    torch.manual_seed(0)
    library = SymbolicPrior(
        {name: torch.randn_like(each).numpy() for name, each in Library().state_dict().items()}
    ).library
    cue, belief = torch.randn(1, 6).double(), torch.randn(1, 1, library.chain.shape[1]).double()
    matrix = (library.chain[2] + library.chain_by_count[2, 3] + cue @ library.chain_by_cue[2]).softmax(1)
    assert torch.allclose(library.advance(4, torch.tensor([[3]]), cue, belief).exp(), belief.exp() @ matrix)
