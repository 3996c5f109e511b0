import json
import subprocess

import numpy as np
import pytest
from click.testing import CliRunner
from PIL import Image

from gns_studio import parse, sample
from gns_studio.cli.main import main
from gns_studio.figures.picture import chain_colour
from gns_studio.inference.agreement import overlap
from gns_studio.inference.mcmc.diagnostics import diagnosis_of
from gns_studio.ink.render import bitmap
from gns_studio.tasks.chains import run_chains
from gns_studio.tasks.settings import ChainSettings
from tests.support import CROSS, PROGRAM, TEE, coloured, png, stroke_pixels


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
    assert sum(each["weight"] for each in line["parses"]) == pytest.approx(1)
    for each in line["parses"]:
        assert each["log_prior"] < 0 and each["log_likelihood"] < 0
        assert overlap(bitmap([np.array(stroke) for stroke in each["strokes"]]), bitmap(TEE)) > 0.89
    assert run("parse", folder / "a tee.png", "-k", 3, "--json").stdout == result.stdout


def test_parse_with_chains_gives_the_run_of_the_window_and_its_figure(folder, model):
    image, figure = folder / "a tee.png", folder / "a $figure$.png"
    (line,) = lines(run("parse", image, "--chains", 2, "--steps", 60, "--seed", 3, "--figure", figure, "--json"))
    result = parse(image, seed=3)
    expected = diagnosis_of(result, run_chains(model, result, ChainSettings(2, 3), 60))
    assert line["chains"]["rhat"] == expected.rhat and list(expected.rhat) == ["log_joint", "stroke_count"]
    assert line["chains"]["acceptance"] == {move.value: tally.rate for move, tally in expected.moves.items()}
    with Image.open(figure) as drawn:
        assert stroke_pixels(drawn, 1).any() and coloured(drawn, chain_colour(1), 70).any()


def test_what_is_undefined_about_chains_is_null(folder):
    (line,) = lines(run("parse", folder / "a tee.png", "--steps", 3, "--moves", "Nudge", "--json"))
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


def test_without_json_there_are_tables(folder):
    parsed, sampled = run("parse", folder).stdout, run("sample", "-n", 3).stdout
    assert parsed.count("log prior") == 2 and parsed.count("%") == 10 and "Error: There is no ink" in parsed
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
        (["sample", "--temperature", "nan"], "temperature must be"),
        (["sample", "-n", "0"], "range"),
        (["parse", "a.png", "--moves", "split"], "needs merge"),
        (["parse", "a.png", "--moves", "hop"], "'hop' is not one of"),
        (["parse", "a.png", "--figure", "a.txt"], ".png, .svg, .pdf"),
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
