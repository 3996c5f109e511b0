import json
import subprocess
from dataclasses import replace

import numpy as np
import pytest
import torch

from gns_studio.core.spline import as_type
from gns_studio.domains.characters.architecture import Architecture
from gns_studio.domains.characters.omniglot import Omniglot
from gns_studio.domains.characters.priors.names import NETWORKS
from gns_studio.domains.characters.training.objectives import SIZES, Drawings, mean_loss
from gns_studio.domains.characters.training.prior import background, train
from gns_studio.domains.models import load_model
from gns_studio.errors import GNSError
from gns_studio.model.training.checkpoints import checkpoint_path, losses_so_far
from gns_studio.model.training.trainer import Epoch, TrainingSettings
from tests.support import PROGRAM

SMALL = TrainingSettings(epochs=6, batch=4)


@pytest.fixture(autouse=True)
def small_networks(monkeypatch):
    for kind in NETWORKS:
        monkeypatch.setitem(SIZES, kind, Architecture(channels=8, summary=8, hidden=16))


def epochs(root, out, settings=SMALL, validation=("Beta",), device="cpu", **more):
    records = train(background(root, validation), out, settings, device, **more)
    return (record for record in records if isinstance(record, Epoch))


def test_training_learns_and_keeps_the_weights_that_validate_best(omniglot, tmp_path, model):
    losses = [epoch.validation_loss for epoch in epochs(omniglot, tmp_path / "out")]
    trained, data = load_model(tmp_path / "out"), Omniglot(omniglot, "background")
    held_out = [as_type(data.drawing(item)) for item in data.drawn_items() if item.alphabet == "Beta"]
    assert min(losses) < losses[0] - 5
    assert mean_loss(trained.prior.networks, held_out) == pytest.approx(min(losses))
    assert not trained.calibrated and trained.calibration == model.calibration
    assert [path.name for path in tmp_path.iterdir()] == ["out"]


def test_a_worse_epoch_does_not_replace_a_better_one(omniglot, tmp_path, monkeypatch):
    losses = iter([9.0, 5.0, 7.0])
    monkeypatch.setattr("gns_studio.domains.characters.training.objectives.mean_loss", lambda *_: next(losses))
    list(epochs(omniglot, tmp_path / "out", replace(SMALL, epochs=3)))
    assert load_model(tmp_path / "out").history["epoch"] == 2


@pytest.mark.parametrize("stop_at", [1, 4])
def test_a_resumed_run_ends_as_an_unbroken_one(omniglot, tmp_path, stop_at):
    whole = [(epoch.training_loss, epoch.validation_loss) for epoch in epochs(omniglot, tmp_path / "whole")]
    next(epoch for epoch in epochs(omniglot, tmp_path / "broken") if epoch.epoch == stop_at)
    assert losses_so_far(tmp_path / "broken") == whole[: stop_at - 1]
    assert [epoch.epoch for epoch in epochs(omniglot, tmp_path / "broken")] == list(range(stop_at, 7))
    assert (tmp_path / "broken").read_bytes() == (tmp_path / "whole").read_bytes()


def test_the_command_resumes_after_a_kill(omniglot, tmp_path):
    command = [PROGRAM, "train", "--data", omniglot, "--out", tmp_path / "out", "--validate", "Beta", "--json"]
    command += ["--epochs", "25", "--device", "cpu"]
    with subprocess.Popen(command, stdout=subprocess.PIPE) as first:
        seen = [json.loads(first.stdout.readline())["epoch"] for _ in range(3)]
        first.kill()
    second = subprocess.run(command, capture_output=True, check=True)
    resumed = [json.loads(line)["epoch"] for line in second.stdout.splitlines()]
    assert seen == [1, 2, 3] and resumed[0] >= 3 and resumed[-1] == 25
    assert load_model(tmp_path / "out").history["training_drawings"] == 8


def test_a_checkpoint_of_another_run_or_a_damaged_one_is_left_alone(omniglot, tmp_path):
    out = tmp_path / "out"
    next(epochs(omniglot, out))
    for other, words in (
        ({"settings": replace(SMALL, seed=1)}, "had seed 0"),
        ({"validation": ("Alpha",)}, "drawings"),
    ):
        with pytest.raises(GNSError, match=f"other settings or data.*{words}"):
            next(epochs(omniglot, out, **other))
    with pytest.raises(GNSError, match="checkpoint is not a weights file"):
        load_model(checkpoint_path(out))
    checkpoint_path(out).write_bytes(b"junk")
    with pytest.raises(GNSError, match="cannot be resumed"):
        next(epochs(omniglot, out))


def test_two_runs_cannot_share_a_file(omniglot, tmp_path):
    first = epochs(omniglot, tmp_path / "out")
    next(first)
    with pytest.raises(GNSError, match="Another run is writing"):
        next(epochs(omniglot, tmp_path / "out"))
    assert next(first).epoch == 2


def test_a_run_whose_weights_were_removed_writes_them_again(omniglot, tmp_path, monkeypatch):
    losses = iter([5.0, 6.0, 6.0, 7.0])
    monkeypatch.setattr("gns_studio.domains.characters.training.objectives.mean_loss", lambda *_: next(losses))
    settings = replace(SMALL, epochs=3)
    next(epoch for epoch in epochs(omniglot, tmp_path / "out", settings) if epoch.epoch == 2)
    (tmp_path / "out").unlink()
    list(epochs(omniglot, tmp_path / "out", settings))
    assert load_model(tmp_path / "out").history["epoch"] == 2


@pytest.mark.parametrize("rate", [3.0, 1e30])
def test_a_run_that_diverges_ends_with_a_sentence(omniglot, tmp_path, rate):
    with pytest.raises(GNSError, match=r"diverged in epoch \d.*learning rate below"):
        list(epochs(omniglot, tmp_path / "out", replace(SMALL, learning_rate=rate)))
    assert not checkpoint_path(tmp_path / "out").exists()


@pytest.mark.skipif(torch.__version__ < "2.3", reason="Its meta device lacks the gradient of `embedding_bag`.")
@pytest.mark.parametrize("kind", NETWORKS)
def test_a_step_leaves_no_tensor_on_the_cpu_when_the_networks_are_elsewhere(omniglot, kind):
    """The meta device stands in for a GPU. It has no numbers, but refuses to mix with the CPU as one does."""
    data = background(omniglot, ["Beta"])
    objective = Drawings(kind, data.training[:2], data.validation)
    networks = objective.networks().to("meta")
    (log_probs,) = objective.log_probs(networks, 2, iter([1.0]), np.random.default_rng(0))
    log_probs.mean().backward()
    assert {parameter.grad.device.type for parameter in networks.parameters()} == {"meta"}


def test_finished_weights_are_not_overwritten(omniglot, tmp_path):
    (tmp_path / "out").write_bytes(b"mine")
    with pytest.raises(GNSError, match="already exists"):
        next(epochs(omniglot, tmp_path / "out"))
    assert (tmp_path / "out").read_bytes() == b"mine"


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"device": "cuda:99"}, "the device cpu"),
        ({"device": "abacus"}, "the device cpu"),
        ({"validation": ("Gamma",)}, "Alpha, Beta"),
        ({"validation": ("Alpha", "Beta")}, "at least one"),
    ],
)
def test_a_run_that_cannot_start_says_why(omniglot, tmp_path, options, words):
    with pytest.raises(GNSError, match=words):
        next(epochs(omniglot, tmp_path / "out", **options))
