"""Every result is an input to every call, draws itself and gives rows."""

import io
import pickle
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from arviz_stats.base import array_stats
from matplotlib.figure import Figure
from PIL import Image

import gns_studio as gns
from gns_studio.api.parse_results import Parses
from gns_studio.api.results import Report
from tests.sessions import make_experiment
from tests.support import BAR, CROSS, TEE, bitmap, png

CLASSES = {"tee": gns.Drawing(TEE), "cross": gns.Drawing(CROSS)}
KINDS = ("ink", "parses", "parse", "chains", "concept", "concepts", "exemplar", "exemplars", "ranking", "rankings")


@pytest.fixture(scope="module")
def made():
    tee = gns.parse({"tee": gns.Drawing(TEE)})[0]
    concepts, exemplars = gns.sample(5, strokes=2), gns.exemplars(tee, 2)
    rankings = gns.classify(exemplars, CLASSES)
    return {
        "ink": gns.read(gns.Drawing(TEE)),
        "parses": tee,
        "parse": tee.parses[1],
        "chains": gns.chains(tee, chains=2, steps=60),
        "concept": concepts[0],
        "concepts": concepts[:2],
        "exemplar": exemplars[0],
        "exemplars": exemplars,
        "ranking": rankings[0],
        "rankings": rankings,
        "report": Report(make_experiment(tee.item.parsed.provenance)),
    }


@pytest.mark.parametrize("kind", KINDS)
def test_any_result_is_an_input_to_any_call(made, kind):
    given = made[kind]
    count = len(given) if isinstance(given, list) else 1
    found = gns.parse([given]), gns.classify([given], CLASSES), gns.exemplars(given, 1), gns.chains([given], steps=2)
    assert [[each.error for each in results] for results in found] == [[""] * count] * 4
    assert np.isfinite(gns.score(given)).sum() == count


@pytest.mark.parametrize("kind", [*KINDS, "report"])
def test_any_result_has_a_short_repr_a_picture_and_rows_and_can_be_pickled(made, kind):
    result = made[kind]
    assert len(repr(result)) < 200
    assert np.asarray(Image.open(io.BytesIO(result._repr_png_())).convert("L")).min() < 128
    table = pd.DataFrame(result.rows())
    assert len(table) and all(np.ndim(cell) == 0 for cell in table.iloc[0])
    assert pd.DataFrame(pickle.loads(pickle.dumps(result)).rows()).equals(table)


def test_a_result_plots_inside_the_axes_that_it_is_given(made):
    figure = Figure(figsize=(6, 2))
    left, right = figure.subplots(1, 2)
    left.set_axis_off()
    assert made["parses"].plot(right) is right
    figure.savefig(file := io.BytesIO(), dpi=50)
    ink = np.asarray(Image.open(file).convert("L")) < 250
    assert ink[:, 150:].any() and not ink[:, :150].any()


def test_exemplars_of_a_parse_or_a_concept_follow_its_own_strokes(made):
    for kind in ("parse", "concept"):
        (copy,) = gns.exemplars(made[kind], 1, variability=0)
        for one, other in zip(copy.strokes, made[kind].strokes, strict=True):
            np.testing.assert_allclose(one.curve[[0, -1]], other.curve[[0, -1]], atol=0.5)


def test_a_folder_gives_a_list_by_name_in_which_a_bad_file_keeps_its_place(tmp_path):
    for name, paths in {"bar": BAR, "blank": [], "tee": TEE}.items():
        (tmp_path / f"{name}.png").write_bytes(png(paths))
    results = gns.parse(tmp_path)
    assert [each.name for each in results] == ["bar", "blank", "tee"] and len(results["tee"].parses[0].strokes) == 2
    assert "no ink" in results["blank"].error and pd.DataFrame(results.rows())["error"].count() == 1
    assert [each.name for each in gns.exemplars(results, 1)] == ["bar", "tee"]
    assert [each.matches[0].label for each in gns.classify(results[::2], results[::2])] == ["bar", "tee"]


@pytest.mark.parametrize("kind", [np.uint8, np.uint16, np.int64, np.float16, np.float32, np.float64])
def test_an_array_of_any_kind_gives_the_same_parse(kind):
    paper = ~bitmap(TEE)
    white = 1 if np.issubdtype(kind, np.floating) else 255
    assert gns.parse((white * paper).astype(kind)).rows() == gns.parse(paper).rows()


