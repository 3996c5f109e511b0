import json

import pytest
from click.testing import CliRunner
from matplotlib.text import Text

import gns_studio as gns
from gns_studio.cli.main import main
from gns_studio.io.sessions.storage import read_session, write_session
from tests.doodles import FACE, STAR, SUITCASE, write_sketches
from tests.sessions import assert_same


@pytest.fixture(scope="module")
def results():
    run = gns.chains(FACE, model="doodles", steps=30, chains=2)
    return {
        "run": run,
        "pigs": gns.sample(2, model="doodles", category="pig with wings"),
        "exemplars": gns.exemplars(run, 2, model="doodles"),
        "ranking": gns.classify(FACE, {"star": STAR, "case": SUITCASE}, model="doodles"),
    }


def run(*arguments):
    done = CliRunner().invoke(main, list(map(str, arguments)))
    assert done.exit_code == 0, done.output
    return done.stdout


def test_a_session_keeps_everything_and_its_chains_go_on(results, tmp_path):
    items = [item for each in results.values() for item in each.view().items]
    write_session(tmp_path / "a.h5", items)
    assert_same(list(read_session(tmp_path / "a.h5").items), items)
    again = gns.chains(gns.open_session(tmp_path / "a.h5")[0], model="doodles", steps=30, chains=2)
    assert again.visits == results["run"].visits


@pytest.mark.parametrize(
    ("kind", "products"),
    [
        ("run", "parse.svg parses.png traces.png replay.gif chain.gif strokes.txt stimuli.png table.csv steps.csv"),
        ("pigs", "grid.pdf strokes.jsonl stimuli.png table.csv"),
        ("exemplars", "exemplars.png"),
        ("ranking", "ranking.png rankings.csv"),
    ],
)
def test_each_product_is_written(results, tmp_path, kind, products):
    for name in products.split():
        focus = {"steps": 3} if name == "chain.gif" else {}
        files = gns.export(results[kind], tmp_path / name, name.partition(".")[0], **focus)
        assert files and all(each.stat().st_size > 100 for each in files)


def test_a_figure_names_the_parts(results):
    axes = results["run"].parses[0].plot()
    assert {"outline", "eyes", "mouth"} <= {each.get_text() for each in axes.figure.findobj(Text)}


def test_the_choices_are_animated(tmp_path):
    (file,) = gns.export(gns.sample(1, model="doodles", category="apple", strokes=2), tmp_path / "a.gif", "choices")
    assert file.read_bytes().startswith(b"GIF")


def test_the_commands_give_names_and_relations(tmp_path):
    sketches = write_sketches(tmp_path / "set", 1)
    face = json.loads(run("parse", sketches / "face.ndjson", "--model", "doodles", "--json"))
    assert face["parses"][0]["names"] == ["outline", "eyes", "eyes", "nose", "mouth"]
    assert [each["parent"] for each in face["parses"][0]["relations"]] == [None, 0, 0, 0, 0]
    concept = json.loads(run("sample", "-n", 1, "--model", "doodles", "--category", "duck", "--json"))
    assert concept["category"] == "duck" and len(concept["names"]) == len(concept["strokes"])


def test_a_study_and_a_score_agree(tmp_path):
    sketches = write_sketches(tmp_path / "set", 1)
    rows = gns.study(sketches, model="doodles").rows()
    assert [row["strokes"] for row in rows] == [5, 3, 3]
    assert [row["log_prior"] for row in rows] == pytest.approx(gns.score(sketches, model="doodles"), abs=0.01)
