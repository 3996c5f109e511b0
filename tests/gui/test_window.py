import numpy as np
import pytest
from PySide6.QtCore import Qt
from PySide6.QtGui import QFont
from PySide6.QtWidgets import QAbstractSlider

from gns_studio.gui.session import item_list
from gns_studio.paths import SHIPPED_WEIGHTS
from gns_studio.plot.subjects import reading_of
from gns_studio.plot.words import NO_VALUE, percent_text
from tests.gui.support import LEFT, draw, pixels
from tests.support import TEE


@pytest.fixture
def window(window):
    window.parse_tab.views.setCurrentWidget(window.parse_tab.parts)
    return window


def test_the_example_is_parsed_and_the_list_counts_its_strokes_as_drawn(window):
    assert "GNS Studio" in window.windowTitle()
    assert all(pixels(card, 0).any() for card in window.parse_tab.cards.cards)
    assert len(window.parse_tab.cards.best.strokes) == 2
    assert item_list._summary(window.parse_tab.character) == "3 strokes"


@pytest.mark.parametrize("points", [9, 10, 16])
def test_the_window_fits_a_720_pixel_screen_whatever_the_font(qapp, open_window, settle, points):
    usual = qapp.font()
    qapp.setFont(QFont("DejaVu Sans", points))
    try:
        window = open_window()
        window.resize(1280, 650)  # A title bar and a task bar take the rest.
        settle(window)
        assert (window.width(), window.height()) == (1280, 650)
        bars = window.room.verticalScrollBar(), window.room.horizontalScrollBar()
        assert any(each.isVisible() for each in bars) == (points > 10)
    finally:
        qapp.setFont(usual)


def test_a_small_drawing_in_a_corner_is_parsed_where_it_lies(qtbot, window, settle):
    tab = window.parse_tab
    draw(qtbot, window.parse_tab.source.canvas, TEE, scale=1, corner=(0, 0))
    assert tab.shown is None and not pixels(tab.cards.cards[0], 0).any()
    settle(window)
    assert len(tab.character.drawing.paths) == 2
    assert "program" in tab.shown.agreements.values() and "how it was drawn" in tab.answers.rows[0].sentence.text()
    assert all(pixels(card, stroke).any() for card in (tab.cards.drawn, tab.cards.cards[0]) for stroke in (0, 1))
    rows, columns = np.nonzero(pixels(tab.source.canvas, 0) | pixels(tab.source.canvas, 1))
    np.testing.assert_allclose([columns.min(), columns.max(), rows.min(), rows.max()], [22, 82, 24, 84], atol=5)


def test_undo_redo_and_delete_leave_no_stale_parse(qtbot, window, settle):
    tab = window.parse_tab
    draw(qtbot, window.parse_tab.source.canvas, TEE)
    side = window.side
    for command, strokes in ((side.undo, 1), (side.redo, 2), (side.delete, 0), (side.undo, 2)):
        command.trigger()
        settle(window)
        assert (len(tab.shown.result.parses[0].strokes) if tab.shown else 0) == strokes
        assert pixels(tab.cards.cards[0], 0).any() == bool(strokes)


def test_a_parse_replays_in_order_and_backwards(qtbot, window, settle):
    tab, transport = window.parse_tab, window.transport
    draw(qtbot, window.parse_tab.source.canvas, TEE)
    settle(window)
    tab.cards.open.trigger()
    qtbot.mouseClick(tab.cards.cards[1], LEFT)
    assert tab.replay.playhead.playing and tab.replay.shown is tab.cards.cards[1].picture
    qtbot.waitUntil(lambda: not tab.replay.playhead.playing)
    seen = []
    for name in ("play", "start", "leap", "leap", "leap_back", "end"):
        transport.commands[name].trigger()
        seen.append(sum(pixels(tab.replay, stroke).any() for stroke in (0, 1)))
    assert seen == [0, 0, 1, 2, 1, 2] and transport.caption.text().endswith(": stroke 2 of 2")
    transport.slider.triggerAction(QAbstractSlider.SliderAction.SliderToMinimum)
    assert tab.replay.playhead.position == 0


def test_one_switch_gives_the_plain_posterior(window, settle):
    tab = window.parse_tab
    tab.pin.trigger()
    assert tab.scores.terms.cells["habit"][0].text() != "0.0"
    tab.plain.trigger()
    settle(window)
    for card in (tab.cards.pinned, tab.cards.drawn, tab.cards.cards[0]):
        card.click()
        assert tab.scores.terms.cells["habit"][0].text() == "0.0"


