import codecs
import csv
import json
from dataclasses import replace

import numpy as np
import pytest
from PIL import Image

from gns_studio.core.geometry import Drawing
from gns_studio.core.render import bitmap
from gns_studio.inference.agreement import overlap
from gns_studio.io.inputs import read_file
from gns_studio.plot import tables
from gns_studio.plot.summary import row_of
from tests.support import CROSS


def rows(path):
    with path.open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))


def ink(path):
    with Image.open(path) as image:
        assert (image.mode, image.size) == ("1", (105, 105))
        return ~np.asarray(image)


def assert_close(paths, others):
    for path, other in zip(paths, others, strict=True):
        assert path == pytest.approx(other, abs=1e-3)


@pytest.mark.parametrize(("name", "files"), [("strokes.jsonl", 1), ("strokes.txt", 5)])
def test_strokes_read_back(items, write, name, files):
    paths = write(items, "strokes", name)
    expected = [items[0].parsed.result.parses[0], items[1].pinned.program, *items[3].traces]
    assert len(paths) == files
    for found, program in zip((each for path in paths for each in read_file(path)), expected, strict=True):
        assert_close(found.drawing.paths, [stroke.curve for stroke in program.strokes])


@pytest.mark.parametrize("parsed", [True, False])
def test_drawn_strokes_keep_their_times_and_the_way_back_to_the_source(items, write, parsed):
    tee = items[0] if parsed else replace(items[0], parsed=None, runs=())
    (path,) = write([tee, *items[1:]], "strokes", "drawn.jsonl", drawn=True)
    (found,), line = read_file(path), json.loads(path.read_text())
    assert (found.name, line["notes"]) == (tee.name, tee.notes)
    assert np.ptp(np.concatenate(found.drawing.paths), axis=0).max() == pytest.approx(62)
    back = line["to_source"]
    assert_close([back["scale"] * each + back["shift"] for each in found.drawing.paths], tee.drawing.paths)
    assert_close(found.drawing.times, tee.drawing.times)


def test_stimuli_are_omniglots_kind_of_image(items, write):
    paths = write(items, "stimuli", "s.png")
    assert [path.stem for path in paths] == ["s-Tee", "s-Cross", "s-Concepts-1", "s-Concepts-2", "s-Concepts-3"]
    assert (ink(paths[0]) == items[0].parsed.result.image).all()
    assert overlap(ink(paths[3]), bitmap([stroke.curve for stroke in items[3].traces[1].strokes])) > 0.9


def test_a_stimulus_follows_the_pinned_parse_unless_it_is_asked_for_as_drawn(items, write):
    cross = items[1]
    program = replace(cross.program, strokes=cross.program.strokes[:1])
    bar = [replace(cross, pinned=replace(cross.pinned, program=program))]
    assert 0.4 < ink(*write(bar, "stimuli", "s.png")).sum() / bitmap(CROSS).sum() < 0.6
    assert (ink(*write(bar, "stimuli", "s.png", drawn=True)) == bitmap(CROSS)).all()


def test_a_completion_keeps_the_users_own_stroke_however_few_its_points(items, write):
    own = Drawing([[(10, 100), (90, 100)]]).paths
    completion = [replace(items[3], kind="completions", own=own)]
    assert ink(*write(completion, "stimuli", "s.png", concept=0))[100, 10:90].all()


def test_the_table_has_a_row_for_each_character_and_concept(items, write):
    (path,) = write(items, "table", "table.csv")
    tee, cross, blank, *concepts = rows(path)
    assert path.read_bytes().startswith(codecs.BOM_UTF8) and tee["notes"] == items[0].notes
    assert float(tee["ambiguity"]) == row_of(items[0]).ambiguity
    assert (float(cross["log_prior"]), cross["pinned"]) == (items[1].pinned.program.log_prior, "1")
    assert (blank["fit"], blank["error"]) == ("", items[2].error)
    assert [float(row["log_prior"]) for row in concepts] == [trace.log_prior for trace in items[3].traces]


def test_text_that_looks_like_a_formula_stays_text(items, write):
    formulas, others = ["=1+1", "+a", "-2", "@a", "\t=1", "\N{FULLWIDTH EQUALS SIGN}1"], ['a,"b"=', "あ"]
    named = [replace(items[0], name=name, notes=name, source=name) for name in formulas + others]
    table = rows(*write(named, "table", "table.csv"))
    for column in ("name", "notes", "source"):
        assert [row[column] for row in table] == [f"'{name}" for name in formulas] + others
    assert float(table[0]["log_prior"]) < 0


def test_the_table_of_steps_is_the_runs_record(items, write, monkeypatch):
    monkeypatch.setattr(tables, "_ROWS_AT_ONCE", 16)
    run, table = items[0].runs[0].run, rows(*write(items, "steps", "steps.csv"))
    assert [(int(row["chain"]), int(row["step"])) for row in table] == [(c, s) for c in (1, 2) for s in range(41)]
    for row in table:
        place = int(row["step"]), int(row["chain"]) - 1
        record = run.record(*place)
        assert row["move"] == (record.move or "")
        assert (row["outcome"] in ("start", "accepted")) == record.accepted
        assert int(row["strokes"]) == len(run.state(*place))
        if record.ratio:
            assert float(row["log_ratio"]) == pytest.approx(sum(record.ratio.values()), abs=1e-3)
        else:
            assert row["log_ratio"] == ""
