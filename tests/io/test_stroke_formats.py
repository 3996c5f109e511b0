"""The stroke files that other programs write."""

import io
import json
import os
import zipfile

import numpy as np
import pytest

from gns_studio.domains.characters.episodes import official_runs
from gns_studio.domains.characters.omniglot import Omniglot
from gns_studio.io.inputs import expand, read_file
from tests.support import TEE, png, write_omniglot

ELL = [[[1.5, 2], [1.5, 30]], [[4, 30], [12, 30], [20, 30]]]
POINTS = [point for stroke in ELL for point in stroke]
TIMES = [[0, 100], [300, 350, 400]]


@pytest.fixture
def read(tmp_path):
    def reading(content, name="pen.csv"):
        (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
        return list(read_file(tmp_path / name))

    return reading


def paths(given):
    assert not given.error
    return [path.tolist() for path in given.drawing.paths]


def table(header, *columns, points=POINTS):
    rows = (",".join(map(str, (*point, *cells))) for point, *cells in zip(points, *columns, strict=True))
    return "\n".join([header, *rows]) + "\n"


PLAIN = table("x,y,stroke,t", "11222", [0, 100, 300, 350, 400])
EVENTS = ("move", "down", "up", "move", "move", "down", "move", "up", "move")
HOVERING = [[9, 9], *ELL[0], [2, 40], [3, 40], *ELL[1], [9, 9]]


@pytest.mark.parametrize(
    "content",
    [
        PLAIN,
        PLAIN.replace(",", "\t").encode("utf-16"),
        PLAIN.replace(",", ";").replace(".", ",").replace("\n", "\r\n"),
        ("Étude, 2026\n\n" + PLAIN).encode("cp1252"),
        table("Pen X (px),Pen Y (px),stroke_id,Time (s),id", "00111", [0, 0.1, 0.3, 0.35, 0.4], "12345"),
        table("x,y,stroke,t", ["a", "", "b", "", ""], [0, 0.1, 0.3, 0.35, 0.4]),
    ],
)
def test_a_table_of_points_is_the_same_however_it_was_saved(read, content):
    (given,) = read(content)
    assert paths(given) == ELL and given.name == "pen"
    np.testing.assert_allclose(np.concatenate(given.drawing.times), sum(TIMES, []))  # noqa: RUF017


@pytest.mark.parametrize(
    "content",
    [
        table("x,y,pen_down", "011001110", points=HOVERING),
        table("x,y,pen", "011001110", points=HOVERING),
        table("x,y,pen_up", "100110001", points=HOVERING),
        table("x,y,isDown", ["FALSE", *["TRUE"] * 2, *["FALSE"] * 2, *["TRUE"] * 3, "FALSE"], points=HOVERING),
        table("x,y,pressure", [0, 0.4, 0.5, 0, 0, 0.2, 0.9, 0.1, 0], points=HOVERING),
        table("x,y,state", ["up", "down", "down", "up", "up", "down", "down", "down", "up"], points=HOVERING),
        table(
            "x,y,event",
            [f"mouse{each}" for each in EVENTS],
            points=HOVERING,
        ),
        table("x,y,action", ["start", "move", "start", "move", "move"]),
        table("x,y,pen_up", "01001"),
        table("x,y,pen_state", "01001"),
        table("x,y,eos", "01001"),
        "x,y\n1.5,2\n1.5,30\n\n4,30\n12,30\n20,30\n",
        "x,y\n1.5,2\n1.5,30\nNA,NA\n4,30\n12,30\n20,30\n",
    ],
)
def test_strokes_part_where_the_pen_lifts(read, content):
    assert paths(*read(content)) == ELL


def test_each_participants_trial_is_a_character_and_a_bad_one_stops_no_other(read):
    rows = [f"{who},{trial},{row}" for who in ("P1", "P2") for trial in "12" for row in PLAIN.splitlines()[1:]]
    rows[6] = rows[6].replace("30", "3O")
    found = read("\n".join(["participant,trial,x,y,stroke,t", *rows]))
    assert [(each.name, each.line) for each in found] == [("P1 1", 2), ("P1 2", 7), ("P2 1", 12), ("P2 2", 17)]
    assert "Line 8 has '3O'" in found.pop(1).error and [paths(each) for each in found] == [ELL] * 3


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (PLAIN + PLAIN.partition("\n")[2], "of several drawings"),
        (table("x,y,stroke,t", "11222", [9, 8, 7, 6, 5]), "not in the order drawn"),
        (table("x,y,part", "11222"), "If one of 'part' does"),
        (table("x,y,pen", "12312"), "must hold 0 and 1"),
        ("dx,dy,pen\n1,2,0\n", "must name the columns x and y"),
        ("x,y,stroke\n", "nothing in it"),
    ],
)
def test_a_table_that_is_ambiguous_names_the_cause(read, content, cause):
    assert cause in read(content)[0].error


