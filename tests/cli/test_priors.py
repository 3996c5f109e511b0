import shutil
from functools import partial

import numpy as np
import pytest
from scipy.stats import ttest_1samp

import gns_studio as gns
from gns_studio.api.experiments import replication
from gns_studio.api.experiments.statistics import clustered_mean
from gns_studio.core.spline import as_type
from gns_studio.domains.characters.architecture import Architecture
from gns_studio.domains.characters.omniglot import Omniglot, validation_alphabets
from gns_studio.domains.characters.training.objectives import SIZES
from gns_studio.domains.priors import find_prior
from gns_studio.io.sessions.storage import read_session
from gns_studio.paths import shipped_prior
from tests.cli.test_commands import lines, run
from tests.support import CROSS, TEE, png, stroke_text, write_omniglot


def test_likelihood_has_a_line_for_each_network(omniglot, model):
    found = lines(run("evaluate", "likelihood", "--data", omniglot, "--json"))
    data = Omniglot(omniglot, "evaluation")
    types = [as_type(data.drawing(item)) for item in data.drawn_items()]
    assert [line["prior"] for line in found] == ["gns", "h-lstm", "baseline"]
    for line in found:
        assert line["loss"] == pytest.approx(-find_prior(line["prior"], model).prior.score(types).mean())
        assert (line["excess"] or 0) == pytest.approx(line["loss"] - found[0]["loss"])


def test_likelihood_scores_stroke_files_one_by_one(tmp_path):
    (tmp_path / "a.txt").write_text(stroke_text(TEE))
    (tmp_path / "b.png").write_bytes(png(TEE))
    result = run("evaluate", "likelihood", tmp_path, "--prior", "gns", "--prior", "bpl", "--json")
    first, second, image = lines(result)
    assert first["loss"] == pytest.approx(-gns.score(gns.Drawing(TEE))[0], abs=0.01)
    assert second["prior"] == "bpl" and "no strokes" in image["error"] and result.exit_code == 1
    table = run("evaluate", "likelihood", tmp_path, "--prior", "gns", "--prior", "bpl").stdout
    assert f"{second['loss'] - first['loss']:.3f} nats" in table


def test_equal_groups_give_the_t_interval_of_their_means():
    values = np.random.default_rng(0).normal(size=(6, 4))
    found = clustered_mean("", "", values.ravel(), np.repeat(list("abcdef"), 4))
    assert found.interval == pytest.approx(ttest_1samp(values.mean(1), 0).confidence_interval())


TINY = Architecture(channels=4, summary=4, hidden=8, components=4)


def test_the_replication_never_trains_on_what_it_scores(tmp_path, monkeypatch):
    write_omniglot(tmp_path, "background", "ABC")
    for kind in SIZES:
        monkeypatch.setitem(SIZES, kind, TINY)
    learned, scored, objective = [], [], replication.Drawings
    monkeypatch.setattr(
        replication, "Drawings", lambda *given: learned.append(given[1] + given[2]) or objective(*given)
    )
    monkeypatch.setattr(replication, "as_type", lambda drawing: scored.append(drawing) or as_type(drawing))
    result = run("evaluate", "replication", "--data", tmp_path, "--epochs", 1, "--workers", 1, "--json")
    found = {line["measure"]: line["value"] for line in lines(result)}
    assert len(learned) == 9 and len({each.paths[0].tobytes() for each in scored}) == 24
    for index, drawings in enumerate(learned):
        seen = {each.paths[0].tobytes() for each in drawings}
        assert len(seen) == 16 and not seen & {each.paths[0].tobytes() for each in scored[8 * index :][:8]}
    assert found["excess.baseline"] == pytest.approx(found["loss.baseline"] - found["loss.gns"])


def test_a_network_trained_in_legs_is_the_one_trained_at_once(monkeypatch):
    monkeypatch.setitem(SIZES, "gns", TINY)
    train = partial(replication._trained, [[gns.Drawing(TEE)], [gns.Drawing(CROSS)]], 2, 0)
    half = train(1, None, start := replication._Run(0, "gns"))
    assert half.best != train(2, None, half).best == train(2, None, start).best


def test_an_alphabet_prior_is_fitted_evaluated_and_sampled(tmp_path, model):
    write_omniglot(tmp_path, "background", ["Alpha", *validation_alphabets(model)[:]])
    write_omniglot(tmp_path, "evaluation", "AB")
    out = tmp_path / "mine.safetensors"
    assert run("fit", "alphabets", out, "--data", tmp_path, "--epochs", 1).exit_code == 0
    result = run("evaluate", "alphabets", "--data", tmp_path, "--prior", out, "--rounds", 1, "--json")
    found = {line["measure"]: line["value"] for line in lines(result)}
    assert found["distance.redrawn"] < found["distance.like"] and found["gain"] != found["gain_other"]


def test_sample_like_is_the_apis_and_keeps_its_examples(tmp_path):
    (folder := tmp_path / "letters").mkdir()
    for name, paths in (("a", TEE), ("b", CROSS)):
        (folder / f"{name}.png").write_bytes(png(paths))
    found = lines(run("sample", "--like", folder, "-n", 4, "--json", "--session", tmp_path / "s.h5"))
    expected = gns.sample(2, like=sorted(folder.iterdir()))
    assert [line["log_prior"] for line in found[:2]] == [concept.log_prior for concept in expected]
    (item,) = read_session(tmp_path / "s.h5").items
    assert (item.kind, item.prior, len(item.like), len(item.traces)) == ("alphabet", "alphabets", 2, 4)
    assert "cannot follow" in run("sample", "--like", folder, "--prior", "bpl").stderr
    (folder / "c.png").write_bytes(png([]))
    assert "c.png" in run("sample", "--like", folder).stderr


def test_a_prior_is_the_same_by_name_and_from_its_file(tmp_path):
    copy = shutil.copy(shipped_prior("h-lstm"), tmp_path / "mine")
    named, copied, usual = (
        lines(run("sample", "-n", 2, "--json", "--prior", each)) for each in ("h-lstm", copy, "gns")
    )
    assert named == copied != usual
    assert "kind h-lstm" in run("sample", "--model", copy).stderr
    assert "no prior called" in run("sample", "--prior", "hlstm").stderr
