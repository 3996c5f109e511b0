from dataclasses import astuple, replace

import numpy as np
import pytest
import torch
from click.testing import CliRunner
from scipy.special import softmax

from gns_studio.cli.main import main
from gns_studio.inference.agreement import Outline
from gns_studio.inference.odds import odds_table
from gns_studio.inference.parse import Program
from gns_studio.inference.skeleton import skeleton_graph
from gns_studio.inference.walks import segmentations
from gns_studio.ink.drawing import Drawing
from gns_studio.ink.render import bitmap
from gns_studio.ink.spline import Stroke
from gns_studio.lab.fits.calibrating import fit_calibration
from gns_studio.lab.fits.junctions import example, fit_junction_odds
from gns_studio.model.calibration import Calibration
from gns_studio.model.junctions import JunctionOdds
from gns_studio.model.weights import load_model, save_model
from tests.support import CROSS, line


def test_the_constants_that_made_the_choices_are_recovered():
    rng, truth = np.random.default_rng(0), Calibration(0.1, 2.0, -1.0, 0.5, 0.8)

    def program():
        concept = tuple(Stroke(np.zeros((rng.integers(1, 4), 2))) for _ in range(rng.integers(1, 4)))
        return Program((), concept, (), rng.normal(0, 2), rng.normal(0, 10), rng.normal(), rng.uniform(0, 50, 2), 1)

    cases = []
    for _ in range(1500):
        programs = [program() for _ in range(3)]
        chosen = rng.choice(3, p=softmax([sum(each.weighed(truth)) for each in programs]))
        cases.append((programs, [index == chosen for index in range(3)]))
    assert astuple(fit_calibration(cases)) == pytest.approx(astuple(truth), rel=0.25)


@pytest.mark.parametrize("paths", [CROSS, [line(52, 22, 52, 52, 82, 52), line(22, 52, 52, 52, 52, 82)]])
def test_junction_odds_learn_the_habit_that_they_are_shown(paths):
    torch.manual_seed(0)
    network, image, rng = JunctionOdds(), bitmap(paths), np.random.default_rng(0)
    list(fit_junction_odds(network, [example(image, Drawing(paths))] * 4, 120, rng))
    graph = skeleton_graph(image)
    best = segmentations(graph, odds_table(network, graph, image), 3, rng)[0]
    assert Outline.of([graph.path(walk) for walk in best.walks]).same_strokes(Outline.of(paths))


@pytest.mark.parametrize("flags", [[], ["--junctions"]])
def test_the_command_stores_a_calibration(omniglot, tmp_path, model, flags):
    path = tmp_path / "weights"
    save_model(replace(model, calibrated=False, history={"validation_alphabets": ["Beta"]}), path)
    result = CliRunner().invoke(main, ["calibrate", str(path), "--data", str(omniglot), *flags])
    assert result.exit_code == 0, result.output
    after = load_model(path)
    assert after.calibrated and after.calibration != model.calibration
    assert torch.equal(after.junctions.turn[0].weight, model.junctions.turn[0].weight) == (not flags)
