"""No output replaces a file that was read, or one whose name the user did not give; and no figure leaks."""

import json
import os
import subprocess
from dataclasses import replace
from pathlib import Path

import pytest

from gns_studio.io.sessions.storage import read_session
from gns_studio.plot.export import export
from gns_studio.plot.products import Product
from tests.cli.test_commands import lines, run
from tests.sessions import more_items
from tests.support import BAR, CROSS, PROGRAM, TEE, png


@pytest.fixture(autouse=True)
def study(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("a").mkdir()
    for number, paths in enumerate((TEE, CROSS, BAR), 1):
        Path(f"a/scan-{number}.png").write_bytes(png(paths))
    Path("my.jsonl").write_text("".join(json.dumps({"strokes": [[[0, 0], [x, 9]]]}) + "\n" for x in (0, 9)))


def files():
    return {path: path.read_bytes() for path in Path().rglob("*") if path.is_file()}


def assert_spared(command, cause):
    before, result = files(), run(*command.split())
    assert result.exit_code == 1 and cause in result.stderr and files() == before


@pytest.mark.parametrize(
    ("command", "cause"),
    [
        ("parse a --figure a/scan.png", "scan-1.png exists already"),
        ("exemplars a -n 2 --figure a/scan.png", "scan-1.png exists already"),
        ("parse my.jsonl --figure a/scan.png", "scan-1.png exists already"),
        ("parse a/scan-1.png --figure a/../a/scan-1.png", "one of the inputs"),
        ("classify a/scan-1.png --classes a --figure a/scan-2.png", "one of the inputs"),
        ("sample -n 1 --like a --figure a/scan-3.png", "one of the inputs"),
        ("evaluate discrimination a --runs 1 --figure a/scan-3.png", "one of the inputs"),
    ],
)
def test_a_figure_replaces_no_input(command, cause):
    assert_spared(command, cause)


def test_nor_does_it_through_a_link():
    Path("link.png").symlink_to("a/scan-1.png")
    assert_spared("parse a/scan-1.png --figure link.png", "one of the inputs")


def test_what_a_session_read_is_spared_from_any_folder(monkeypatch):
    Path("out").mkdir()
    run("parse", "my.jsonl", "--session", "out/w.h5")
    run("sample", "-n", 1, "--like", "a", "--session", "out/w.h5")
    assert_spared("sample -n 1 --session out/w.h5 --figure a/scan-1.png", "one of the inputs")
    monkeypatch.chdir("out")
    for command in ("strokes ../my.jsonl --item 3", "grid ../a/scan-2.png --item 1"):
        before = Path(command.split()[1]).read_bytes()
        assert "one of the inputs" in run("export", "w.h5", *command.split()).stderr
        assert Path(command.split()[1]).read_bytes() == before


def test_a_given_name_is_replaced_and_a_made_up_one_only_stands_if_nothing_would_change():
    run("sample", "-n", 2, "--session", "w.h5", "--figure", "grid.png")
    first = Path("grid.png").read_bytes()
    assert run("sample", "-n", 2, "--seed", 1, "--session", "v.h5", "--figure", "grid.png").exit_code == 0
    assert Path("grid.png").read_bytes() != first
    assert [run("export", "w.h5", "stimuli", "new.png").stdout for _ in range(2)] == ["new-1.png\nnew-2.png\n"] * 2
    Path("new-1.png").unlink()
    assert_spared("export v.h5 stimuli new.png", "new-2.png exists already")


def test_a_download_replaces_no_archive_of_the_users():
    Path("a/images_background.zip").write_bytes(b"my own")
    assert_spared(f"data --data a --url {Path('nowhere').absolute().as_uri()}", "exists already")


def test_a_command_that_adds_nothing_leaves_the_session_untouched():
    run("parse", "a/scan-1.png", "--session", "w.h5")
    stamp = read_session(Path("w.h5")).stamp
    run("parse", "a/scan-1.png", "--session", "w.h5")
    assert run("sample", "--prior", "missing", "--session", "w.h5").exit_code == 1
    assert read_session(Path("w.h5")).stamp == stamp


def test_adding_and_listing_make_no_objects_of_what_is_there(monkeypatch):
    run("sample", "-n", 2, "--session", "w.h5")
    with monkeypatch.context() as patch:
        patch.setattr("gns_studio.io.sessions.rows.Rows.made", None)
        assert run("parse", "a/scan-1.png", "--session", "w.h5").exit_code == 0
        assert "2 concepts" in run("export", "w.h5").stdout
    assert [item.name for item in read_session(Path("w.h5")).items] == ["Concepts, seed 0", "scan-1"]


@pytest.mark.parametrize("suffix", [".png", ".svg", ".pdf", ".gif"])
def test_no_image_holds_a_note_or_a_folder(items, model, suffix):
    classification, experiment = more_items(model)[:2]
    secret = [
        replace(items[0], source="/secret/tee.png"),
        items[3],
        classification,
        replace(experiment, arguments=("--human", "/secret/people.csv"), results=experiment.results[:4]),
    ]
    secret = [replace(item, notes="secret") for item in secret]
    for product in (Product.PARSE, Product.GRID, Product.RANKING, Product.CHARTS, Product.STIMULI, Product.REPLAY):
        if suffix in product.suffixes:
            for path in filter(None, export(secret, product, Path(product.value + suffix))):
                data = path.read_bytes()
                assert b"secret" not in data.replace(b"\0", b"") and model.sha256.encode() in data.replace(b"\\\n", b"")


def test_an_experiment_records_the_hash_of_each_prior(model):
    from tests.domains.test_python_prior import EXAMPLE

    for folder in ("one", "two"):
        Path(folder).mkdir()
        Path(folder, "mine.py").write_text(f"{EXAMPLE}\n# {folder}")
    priors = ("--prior", "gns", "--prior", "one/mine.py", "--prior", "two/mine.py")
    found = lines(
        run("evaluate", "likelihood", "my.jsonl", *priors, "--json", "--session", "w.h5", "--figure", "f.svg")
    )
    (item,) = read_session(Path("w.h5")).items
    assert item.priors == tuple((line["prior"], line["weights"]) for line in found[:3])
    assert item.priors[0] == ("gns", model.sha256) and len({weights for _, weights in item.priors}) == 3
    assert "one/" not in Path("f.svg").read_text() and item.priors[1][1] in Path("f.svg").read_text()
    run("export", "w.h5", "data", "losses.csv")
    assert '"loss.gns","loss.mine.py","loss.mine.py (2)"' in Path("losses.csv").read_text("utf-8")


def test_redirected_output_is_utf_8_whatever_the_code_page():
    Path("\N{GREEK SMALL LETTER ALPHA}.png").write_bytes(b"")
    environment = os.environ | {"PYTHONIOENCODING": "cp1252"}
    done = subprocess.run([PROGRAM, "parse", "\N{GREEK SMALL LETTER ALPHA}.png"], env=environment, capture_output=True)
    assert done.stdout.decode().startswith("\N{GREEK SMALL LETTER ALPHA}.png") and b"Traceback" not in done.stderr
