"""Training on the user's stroke files, and from existing weights."""

import json
from dataclasses import asdict, replace

import numpy as np
import pytest
from click.testing import CliRunner

from gns_studio.cli.main import main
from gns_studio.core.geometry import Drawing
from gns_studio.domains.characters.architecture import Architecture
from gns_studio.domains.characters.gns import GNSPrior
from gns_studio.domains.characters.networks import Networks
from gns_studio.domains.characters.omniglot import validation_alphabets
from gns_studio.domains.characters.priors.recurrent import RECURRENT
from gns_studio.domains.characters.training.prior import find_start, own_strokes
from gns_studio.domains.models import load_model
from gns_studio.inference.search import finish
from gns_studio.io.stroke_sets import StrokeSet, read_strokes
from gns_studio.io.strokes.json_lines import json_line
from gns_studio.model.tensor_file import from_torch
from gns_studio.model.weights import save_model, save_weights
from tests.support import TEE, line, png, stroke_text

TINY = Architecture(channels=8, summary=8, hidden=16)


def tees(count, first=0):
    return [Drawing([[(0, 0), (60 + index, 0)], [(30, 0), (30, 70)]]) for index in range(first, first + count)]


def write(path, drawings):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text("".join(f"{json_line(drawing)}\n" for drawing in drawings))
    return path


def run(*words):
    return CliRunner().invoke(main, list(map(str, words)))


@pytest.fixture
def strokes(tmp_path):
    return write(tmp_path / "mine" / "tees.jsonl", tees(10)).parent


@pytest.fixture
def start(tmp_path, model):
    """Small weights whose other parts are not the shipped ones."""
    calibration, history = replace(model.calibration, beta=0.5), {"validation_alphabets": ["Beta", "Greek"]}
    small = replace(model, prior=GNSPrior.of(Networks(TINY)), calibration=calibration, history=history)
    save_model(small, tmp_path / "start")
    return tmp_path / "start"


def test_drawings_are_framed_alike_in_every_format(tmp_path):
    small = [line(30, 30, 50, 30), line(40, 30, 40, 45)]
    (tmp_path / "1.txt").write_text(stroke_text(small))
    (tmp_path / "2.txt").write_text(stroke_text([10 * path for path in TEE]))
    write(tmp_path / "3.json", [Drawing(small)])
    (tmp_path / "4.svg").write_text(
        '<svg xmlns="http://www.w3.org/2000/svg"><path d="M1 1H3" stroke="red" fill="none"/></svg>'
    )
    framed = (np.concatenate(each.paths) for each in finish(read_strokes(tmp_path)).drawings)
    assert [(np.ptp(each, axis=0).max(), *(each.min(0) + each.max(0)) / 2) for each in framed] == [
        pytest.approx((62, 52, 52))
    ] * 3


def test_what_cannot_be_learned_from_is_named_and_counted(strokes, tmp_path, start):
    (strokes / "a.png").write_bytes(png(TEE))
    (strokes / "bad.svg").write_text("<svg")
    write(strokes / "z.jsonl", [Drawing([[(x, 0), (x, 9)] for x in range(41)]), *tees(1)])
    result = run("train", "--strokes", strokes, "--from", start, "--out", tmp_path / "out", "--epochs", 1)
    assert result.exit_code == 0, result.output
    for words in (
        "a.png: An image",
        "bad.svg: The SVG",
        "line 1: It has 41 strokes",
        "same drawing as tees.jsonl, line 1",
    ):
        assert words in result.stderr
    assert result.stdout.splitlines()[0].split() == [*["Files", "or", "drawings", "skipped"], "4"]


@pytest.mark.parametrize(("sizes", "whole"), [([4] * 10, True), ([10] * 4, False), ([96, 1, 1, 1, 1], False)])
def test_whole_folders_are_held_out_where_there_are_enough(sizes, whole):
    folders = [("mine", "all", f"writer {number}") for number, size in enumerate(sizes) for _ in range(size)]
    found = StrokeSet("mine", tees(len(folders)), folders, [], [], [])
    learned, held, names = found.split(0)
    assert sorted(learned + held) == list(range(len(folders))) and len(held) == len(folders) / 5
    assert {folders[index] for index in learned}.isdisjoint(folders[index] for index in held) == whole == bool(names)
    assert found.split(0)[1] == held != found.split(1)[1]


def test_from_scratch_a_small_set_is_repeated(strokes, tmp_path, monkeypatch):
    def at_first_batch(objective, *_):
        raise KeyError(objective.size)

    monkeypatch.setattr("gns_studio.model.training.reporting.fit_networks", at_first_batch)
    assert run("train", "--strokes", strokes, "--out", tmp_path / "out").exception.args == (480,)