def test_the_terms_add_up_to_each_cards_log_joint_and_compare_with_the_first_card(window):
    tab, parts = window.parse_tab, window.parse_tab.shown.result.parts

    def column(index, *names):
        return [float(tab.scores.terms.cells[name][index].text().replace("\N{MINUS SIGN}", "-")) for name in names]

    assert tab.cards.chosen.title == "Parts 1" and tab.scores.terms.cells["joint"][1].text() == NO_VALUE
    first, *joints = (sum(each.orders[0].terms[:3]) for each in parts)
    for card, joint in zip(tab.cards.cards[1:], joints, strict=True):
        card.click()
        for index, expected in enumerate((joint, joint - first)):
            assert column(index, "joint") == pytest.approx([expected], abs=0.101)
            assert column(index, "joint") == pytest.approx([sum(column(index, "prior", "image", "habit"))])


def test_cards_show_parts_and_open_to_their_orders(qtbot, window):
    cards, result = window.parse_tab.cards, window.parse_tab.shown.result
    assert [card.text() for card in cards.cards] == [percent_text(parts.weight) for parts in result.parts]
    assert cards.other.text().startswith(percent_text(1 - sum(parts.weight for parts in result.parts)))
    cards.cards[1].click()
    qtbot.mouseDClick(cards.cards[1], LEFT)
    orders = result.parts[1].orders
    assert [card.text() for card in cards.cards if card.picture] == [percent_text(each.weight) for each in orders]
    cards.cards[len(orders) - 1].click()
    assert reading_of(window.parse_tab.character, window.parse_tab.in_view()[0]).program is orders[-1]
    cards.open.trigger()
    assert cards.chosen.program is result.parts[1].orders[0]


def test_a_refused_drawing_gets_a_sentence_and_stays(qtbot, window, settle):
    draw(
        qtbot,
        window.parse_tab.source.canvas,
        [np.array([[x, y]]) for x in range(10, 80, 10) for y in range(10, 80, 10)],
    )
    settle(window)
    assert "Try fewer strokes" in window.parse_tab.replay.accessibleDescription()
    assert len(window.parse_tab.character.drawing.paths) == 49


def test_concepts_follow_the_seed_and_temperature_and_go_to_parse(window, settle):
    tab, grids = window.imagine_tab, []
    window.tabs.setCurrentWidget(tab)
    for seed, temperature in ((1, 0.5), (1, 0.9), (2, 0.9), (1, 0.5)):
        tab.seed.setValue(seed)
        tab.temperature.setValue(temperature)
        settle(window)
        grids.append(tuple(story.trace.log_prior for story in tab.concepts.stories))
    assert len(set(grids)) == 3 and grids[0] == grids[3] and tab.concepts.grid.count() == len(grids[0]) == 100
    assert pixels(tab.concepts.grid, 0).any()
    tab.order.trigger()
    assert not pixels(tab.concepts.grid, 0).any()
    tab.concepts.grid.setCurrentRow(7)
    tab.send.trigger()
    settle(window)
    assert window.tabs.currentWidget() is window.parse_tab and window.parse_tab.shown
    assert list(map(len, window.parse_tab.character.drawing.paths)) == list(map(len, tab.concepts.stories[7].curves))


def test_damaged_weights_get_a_sentence_and_the_drawing_waits_for_good_ones(qtbot, open_window, settle, tmp_path):
    (tmp_path / "<b>bad").write_bytes(b"junk")
    window = open_window(tmp_path / "<b>bad")
    draw(qtbot, window.parse_tab.source.canvas, TEE)
    settle(window)
    assert window.weights_notice.isVisible() and "<b>bad is damaged" in window.weights_notice.words.text()
    assert window.weights_notice.words.textFormat() == Qt.TextFormat.PlainText
    window.load(SHIPPED_WEIGHTS)
    settle(window)
    assert not window.weights_notice.isVisible() and len(window.parse_tab.shown.result.parses[0].strokes) == 2
    window.load(tmp_path / "gone")
    settle(window)
    assert window.weights_notice.isVisible() and window.parse_tab.shown


def test_a_change_of_view_leaves_the_keys_with_the_view(qtbot, without_model, saved):
    window = without_model(saved)
    parse = window.parse_tab
    window.activateWindow()
    qtbot.waitUntil(window.isActiveWindow)
    window.details.trigger()
    parse.views.setCurrentWidget(parse.edit)
    parse.edit.editor.setFocus()
    parse.views.setCurrentWidget(parse.chains)
    assert parse.chains.hasFocus()
    window.tabs.setCurrentWidget(window.imagine_tab)
    assert window.imagine_tab.concepts.grid.hasFocus()
