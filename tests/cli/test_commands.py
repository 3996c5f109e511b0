import json
import subprocess

import numpy as np
import pytest
from click.testing import CliRunner
from PIL import Image

from gns_studio import parse, sample
from gns_studio.cli.main import main
from gns_studio.core.render import bitmap
from gns_studio.inference.agreement import overlap
from gns_studio.inference.mcmc.diagnostics import diagnosis_of
from gns_studio.inference.move_kinds import ChainSettings
from gns_studio.io.sessions.items import Provenance
from gns_studio.io.sessions.storage import read_session
from gns_studio.plot.picture import chain_colour
from tests.support import CROSS, PROGRAM, TEE, coloured, page_of, png, run_chains, stroke_pixels


def run(*arguments):
    return CliRunner().invoke(main, list(map(str, arguments)), catch_exceptions=False)


def lines(result):
    return [json.loads(line) for line in result.stdout.splitlines()]


@pytest.fixture
def folder(tmp_path):
    (tmp_path / "a tee.png").write_bytes(png(TEE))
    (tmp_path / "b blank.png").write_bytes(png([]))
    (tmp_path / 'c "cross" é.png').write_bytes(png(CROSS))
    return tmp_path


def test_parse_follows_the_contract(folder):
    result = run("parse", folder / "a tee.png", "-k", 3, "--json")
    (line,) = lines(result)
    assert result.exit_code == 0 and line["source"] == str(folder / "a tee.png") and len(line["parses"]) == 3
    assert sum(each["weight"] for each in line["parses"]) + line["other"] == pytest.approx(1) and line["other"] > 0
    for each in line["parses"]:
        assert each["log_prior"] < 0 and each["log_likelihood"] < 0
        assert overlap(bitmap([np.array(stroke) for stroke in each["strokes"]]), bitmap(TEE)) > 0.89
    assert run("parse", folder / "a tee.png", "-k", 3, "--json").stdout == result.stdout


def test_parse_with_chains_gives_the_run_of_the_window_and_its_figure(folder, model):
    image, figure = folder / "a tee.png", folder / "a $figure$.png"
    (line,) = lines(run("parse", image, "--chains", 2, "--steps", 60, "--seed", 3, "--figure", figure, "--json"))
    result = parse(image, seed=3).result
    expected = diagnosis_of(result, run_chains(model, result, ChainSettings(2, 3), 60))
    assert line["chains"]["rhat"] == expected.rhat and list(expected.rhat) == ["log_joint", "stroke_count"]
    assert line["chains"]["acceptance"] == {move.value: tally.rate for move, tally in expected.moves.items()}
    with Image.open(figure) as drawn:
        assert stroke_pixels(drawn, 1).any() and coloured(drawn, chain_colour(1), 70).any()


def test_what_is_undefined_about_chains_is_null(folder):
    (line,) = lines(run("parse", folder / "a tee.png", "--steps", 3, "--moves", "Regrow", "--json"))
    assert line["chains"]["rhat"] == {"log_joint": None, "stroke_count": None}
    assert line["chains"]["acceptance"]["split"] is None
    assert "Too few steps" in run("parse", folder / "a tee.png", "--steps", 3).stdout


def test_a_failed_input_gets_a_line_and_the_others_go_on(folder):
    (folder / "empty").mkdir()
    result = run("parse", folder / "gone.png", folder, folder / "empty", "--json")
    names = [line["source"].removeprefix(f"{folder}/") for line in lines(result)]
    assert result.exit_code == 1 and names == ["gone.png", "a tee.png", "b blank.png", 'c "cross" é.png', "empty"]
    for line, words in zip(lines(result), ["No such file", "", "no ink", "", "holds no"], strict=True):
        assert words in line["error"] if words else "error" not in line


