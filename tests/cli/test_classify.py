import csv
import zipfile

import numpy as np
import pytest
from PIL import Image

from gns_studio import classify, load_model, parse
from gns_studio.api.classifying import glyph_for
from gns_studio.api.specimens import specimen_of
from gns_studio.inference.agreement import Outline, overlap
from gns_studio.io.sessions.storage import read_session
from tests.cli.test_commands import lines, run
from tests.support import BAR, CROSS, LOLLIPOP, TEE, png, stroke_text


def write(root, files):
    for name, data in files.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_bytes(data)
    return root


@pytest.fixture
def classes(tmp_path):
    files = {"=tee.png": png(TEE), "cross/1.png": png(CROSS), "cross/2.txt": stroke_text(CROSS).encode()}
    return write(
        tmp_path / "classes", files | {"lollipop.png": png(LOLLIPOP), "README.txt": b"Notes", ".DS_Store": b""}
    )


def test_classify_follows_the_contract_and_keeps_its_results(classes, tmp_path):
    queries = write(
        tmp_path / "q", {"a.png": png([path + 5 for path in TEE]), "b.png": png([]), "cross/c.png": png(CROSS)}
    )
    session, figure = tmp_path / "work.h5", tmp_path / "why.svg"
    result = run("classify", queries, "--classes", classes, "--session", session, "--figure", figure, "--json")
    tee, blank, cross = lines(result)
    assert result.exit_code == 1 and "no ink" in blank["error"] and tee["source"] == str(queries / "a.png")
    assert (tee["ranking"][0]["label"], cross["ranking"][0]["label"], cross["truth"]) == ("=tee", "cross", "cross")
    given = {
        "=tee": classes / "=tee.png",
        "cross": sorted(classes.glob("cross/*")),
        "lollipop": classes / "lollipop.png",
    }
    expected = [(each.label, each.score, each.probability) for each in classify(queries / "a.png", given).matches]
    assert [(each["label"], each["score"], each["probability"]) for each in tee["ranking"]] == expected
    assert "=tee" in (tmp_path / "why-1.svg").read_text()

    (item,) = read_session(session).items
    assert item.queries[0].ranking.unknown == tee["unknown"] and item.queries[0].ranking.matches[0].fit
    run("export", session, "rankings", tmp_path / "r.csv")
    with (tmp_path / "r.csv").open(encoding="utf-8-sig") as table:
        rows = list(csv.DictReader(table))
    assert [row["query"] for row in rows] == list("aaabccc") and rows[0]["label"] == "'=tee" and rows[3]["error"]


@pytest.mark.parametrize("flags", [(), ("--plain",)])
def test_classes_and_exemplars_start_from_the_parses_of_the_same_posterior(classes, tmp_path, flags):
    source, session = classes / "cross" / "1.png", tmp_path / "work.h5"
    usual, plain = (parse(source, plain=each).result.parses[0] for each in (False, True))
    assert not usual.outline.same_program(plain.outline)
    run("classify", source, "--classes", classes, "--session", session, *flags)
    run("exemplars", source, "--session", session, *flags)
    classification, character = read_session(session).items
    glyphs = classification.queries[0].glyph, glyph_for(0, load_model(), specimen_of(character).character)
    for strokes in (character.program.strokes, *(each.strokes for each in glyphs)):
        assert Outline.of([each.curve for each in strokes]).same_program((plain if flags else usual).outline)


def test_the_papers_score_is_there_by_name_and_a_bad_example_is_left_out_aloud(classes):
    (classes / "cross" / "0.png").write_bytes(png(CROSS)[:60])
    result = run("classify", classes / "cross" / "1.png", "--classes", classes, "--score", "two-way")
    assert "0.png: The image is truncated" in result.stderr and result.stdout.splitlines()[2].endswith("cross")


@pytest.mark.parametrize(
    ("files", "words"),
    [
        ({"a.png": png(TEE)}, "at least two classes, and there is only 'a'"),
        ({"notes.md": b""}, "there are none"),
        ({"a.png": png(TEE), "b.png": png(BAR), "c/notes.md": b""}, "c is empty"),
        ({"a.png": png(TEE), "a/1.png": png(BAR)}, "Two classes are named 'a'"),
        ({"\u00e9.png": png(TEE), "e\u0301.gif": png(BAR)}, "Two classes are named"),
        ({"a.png": png(TEE), "b.png": png([])}, "'b' has an example that cannot be parsed"),
        ({}, "cannot be read as a folder of classes"),
    ],
)
def test_bad_classes_get_a_sentence(tmp_path, files, words):
    result = run("classify", "query.png", "--classes", write(tmp_path / "classes", files), "--json")
    assert result.exit_code == 1 and words in result.stderr and not result.stdout


def test_a_data_set_of_exemplars_serves_as_classes(classes, tmp_path):
    run("exemplars", classes / "=tee.png", classes / "lollipop.png", "-n", 2, "--out", tmp_path / "set", "--size", 64)
    (line,) = lines(run("classify", classes / "lollipop.png", "--classes", tmp_path / "set", "--json"))
    assert [each["label"] for each in line["ranking"]][:1] == ["lollipop"] and len(line["ranking"]) == 2


def test_a_sessions_exemplars_export_as_the_images_of_the_data_set(classes, tmp_path):
    run("exemplars", classes / "lollipop.png", "-n", 2, "--out", tmp_path / "set", "--session", tmp_path / "a.h5")
    run("export", tmp_path / "a.h5", "stimuli", tmp_path / "x.png", "--exemplars")
    exported, written = (np.asarray(Image.open(tmp_path / name)) for name in ("x-2.png", "set/lollipop/2.png"))
    assert overlap(~exported, ~written) > 0.95


def test_evaluate_one_shot_counts_the_errors_that_there_are(omniglot, tmp_path):
    (tmp_path / "images_evaluation.zip").write_bytes((omniglot / "images_evaluation.zip").read_bytes())
    with zipfile.ZipFile(tmp_path / "all_runs.zip", "w") as runs:
        for number, paths in enumerate([TEE, CROSS, LOLLIPOP, BAR]):
            runs.writestr(f"run01/training/class{number}.png", png(paths))
            runs.writestr(f"run01/test/item{number}.png", png([path - 4 for path in paths]))
        labels = (f"run01/test/item{n}.png run01/training/class{c}.png\r\n" for n, c in enumerate([0, 1, 3, 2]))
        runs.writestr("run01/class_labels.txt", "".join(labels))
    found = {
        line["measure"]: line
        for line in lines(run("evaluate", "one-shot", "--data", tmp_path, "--episodes", 2, "--json"))
    }
    for score in ("learned", "beads", "two_way", "hausdorff"):
        low, high = found[f"official_error_{score}"]["interval"]
        assert low < found[f"official_error_{score}"]["value"] == 50 < high
    assert found["episode_error_learned"]["value"] == 0 and found["episode_trials"]["value"] == 8
    assert "gns-studio data" in run("evaluate", "one-shot", "--data", omniglot).stderr
