import pytest
from PySide6.QtCore import Qt

import gns_studio as gns
from gns_studio.core.parts import labels_of
from tests.doodles import FACE, LADDER, STAR, warped
from tests.gui.support import LEFT, draw, names, pixels


@pytest.fixture
def window(open_window, settle):
    window = open_window("doodles")
    settle(window)
    return window


def traces(page):
    return [story.trace for story in page.stories]


def test_named_parts_and_the_category_follow_the_pen_and_chains_step_through_them(qtbot, window, settle):
    tab = window.parse_tab
    assert names(window) == ["Pig"]
    draw(qtbot, tab.source.canvas, FACE.paths, scale=1)
    settle(window)
    assert [each.name for each in labels_of(tab.cards.chosen.strokes)] == ["outline", "eyes", "eyes", "nose", "mouth"]
    assert tab.scores.categories.rows[0][0] == "face" and tab.answers.rows[0].sentence.text().startswith("Face")
    assert pixels(tab.source.canvas, 3).any() and not pixels(tab.source.canvas, 4).any()
    tab.chains.settings.steps.setValue(20)
    tab.chains.run.trigger()
    settle(window)
    assert tab.character.runs[0].run.length == 20 and labels_of(tab.chains.diagnosis.parts[0].strokes)


def test_a_typed_category_is_drawn_stepped_through_redrawn_and_steered(qtbot, window, settle):
    tab = window.imagine_tab
    window.tabs.setCurrentWidget(tab)
    qtbot.keyClicks(tab.category.lineEdit(), "duck with wheels")
    qtbot.keyClick(tab.category.lineEdit(), Qt.Key.Key_Return)
    settle(window)
    assert {trace.strokes[-1].label.name for trace in traces(tab.concepts)} == {"wheels"}
    trace = tab.steps.story.trace
    for choice in trace.choices[:-1]:
        assert tab.steps.mind.program.lit == choice.name and tab.steps.mind.headline.text()
        window.transport.commands["forward"].trigger()
    tab.redraw.trigger()
    settle(window)
    parts = list(dict.fromkeys(labels_of(trace.strokes)))
    assert all(list(dict.fromkeys(labels_of(each.strokes))) == parts for each in traces(tab.futures))
    assert len({each.log_prior for each in traces(tab.futures)}) > 10
    before = tab.futures.item
    qtbot.mouseClick(tab.steps.stage, LEFT, pos=tab.steps.stage.square.center().toPoint())
    settle(window)
    assert tab.futures.item is not before and tab.futures.stories


def test_a_drawing_is_finished(qtbot, window, settle):
    tab = window.imagine_tab
    window.tabs.setCurrentWidget(tab)
    tab.pages.setCurrentIndex(4)
    draw(qtbot, tab.canvas, FACE.paths[:3], scale=0.5, corner=(120, 20))
    settle(window)
    assert tab.completions.stories and all(len(each.strokes) > 3 for each in traces(tab.completions))


def test_a_session_of_both_domains_opens_under_either_model(open_window, settle, saved):
    doodles = {"model": "doodles"}
    gns.save_session(gns.chains(FACE, steps=10, **doodles), saved)
    gns.save_session(gns.sample(2, **doodles), saved)
    gns.save_session(gns.classify(warped(STAR, 0), {"star": STAR, "ladder": LADDER}, **doodles), saved)
    window = open_window(None, [saved])
    settle(window)
    for model in ("characters", "doodles"):
        window.models.chosen.emit(model)
        settle(window)
        assert window.models.currentText() == model.capitalize()
        for key in window.document.keys:
            window.document.show(key)
            settle(window)
            assert not window.grab().isNull() and not window.notice.isVisible()
    assert {
        each.exemplars.provenance.frame.size
        for each in window.document.items.values()
        if each.kind == "character" and each.parsed
    } == {105, 256}
