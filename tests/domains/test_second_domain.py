"""A domain is a folder and a weights file, and nothing else."""

from dataclasses import replace
from importlib import import_module
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

import gns_studio as gns
from gns_studio import domains
from gns_studio.core.geometry import Frame
from gns_studio.model.weights import save_model
from tests.support import TEE, line

FRAME = Frame(size=65, extent=40.0, pen=1)
ELL = [line(0, 0, 0, 50), line(0, 50, 50, 50)]


@pytest.fixture
def rods(model, tmp_path, monkeypatch):
    monkeypatch.setattr(domains, "__path__", [*domains.__path__, str(Path(__file__).parent)])
    folder = import_module("gns_studio.domains.rods.gns")
    prior = folder.Rods(folder.Networks(folder.Sizes()), FRAME)
    save_model(replace(model, prior=prior, frame=FRAME), tmp_path / "rods.safetensors")
    return tmp_path / "rods.safetensors"


def test_it_samples_a_part_before_its_relation_and_takes_a_condition(rods):
    concepts = gns.sample(20, model=rods, condition="down")
    assert [choice.name for choice in concepts[0].choices[:3]] == ["extent", "start", "stop"]
    extents = np.array([np.diff(stroke.controls, axis=0)[0] for each in concepts for stroke in each.strokes])
    assert extents.mean(0) == pytest.approx([0, 62], abs=1.5)
    three = gns.sample(5, model=rods, strokes=3)
    assert [len(each.strokes) for each in three] == [3] * 5
    assert gns.score(three, model=rods) == pytest.approx([each.log_prior for each in three])


def test_the_training_of_characters_refuses_to_start_from_it(rods, tmp_path):
    with pytest.raises(gns.GNSError, match="of the domain 'rods'"):
        gns.train(origin=str(rods), out=tmp_path / "out")


def test_it_parses_classifies_and_draws_in_its_own_frame(rods, tmp_path):
    run = gns.chains(gns.Drawing(TEE), model=rods, plain=True, steps=30)
    assert run.image.shape == (65, 65) and 36 < np.ptp(np.argwhere(run.image), axis=0).max() < 45
    assert run.agreement == "program" and run.parses[0].fit > 0.8
    drawn = gns.exemplars(run, 2, model=rods, out=tmp_path / "set")
    assert Image.open(drawn[0].file).size == (65, 65)
    ranking = gns.classify(drawn[0], {"tee": gns.Drawing(TEE), "ell": gns.Drawing(ELL)}, model=rods)
    assert ranking.matches[0].label == "tee"

    results = [run, gns.sample(4, model=rods), ranking]
    gns.save_session(results, tmp_path / "rods.h5")
    again = gns.open_session(tmp_path / "rods.h5")
    np.testing.assert_array_equal(again[0].image, run.image)
    assert again[0].item.parsed.provenance.frame == again[1][0].item.provenance.frame == FRAME
    assert [each._repr_png_() for each in again] == [each._repr_png_() for each in results]
