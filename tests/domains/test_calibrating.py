from dataclasses import astuple, replace
from functools import partial

import numpy as np
import pytest
import torch
from click.testing import CliRunner
from scipy.special import softmax

from gns_studio.cli.main import main
from gns_studio.core.geometry import Drawing
from gns_studio.core.render import bitmap
from gns_studio.domains.characters.training.calibration import fit_calibration
from gns_studio.domains.characters.training.proposal import SETTINGS, Example, Programs, example
from gns_studio.domains.models import load_model
from gns_studio.inference.agreement import Outline
from gns_studio.inference.calibration import Case
from gns_studio.inference.policy import Policy
from gns_studio.inference.search import finish
from gns_studio.inference.skeleton import skeleton_graph
from gns_studio.model.joint import Calibration
from gns_studio.model.tensor_file import from_torch
from gns_studio.model.training.muon import orthogonal
from gns_studio.model.training.trainer import best_of, fit_networks
from gns_studio.model.weights import save_model
from tests.support import BAR, CROSS, TEE, line

ELLS = [line(52, 22, 52, 52, 82, 52), line(22, 52, 52, 52, 52, 82)]


def test_the_constants_that_made_the_choices_are_recovered():
    rng, truth, cases = np.random.default_rng(0), Calibration(0.1, 2.0, -1.0, 0.5, 0.8, 0.02), []
    for _ in range(1500):
        evidence, log_counts = rng.normal(0, (2, 10, 1, 1, 1), (3, 5)), rng.normal(size=3)
        chosen = rng.choice(3, p=softmax(evidence @ truth.powers + log_counts))
        cases.append(Case(evidence, log_counts, (np.arange(3) == chosen) & (rng.random() < truth.inside(10)), 10))
    assert astuple(fit_calibration(cases)) == pytest.approx(astuple(truth), rel=0.25)


@pytest.mark.parametrize("paths", [CROSS, ELLS])
def test_the_proposal_learns_the_habit_that_it_is_shown(paths, tmp_path):
    shown = example(image := bitmap(paths), Drawing(paths))
    settings = replace(SETTINGS, epochs=1, batch=4)
    network, _ = finish(best_of(fit_networks(Programs([[shown] * 240], [240], [shown]), settings, tmp_path / "a"), 1))
    (best,) = Policy(from_torch(network.proposal.state_dict()), graph := skeleton_graph(image), image).likeliest(1)
    assert Outline.of(list(map(graph.path, best))).same_program(Outline.of(paths))


def test_a_dot_that_the_strokes_lack_is_neither_taught_nor_offered():
    shown = example(bitmap([*BAR, np.array([[80.0, 20]])]), Drawing(BAR))
    assert len(shown.actions) == 2 and sorted(shown.known) == [0, 0, 1, 1]
    assert example(bitmap(CROSS), Drawing([line(52, 22, 52, 52)])) is None


def test_the_hints_say_what_was_done_with_each_arc():
    facts = Example(None, np.array([3, 0, -1, 4, -1]), np.ones(8)).facts()
    drawn, begins, ends, stroke, step = facts.T.tolist()
    assert [np.flatnonzero(each).tolist() for each in (drawn, begins, ends)] == [[0, 3, 4], [3, 4], [1, 5]]
    assert (stroke, step) == ([1, 1, 1, 1, 2, 2, 0, 0], [2, 2, 1, 1, 4, 4, 0, 0])


@pytest.mark.parametrize("shape", [(64, 96), (192, 96)])
def test_muon_evens_out_the_singular_values_of_a_step(shape):
    step = torch.randn(shape, generator=torch.Generator().manual_seed(0)) * torch.linspace(0.2, 1, shape[1])
    left, _, right = torch.linalg.svd(step, full_matrices=False)
    assert torch.linalg.matrix_norm(orthogonal(step) - left @ right, 2) < 0.35


def test_a_stopped_run_of_the_proposal_resumes_to_the_same_weights(tmp_path):
    shown = [example(bitmap(paths), Drawing(paths)) for paths in (CROSS, TEE, ELLS, BAR)]
    run = partial(fit_networks, Programs([shown], [4], shown), replace(SETTINGS, epochs=2, batch=2))
    next(record for record in run(tmp_path / "a") if record.epoch == 2)
    resumed, unbroken = (list(run(tmp_path / name))[-1].latest.state_dict() for name in "ab")
    assert all(map(torch.equal, resumed.values(), unbroken.values()))


@pytest.mark.parametrize("command", ["calibrate", "fit proposal --epochs 1"])
def test_each_command_changes_its_own_part(omniglot, tmp_path, model, command):
    path = tmp_path / "weights"
    save_model(replace(model, calibrated=False, history={"validation_alphabets": ["Beta"]}), path)
    result = CliRunner().invoke(main, [*command.split(), str(path), "--data", str(omniglot)])
    assert result.exit_code == 0, result.output
    after = load_model(path)
    assert after.calibrated == (after.calibration != model.calibration) == (command == "calibrate")
    assert np.array_equal(*(each.proposal["members.1.output.weight"] for each in (after, model))) == (
        "proposal" not in command
    )
    assert torch.equal(*(each.prior.networks.encoder.place for each in (after, model)))
    assert list(tmp_path.iterdir()) == [path]
