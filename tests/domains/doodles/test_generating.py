import numpy as np
import pytest

import gns_studio as gns
from gns_studio.core.parts import labels_of
from gns_studio.core.render import stack
from gns_studio.domains.doodles.posterior import Scorer
from gns_studio.domains.doodles.sketch import PAGE, Layout, Sketch
from gns_studio.domains.doodles.subjects import subjects_in
from gns_studio.model.sampling import replay, steering
from tests.doodles import FACE

CATEGORIES = {"pig": ["body", "legs"], "duck": ["body", "wings"], "salt and pepper": ["lid", "zip and trim"]}


def sample(n, **options):
    return gns.sample(n, model="doodles", **options)


@pytest.fixture(scope="module")
def pigs():
    return sample(6, category="pig")


def test_each_part_has_a_name_of_its_category_and_hangs_on_an_earlier_part(pigs, doodles):
    for pig in pigs:
        assert pig.category == "pig" and set(pig.names) <= set(doodles.prior.categories["pig"])
        first, *later = pig.relations
        assert first["parent"] is None and all(each["parent"] < each["part"] for each in later)
        points = np.concatenate([stroke.controls for stroke in pig.strokes])
        assert np.ptp(points, axis=0).max() == pytest.approx(224)


def test_the_trace_chooses_a_name_and_a_relation_before_each_parts_strokes(pigs):
    for pig in pigs:
        names = [each.name for each in pig.choices]
        assert names[:5] == ["category", "name", "place", "size", "start"] and names[-2:] == ["end of part", "stop"]
        assert names.count("parent") + 1 == names.count("place") == len(pig.relations)
        assert [each.distribution.log_prob(each.value) for each in pig.choices] == pytest.approx(
            [each.log_prob for each in pig.choices], abs=1e-6
        )


def test_a_seed_gives_the_same_concepts_however_many_are_asked_for(pigs):
    assert [each.log_prior for each in sample(2, category="Pig ")] == [each.log_prior for each in pigs[:2]]


def test_the_sampler_and_the_scorer_are_one_model(pigs, doodles):
    networks = doodles.prior.networks.prior
    for pig in pigs[:3]:
        sketch, parts = Sketch(*stack([each.controls for each in pig.strokes])), pig.relations
        bounds = sketch.bounds[np.searchsorted(pig.part_of, range(len(parts) + 1))]
        names = np.array([networks.sizes.names.index(each["name"]) for each in parts])
        parents = np.array([PAGE, *(each["parent"] for each in parts[1:])])
        layout = Layout(np.column_stack([bounds[:-1], bounds[1:]]), names, parents)
        scores = Scorer(networks, sketch).scores([layout], [list(doodles.prior.categories).index("pig")], {})
        assert replay(doodles.prior.conditioned("pig"), pig.strokes).log_prior == pytest.approx(
            scores[0, :3].sum(), abs=0.1
        )


def test_redrawing_a_part_keeps_the_others(pigs):
    pig = pigs[0]
    others = [each.controls for each in pig.strokes if each.label.part != 1]
    redrawn = sample(3, category="pig", given=pig.without(1))
    assert len({each.log_prior for each in redrawn}) == 3
    for each in redrawn:
        assert [part["name"] for part in each.relations] == [part["name"] for part in pig.relations]
        kept = np.concatenate([stroke.controls for stroke in each.strokes if stroke.label.part != 1])
        old = np.concatenate(others)
        np.testing.assert_allclose((kept - kept.mean(0)) / kept.std(), (old - old.mean(0)) / old.std(), atol=0.02)


def test_steering_places_the_next_part(pigs, doodles):
    trace = pigs[0].trace
    step = [each.name for each in trace.choices].index("stop")
    (future,) = doodles.prior.sample([np.random.default_rng(0)], 0.5, steering(trace, step, np.array([120.0, 130])))
    assert [each.value for each in future.choices if each.name == "place"][1] == pytest.approx((120, 130), abs=12)


def test_finishing_keeps_the_users_strokes_and_adds_parts():
    for each in sample(3, category="face", given=gns.Drawing(FACE.paths[:3])):
        assert each.names[:3] == ["outline", "eyes", "eyes"] and len(each.strokes) > 3


def test_a_lent_part_is_drawn_and_a_blend_has_parts_of_both(doodles):
    winged = sample(10, category="candle with butterfly wings")
    assert all(each.names[-1] == "wings" and len(set(each.names)) > 2 for each in winged)
    assert sum(each.names.count("wings") > 1 for each in winged) >= 8
    blends = sample(10, category="apple + face")
    assert sum({"stalk", "eyes"} <= set(each.names) for each in blends) >= 6
    assert sum({"body", "outline"} <= set(each.names) for each in blends) <= 2


def test_a_number_of_strokes_can_be_asked_for():
    assert {len(each.strokes) for each in sample(2, category="candle", strokes=4)} == {4}


def test_exemplars_keep_the_named_parts(pigs):
    for each in gns.exemplars(pigs[0], 2, model="doodles"):
        assert labels_of(each.strokes) == labels_of(pigs[0].strokes)
        assert 0.5 < np.abs(each.strokes[0].controls - pigs[0].strokes[0].controls).mean() < 40


@pytest.mark.parametrize(
    ("text", "subjects"),
    [
        ("PIG+duck", ["pig + duck"]),
        ("a pig and a duck", ["pig + duck"]),
        ("salt_and_pepper + pig", ["salt and pepper + pig"]),
        ("pig with wings and zip and trim", ["pig with duck wings, salt and pepper zip and trim"]),
        ("salt and pepper on a body", ["salt and pepper with pig body", "salt and pepper with duck body"]),
    ],
)
def test_words_say_what_to_draw(text, subjects):
    found = subjects_in(text, CATEGORIES)
    assert list(map(str, found)) == subjects and subjects_in(subjects[0], CATEGORIES) == found[:1]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("pigs", "Did you mean pig"),
        ("pig with fins", "no part 'fins'"),
        ("pig with body and legs", "no part of its own"),
    ],
)
def test_unknown_words_are_refused(text, message):
    with pytest.raises(gns.GNSError, match=message):
        subjects_in(text, CATEGORIES)


def test_what_is_for_one_domain_is_refused_by_the_other(pigs):
    with pytest.raises(gns.GNSError, match="doodles"):
        gns.sample(1, category="pig")
    with pytest.raises(gns.GNSError, match="model of doodles"):
        gns.exemplars(pigs[0], 1)
    for asked in ({"like": [FACE]}, {"prior": "baseline"}):
        with pytest.raises(gns.GNSError, match="model of characters"):
            sample(1, **asked)
