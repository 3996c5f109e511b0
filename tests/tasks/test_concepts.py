import numpy as np
import pytest

from gns_studio import GNSError, sample


def scores(concepts):
    return [concept.log_prior for concept in concepts]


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
