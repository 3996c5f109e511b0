import numpy as np
import pytest

from gns_studio import Drawing, GNSError, sample
from gns_studio.core.spline import as_type
from gns_studio.model import sampling
from tests.support import TEE, line


def scores(sampled):
    return [concept.log_prior for concept in sampled]


def test_a_concept_depends_on_its_seed_and_place_alone():
    assert scores(sample(3, seed=5)) == scores(sample(60, seed=5))[:3]
    assert len(set(scores(sample(60, seed=5)) + scores(sample(60, seed=6)))) == 120


def test_a_low_temperature_gives_likelier_concepts():
    assert np.median(scores(sample(temperature=0.3))) > np.median(scores(sample(temperature=1))) + 5


def test_samples_have_the_size_and_place_of_writing():
    points = [np.concatenate([stroke.curve for stroke in concept.strokes]) for concept in sample()]
    assert 44 < np.median([np.ptp(each, axis=0).max() for each in points]) < 85
    assert np.mean([((each > 0) & (each < 104)).all() for each in points]) > 0.9


@pytest.mark.parametrize("options", [{"n": 0}, {"temperature": 0}, {"temperature": float("nan")}, {"seed": "1"}])
def test_bad_settings_give_their_range(options):
    with pytest.raises(GNSError, match=r"must be a .*number from"):
        sample(**options)


def futures(model, given):
    return next(sampling.traces_in_steps(model.prior, 12, 1.0, 0, given))


def values(choices):
    return [np.asarray(choice.value).tolist() for choice in choices]


@pytest.fixture(scope="module")
def trace(model):
    return sampling.replay(model.prior, as_type(Drawing(TEE)))


def test_a_replay_makes_no_choice_of_its_own_and_gives_the_score(model, trace):
    assert all(choice.given for choice in trace.choices) and len(trace.strokes) == 2
    assert trace.log_prior == pytest.approx(model.prior.score([as_type(Drawing(TEE))])[0], abs=0.01)


def test_futures_share_the_choices_before_the_branch_and_no_others(model, trace):
    found = futures(model, sampling.branching(trace, 2))
    assert all(values(each.choices[:2]) == values(trace.choices[:2]) for each in found)
    assert len({tuple(each.choices[2].value) for each in found}) == 12
    np.testing.assert_allclose([t.log_prior for t in found], model.prior.score([t.strokes for t in found]), atol=0.01)


@pytest.mark.parametrize(("step", "stroke"), [(0, 0), (1, 1), (-1, 2)])
def test_steering_places_the_next_start(model, trace, step, stroke):
    for each in futures(model, sampling.steering(trace, step % len(trace.choices), np.array([30.0, 70.0]))):
        assert each.strokes[stroke].controls[0].tolist() == [30, 70]


@pytest.mark.parametrize(("maker", "other"), [("characters", "doodles"), ("doodles", "characters")])
def test_one_models_choices_are_refused_by_the_other(maker, other):
    with pytest.raises(GNSError, match="Another model made these choices"):
        sample(1, model=other, given=sample(1, model=maker)[0].choices[:3])


def test_finishing_adds_strokes_and_leaves_the_users_where_they_are(model):
    drawing = Drawing([line(5, 5, 25, 9)])
    for each in futures(model, sampling.finishing(model.prior, as_type(drawing))):
        assert len(each.strokes) > 1
        np.testing.assert_allclose(each.strokes[0].controls, as_type(drawing)[0].controls)
    with pytest.raises(GNSError, match="at most 40 strokes"):
        sampling.finishing(model.prior, as_type(drawing) * 40)