def test_a_page_is_refused_until_it_is_split(tmp_path):
    page_of([TEE, CROSS, TEE]).save(page := tmp_path / "page.png")
    assert "--split" in lines(run("parse", page, "--json"))[0]["error"]
    (whole,) = lines(run("parse", page, "--whole", "--json"))
    assert len(whole["parses"][0]["strokes"]) == 6
    found = lines(run("parse", page, "--split", "--figure", tmp_path / "f.svg", "--json"))
    assert [(line["name"], line["box"][0] // 405) for line in found] == [(f"page {n + 1}", n) for n in range(3)]
    assert [line["figure"] for line in found] == sorted(map(str, tmp_path.glob("f-*.svg")))


def test_strokes_are_kept_as_the_truth_to_compare_with(tmp_path):
    records = [json.dumps({"strokes": [path.tolist() for path in paths]}) for paths in (TEE, TEE[::-1])]
    (tmp_path / "a.jsonl").write_text(f"{records[0]}\n{{\n{records[1]}\n")
    usual, broken, backwards = lines(run("parse", tmp_path / "a.jsonl", "--json"))
    assert (usual["line"], broken["line"], backwards["line"]) == (1, 2, 3) and "error" in broken
    assert usual["drawn"]["rank"] == 1 != backwards["drawn"]["rank"]
    assert usual["drawn"]["strokes"] == backwards["drawn"]["strokes"][::-1]


def test_commands_add_to_a_session_and_leave_another_file_alone(folder, model):
    session, figure = folder / "work.h5", folder / "grid.pdf"
    found = lines(run("parse", folder, "--steps", 5, "--seed", 2, "--session", session, "--json"))
    run("sample", "-n", 4, "--session", session, "--figure", figure)
    tee, blank, _, concepts = read_session(session).items
    assert [each.weight for each in tee.parsed.result.parses] == [each["weight"] for each in found[0]["parses"]]
    assert (tee.picture, tee.runs[0].run.length, tee.parsed.provenance) == (png(TEE), 5, Provenance.of(model, 2))
    assert blank.error == found[1]["error"] and len(concepts.traces) == 4 and figure.read_bytes().startswith(b"%PDF")
    session.write_text("notes")
    refused = run("sample", "--session", session)
    assert "not a GNS Studio session" in refused.stderr and not refused.stdout and session.read_text() == "notes"


def test_without_json_there_are_tables(folder):
    parsed, sampled = run("parse", folder).stdout, run("sample", "-n", 3).stdout
    assert parsed.count("log prior") == 2 and parsed.count("%") == 22 and "Error: There is no ink" in parsed
    assert [row.split()[0] for row in sampled.splitlines()] == ["concept", "1", "2", "3"]


def test_sample_gives_the_concepts_of_the_api():
    found = lines(run("sample", "-n", 30, "--temperature", 0.8, "--seed", 4, "--json"))
    for line, concept in zip(found, sample(30, temperature=0.8, seed=4), strict=True):
        for points, stroke in zip(line["strokes"], concept.strokes, strict=True):
            np.testing.assert_allclose(points, stroke.curve, atol=0.001)


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        (["sample", "--model", "gone.safetensors"], "no weights file at gone.safetensors"),
        (["sample", "--temperature", "nan"], "not a number"),
        (["train", "--learning-rate", "nan"], "not a number"),
        (["sample", "--split"], "Add --like"),
        (["evaluate", "one-shot", "--validation", "--episodes", "0"], "above 0"),
        (["fit", "bpl", "nowhere/a.safetensors"], "no folder"),
        (["sample", "-n", "0"], "range"),
        (["parse", "a.png", "--moves", "split"], "needs merge"),
        (["parse", "a.png", "--moves", "hop"], "'hop' is not one of"),
        (["parse", "a.png", "--figure", "a.txt"], ".png, .svg, .pdf"),
        (["sample", "--session", "a.txt"], ".h5"),
        (["sample", "--session", "nowhere/a.h5"], "no folder"),
        (["sample", "-n", "1001", "--figure", "a.png"], "at most 1,000"),
        (["prase"], "No such command"),
        (["gone.h5"], "does not exist"),
        (["--model", "a", "sample"], "after the command"),
        (["evaluate", "parsing", "--data", "nowhere"], "gns-studio data"),
    ],
)
def test_a_mistake_gets_a_sentence(arguments, words):
    result = run(*arguments)
    assert result.exit_code != 0 and words in result.stderr and not result.stdout


def test_a_reader_that_stops_early_causes_no_traceback():
    with subprocess.Popen(
        [PROGRAM, "sample", "-n", "5000", "--json"], stdout=subprocess.PIPE, stderr=subprocess.PIPE
    ) as p:
        assert json.loads(p.stdout.readline())["strokes"]
        p.stdout.close()
        assert b"Error" not in p.stderr.read()
