import json
import subprocess
import sys
from dataclasses import replace

import pytest
from click.testing import CliRunner
from PIL import Image

from gns_studio.cli.main import main
from gns_studio.io.sessions.storage import write_session
from gns_studio.plot.export import export
from gns_studio.plot.products import Focus, Product


def run(*arguments):
    return CliRunner().invoke(main, ["export", *map(str, arguments)], catch_exceptions=False)


@pytest.fixture(scope="module")
def session(items, tmp_path_factory):
    path = tmp_path_factory.mktemp("export") / "work.h5"
    write_session(path, [*items, replace(items[0], name="1")])
    return path


def test_the_session_alone_lists_its_items(session):
    assert [" ".join(line.split()) for line in run(session).stdout.splitlines()[1:5]] == [
        "1 Tee 5 parses, 2 strokes as drawn, 1 run of chains",
        "2 Cross 5 parses, a pinned parse",
        "3 Blank no parse: There is no ink to parse.",
        "4 Concepts 3 concepts at temperature 0.5",
    ]


def test_items_are_chosen_by_number_or_name_and_those_left_out_are_named(session, tmp_path):
    out = tmp_path / "strokes.jsonl"
    chosen = ("--item", "Concepts", "--item", 1, "--item", "Tee", "--item", 3)
    result = run(session, "strokes", out, *chosen, "--parse", 2, "--concept", 3)
    concept, tee = map(json.loads, out.read_text().splitlines())
    assert (concept["name"], tee["name"], tee["shows"]) == ("Concepts 3", "Tee", "Parse 2")
    assert (result.exit_code, result.stdout) == (0, f"{out}\n") and "Item 3 was left out" in result.stderr


def test_runs_and_chains_count_from_one(session, tmp_path):
    run(session, "chain", tmp_path / "a.gif", "--item", 1, "--run", 1, "--chain", 2, "--step", 7, "--steps", 2)
    with Image.open(tmp_path / "a.gif") as animation:
        about = json.loads(animation.info["comment"])
        assert (about["chain"], about["first_step"], animation.n_frames) == (2, 7, 2)


@pytest.mark.parametrize(
    ("arguments", "status", "cause"),
    [
        (["table"], 2, "such as table.csv"),
        (["table", "a.csv", "--item", 9], 1, "has no item '9'"),
        (["parse", "a.png", "--parse", 0], 2, "--parse"),
        (["parse", "a.png", "--parse", 1, "--drawn"], 2, "not both"),
        (["traces", "a.png", "--item", "Cross"], 1, "a run of chains"),
    ],
)
def test_mistakes_are_explained(session, tmp_path, monkeypatch, arguments, status, cause):
    monkeypatch.chdir(tmp_path)
    result = run(session, *arguments)
    assert result.exit_code == status and cause in result.stderr and not list(tmp_path.iterdir())


def test_another_process_makes_the_same_bytes_without_torch_or_qt(session, items, tmp_path):
    script = (
        "import sys; from gns_studio.cli.main import main\n"
        "assert not {'matplotlib', 'numba', 'scipy'} & set(sys.modules)\n"
        "main(standalone_mode=False)\n"
        "assert not {'torch', 'PySide6', 'matplotlib.pyplot'} & set(sys.modules)"
    )
    arguments = ["export", session, "parses", tmp_path / "a.pdf", "--item", "Cross", "--ink"]
    subprocess.run([sys.executable, "-c", script, *arguments], check=True)
    list(export(items[1:2], Product.PARSES, tmp_path / "b.pdf", Focus(order=False)))
    assert (tmp_path / "a.pdf").read_bytes() == (tmp_path / "b.pdf").read_bytes()
