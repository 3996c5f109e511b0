import numpy as np
import pytest
from PySide6.QtWidgets import QInputDialog, QLineEdit

from gns_studio.gui.dialogs import ListDialog
from gns_studio.gui.preferences import remember
from gns_studio.io.sessions.storage import write_session
from tests.gui.support import draw, drop, open_dialog, pixels, screenshot
from tests.support import BAR, CROSS, LOLLIPOP, TEE, coloured, png, ring


@pytest.fixture
def tab(window, settle):
    window.tabs.setCurrentWidget(window.classify_tab)
    settle(window)
    return window.classify_tab


def pink(widget):
    return coloured(screenshot(widget), "#FAC2D6", 2).sum() > 100


def name(qtbot, window, typed):
    dialog = open_dialog(qtbot, window, QInputDialog)
    qtbot.keyClicks(dialog.findChild(QLineEdit), typed)
    dialog.accept()


def test_a_drawn_query_is_ranked_explained_and_can_become_a_class(qtbot, tab, window, settle):
    assert len(tab.classes.labels) == 7 and not window.isWindowModified()
    draw(qtbot, tab.canvas, [ring()], scale=3)
    settle(window)
    assert tab.classes.labels[0] == "Ring" and tab.verdict.text().startswith("Ring fits best")
    assert pixels(tab.why, 0).any() and not pink(tab.why)
    tab.classes.setCurrentRow(tab.classes.labels.index("Window"))
    bent = pixels(tab.why, 0)
    assert pink(tab.why)
    window.transport.commands["start"].trigger()
    assert not pink(tab.why) and (pixels(tab.why, 0) != bent).any()

    tab.next_query.trigger()
    draw(qtbot, tab.canvas, CROSS, scale=3)
    settle(window)
    assert tab.verdict.text().startswith("Nothing fits well")
    tab.new_class.trigger()
    name(qtbot, window, "Quick class")  # Its letters are the keys of commands.
    draw(qtbot, tab.canvas, CROSS, scale=2)
    settle(window)
    assert tab.classes.labels[0] == "Quick class" and len(tab.editor.item.queries) == 2
    for typed, kept in (("Ring", "Quick class"), ("<b>Plus", "<b>Plus")):
        tab.rename.trigger()
        name(qtbot, window, typed)
        settle(window)
        assert tab.classes.item(0).text() == tab.classes.labels[0] == kept
        assert "'Ring' already" in window.notice.words.text()
    tab.remove_class.trigger()
    settle(window)
    assert tab.verdict.text().startswith("Nothing fits well")
    window.side.undo.trigger()
    settle(window)
    assert tab.verdict.text().startswith("<b>Plus fits best")


def test_dropped_classes_and_queries_show_mistakes_first_and_reopen_without_a_model(
    tab, window, settle, without_model, tmp_path
):
    files = {"classes/tee.png": TEE, "classes/cross/1.png": CROSS, "q/cross/a.png": CROSS, "q/tee/b.png": CROSS}
    for name, paths in files.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_bytes(png(paths))
    drop(tab.classes.viewport(), tmp_path / "classes")
    settle(window)
    drop(window, tmp_path / "q")
    settle(window)
    assert tab.queries.order == [1, 0] and "1 of 2 right" in tab.tally.text()
    (tmp_path / "classes" / "empty").mkdir()
    drop(tab.classes.viewport(), tmp_path / "classes")
    settle(window)
    assert "empty is empty" in window.notice.words.text()

    write_session(tmp_path / "a.h5", *window.document.snapshot())
    other = without_model(tmp_path / "a.h5").classify_tab
    assert other.isVisible() and other.verdict.text().endswith("It is really tee.") and pixels(other.why, 1).any()


def test_an_alphabet_gives_classes_and_queries_and_a_pinned_parse_is_the_one_that_bends(
    qtbot, tab, window, settle, omniglot
):
    remember("omniglot", str(omniglot))
    tab.omniglot.trigger()
    open_dialog(qtbot, window, ListDialog).accept()
    settle(window)
    assert tab.editor.item.name == "Gamma" and "4 of 4 right" in tab.tally.text()

    parse = window.parse_tab
    window.tabs.setCurrentWidget(parse)
    draw(qtbot, parse.source.canvas, BAR, scale=3)
    settle(window)
    parse.views.setCurrentWidget(parse.edit)
    parse.edit.split.trigger()
    parse.pin.trigger()
    settle(window)
    window.as_classes.trigger()
    tab.next_query.trigger()
    draw(qtbot, tab.canvas, BAR)
    settle(window)
    assert tab.classes.labels[0] == "Drawing 1" and len(tab.why.shown.fit.token) == 2


def test_exemplars_follow_the_variability_and_the_pin_and_can_be_replayed(qtbot, window, settle):
    tab, view = window.parse_tab, window.parse_tab.exemplars
    tab.views.setCurrentWidget(view)
    settle(window)
    assert view.grid.count() == 9 and not window.isWindowModified()
    draw(qtbot, tab.source.canvas, LOLLIPOP, scale=3)
    settle(window)
    tab.cards.cards[1].click()
    tab.pin.trigger()
    settle(window)
    pinned = tab.character.pinned.program.strokes[0].controls
    assert all(0.1 < np.abs(token.strokes[0].controls - pinned).mean() < 15 for token in view.shown.tokens)
    view.variability.slider.triggerAction(view.variability.slider.SliderAction.SliderToMinimum)
    settle(window)
    np.testing.assert_allclose(tab.character.exemplars.tokens[4].strokes[0].controls, pinned)
    view.grid.setCurrentRow(4)
    assert window.transport.caption.text().startswith("Exemplar 5, of the pinned") and pixels(view.replay, 0).any()
