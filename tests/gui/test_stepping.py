import numpy as np
import pytest
from PySide6.QtCore import Qt

from tests.gui.support import LEFT, draw, pixels, screenshot
from tests.support import TEE


@pytest.fixture
def tab(window, settle):
    tab = window.imagine_tab
    window.tabs.setCurrentWidget(tab)
    settle(window)
    tab.concepts.grid.setCurrentRow(next(i for i, s in enumerate(tab.concepts.stories) if len(s.trace.strokes) == 2))
    return tab


def number(cell):
    return float(cell.text().replace("\N{MINUS SIGN}", "-"))


def shows_density(stage):
    """Nothing else there is violet."""
    red, green, blue = np.asarray(screenshot(stage).convert("RGB"), dtype=int).T
    return ((red > green + 5) & (blue > red + 15)).sum() > 30


def test_the_arrow_keys_step_through_the_choices_of_the_sampler(qtbot, tab, window):
    steps, mind = tab.steps, tab.steps.mind
    with qtbot.waitActive(window):
        window.activateWindow()
    steps.stage.setFocus()
    for choice in steps.story.trace.choices:
        assert mind.program.lit == choice.name
        assert number(mind.facts["Log probability"]) == pytest.approx(choice.log_prob, abs=0.0051)
        assert shows_density(steps.stage) == (choice.name in ("start", "offset"))
        assert (mind.attention.message is None) == (choice.name in ("end", "offset"))
        qtbot.keyClick(steps.stage, Qt.Key.Key_Right)
    assert number(mind.facts["Log prior so far"]) == pytest.approx(steps.story.trace.log_prior, abs=0.0051)
    assert pixels(steps.stage, 1).any() and mind.memory.message is None and "%" in mind.facts["p(stop)"].text()
    qtbot.keyClick(steps.stage, Qt.Key.Key_Home)
    assert not pixels(steps.stage, 1).any()
    qtbot.keyClick(steps.stage, Qt.Key.Key_Right, Qt.KeyboardModifier.ShiftModifier)
    assert mind.headline.text().startswith("Stroke 2 starts")
    qtbot.keyClick(steps.stage, Qt.Key.Key_Space)
    assert tab.playhead.playing


def test_a_branch_keeps_the_past_and_the_ink_of_a_steered_stroke_starts_at_the_click(qtbot, tab, window, settle, model):
    first = tab.steps.story.trace.strokes[0]
    window.transport.commands["leap"].trigger()
    tab.branch.trigger()
    settle(window)
    strokes = [story.trace.strokes for story in tab.futures.stories]
    assert tab.futures.isVisible() and len({tuple(each[1].controls[0]) for each in strokes}) == len(strokes) > 10
    assert all(np.array_equal(each[0].controls, first.controls) for each in strokes)
    qtbot.mouseClick(tab.steps.stage, LEFT, pos=tab.steps.stage.square.center().toPoint())
    settle(window)
    for _ in range(2):
        for story in tab.futures.stories:
            np.testing.assert_allclose(story.curves[1][0], (52, 52), atol=0.5)
        assert len({story.curves[1].tobytes() for story in tab.futures.stories}) == len(strokes)
        assert story.trace.log_prior == pytest.approx(model.prior.score([story.trace.strokes])[0], abs=0.01)
        assert pixels(tab.steps.stage, 1).sum() > 200
        tab.more.trigger()
        settle(window)


def test_completions_leave_the_users_stroke_exactly_where_it_is(qtbot, tab, window, settle):
    tab.pages.setCurrentIndex(4)
    draw(qtbot, tab.canvas, TEE[:1], scale=1, corner=(150, 30))
    settle(window)
    assert tab.completions.stories
    for story in tab.completions.stories:
        assert np.array_equal(story.curves[0], tab.opening.paths[0]) and len(story.curves) > 1
    assert len(tab.completions.item.drawing.times[0]) == len(tab.opening.paths[0])
    tab.clear.trigger()
    assert not tab.completions.stories and tab.steps.story is None


@pytest.mark.parametrize(("drawn", "title"), [(True, "Drawn strokes of Capital A"), (False, "Parts 1 of Capital A")])
def test_a_drawing_or_a_parse_is_scored_choice_by_choice(window, settle, drawn, title):
    parse, tab = window.parse_tab, window.imagine_tab
    card = parse.cards.drawn if drawn else parse.cards.cards[0]
    card.click()
    parse.score.trigger()
    settle(window)
    story = tab.steps.story
    assert tab.isVisible() and tab.scored.item.name == title and len(story.curves) == len(card.picture.strokes)
    assert story.surprises[tab.steps.step] == story.surprises.max()
    if not drawn:
        assert story.trace.log_prior == pytest.approx(parse.shown.result.parts[0].orders[0].log_prior, abs=0.5)
