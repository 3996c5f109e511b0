"""What a user brings is framed by one rule, and what the model made stays where it is."""

import json

import numpy as np
import pytest

import gns_studio as gns
from gns_studio.io.sessions.storage import read_session
from gns_studio.plot.export import export
from gns_studio.plot.products import Product
from tests.cli.test_commands import lines, run
from tests.sessions import more_items
from tests.support import LOLLIPOP, stroke_text


def test_the_same_strokes_score_the_same_in_every_format(tmp_path):
    small = [path / 2 + 7 for path in LOLLIPOP]
    (tmp_path / "a.txt").write_text(stroke_text(small))
    (tmp_path / "b.json").write_text(json.dumps({"strokes": [path.tolist() for path in small]}))
    assert gns.score(tmp_path) == pytest.approx([gns.score(gns.Drawing(LOLLIPOP))[0]] * 2)


def test_a_concept_scores_its_own_log_prior_from_every_file(tmp_path):
    printed = run("sample", "-n", 12, "--temperature", 1, "--json", "--session", tmp_path / "a.h5")
    (tmp_path / "1.jsonl").write_text(printed.stdout)
    run("export", tmp_path / "a.h5", "strokes", tmp_path / "2.jsonl")
    run("export", tmp_path / "a.h5", "strokes", tmp_path / "3.txt")
    assert gns.score(tmp_path) == pytest.approx([line["log_prior"] for line in lines(printed)] * 3, abs=0.02)


@pytest.mark.parametrize("suffix", [".jsonl", ".txt"])
def test_so_do_a_parse_and_a_finished_drawing(items, model, tmp_path, suffix):
    cross, finished = items[1], more_items(model)[-1]
    list(export([cross, finished], Product.STROKES, tmp_path / f"a{suffix}"))
    expected = [cross.program.log_prior, finished.traces[0].log_prior]
    assert sorted(gns.score(tmp_path)) == pytest.approx(sorted(expected), abs=0.02)


def test_strokes_that_were_moved_are_not_scored_by_their_old_control_points(tmp_path):
    (line,) = lines(run("sample", "-n", 1, "--json"))
    line["strokes"] = [(np.array(stroke) + 20).tolist() for stroke in line["strokes"]]
    (tmp_path / "a.json").write_text(json.dumps(line))
    del line["controls"]
    (tmp_path / "b.json").write_text(json.dumps(line))
    with_controls, without = gns.score(tmp_path)
    assert with_controls == pytest.approx(without, abs=1e-3) and without != pytest.approx(line["log_prior"], abs=0.5)


def test_the_models_strokes_are_parsed_where_they_lie_unless_they_would_be_cut_off(tmp_path):
    records = [{"strokes": [[[20, 30], [right, 30]]], "frame": "model"} for right in (50, 144)]
    (tmp_path / "a.jsonl").write_text("\n".join(map(json.dumps, records)))
    inside, outside = lines(run("parse", tmp_path / "a.jsonl", "--json", "--session", tmp_path / "a.h5"))
    assert (inside["to_source"]["scale"], outside["to_source"]["scale"]) == (1, 2)
    assert read_session(tmp_path / "a.h5").items[0].drawing.in_frame