def sketchpad(strokes=ELL, colours=("#000000",) * 2):
    events = [
        [
            {"x": stroke[0][0], "y": stroke[0][1], "color": colour, "action": "start", "t": times[0]},
            *({"x": x, "y": y, "action": "move"} for x, y in stroke[1:]),
            {"action": "end", "t": times[-1]},
        ]
        for stroke, times, colour in zip(strokes, TIMES, colours, strict=False)
    ]
    return {"trial_type": "sketchpad", "png": "A" * 200_000, "strokes": events}


def test_jspsych_gives_its_sketchpad_trials_as_json_or_csv(read, tmp_path):
    trials = [{"trial_type": "html-keyboard-response"}, sketchpad(), sketchpad([]), sketchpad(ELL, ("red", "#FFFFFF"))]
    cells = ['"{}"'.format(json.dumps(each.get("strokes", None)).replace('"', '""')) for each in trials]
    sheet = "\n".join(["trial_type,strokes", *(f"any,{cell}" for cell in cells)])
    for drawn, blank, erased in (read(json.dumps(trials), "a.json"), read(sheet)):
        assert paths(drawn) == ELL and [each.tolist() for each in drawn.drawing.times] == TIMES
        assert "no strokes" in blank.error and "white strokes" in erased.error
    (tmp_path / "notes.csv").write_text("participant,age\n1,20\n")
    assert [path.name for path in expand([tmp_path])] == ["a.json", "pen.csv"]


def test_a_jspsych_stroke_that_has_an_end_and_no_point_is_refused(read):
    trial = {"trial_type": "sketchpad", "strokes": [[{"action": "end", "y": 1, "t": 5}]]}
    assert read(json.dumps(trial), "a.json")[0].error == "Stroke 1 has no points."


def test_a_third_number_is_a_time_or_a_pressure(read):
    def with_thirds(thirds):
        strokes = [np.column_stack(each).tolist() for each in zip(ELL, thirds, strict=True)]
        return read(json.dumps({"strokes": strokes}), "a.json")[0]

    timed, pressed = with_thirds(TIMES), with_thirds([[0.5, 0.2], [0.1, 1, 0]])
    assert paths(timed) == paths(pressed) == ELL and "must be its time" in with_thirds([[0, 1], [1, 1, 0]]).error
    assert [each.tolist() for each in timed.drawing.times] == TIMES and pressed.drawing.times is None


def inkml(body):
    return f'<?xml version="1.0"?>\n<ink xmlns="http://www.w3.org/2003/InkML">{body}</ink>'


