from collections import Counter
from dataclasses import replace
from itertools import product

import numpy as np
import pytest
from scipy.spatial import KDTree
from scipy.special import softmax

import gns_studio as gns
from gns_studio.core.geometry import Frame, resample
from gns_studio.core.render import bitmap
from gns_studio.domains.doodles.namings import Naming
from gns_studio.domains.doodles.sketch import DOODLE_FRAME, PAGE, Sketch
from gns_studio.inference.parsing import posterior_of
from gns_studio.model.joint import Calibration
from tests.doodles import FACE, ICE_CREAM, LADDER, NAMED, STAR, SUITCASE, warped
from tests.support import line, ring


def parse(source, **options):
    return gns.parse(source, model="doodles", **options)


def picture_of(drawing):
    return ~bitmap(list(map(resample, drawing.paths)), replace(DOODLE_FRAME, pen=2))


@pytest.mark.parametrize("word", NAMED)
def test_pen_strokes_get_their_category_and_names(word):
    names, paths = zip(*NAMED[word], strict=True)
    result = parse(gns.Drawing(paths))
    assert (result.categories[0].label, result.parses[0].names) == (word, list(names))
    assert sum(each.probability for each in result.categories) == pytest.approx(1)
    assert 0 <= result.other < 0.5 and result.parses[0].fit > 0.5


def test_a_picture_is_traced_and_named_and_its_strokes_can_be_read_again(tmp_path):
    best = (result := parse(picture_of(FACE))).parses[0]
    assert best.category == "face" and Counter(best.names) == Counter(name for name, _ in NAMED["face"])
    traced = result.to_source(np.concatenate([stroke.curve for stroke in best.strokes]))
    assert KDTree(traced).query(np.concatenate(FACE.paths))[0].max() < 6
    (path,) = gns.export(result, tmp_path / "face.jsonl")
    assert sorted(parse(path).parses[0].names) == sorted(best.names)


@pytest.mark.parametrize("split", [None, False, True])
@pytest.mark.parametrize("outline", [ring(128, 128, 110), line(20, 30, 236, 35, 230, 220, 25, 226, 20, 30)])
def test_an_outline_and_the_marks_within_it_are_one_object(outline, split):
    paths = [outline, ring(85, 100, 14), ring(170, 100, 14), line(110, 150, 128, 170, 146, 150)]
    picture = ~bitmap([resample(2 * path) for path in paths], Frame(512, 448.0, 1))
    (result,) = parse([picture], split=split)
    traced = result.to_source(np.concatenate([stroke.curve for stroke in result.parses[0].strokes]))
    assert KDTree(traced).query(2 * np.concatenate(paths))[0].max() < 12


def test_size_and_place_do_not_matter():
    moved = gns.Drawing([7 * path - 300 for path in SUITCASE.paths])
    assert parse(moved).parses[0].weight == pytest.approx(parse(SUITCASE).parses[0].weight, abs=0.01)


def test_the_category_grows_surer_with_each_stroke():
    chances = [
        {each.label: each.probability for each in parse(gns.Drawing(FACE.paths[:count])).categories}["face"]
        for count in (1, 5)
    ]
    assert chances[0] < 0.8 < chances[1]


def test_strokes_of_one_name_are_one_part_if_they_touch_and_parts_hang_on_what_they_are_in():
    face, cone = (Sketch.of(each.paths) for each in (FACE, ICE_CREAM))
    assert not face.joins([1, 2, 2, 3, 4]).any() and cone.joins([1, 1, 2]).tolist() == [False, True, False]
    assert face.layout([1, 2, 2, 3, 4], [False] * 5).parents.tolist() == [PAGE, 0, 0, 0, 0]
    animal = Sketch.of([ring(50, 100, 30), ring(140, 100, 60), line(140, 160, 140, 200), line(150, 160, 150, 200)])
    assert animal.layout([1, 2, 3, 3], [False] * 4).parents.tolist() == [PAGE, 0, 1, 1]


def test_weights_and_visits_are_those_of_every_naming_listed(doodles):
    model = replace(doodles, calibration=Calibration(0.03, 10, 0, 0, 0.4))
    run = gns.chains(gns.Drawing([ring(128, 128, 90), ring(128, 128, 60)]), model=model, steps=1500, chains=3)
    posterior, names = posterior_of(model, run.result), model.prior.networks.sizes.names
    programs = [
        posterior.program(Naming(category, tuple(map(names.index, pair)), (False, join)))
        for category, own in enumerate(model.prior.categories.values())
        for pair in product(own, repeat=2)
        for join in {False, pair[0] == pair[1]}
    ]
    exact = dict(zip(programs, softmax(list(map(sum, posterior.log_joint(programs)))), strict=True))
    listed = [exact[each.program.walks] for each in run.parses]
    assert listed[0] == max(exact.values()) < 0.7
    assert run.visits == pytest.approx(listed, abs=0.06)
    assert [each.weight for each in run.parses] == pytest.approx(listed, abs=0.06)


def test_one_example_picks_out_another_of_an_unknown_object():
    classes = {"star": STAR, "ladder": LADDER, "face": FACE}
    rankings = gns.classify([warped(each, 1) for each in classes.values()], classes, model="doodles")
    assert [each.matches[0].label for each in rankings] == list(classes)


@pytest.mark.parametrize("paths", [[[[5, 5]]], [[[5, 5], [5, 5]], [[5, 5]]], [[[0, 0], [0, 90]]]])
def test_dots_and_lines_are_parsed(paths):
    result = gns.chains(gns.Drawing(paths), model="doodles", steps=5)
    assert np.isfinite(result.parses[0].log_prior) and len(result.parses[0].names) == len(paths)


def test_what_is_too_dense_or_blank_is_refused():
    with pytest.raises(gns.GNSError, match="too dense"):
        parse(gns.Drawing(np.random.default_rng(0).random((201, 2, 2))))
    with pytest.raises(gns.GNSError, match="ink"):
        parse(np.ones((300, 300)))
