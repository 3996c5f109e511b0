import csv
import json

import numpy as np
import pytest
from PySide6.QtCore import Qt
from PySide6.QtWidgets import QLabel

import gns_studio as gns
from gns_studio.core.geometry import Drawing
from gns_studio.gui.collect.booth import Booth
from gns_studio.gui.collect.briefing import Briefing
from gns_studio.inference.search import finish
from gns_studio.io.sessions.storage import read_session
from gns_studio.io.stroke_sets import read_strokes
from tests.gui.support import answer, choose, draw, open_dialog, screenshot
from tests.support import BAR, CROSS, TEE, coloured, png


def brief(qtbot, window, code, prompts=None):
    window.collect.trigger()
    briefing = open_dialog(qtbot, window, Briefing)
    briefing.code.setText(code)
    if prompts is not None:
        briefing.prompts.setPlainText(prompts)
    briefing.accept()
    return briefing


def sitting(qtbot, window, code, prompts=None, file=None):
    brief(qtbot, window, code, prompts)
    if file:
        choose(qtbot, window, file)
    return open_dialog(qtbot, window, Booth)


def test_two_participants_give_a_saved_session_a_table_and_a_training_set(qtbot, window, settle, tmp_path):
    (picture := tmp_path / "secret name.png").write_bytes(png(CROSS))
    file = tmp_path / "study.h5"
    booth = sitting(qtbot, window, " P/01 ", f'=<b>tee\r\n\r\n"{picture}"\n', file)
    assert booth.prompt.words == "=<b>tee" and not booth.next.isEnabled() and booth.isFullScreen()
    draw(qtbot, booth.canvas, BAR)
    booth.again.click()
    for count, stroke in enumerate(TEE, 1):
        draw(qtbot, booth.canvas, [stroke])
        settle(window)
        (kept,) = read_session(file).items
        assert len(kept.drawing.paths) == len(kept.drawing.times) == count and kept.waiting
    booth.next.click()
    assert not booth.prompt.words and coloured(screenshot(booth.prompt), "#000000").sum() > 500
    assert [each.text() for each in booth.findChildren(QLabel)] == ["2 of 2"]
    pressed = Drawing(CROSS[:1], [np.arange(len(CROSS[0]), dtype=float)], pressures=[np.full(len(CROSS[0]), 0.4)])
    booth.canvas.pen_up.emit(pressed)
    booth.next.click()
    assert "Thank you" in booth.prompt.words and not booth.canvas.isVisible()
    qtbot.keyClick(booth, Qt.Key.Key_Escape)

    booth = sitting(qtbot, window, "p_01")
    draw(qtbot, booth.canvas, CROSS)
    booth.reject()
    window.exporting.study.trigger()
    choose(qtbot, window, tmp_path / "out.csv")
    settle(window)
    rows = list(csv.DictReader((tmp_path / "out.csv").read_text("utf-8-sig").splitlines()))
    labels = [("P/01", "=<b>tee", "1"), ("P/01", "secret name", "2"), ("p_01", "=<b>tee", "1")]
    assert [(row["participant"], row["item"].lstrip("'"), row["trial"]) for row in rows] == labels
    assert rows[0]["item"].startswith("'=") and [len(json.loads(row["surprisals"])) for row in rows] == [2, 1, 2]
    folder = tmp_path / "out strokes"
    assert len(finish(read_strokes(folder)).drawings) == 3 and len(list(folder.iterdir())) == 2
    assert json.loads((folder / "P_01" / "drawings.jsonl").read_text().splitlines()[1])["pressures"][0][0] == 0.4
    for source in (folder, gns.open_session(file)):
        again = sorted(gns.study(source).rows(), key=lambda row: (row["participant"], row["trial"]))
        assert [(row["participant"], row["item"], row["trial"]) for row in again] == labels
        assert [row["log_prior"] for row in again] == pytest.approx([float(row["log_prior"]) for row in rows])


def test_the_same_code_goes_on_from_its_latest_drawing(qtbot, without_model, settle, tmp_path):
    first = without_model()
    booth = sitting(qtbot, first, "P01", "a\na\nb", tmp_path / "study.h5")
    for _ in range(2):
        draw(qtbot, booth.canvas, TEE[:1])
        booth.next.click()
    booth.reject()
    settle(first)
    second = without_model(tmp_path / "study.h5")
    booth = sitting(qtbot, second, "P01")
    assert booth.count.text() == "2 of 3"
    draw(qtbot, booth.canvas, TEE[1:])
    booth.reject()
    settle(second)
    one, two = (each.drawing for each in read_session(tmp_path / "study.h5").items)
    assert (len(one.paths), len(two.paths)) == (1, 2) and two.times[1][0] >= two.times[0][-1]


@pytest.mark.parametrize(
    ("code", "prompts", "words"),
    [
        (" ", "a", "a code"),
        ("P", " \n", "There are 0"),
        ("P", "a\n" * 1001, "There are 1,001"),
        ("P", "{0}/gone.png", "gone.png cannot be read"),
        ("P", "{0}/bad.png", "bad.png: "),
        ("P", "{0}/a.png\n{0}/a.gif", "Two pictures are named a"),
    ],
    ids=["code", "none", "many", "missing", "damaged", "namesakes"],
)
def test_a_briefing_that_will_not_do_says_why_and_stays(qtbot, without_model, settle, tmp_path, code, prompts, words):
    for name, data in (("a.png", png(TEE)), ("a.gif", png(TEE)), ("bad.png", b"junk")):
        (tmp_path / name).write_bytes(data)
    briefing = brief(qtbot, window := without_model(), code, prompts.format(tmp_path))
    settle(window)
    assert briefing.isVisible() and words in briefing.problem.text()
    briefing.reject()


def test_a_save_that_fails_ends_the_sitting_and_keeps_the_stroke(qtbot, without_model, tmp_path):
    booth = sitting(qtbot, window := without_model(), "P01", "a", tmp_path / "study.h5")
    (tmp_path / "study.h5").write_bytes(b"changed by another program")
    draw(qtbot, booth.canvas, BAR)
    assert "loses those changes" in answer(qtbot, window, "Cancel")
    assert not any(each.isVisible() for each in window.findChildren(Booth)) and window.files.unsaved
