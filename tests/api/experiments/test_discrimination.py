import json

import numpy as np
import pytest
from click.testing import CliRunner
from PIL import Image
from scipy.stats import pearsonr, spearmanr

from gns_studio.api.experiments import discrimination, one_shot, statistics
from gns_studio.cli.main import main
from gns_studio.core.records import HeatMap, Plot, Table
from gns_studio.errors import InputError
from gns_studio.io.sessions.storage import read_session
from tests.support import LOLLIPOP, TEE, line, png, ring, stroke_text


def run(*arguments):
    return CliRunner().invoke(main, ["evaluate", "discrimination", "--workers", "1", *map(str, arguments)])


def symmetric(rng, size=12):
    values = rng.normal(size=(size, size))
    return values + values.T


@pytest.fixture
def correlations(monkeypatch):
    monkeypatch.setattr(statistics, "_MATRIX_RESAMPLES", 100)
    return lambda model, people: {each.measure: each for each in statistics.correlations(model, people, 0)}


def test_agreement_on_the_diagonal_alone_does_not_survive_leaving_it_out(correlations):
    rng, apart = np.random.default_rng(0), ~np.eye(12, dtype=bool)
    model, people = (symmetric(rng) + 20 * np.eye(12) for _ in range(2))
    people[0, 1] = people[1, 0] = np.nan
    found, known = correlations(model, people), ~np.isnan(people)
    assert found["r"].value == pytest.approx(pearsonr(model[known], people[known]).statistic)
    off = known & apart
    assert found["rho_off_diagonal"].value == pytest.approx(spearmanr(model[off], people[off]).statistic)
    assert found["r_off_diagonal"].interval[0] < 0 < found["r_off_diagonal"].interval[1] < found["r"].interval[0]
    assert all(each.value is None for each in correlations(model, np.ones((12, 12))).values())
    assert correlations(model[:4, :4], model[:4, :4])["r"].interval is None


def test_one_odd_character_widens_the_interval_as_its_cells_would_not(correlations):
    rng, odd = np.random.default_rng(0), 10.0 * (np.arange(12) == 0)
    model, people = (symmetric(rng) + odd + odd[:, None] for _ in range(2))
    found = correlations(model, people)["r_off_diagonal"]
    assert found.value > 0.8 and found.interval[0] < 0.1


def test_files_give_a_matrix_that_is_compared_with_people_drawn_and_kept(tmp_path):
    (folder := tmp_path / "set" / "tee").mkdir(parents=True)
    (folder / "1.png").write_bytes(png(TEE))
    (folder / "2.txt").write_text(stroke_text([line(22, 26, 82, 22), line(50, 24, 54, 84)]))
    for name, paths in (("ring", [ring()]), ("spur", [*TEE, line(52, 84, 64, 84)]), ("lolly", LOLLIPOP)):
        (folder.parent / f"{name}.png").write_bytes(png(paths))
    (tmp_path / "people.csv").write_text(",tee,spur,ring\ntee,1,0.6,0\nspur,0.6,1,0.1\nring,0,0.1,1\n")
    settings = (folder.parent, "--runs", 1, "--human", tmp_path / "people.csv")
    result = run("--json", f"--figure={tmp_path / 'a.png'}", *settings, "--session", tmp_path / "a.h5")
    values = {row["measure"]: row["value"] for row in map(json.loads, result.stdout.splitlines())}
    assert (values["characters"], values["single"], values["cells"], values["error"]) == (4, 3, 9, 0)
    assert values["r_off_diagonal"] > 0.8
    (item,) = read_session(tmp_path / "a.h5").items
    assert (item.page, item.arguments) == (
        "discrimination",
        (str(folder.parent), "--workers", "1", *map(str, settings[1:])),
    )
    heat, scatter, *_ = item.charts
    assert isinstance(heat, HeatMap) and heat.rows.captions == ("lolly", "ring", "spur", "tee")
    assert heat.values[3, 2] == heat.values[2, 3] > heat.values[3, 1]
    assert isinstance(scatter, Plot) and [heat.values[2, 3], 0.6] in scatter.series[0].points.tolist()
    (table,) = (each for each in item.results if isinstance(each, Table))
    assert ("tee", "spur", heat.values[3, 2], 0, 0.6) in table.rows
    assert Image.open(tmp_path / "a.png").width > 100 and (tmp_path / "a-4.png").exists()


def test_published_characters_that_the_data_lacks_are_named_and_keep_their_place(omniglot, tmp_path, monkeypatch):
    assert "has 0 of the published 24" in run("--data", omniglot).stderr
    places = {"A 1": ("Alpha", 1), "Lost 3": ("Lost", 3), "G 2": ("Gamma", 2)}
    monkeypatch.setattr(discrimination, "PUBLISHED", places)
    (tmp_path / "people.csv").write_text("1,,0.5\nNA,NA,NA\n0.5,,1\n")
    words = " ".join(run("--data", omniglot, "--runs", 1, "--human", tmp_path / "people.csv").stdout.split())
    assert "the data lacks them: Lost 3 1" in words and "judgements, of 4 4" in words


def test_a_drawing_that_cannot_be_parsed_is_named(tmp_path, monkeypatch):
    def refuse(*_):
        raise InputError("Too many strokes.")

    monkeypatch.setattr(one_shot, "best_glyph", refuse)
    for name, paths in (("lolly", LOLLIPOP), ("tee", TEE)):
        (tmp_path / f"{name}.png").write_bytes(png(paths))
    assert "A drawing of 'lolly' cannot be parsed. Too many strokes." in run(tmp_path).stderr