@pytest.mark.parametrize(
    "body",
    [
        '<trace>1.5 2, 1.5 30,</trace><trace type="penUp">2 9</trace><trace>4 30,12 30,\n20 30</trace>',
        """<trace>1.5 2,'0'28</trace><trace>4 30,'8'0,"0"0</trace>""",
        "<trace>1.5 2,* 30</trace><trace>4 30,'8 *,* *</trace>",
        '<trace>1.5 2,1.5 30</trace><trace continuation="begin">4 30</trace>'
        '<trace continuation="end">12 30,20 30</trace>',
        '<traceFormat><channel name="F"/><channel name="Y" orientation="-ve"/><channel name="X"/></traceFormat>'
        "<trace>9-2 1.5,9-30 1.5</trace><trace>9-30 4,9-30 12,9-30 20</trace>",
        '<definitions><context xml:id="a"><traceFormat><channel name="Y"/><channel name="X"/></traceFormat></context>'
        '<context xml:id="b"><traceFormat><channel name="X"/><channel name="Y"/></traceFormat></context>'
        '<trace>7 7</trace></definitions><traceGroup contextRef="#a"><trace>2 1.5,30 1.5</trace></traceGroup>'
        '<trace contextRef="#b">4 30,12 30,20 30</trace>',
    ],
)
def test_inkml_is_read_as_its_standard_says(read, body):
    assert paths(*read(inkml(body), "a.inkml")) == ELL


def test_inkmls_labelled_groups_are_characters(read):
    group = '<traceGroup><annotation type="truth">{}</annotation>{}</traceGroup>'.format
    views = [f'<traceView traceDataRef="{name}"/>' for name in "201"]
    traces = '<trace id="0">1.5 2,1.5 30</trace><trace id="1">50 9</trace><trace id="2">4 30,12 30,20 30</trace>'
    ell, stop = read(inkml(traces + group("L.", group("L", views[0] + views[1]) + group(".", views[2]))), "a.xml")
    assert (ell.name, paths(ell), stop.name, paths(stop)) == ("L", ELL, ".", [[[50, 9]]])


OFFSETS = np.column_stack([np.diff([[0, 0], *POINTS], axis=0), [0, 1, 0, 0, 1]])


def npz(**arrays):
    np.savez_compressed(file := io.BytesIO(), **arrays)
    return file.getvalue()


def test_sketch_rnn_is_read_ragged_padded_or_as_stroke_5(read):
    five = np.column_stack([OFFSETS[:, :2], 1 - OFFSETS[:, 2], OFFSETS[:, 2], np.zeros(5)])
    found = read(
        npz(
            train=np.array([OFFSETS, np.int16([[3, 4, 1]]), OFFSETS.astype(">f4")], object),
            valid=np.pad(OFFSETS, [(0, 3), (0, 0)])[None],
            test=np.vstack([five, [[0, 0, 0, 0, 1]] * 2]),
            scale=np.array(3.0),
        ),
        "a.npz",
    )
    assert [each.name for each in found] == ["train 1", "train 2", "train 3", "valid", "test"]
    assert list(map(paths, found)) == [ELL, [[[3, 4]]], ELL, ELL, ELL]


def test_nothing_that_a_pickle_names_is_run(read, tmp_path):
    class Trap:
        def __reduce__(self):
            return os.mkdir, (str(tmp_path / "ran"),)

    assert "never run" in read(npz(train=np.array([Trap()])), "a.npz")[0].error and not (tmp_path / "ran").exists()


@pytest.mark.parametrize("given", ["", "python"])
def test_a_git_clone_of_omniglot_serves_as_it_is(tmp_path, given):
    (runs := tmp_path / "python" / "one-shot-classification").mkdir(parents=True)
    write_omniglot(tmp_path / "python", "background", "A")
    with zipfile.ZipFile(runs / "all_runs.zip", "w") as archive:
        archive.writestr("run01/class_labels.txt", "run01/test/item01.png run01/training/class01.png\n")
        for name in ("test/item01", "training/class01"):
            archive.writestr(f"run01/{name}.png", png(TEE))
    assert Omniglot(tmp_path / given, "background").items()
    assert official_runs(tmp_path / given)[0].queries == {"item01": (png(TEE), "class01")}
