import numpy as np
import pytest
from PIL import Image
from PySide6.QtCore import Qt
from PySide6.QtGui import QGuiApplication
from PySide6.QtWidgets import QLabel

import gns_studio as gns
from gns_studio.gui.parse.answers_view import ANOTHER, INVENTED, PARTS, SAME
from gns_studio.plot.answers import AS_DRAWN, QUESTIONS, REDRAWN
from gns_studio.plot.words import percent_text
from tests.gui.support import LEFT, choose, draw, names, pixels
from tests.support import LOLLIPOP, TEE


def best_of(row):
    return max(row.answer.cells, key=lambda cell: cell.weight)


def controls(concepts):
    return [np.concatenate([stroke.controls for stroke in each.strokes]).tolist() for each in concepts]


def test_the_first_screen_answers_four_questions_as_the_api_does_and_leaves_nothing_to_save(window):
    view, character = window.parse_tab.answers, window.parse_tab.character
    assert view.isVisible() and all(card.picture for row in view.rows for card in row.cards)
    assert set(QUESTIONS) <= {each.text() for each in view.findChildren(QLabel)}
    parsed = gns.parse(character.drawing)
    assert [card.text() for card in view.rows[PARTS].cards] == [percent_text(each.weight) for each in parsed.parts]
    assert [card.note for card in view.rows[PARTS].cards].count(AS_DRAWN) == 1
    assert controls(view.exemplars.tokens) == controls(gns.exemplars(parsed))
    assert controls(view.inventions.traces) == controls(gns.sample(5, like=[parsed]))
    assert best_of(view.rows[SAME]).note == REDRAWN and "own copy" in view.rows[SAME].sentence.text()
    assert names(window) == ["Capital A"] and not window.isWindowModified()


def test_a_second_drawing_takes_the_place_of_the_models_copy_only_if_it_is_the_same(qtbot, window, settle):
    tab, row = window.parse_tab, window.parse_tab.answers.rows[SAME]
    for paths, scale, best in ((TEE, 2, REDRAWN), (LOLLIPOP, 2, REDRAWN), (TEE, 2.5, "Drawing 1")):
        tab.new.trigger()
        draw(qtbot, tab.source.canvas, paths, scale)
        assert not row.answer.cells
        settle(window)
        assert best_of(row).note == best
    assert [cell.note for cell in row.answer.cells] == ["Drawing 2", "Drawing 1", "Other 1", "Other 2", "Other 3"]


@pytest.mark.parametrize("model", ["characters", "doodles"])
def test_each_answer_opens_how_it_was_reached_by_a_key_or_a_click(qtbot, open_window, settle, model):
    window = open_window(model)
    tab, view = window.parse_tab, window.parse_tab.answers
    tab.chains.settings.steps.setValue(20)
    with qtbot.waitActive(window):
        window.activateWindow()

    def opened(do):
        qtbot.keyClick(window, Qt.Key.Key_1, Qt.KeyboardModifier.ControlModifier)
        settle(window)
        do()
        settle(window)

    for key, shown in zip("1234", (tab.chains, tab.exemplars, window.classify_tab, window.imagine_tab), strict=True):
        opened(lambda key=key: qtbot.keyClick(window, key))
        assert shown.isVisible()
    opened(lambda: qtbot.mouseClick(view.rows[ANOTHER].cards[3], LEFT))
    assert window.transport.caption.text().startswith("Exemplar 4")
    opened(lambda: qtbot.mouseClick(view.rows[SAME].cards[4], LEFT))
    assert window.classify_tab.classes.chosen == view.rows[SAME].cards[4].note
    opened(lambda: qtbot.mouseClick(view.rows[INVENTED].cards[2], LEFT))
    assert window.imagine_tab.steps.story.trace is view.inventions.traces[2]
    opened(lambda: qtbot.mouseClick(view.rows[PARTS].cards[1], LEFT))
    assert tab.replay.isVisible() and tab.cards.chosen.place == (model == "characters", 0)
    assert len(names(window)) == 3 and not window.isWindowModified()


def test_the_model_decides_the_domain_and_an_object_shows_its_named_parts(qtbot, window, settle):
    tab, view = window.parse_tab, window.parse_tab.answers
    draw(qtbot, tab.source.canvas, TEE)
    settle(window)
    window.models.chosen.emit("doodles")
    settle(window)
    assert names(window) == ["Drawing 1", "Pig"] and view.rows[PARTS].sentence.text().startswith("Pig")
    assert [card.note for card in view.rows[PARTS].cards][:3] == ["body", "head", "nose"]
    assert {each.strokes[0].label.category for each in view.inventions.traces} == {"pig"}
    assert best_of(view.rows[SAME]).note == REDRAWN
    window.document.show(window.document.keys[0])
    settle(window)
    assert pixels(view.rows[PARTS].cards[0], 1).any() and "Choose that model" in view.rows[SAME].sentence.text()


def test_the_page_exports_and_copies_as_one_figure(qtbot, window, settle, tmp_path):
    window.exporting.answers.trigger()
    choose(qtbot, window, tmp_path / "page.svg")
    settle(window)
    figure = (tmp_path / "page.svg").read_text("utf-8")
    assert all(words in figure for words in (*QUESTIONS, REDRAWN)) and "Press New" not in figure
    window.exporting.answers.trigger()
    choose(qtbot, window, tmp_path / "page.png")
    window.exporting.copy.trigger()
    settle(window)
    assert QGuiApplication.clipboard().image().size().toTuple() == Image.open(tmp_path / "page.png").size


def test_details_are_one_click_away_and_not_before(window):
    tab = window.parse_tab
    tab.views.setCurrentWidget(tab.parts)
    details = (tab.scores.terms.cells["prior"][0], tab.scores.fit, window.side.provenance)
    assert not any(each.isVisible() for each in details)
    window.details.trigger()
    assert all(each.isVisible() for each in details)