def test_going_on_from_weights_keeps_their_sizes_and_other_parts(strokes, tmp_path, start):
    result = run("train", "--strokes", strokes, "--from", start, "--out", tmp_path / "out", "--epochs", 2, "--json")
    epochs, before, after = (
        list(map(json.loads, result.stdout.splitlines())),
        load_model(start),
        load_model(tmp_path / "out"),
    )
    assert after.prior.networks.sizes == TINY and after.calibration.beta == 0.5 and not after.calibrated
    origin = after.history["started_from"]
    assert (origin["name"], origin["sha256"]) == ("start", before.sha256)
    assert after.history["validation_loss"] == epochs[-1]["validation_loss"] < origin["validation_loss"]
    assert after.history["settings"]["learning_rate"] < 2e-3
    assert validation_alphabets(after) == ["Beta", "Greek"]
    for seed in (0, 1):
        again = run(
            "train",
            "--strokes",
            strokes,
            "--from",
            tmp_path / "out",
            "--out",
            tmp_path / f"{seed}",
            "--epochs",
            1,
            "--seed",
            seed,
        )
        assert ("may have trained on these" in again.stdout) == bool(seed)


def test_an_alphabet_whose_folder_was_trained_on_is_no_longer_held_out():
    found = StrokeSet("Greek", tees(10), [("Greek",)] * 10, [], [], [])
    assert own_strokes(found, 0, ["Bengali", "Greek"]).history["validation_alphabets"] == ["Bengali"]


def test_the_kind_and_the_validation_alphabets_follow_the_file(omniglot, tmp_path):
    about = {"architecture": asdict(TINY), "history": {"validation_alphabets": ["Beta"]}}
    save_weights(tmp_path / "start", "baseline", from_torch(RECURRENT["baseline"](TINY).state_dict()), **about)
    words = ("train", "--data", omniglot, "--from", tmp_path / "start", "--epochs", 1, "--out")
    assert "may have trained" not in run(*words, tmp_path / "out").output
    trained = find_start(str(tmp_path / "out"))
    assert (trained.networks.kind, trained.held_out) == ("baseline", ["Beta"])
    assert "may have trained on these" in run(*words, tmp_path / "seen", "--validate", "Alpha").output
    assert find_start(str(tmp_path / "seen")).held_out == []
    assert "is of the kind baseline" in run(*words, tmp_path / "other", "--kind", "gns").output


def test_weights_that_validate_worse_than_the_start_are_not_written(strokes, tmp_path, start, monkeypatch):
    monkeypatch.setattr("gns_studio.domains.characters.training.objectives.mean_loss", lambda *_: 9999.0)
    result = run("train", "--strokes", strokes, "--from", start, "--out", tmp_path / "out", "--epochs", 2)
    assert result.exit_code == 1 and "No epoch validated better" in result.stderr
    assert not list(tmp_path.glob("out*"))


def test_a_run_that_cannot_start_says_why(strokes, tmp_path):
    (tmp_path / "prior.py").write_text("raise SystemExit(0)")
    for options, words in (
        (("--strokes", write(tmp_path / "few.jsonl", tees(9))), "at least 10 drawings, and few.jsonl has 9"),
        (("--strokes", strokes, "--validate", "Greek"), "--validate is for Omniglot"),
        (("--from", "bpl"), "no weights to start from"),
        (("--from", tmp_path / "prior.py"), "not a GNS Studio weights file"),
        (("--out", strokes), "is a folder"),
    ):
        result = run("train", "--out", tmp_path / "out", *options)
        assert result.exit_code and words in result.stderr


def test_calibration_uses_only_the_drawings_that_were_held_out(strokes, tmp_path, start, monkeypatch):
    out = tmp_path / "out"
    run("train", "--strokes", strokes, "--from", start, "--out", out, "--epochs", 1)
    assert (
        "at least 50 drawings that were not trained on, and there are 2"
        in run("calibrate", out, "--strokes", strokes).stderr
    )
    for name in ("FEWEST_TO_CALIBRATE", "_FEWEST_FOUND"):
        monkeypatch.setattr(f"gns_studio.domains.characters.training.calibration.{name}", 1)
    save_model(replace(load_model(), calibrated=False, history=load_model(out).history), out)
    assert run("calibrate", out, "--strokes", strokes).exit_code == 0
    assert load_model(out).calibrated and load_model(out).history["calibration_drawings"] == 2
