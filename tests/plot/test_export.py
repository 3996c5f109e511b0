import re
from dataclasses import replace

import pytest

from gns_studio.core.geometry import Drawing
from gns_studio.errors import GNSError
from gns_studio.io.sessions.items import Character
from gns_studio.plot import export as exporting
from gns_studio.plot.export import export, png_bytes
from gns_studio.plot.products import MAX_CELLS, MAX_NUMBERED, Product


def test_files_are_named_safely_and_never_replace_one_another(items, write, tmp_path):
    names = [
        "a (2)",
        "a",
        "A",
        "a",
        "../up",
        "b:/c",
        "b_\\c",
        "é",
        "e\u0301",
        "CON",
        "..",
        "\0",
        "あ" * 200,
        "あ" * 199,
    ]
    paths = write([replace(items[0], name=name) for name in names], "strokes", "out.txt")
    assert [path.stem for path in paths[:4]] == ["out-a (2)", "out-a", "out-A (3)", "out-a (4)"]
    assert paths[8].stem.endswith("(2)") and all(path.suffix == ".txt" for path in paths)
    assert sorted(tmp_path.iterdir()) == sorted(paths) and len(paths) == len(names)


def test_concepts_are_numbered_so_that_they_sort(items, write):
    paths = write([replace(items[3], traces=items[3].traces * 4)], "strokes", "c.txt")
    assert [path.name for path in paths] == [f"c-{number:02}.txt" for number in range(1, 13)]


@pytest.mark.parametrize(
    ("product", "name", "focus", "cause"),
    [
        ("parse", "a.gif", {}, "must end in .png or .svg or .pdf"),
        ("table", "missing/a.csv", {}, "no folder"),
        ("parse", "a.png", {"parse": 5}, "'Tee' has 5 parses, so there is no parse 6"),
        ("strokes", "a.txt", {"concept": 3}, "'Concepts' has 3 concepts, so there is no concept 4"),
        ("traces", "a.png", {"run": 1}, "no run 2"),
        ("chain", "a.gif", {"chain": 2}, "no chain 3"),
        ("chain", "a.gif", {"step": 41}, "from 0 to 40"),
        ("chain", "a.gif", {"steps": 1001}, "from 1 to 1000"),
        ("table", "a" * 300 + ".csv", {}, "too long"),
    ],
)
def test_a_refusal_names_the_file_and_the_cause_and_writes_nothing(items, write, tmp_path, product, name, focus, cause):
    with pytest.raises(GNSError, match=f"{re.escape(str(tmp_path / name))} .*{re.escape(cause)}"):
        write(items, product, name, **focus)
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize("product", [each for each in Product if each is not Product.TABLE])
def test_a_character_that_failed_has_only_its_row(items, write, product):
    with pytest.raises(GNSError, match="nothing suitable"):
        write([items[2]], product, f"a{product.suffixes[0]}")


def test_limits_are_stated(items, write):
    with pytest.raises(GNSError, match="at most 1,000 cells"):
        write([items[0]] * (MAX_CELLS + 1), "grid", "a.png")
    dots = [Character("Dots", drawing=Drawing([[(x, x % 7)] for x in range(MAX_NUMBERED + 1)]))]
    with pytest.raises(GNSError, match="Use plain ink"):
        write(dots, "parse", "a.svg", drawn=True)
    assert write(dots, "parse", "a.svg", drawn=True, order=False)


def test_an_export_that_is_dropped_leaves_the_old_file(items, tmp_path, monkeypatch):
    monkeypatch.setattr(exporting, "_PAUSE", -1)
    path = tmp_path / "old.gif"
    path.write_bytes(b"old")
    work = export(items[:1], Product.REPLAY, path)
    assert [next(work) for _ in range(4)] == [None] * 4 and len(list(tmp_path.iterdir())) == 2
    work.close()
    assert list(tmp_path.iterdir()) == [path] and path.read_bytes() == b"old"


def test_the_clipboard_gets_the_image_that_a_file_would(items, write):
    assert png_bytes(items, Product.STIMULI) == write(items, "stimuli", "a.png")[0].read_bytes()
    with pytest.raises(GNSError, match="cannot be copied"):
        png_bytes(items, Product.REPLAY)
