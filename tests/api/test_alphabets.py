from types import SimpleNamespace

import numpy as np
import pytest

import gns_studio as gns
from gns_studio.core.spline import as_type
from gns_studio.domains.characters.like import Like
from gns_studio.domains.characters.style import Traits
from gns_studio.domains.models import load_model
from gns_studio.domains.priors import prior_source, unconditioned
from gns_studio.model.prior import Trace
from tests.support import BAR, CROSS, LOLLIPOP, TEE, line, ring

JOINED = [TEE, CROSS, LOLLIPOP]
APART = [
    [line(25, 25, 25, 80), line(52, 25, 52, 80), line(80, 25, 80, 80)],
    [line(25, 25, 80, 25), ring(52, 52, 12), line(25, 80, 80, 80)],
    [line(25, 25, 45, 45), line(60, 25, 80, 45), line(30, 75, 75, 75)],
]


def like(characters):
    return unconditioned(prior_source("alphabets"), load_model()).prior.conditioned(
        [as_type(gns.Drawing(paths)) for paths in characters]
    )


def rngs(count):
    return np.random.default_rng(0).spawn(count)


@pytest.mark.parametrize("characters", [JOINED, [[np.array([[50.0, 50]])]]], ids=["joined", "one dot"])
def test_what_is_sampled_is_what_training_scores(characters):
    prior = like(characters).unfiltered
    traces = prior.sample(rngs(8), 1.0)
    np.testing.assert_allclose(prior.score([t.strokes for t in traces]), [t.log_prior for t in traces], atol=0.01)


def test_examples_make_shifted_copies_of_themselves_likelier_than_other_examples_do():
    types = [as_type(gns.Drawing([path + 2 for path in paths])) for paths in (*JOINED, *APART)]
    gains = like(JOINED).unfiltered.score(types) - like(APART).unfiltered.score(types)
    assert gains[:3].sum() > 5 and gains[3:].sum() < -5


def test_new_concepts_have_as_many_pieces_as_the_examples():
    joined, apart = ([Traits.of(t.strokes).pieces for t in like(each).sample(rngs(9), 0.5)] for each in (JOINED, APART))
    assert np.mean(joined) < 1.3 and np.mean(apart) > 2.3


def test_copies_are_passed_over():
    prior = like([BAR])
    assert prior.is_copy(as_type(gns.Drawing([line(30, 30, 31, 70)])))
    assert any(prior.is_copy(trace.strokes) for trace in prior.unfiltered.sample(rngs(24), 0.5))
    assert not any(prior.is_copy(trace.strokes) for trace in prior.sample(rngs(6), 0.5))


@pytest.mark.parametrize(("given", "words"), [([], "none"), ([gns.Drawing(TEE)] * 11, "more"), ("folder", "No such")])
def test_examples_that_will_not_do_are_refused(given, words):
    with pytest.raises(gns.GNSError, match=words):
        gns.sample(1, like=given)


def test_the_chances_of_the_choice_are_how_often_each_is_chosen():
    types = [as_type(gns.Drawing(paths)) for paths in (*APART, [line(20, 20, 80, 80)])]

    def sample(rngs, temperature, given=()):
        return [Trace(types[rng.integers(4)], (), temperature) for rng in rngs]

    prior = Like(SimpleNamespace(sample=sample, score=None), [as_type(gns.Drawing(paths)) for paths in JOINED])
    chosen = [types.index(trace.strokes) for trace in prior.sample(rngs(150), 1.0)]
    chances = np.exp(prior.log_chances(types, np.random.default_rng(1), 60)) / 4
    assert np.bincount(chosen, minlength=4) / 150 == pytest.approx(chances, abs=0.12) and np.ptp(chances) > 0.4


def test_the_models_own_prior_follows_examples_as_the_prior_alphabets_does():
    examples = [gns.Drawing(paths) for paths in JOINED]
    (one,), (other,) = (gns.sample(1, like=examples, prior=prior) for prior in (None, "gns"))
    assert one.log_prior == other.log_prior != gns.sample(1)[0].log_prior
