import csv
from dataclasses import replace

import numpy as np
import pytest
from PySide6.QtCore import QEvent, Qt, QTimer
from PySide6.QtGui import QFocusEvent, QKeyEvent
from PySide6.QtWidgets import QApplication, QWidget

from gns_studio.api.document import Document
from gns_studio.api.games.trials import ANOTHER, TURING, Log
from gns_studio.gui.engine import Engine, Job, Lane
from gns_studio.gui.lab.games.page import GamePage
from gns_studio.gui.omniglot import OmniglotSource
from gns_studio.gui.preferences import remember
from gns_studio.gui.widgets import action
from gns_studio.io.sessions.storage import read_session, write_session
from tests.games import write_people, write_runs
from tests.gui.support import LEFT, choose, screenshot
from tests.support import BAR, CROSS, LOLLIPOP, TEE

Key = Qt.Key


@pytest.fixture(scope="module")
def data(tmp_path_factory):
    root = write_people(tmp_path_factory.mktemp("games"), characters=6, drawers=1)
    return write_runs(root, [BAR, TEE, CROSS, LOLLIPOP], runs=1)


@pytest.fixture
def open_page(qtbot, model, data):
    """A page by itself, which is quicker than a window. Its charts are not drawn."""
    engine, timer = Engine(), QTimer(interval=5)
    timer.timeout.connect(engine.deliver)
    timer.start()

    def load(bench):
        bench.loaded = model
        yield

    engine.submit(Lane.LOAD, Job(load, print, lambda *_: None))
    remember("omniglot", str(data))

    home = QWidget()

    def opened(game, trials=3):
        document = Document()
        page = GamePage(game, document, engine, OmniglotSource(home))
        qtbot.addWidget(page)
        page.resize(900, 560)
        page.show()
        qtbot.waitExposed(page)
        page.results.chart.hide()
        page.play.blank.setInterval(0)
        page.welcome.trials.setValue(trials)
        for task, box in page.welcome.tasks.items():
            box.setChecked(task == "free")
        return page, document

    yield opened
    timer.stop()
    engine.close()


def begin(qtbot, page, command=None):
    (command or page.start).trigger()
    qtbot.waitUntil(lambda: page.lobby.begin.isEnabled() or page.problem.isVisible())
    assert page.problem.words.text() == ""
    page.lobby.begin.click()
    qtbot.waitUntil(lambda: page.play.asking)


def press(qtbot, page, *keys):
    for key in keys:
        qtbot.waitUntil(lambda: page.play.asking)
        qtbot.keyClick(page.play, key)


def click(qtbot, page, option):
    qtbot.waitUntil(lambda: page.play.asking)
    qtbot.mouseClick(page.play, LEFT, pos=page.play.places()[1][option].center().toPoint())


def rows(page):
    return Log.of(page.item.results).rows


def test_answers_by_key_and_mouse_are_kept_at_once_and_exported(qtbot, open_page, tmp_path):
    page, document = open_page(TURING)
    page.welcome.player.setText('Zoë, "007"')
    begin(qtbot, page)
    shown = list(page.play.options)
    left, right = (screenshot(page.play).crop(each.toRect().getCoords()) for each in page.play.places()[1])
    assert left.size == right.size and left.tobytes() != right.tobytes() and not document.items
    qtbot.wait(30)
    press(qtbot, page, Key.Key_F)
    (first,) = rows(page)
    assert document.current == page.key and first["response_ms"] >= 25
    assert np.array_equal([group.images for group in Log.of(page.item.results).shown(1)[1:]], shown)
    press(qtbot, page, Key.Key_Right)
    qtbot.waitUntil(lambda: page.play.asking)
    QApplication.sendEvent(page.play, QFocusEvent(QEvent.Type.FocusOut))
    click(qtbot, page, 0)
    assert [row["after_break"] for row in rows(page)] == [0, 0, 1]
    assert page.results.isVisible() and not page.resume.isEnabled() and len(document.items) == 1
    page.export.trigger()
    choose(qtbot, page, tmp_path / "out.csv")
    qtbot.waitUntil(lambda: "Exported" in page.problem.words.text())
    table = list(csv.DictReader((tmp_path / "out.csv").read_text("utf-8-sig").splitlines()))
    assert [(row["trial"], row["response"], row["device"]) for row in table] == [
        ("1", "left", "keys"),
        ("2", "right", "keys"),
        ("3", "left", "mouse"),
    ]
    for row in table:
        assert (row["player"], int(row["correct"])) == ('Zoë, "007"', row["response"] == row["machine_side"])


