import numpy as np
import pytest

import gns_studio as gns
from gns_studio.domains.doodles.sketch import DOODLE_FRAME
from gns_studio.domains.doodles.training.sketch_sets import lessons_of
from gns_studio.inference.search import finish
from gns_studio.io.stroke_sets import read_strokes
from tests.doodles import FACE, write_sketches


@pytest.fixture(autouse=True)
def short_epochs(monkeypatch):
    monkeypatch.setattr("gns_studio.domains.doodles.training.prior._SHORTEST_EPOCH", 90)
    monkeypatch.setattr("gns_studio.domains.doodles.training.prior._SIDE", 1)


def test_a_fresh_model_learns_from_sketches_without_names(tmp_path):
    sketches, out = (
        write_sketches(tmp_path / "mine", 8, named=False, words=["ball", "torch"]),
        tmp_path / "a.safetensors",
    )
    report = gns.train(strokes=sketches, out=out, kind="doodles", epochs=3)
    model = gns.load_model(out)
    assert model.prior.categories == {"ball": ["part"], "torch": ["part"]} and not model.calibrated
    losses = next(each for each in report.charts if each.title == "Losses").series[1].points[:, 1]
    assert losses[-1] < losses[0] and set(gns.parse(FACE, model=out).parses[0].names) == {"part"}


def test_going_on_from_the_shipped_model_keeps_what_it_knows_and_adds_categories(tmp_path, doodles, monkeypatch):
    monkeypatch.setattr("gns_studio.domains.doodles.training.calibration.FEWEST_TO_CALIBRATE", 3)
    sketches, out = write_sketches(tmp_path / "mine", 14, words=["face", "torch"]), tmp_path / "a.safetensors"
    gns.train(strokes=sketches, out=out, origin="doodles", epochs=1)
    model = gns.load_model(out)
    assert model.prior.categories == {"face": doodles.prior.categories["face"], "torch": ["cone", "scoop"]}
    assert gns.parse(FACE, model=out).parses[0].names == ["outline", "eyes", "eyes", "nose", "mouth"]
    assert model.calibrated and model.calibration != doodles.calibration
    assert set(gns.sample(1, model=out, category="torch")[0].names) <= {"cone", "scoop"}


def test_sub_folders_decide_the_split_and_the_test_part_is_left_alone(tmp_path):
    for seed, (split, count) in enumerate({"train": 5, "Validation": 2, "test": 3}.items()):
        write_sketches(tmp_path / "set" / split, count, seed=seed)
    lessons = finish(lessons_of(finish(read_strokes(tmp_path / "set", DOODLE_FRAME)), {}, 0))
    assert (len(lessons.training), len(lessons.validation)) == (15, 6)


def test_too_few_sketches_are_refused(tmp_path):
    with pytest.raises(gns.GNSError, match="at least 10"):
        gns.train(strokes=write_sketches(tmp_path / "few", 2), out=tmp_path / "a.safetensors", kind="doodles")


def test_the_experiment_measures_parses_and_samples_and_its_control_catches_copies(tmp_path):
    write_sketches(tmp_path / "set" / "train", 10)
    write_sketches(tmp_path / "set" / "test", 2, seed=1)
    report = gns.experiment("doodles", tmp_path / "set", n=2, workers=1)
    assert report["sketches"].value == 6 and report["people.recognised"].value == 100
    assert min(report[f"{how}.names"].value for how in ("pen", "rejoined")) > 80 and report["picture.names"].value > 50
    assert report["copies.close.pixels"].value > report["samples.close.pixels"].value
    assert np.shape(report.charts[-1].groups[0].images) == (2, 105, 105)
