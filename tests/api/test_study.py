import json

import pandas as pd
import pytest
from click.testing import CliRunner

import gns_studio as gns
from gns_studio.cli.main import main
from tests.support import BAR, TEE, line, png, stroke_text

BACKWARDS = [path[::-1] for path in TEE[::-1]]
BROKEN = [line(52, 22, 52, 52), line(52, 52, 52, 82)]
DRAWN = {("p1", "bar"): BAR, ("p1", "tee"): TEE, ("p2", "bar"): BROKEN, ("p2", "tee"): BACKWARDS}


def in_folders(root):
    for (participant, item), paths in DRAWN.items():
        (root / participant).mkdir(exist_ok=True)
        (root / participant / f"{item}.txt").write_text(stroke_text(paths))


def in_one_table(root):
    rows = [(*who, n, *point) for who, paths in DRAWN.items() for n, path in enumerate(paths) for point in path]
    pd.DataFrame(rows, columns=["Subject", "Stimulus", "stroke", "x", "y"]).to_csv(root / "all.csv", index=False)


def in_a_file_each(root):
    for (participant, item), paths in DRAWN.items():
        with (root / f"{participant}.jsonl").open("a") as file:
            print(json.dumps({"name": item, "strokes": [path.tolist() for path in paths]}), file=file)


@pytest.mark.parametrize("write", [in_folders, in_one_table, in_a_file_each])
def test_a_study_has_a_row_for_each_drawing_however_it_is_filed(tmp_path, write):
    write(tmp_path)
    table = pd.DataFrame(gns.study(tmp_path).rows())
    assert list(zip(table["participant"], table["item"], strict=True)) == list(DRAWN)
    assert list(table["strokes"]) == list(map(len, table["surprisals"])) == [1, 2, 2, 2]
    assert list(table["agreement"]) == ["program", "program", "none", "parts"]
    assert list(table["log_prior"]) == pytest.approx(gns.score(tmp_path), abs=0.01)
    assert table["weight"][1] > 0.5 > table["weight"][3] > 0 and pd.isna(table["weight"][2])
    assert list(table["ambiguity"]) == [each.ambiguity for each in gns.parse(tmp_path)]


def test_the_command_writes_the_same_table_with_pictures_and_failures_in_their_rows(tmp_path):
    (root := tmp_path / "study").mkdir()
    in_folders(root)
    (root / "p2" / "photo.png").write_bytes(png(TEE))
    (root / "p2" / "wrong.json").write_text('{"strokes": [')
    result = CliRunner().invoke(main, ["study", str(root), "--out", str(tmp_path / "table.csv")])
    table = pd.read_csv(tmp_path / "table.csv").set_index(["participant", "item"])
    assert result.exit_code == 1 and list(table["error"].dropna().index) == [("p2", "wrong")]
    assert pd.isna(table.loc[("p2", "photo"), "log_prior"]) and table.loc[("p2", "photo"), "ambiguity"] > 0
    (row,) = gns.study(root / "p1" / "tee.txt").rows()
    assert json.loads(table.loc[("p1", "tee"), "surprisals"]) == row["surprisals"]


def test_the_table_never_replaces_an_input(tmp_path):
    in_one_table(tmp_path)
    result = CliRunner().invoke(main, ["study", str(tmp_path), "--out", str(tmp_path / "all.csv")])
    assert result.exit_code == 1 and "one of the inputs" in result.stderr


def points(paths, **labels):
    return [labels | {"stroke": n, "x": x, "y": y} for n, path in enumerate(paths) for x, y in path]


def labels_of(source):
    return [(row["participant"], row["item"], row["trial"]) for row in gns.study(source).rows()]


def test_json_keys_say_what_columns_do(tmp_path):
    trials = [{"subject_id": "S1", "item": "bar", "block": block} for block in (1, 2)]
    lines = [each | {"strokes": [path.tolist() for path in BAR]} for each in trials]
    (tmp_path / "all.json").write_text(json.dumps(lines))
    pd.DataFrame([row for each in trials for row in points(BAR, **each)]).to_csv(tmp_path / "all.csv", index=False)
    assert labels_of(tmp_path) == [("S1", "bar", "1"), ("S1", "bar", "2")] * 2


@pytest.mark.parametrize("column, trial", [("participant", ""), ("trial", "P1")])
def test_a_table_of_one_drawing_is_of_the_item_that_it_is_named_for(tmp_path, column, trial):
    (tmp_path / "P1").mkdir()
    pd.DataFrame(points(BAR, **{column: "P1"})).to_csv(tmp_path / "P1" / "bar.csv", index=False)
    assert labels_of(tmp_path) == [("P1", "bar", trial)]


def test_the_participant_outlasts_reading_and_can_be_the_key_of_a_dict(tmp_path):
    in_folders(tmp_path)
    assert labels_of(gns.read(tmp_path / "p1")) == [("p1", "bar", ""), ("p1", "tee", "")]
    assert labels_of({"Ada": tmp_path / "p1"}) == [("Ada", "bar", ""), ("Ada", "tee", "")]


def test_an_unknown_column_that_may_part_two_drawings_is_named_and_a_colour_is_not(tmp_path):
    pd.DataFrame(points(BAR, thing="bar") + points(TEE[:1], thing="top")).to_csv(tmp_path / "two.csv", index=False)
    with pytest.raises(gns.GNSError, match="'thing' changes in the middle of a stroke"):
        gns.study(tmp_path / "two.csv")
    coloured = [row | {"colour": ("red", "blue")[row["stroke"]]} for row in points(TEE)]
    pd.DataFrame(coloured).to_csv(tmp_path / "one.csv", index=False)
    assert len(gns.study(tmp_path / "one.csv").surprisals) == 2


def test_a_file_that_gets_no_row_is_named(tmp_path, caplog):
    (tmp_path / "bar.txt").write_text(stroke_text(BAR))
    (tmp_path / "upload.json").touch()
    assert len(gns.study(tmp_path)) == 1 and "upload.json has no strokes" in caplog.text and "bar" not in caplog.text
