"""Omniglot text, Quick, Draw! ndjson and our JSON lines."""

import json

import numpy as np
import pytest
from hypothesis import given, strategies as st

from gns_studio.core.geometry import Drawing
from gns_studio.io.inputs import read_file, read_pasted
from gns_studio.io.strokes import json_lines
from gns_studio.io.strokes.checks import MAX_POINTS, MAX_STROKES
from gns_studio.io.strokes.json_lines import json_line
from gns_studio.io.strokes.omniglot_text import omniglot_text

PATHS, TIMES = [[[10, 20], [90.5, 20]], [[50, 80]]], [[0, 15], [300]]
OMNIGLOT = "START\n10,-20,0\n90.5,-20,15\nBREAK\n50,-80,300\nBREAK\n"
OURS = json.dumps({"strokes": PATHS, "times": TIMES})
RAW = json.dumps({"word": "cup", "drawing": [[[10, 90.5], [20, 20], [0, 15]], [[50], [80], [300]]]})
SIMPLIFIED = json.dumps({"word": "cup", "drawing": [[[10, 90.5], [20, 20]], [[50], [80]]]})


@pytest.fixture
def read(tmp_path):
    def read(content):
        (tmp_path / "file.txt").write_bytes(content if isinstance(content, bytes) else content.encode())
        return list(read_file(tmp_path / "file.txt"))

    return read


def numbers(found):
    assert found.error == ""
    drawing = found.drawing
    return [path.tolist() for path in drawing.paths], drawing.times and [times.tolist() for times in drawing.times]


@pytest.mark.parametrize("text", [OMNIGLOT, OURS + "\n", RAW + "\n"], ids=["omniglot", "ours", "raw"])
@pytest.mark.parametrize(
    "retype",
    [
        str,
        str.strip,
        lambda text: "\ufeff" + text.replace("\n", "\r\n"),
        lambda text: text.replace("\n", "\r"),
        lambda text: "\n " + text.replace("\n", " \n\n").replace(",", " , "),
    ],
)
def test_each_format_gives_the_same_strokes_however_it_was_saved(read, text, retype):
    assert list(map(numbers, read(retype(text)))) == [(PATHS, TIMES)]


@pytest.mark.parametrize(("separator", "quote"), [(",", ""), ("\t", ""), (";", ""), (",", '"')])
def test_omniglot_text_survives_a_spreadsheet(read, separator, quote):
    rows = ([*line.split(","), "", ""][:3] for line in OMNIGLOT.splitlines())
    text = "\n".join(separator.join(quote + cell + quote for cell in row) for row in rows)
    assert numbers(*read(text)) == (PATHS, TIMES)


@pytest.mark.parametrize("text", [SIMPLIFIED, "START\n10,-20,0\n90.5,-20,0\nBREAK\n50,-80,0\nBREAK"])
def test_times_that_are_missing_or_all_zero_are_unknown(read, text):
    assert numbers(*read(text)) == (PATHS, None)


def test_a_result_of_parse_gives_its_best_parse(read):
    result = {"source": "a.png", "parses": [{"strokes": PATHS}, {"strokes": PATHS[:1]}]}
    assert numbers(*read(json.dumps(result))) == (PATHS, None)


@pytest.mark.parametrize(
    "lay_out",
    [
        lambda records: "\n".join(map(json.dumps, records)),
        json.dumps,
        lambda records: json.dumps(records, indent=2),
        lambda records: "[\n" + ",\n".join(map(json.dumps, records)) + "\n]",
        lambda records: "\n".join(json.dumps(record, indent=2) for record in records),
    ],
)
def test_a_file_of_many_names_each_in_any_layout(read, lay_out):
    found = read(lay_out([json.loads(OURS) | {"name": "あ\ud800"}, json.loads(RAW), json.loads(OURS)]))
    assert [each.name for each in found] == ["あ?", "cup 2", "file 3"]
    assert list(map(numbers, found)) == [(PATHS, TIMES)] * 3


