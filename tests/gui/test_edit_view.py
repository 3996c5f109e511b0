import numpy as np
import pytest

from tests.gui.support import drag, draw
from tests.support import TEE

NAMES = ("prior", "image", "habit", "joint")


@pytest.fixture
def view(qtbot, window, settle):
    tab = window.parse_tab
    draw(qtbot, tab.source.canvas, TEE, scale=3)
    settle(window)
    tab.views.setCurrentWidget(tab.edit)
    tab.cards.drawn.click()
    settle(window)
    return tab.edit


def changes(view):
    return [float(view.terms.cells[name][2].text().replace("\N{MINUS SIGN}", "-")) for name in NAMES]


def test_each_edit_changes_its_own_terms_and_undo_takes_it_back(view, window, settle):
    tab, original = window.parse_tab, view.editor.strokes
    for command, strokes in ((view.reverse, 2), (view.later, 2), (view.split, 3), (view.merge, 1)):
        command.trigger()
        settle(window)
        prior, image, *_ = changes(view)
        assert len(view.editor.strokes) == strokes and prior != 0 and (image == 0 or strokes != 2)
        assert changes(view)[-1] == pytest.approx(sum(changes(view)[:-1]))
        window.side.undo.trigger()
        settle(window)
        assert view.editor.strokes is original and not any(changes(view)) and len(tab.character.drawing.paths) == 2


def test_each_card_and_each_order_has_the_same_terms_here_as_beside_its_replay(view, window, settle):
    tab = window.parse_tab
    for _ in ("parts", "orders"):
        for card in filter(lambda card: card.picture, tab.cards.cards[::-1]):
            card.click()
            settle(window)
            here, there = ([table.cells[name][0].text() for name in NAMES] for table in (view.terms, tab.scores.terms))
            assert here == there
        tab.cards.open.trigger()


def test_a_drag_is_one_edit_and_snaps_to_the_same_program(qtbot, view, window, settle):
    original = view.editor.strokes
    handle = view.editor.on_screen(original[0].controls)[0]
    assert view.editor.square.contains(*handle)
    (target,) = view.editor.on_screen(original[0].controls[:1] + (0, 6))
    drag(qtbot, view.editor, np.linspace(handle, target, 3))
    settle(window)
    np.testing.assert_allclose(view.editor.strokes[0].controls[0], original[0].controls[0] + (0, 6), atol=0.5)
    assert not any(changes(view))
    window.side.undo.trigger()
    assert view.editor.strokes is original


def test_chains_start_from_the_edit(view, window, settle):
    chains = window.parse_tab.chains
    chains.settings.steps.setValue(5)
    view.split.trigger()
    view.start.trigger()
    settle(window)
    assert chains.isVisible() and len(chains.player.run.state(0, 0)) == 3
