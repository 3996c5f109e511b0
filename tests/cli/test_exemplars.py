import csv
import json

import numpy as np
import pytest
from click.testing import CliRunner
from PIL import Image

import gns_studio
from gns_studio.cli.main import main
from gns_studio.core.render import bitmap
from gns_studio.errors import InputError
from gns_studio.io.datasets import DataSet, writing
from gns_studio.io.inputs import expand
from gns_studio.io.sessions.storage import read_session
from tests.support import BAR, TEE, png


def run(*arguments, status=0):
    result = CliRunner().invoke(main, [*map(str, arguments), "--workers", "1"], catch_exceptions=False)
    assert result.exit_code == status, result.output
    return result


def lines(*arguments, status=0):
    return [json.loads(line) for line in run(*arguments, "--json", status=status).stdout.splitlines()]


def contents(folder):
    return {path.relative_to(folder).as_posix(): path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def manifest(folder):
    with (folder / "manifest.csv").open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file, quoting=csv.QUOTE_NONNUMERIC))


@pytest.fixture
def inputs(tmp_path):
    for name, data in {"a/007.png": png(TEE), "b/0.png": b"no image", "b/007.png": png(BAR)}.items():
        (path := tmp_path / "in" / name).parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(data)
    return tmp_path / "in"


def test_a_data_set_holds_what_is_printed_and_a_bad_input_keeps_its_place(inputs, tmp_path):
    out = tmp_path / "set"
    printed = lines("exemplars", inputs, "-n", 101, "--out", out, status=1)
    assert [index for index, line in enumerate(printed) if "error" in line] == [101]
    del printed[101]
    rows = manifest(out)
    assert [row["label"] for row in rows] == ["007"] * 101 + ["007 (2)"] * 101
    assert sorted(path.name for path in out.iterdir() if path.is_dir()) == ["007", "007 (2)"]
    assert [str(out / row["file"]) for row in rows] == [line["file"] for line in printed]
    assert list(map(str, expand([out]))) == [line["file"] for line in printed]
    last = gns_studio.exemplars(inputs / "b" / "007.png", 101)[-1].strokes
    assert np.allclose(printed[-1]["strokes"][0], last[0].curve, atol=1e-3)
    assert np.array_equal(Image.open(printed[-1]["file"]), ~bitmap([stroke.curve for stroke in last]))


def test_exemplars_go_to_a_figure_and_once_to_a_session(inputs, tmp_path):
    command = ("exemplars", inputs / "b" / "007.png", "-n", 4, "--session", tmp_path / "s.h5")
    printed = lines(*command)
    assert len(run(*command, "--figure", tmp_path / "f.png").stdout.splitlines()) == 6
    (item,) = read_session(tmp_path / "s.h5").items
    assert np.allclose(item.exemplars.tokens[3].strokes[0].curve, printed[3]["strokes"][0], atol=1e-2)
    assert np.asarray(Image.open(tmp_path / "f.png").convert("L")).min() < 128


def test_an_interrupted_data_set_is_finished_and_the_users_files_stay(tmp_path, monkeypatch):
    command = ("sample", "-n", 3, "--exemplars", 2, "--size", 28, "--pen", 2, "--out")
    assert [line["label"] for line in lines(*command, tmp_path / "whole")] == ["concept1", "concept2", "concept3"]
    whole, out, add = contents(tmp_path / "whole"), tmp_path / "set", DataSet.add
    assert Image.open(tmp_path / "whole" / "concept3" / "2.png").size == (28, 28)

    def interrupted(self, label, *others):
        if label == "concept3":
            raise KeyboardInterrupt
        return add(self, label, *others)

    with monkeypatch.context() as patch:
        patch.setattr(DataSet, "add", interrupted)
        run(*command, out, status=1)
    assert not (out / "manifest.csv").exists()
    (out / "concept2" / "2.png").write_bytes(whole["concept2/2.png"][:20])
    (out / "notes.txt").write_bytes(b"mine")
    run(*command, out)
    assert contents(out) == whole | {"notes.txt": b"mine"}

    (out / "concept1" / "1.png").write_bytes(b"retouched")
    before = contents(tmp_path)
    assert "was kept" in run(*command, out, status=1).stderr
    assert "other settings (seed)" in run(*command, out, "--seed", 1, status=1).stderr
    assert "is in use" in run(*command, tmp_path, status=1).stderr
    assert contents(tmp_path) == before


def test_labels_are_distinct_visible_folders_on_any_system(tmp_path):
    names = ["a", "A", "a (2)", "../up", ".", "", "CON", "manifest.csv", "\u00e9", "e\u0301", "字" * 200, "字" * 199]
    with writing(tmp_path, {}, [], 1) as folder:
        labels = [folder.new_label(name) for name in names]
        files = [folder.add(label, 1, b"image", []) for label in labels]
    assert labels[:3] == ["a", "A (2)", "a (2) (2)"]
    assert labels[9].endswith(" (2)")
    assert sorted(expand([tmp_path])) == sorted(set(files))
    assert [file.parent.parent for file in files] == [tmp_path] * len(names)
    (tmp_path / ".gns-studio.json").write_text("{")
    with pytest.raises(InputError, match="damaged"), writing(tmp_path, {}, [], 1):
        pass


def test_options_that_cannot_work_are_refused_before_anything_is_written(inputs, tmp_path):
    assert "Add --out" in run("sample", "--exemplars", 3, status=2).stderr
    assert "the pen must be" in run("sample", "--out", tmp_path / "set", "--pen", 90, status=1).stderr
    assert "inside an input" in run("exemplars", inputs, "--out", inputs / "set", status=1).stderr
    assert "Lower -n" in run("exemplars", inputs, "-n", 1001, "--figure", tmp_path / "f.png", status=2).stderr
    assert len(contents(tmp_path)) == 3