def test_chains_convert_to_what_arviz_reads(made):
    posterior = made["chains"].to_arviz()["posterior"]
    assert posterior["log_joint"].shape[0] == 2
    rhat = array_stats.rhat(posterior["log_joint"], chain_axis=0, draw_axis=1)
    assert rhat == pytest.approx(made["chains"].rhat["log_joint"], abs=0.01)


def test_a_session_gives_back_the_results_that_were_saved(made, tmp_path):
    saved = [made[kind] for kind in ("chains", "concepts", "rankings", "report")]
    gns.save_session(saved, tmp_path / "work.h5")
    for before, after in zip(saved, gns.open_session(tmp_path / "work.h5"), strict=True):
        one, other = (pd.DataFrame(each.rows()).select_dtypes("number") for each in (before, after))
        pd.testing.assert_frame_equal(one, other, rtol=1e-5)


def test_export_chooses_by_the_suffix(made, tmp_path):
    for suffix in (".svg", ".csv", ".jsonl"):
        assert gns.export(made["concepts"], tmp_path / f"a{suffix}") == [tmp_path / f"a{suffix}"]
    assert list(pd.read_csv(tmp_path / "a.csv")["name"]) == ["concept1", "concept2"]
    assert gns.score(tmp_path / "a.jsonl") == pytest.approx([each.log_prior for each in made["concepts"]], abs=0.05)


def test_an_experiment_is_one_call_with_its_commands_options(omniglot):
    report = gns.experiment("likelihood", data=omniglot, n=3, prior=["gns", "baseline"])
    assert report.measurements[0].value == 3 and "<table>" in report._repr_html_()
    for name, options, words in (("speed", {}, "Choose from"), ("chains", {"m": 1}, "no option 'm'")):
        with pytest.raises(gns.GNSError, match=words):
            gns.experiment(name, **options)


def test_chosen_concepts_keep_their_names_in_files(tmp_path):
    chosen = gns.sample(4)[1::2]
    gns.export(chosen, tmp_path / "chosen.jsonl")
    gns.save_session(chosen, tmp_path / "chosen.h5")
    reopened = [each for item in gns.open_session(tmp_path / "chosen.h5") for each in item]
    for found in (gns.read(tmp_path / "chosen.jsonl"), reopened):
        assert [each.name for each in found] == ["concept2", "concept4"]
    gns.exemplars(chosen, 1, out=tmp_path / "set")
    assert list(pd.read_csv(tmp_path / "set" / "manifest.csv")["concept"]) == [2, 4]


def test_a_data_set_is_not_taken_over_by_other_results(tmp_path):
    concepts = gns.sample(3)
    for name, results in (("concepts", concepts), ("parses", gns.parse(concepts))):
        for _ in range(2):
            gns.exemplars(results[:2], 1, out=tmp_path / name)
        with pytest.raises(gns.GNSError, match="other settings"):
            gns.exemplars(results[::2], 1, out=tmp_path / name)


def test_other_exemplars_of_a_character_are_added_to_its_session(tmp_path):
    drawn = gns.exemplars(gns.Drawing(TEE), 4)
    for part in (drawn[:2], drawn[2:], drawn[2:]):
        gns.save_session(part, tmp_path / "work.h5")
    assert len(gns.open_session(tmp_path / "work.h5")) == 2


def test_what_would_be_misnamed_is_refused():
    scores = gns.score(first := gns.sample(3))
    scores[:] = scores[::-1].copy()
    for call in (scores.rows, scores[:2].rows):
        with pytest.raises(gns.GNSError, match="lost their names"):
            call()
    with pytest.raises(gns.GNSError, match="same name"):
        gns.classify(first[0], first + gns.sample(3, seed=1))
    with pytest.raises(gns.GNSError, match="choices"):
        gns.sample(1, given=first[0])


def test_a_released_session_knows_which_of_its_parses_was_drawn():
    results = gns.open_session(next(Path(__file__).parents[1].glob("io/sessions/formats/*3*.h5")))
    right = [each for each in results if isinstance(each, Parses) and each.item.parsed and each.agreement == "program"]
    assert right and all(each.drawn is each.parses[0] for each in right)