@pytest.mark.parametrize("place", [0, 1, 2])
@pytest.mark.parametrize(
    ("bad", "words"),
    [
        (RAW[:40].encode(), "cut short"),
        (b"[INFO] saved", "not valid JSON at line"),
        (b'{"name": "caf\xe9"}', "not UTF-8"),
        (b'{"word": "cup"}', 'with "strokes"'),
        (b'{"source": "a.png", "error": "It is blank."}', "It is blank."),
        (b'{"a":' * 5000, "nested too deeply"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_bad_line_does_not_stop_the_others(read, place, bad, words):
    lines = [RAW.encode(), RAW.encode()]
    lines.insert(place, bad)
    found = read(b"\n".join(lines))
    assert [each.line for each in found] == [1, 2, 3]
    assert words in found.pop(place).error
    assert list(map(numbers, found)) == [(PATHS, TIMES)] * 2


def test_the_size_limit_is_on_each_line_and_not_on_a_file_of_lines(read, monkeypatch):
    monkeypatch.setattr(json_lines, "MAX_TEXT_BYTES", 200)
    lines = [RAW, RAW, RAW.replace("cup", "cup" * 300), RAW]
    assert [each.error[:16] for each in read("\n".join(lines))] == ["", "", "The line is over", ""]
    assert "Write JSON lines" in read(f"[{','.join(lines)}]")[0].error


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("START\n", "no strokes"),
        (OMNIGLOT[6:], "begin with a line that says START"),
        (OMNIGLOT[:-6], "cut short"),
        (OMNIGLOT.replace(",", ";").replace(".", ","), "Line 3 should be x,y,milliseconds"),
        (OMNIGLOT.replace("50", "nan"), "Stroke 2 has a number that is not finite"),
        *(
            (OURS.replace("50", value), "stroke 2 must be")
            for value in ("NaN", "null", "true", '"50"', "1e300", "5,0,0")
        ),
        (RAW.replace("[50]", "[50, 1]"), "all of one length"),
        (RAW.replace(", [300]", ""), "one list of times for each stroke"),
        (OURS.replace("0, 15", "0"), "one time for each of its points"),
        ('{"strokes": []}', "no strokes"),
        ('{"strokes": [[]]}', "no points"),
        ('{"strokes": [[[0, 0], [0, 1e-300]]]}', "Scale its coordinates up"),
        ("START\n" + "1,2,3\nBREAK\n" * (MAX_STROKES + 1), "more than 2,000 strokes"),
        ("START\n" + "1,2,3\n" * (MAX_POINTS + 1) + "BREAK", "more than 100,000 points"),
        (json.dumps({"strokes": [[[1, 2]]] * (MAX_STROKES + 1)}), "more than 2,000 strokes"),
        (json.dumps({"drawing": [[[1] * (MAX_POINTS + 1)] * 2]}), "more than 100,000 points"),
    ],
    ids=lambda value: value[:30],
)
def test_a_refusal_names_its_cause(read, text, words):
    (found,) = read(text)
    assert words in found.error and found.drawing is None


def test_json_that_is_cut_short_anywhere_gives_no_drawing():
    for length in range(len(RAW)):
        assert [bool(each.error) for each in read_pasted(RAW[:length])] == [True]


number = st.floats(-1e9, 1e9).map(lambda value: round(value, 6))


@given(st.lists(st.lists(st.tuples(number, number, st.floats(1, 1e12)), min_size=1), min_size=1, max_size=4))
def test_what_we_write_we_read_back_exactly(strokes):
    tables = list(map(np.array, strokes))
    drawing = Drawing([table[:, :2] for table in tables], [table[:, 2] for table in tables])
    expected = [table[:, :2].tolist() for table in tables], [table[:, 2].tolist() for table in tables]
    for text in (json_line(drawing, name="a\nb"), omniglot_text(drawing)):
        assert numbers(*read_pasted(text)) == expected