def test_held_early_and_stray_keys_do_nothing(qtbot, open_page):
    page, document = open_page(TURING, trials=2)
    fired = []
    page.addAction(action(page, "New", lambda: fired.append(1), "N"))
    page.activateWindow()
    qtbot.waitUntil(page.isActiveWindow)
    begin(qtbot, page)
    qtbot.keyClick(page.play, Key.Key_N)
    held = QKeyEvent(QEvent.Type.KeyPress, Key.Key_F, Qt.KeyboardModifier.NoModifier, "f", True)
    QApplication.sendEvent(page.play, held)
    assert not (fired or document.items)
    for _ in range(2):
        qtbot.keyClick(page.play, Key.Key_J)
    assert len(rows(page)) == 1
    page.stop.trigger()
    qtbot.keyClick(page, Key.Key_N)
    assert fired


def test_a_saved_game_goes_on_with_the_trials_it_would_have_had(qtbot, open_page, tmp_path):
    page, document = open_page(TURING)
    begin(qtbot, page)
    press(qtbot, page, Key.Key_F)
    qtbot.waitUntil(lambda: page.play.asking)
    second = list(page.play.options)
    write_session(tmp_path / "game.h5", document.snapshot()[0])
    (item,) = read_session(tmp_path / "game.h5").items
    document.reset([replace(item, provenance=replace(item.provenance, weights="abcdef"))])
    assert page.results.isVisible() and not page.play.asking
    page.resume.trigger()
    qtbot.waitUntil(lambda: "other weights (abcdef)" in page.problem.words.text())
    document.reset([item])
    begin(qtbot, page, page.resume)
    assert np.array_equal(page.play.options, second)
    press(qtbot, page, Key.Key_F, Key.Key_F)
    assert [(row["trial"], row["after_break"]) for row in rows(page)] == [(1, 0), (2, 1), (3, 0)]


def test_undo_delete_and_new_end_a_game_and_leaving_pauses_it(qtbot, open_page):
    page, document = open_page(TURING, trials=2)
    for end, bring_back in (
        (document.undo, document.redo),
        (lambda: document.remove([page.key]), document.undo),
        (document.reset, None),
    ):
        begin(qtbot, page)
        press(qtbot, page, Key.Key_F)
        page.hide()
        page.show()
        assert page.lobby.isVisible()
        page.lobby.begin.click()
        qtbot.waitUntil(lambda: page.play.asking)
        end()
        assert page.key is None and page.welcome.isVisible() and not page.play.asking
        if bring_back:
            bring_back()
            assert page.results.isVisible() and len(rows(page)) == 1 and page.resume.isEnabled()
            document.reset()


def test_another_gives_feedback_and_reviews_the_mistakes(qtbot, open_page):
    page, _ = open_page(ANOTHER, trials=2)
    page.welcome.feedback.setChecked(True)
    begin(qtbot, page)

    def right():
        sizes = [abs(int(each.sum()) - int(page.play.given[0].sum())) for each in page.play.options]
        return int(np.argmin(sizes))

    press(qtbot, page, *[Key.Key_Right] * (right() + 1), Key.Key_Return)
    assert page.question.text().startswith("Right. The model was right.")
    qtbot.keyClick(page.play, Key.Key_Space)
    qtbot.waitUntil(lambda: page.play.asking)
    answer = right()
    wrong = page.play.options[answer - 1]
    click(qtbot, page, (answer - 1) % 4)
    assert page.play.marks == {answer: True, (answer - 1) % 4: False}
    qtbot.mouseClick(page.play, LEFT)
    assert "right in 50% of the trials, and the model in 100%" in page.results.verdict.text()
    review = page.results.review
    assert (review.trials.count(), review.trials.item(0).text()) == (1, "2: player wrong")
    assert np.array_equal(review.board.options[review.board.captions.index("Player")], wrong)


def test_without_data_or_tasks_the_page_says_so(qtbot, open_page, tmp_path):
    page, _ = open_page(TURING)
    assert not page.welcome.offer.isVisible()
    remember("omniglot", str(tmp_path))
    page.start.trigger()
    qtbot.waitUntil(page.problem.isVisible)
    assert page.welcome.offer.isVisible() and "Omniglot" in page.problem.words.text()
    page.welcome.tasks["free"].setChecked(False)
    page.start.trigger()
    assert page.problem.words.text() == "Choose at least one of the tasks."


def test_in_the_window_a_game_stays_in_front_and_keeps_the_arrow_keys(qtbot, window, data):
    remember("omniglot", str(data))
    page = window.lab_tab.another
    window.activateWindow()
    qtbot.waitUntil(window.isActiveWindow)
    page.play.blank.setInterval(0)
    page.results.chart.hide()
    page.welcome.trials.setValue(2)
    begin(qtbot, page)
    for _ in range(2):
        qtbot.waitUntil(lambda: page.play.asking)
        for key in (Key.Key_N, Key.Key_Delete, Key.Key_Right, Key.Key_Right, Key.Key_Space):
            qtbot.keyClick(window.focusWidget(), key)
    assert [row["response"] for row in rows(page)] == [2, 2] and page.results.isVisible()
    assert window.document.current == page.key and window.files.unsaved
