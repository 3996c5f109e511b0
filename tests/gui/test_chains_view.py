from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from PySide6.QtCore import QPointF

from gns_studio.inference.mcmc.diagnostics import diagnosis_of
from gns_studio.inference.move_kinds import MOVES, ChainSettings, Move, restructures
from gns_studio.plot.picture import OUTCOME_COLOURS, chain_colour
from gns_studio.settings import MAX_STEPS
from tests.gui.support import LEFT, draw, pixels, screenshot
from tests.support import BAR, coloured, run_chains


@pytest.fixture
def start(qtbot, window):
    def started(steps):
        view = window.parse_tab.chains
        view.settings.steps.setValue(steps)
        window.details.trigger()
        window.parse_tab.views.setCurrentWidget(view)
        qtbot.waitUntil(lambda: bool(view.player.run and view.player.run.length))
        return view

    return started


@pytest.fixture
def view(start, window, settle):
    view = start(200)
    settle(window)
    view.playhead.seek(0)
    return view


def test_the_view_shows_the_run_of_the_command_line_with_its_plots(view, window, settle, model):
    expected = run_chains(model, window.parse_tab.shown.result, ChainSettings(), 200)
    assert view.player.run.steps.tobytes() == expected.steps.tobytes()
    plots = screenshot(view.player.traces.plots)
    assert coloured(plots, chain_colour(0), 40).sum() > 100
    assert all(coloured(plots, colour).sum() > 50 for colour in OUTCOME_COLOURS.values())
    assert "R-hat" in view.figures.text() and view.verdict.text() == view.diagnosis.sentence
    assert all(name in view.player.traces.plots.moves.titleLabel.text for name in OUTCOME_COLOURS)
    assert not window.files.unsaved
    view.settings.steps.setValue(5)
    view.extend.trigger()
    settle(window)
    assert window.files.unsaved


def test_the_view_fits_a_small_screen_and_gives_the_canvas_its_room_back(qtbot, start, window):
    tab, width = window.parse_tab, window.parse_tab.source.width()
    start(5)
    assert not tab.source.isVisible() and not window.room.verticalScrollBar().isVisible()
    assert window.minimumSizeHint().width() <= 1280 and window.minimumSizeHint().height() <= 680
    tab.views.setCurrentIndex(0)
    qtbot.waitUntil(lambda: tab.source.width() == width)


def test_each_step_shows_its_move_terms_and_verdict(view, window):
    panel, verdicts = view.player.panel, set()
    for step in range(1, 40):
        window.transport.commands["forward"].trigger()
        record = view.player.run.record(step, 0)
        assert panel.proposed.text() and panel.why.text()
        assert window.transport.caption.text() == f"Chain 1: step {step} of 200"
        if record.ratio:
            shown = [float(cell.text().replace("\N{MINUS SIGN}", "-")) for cell in panel.terms.values()]
            assert shown == pytest.approx([*record.ratio.values(), sum(record.ratio.values())], abs=0.101)
            assert shown[-1] == pytest.approx(sum(shown[:-1]))
            verdicts.add(verdict := "accepted" if record.accepted else "rejected")
            assert panel.why.text().lower().startswith(verdict if record.proposal != record.before else "it came out")
            assert coloured(screenshot(panel.proposal), OUTCOME_COLOURS[verdict])[:4].any()
    assert len(verdicts) == 2


def test_the_map_has_a_tile_as_large_as_each_weight_and_the_visits_come_to_the_runs_own(view, window):
    shown, result, run = view.player.map, window.parse_tab.shown.result, view.player.run
    weights = [each.weight for each in result.parts[:2]]
    areas = np.array([tile.width() * tile.height() for tile in shown.tiles])
    assert shown.groups == [[0], [1], [2, 3, 4, 5]] and areas[:2] / areas.sum() == pytest.approx(weights)
    assert list(shown.places) == [0, 1, 2, 3]
    image = screenshot(shown)
    for chain, tile in enumerate([*shown.tiles, shown.tiles[-1]]):
        assert coloured(image.crop(tile.toRect().getCoords()), chain_colour(chain)).sum() > 50
    for step in (50, run.length):
        view.playhead.seek(step)
        stopped = diagnosis_of(result, replace(run, steps=run.steps[: step + 1]))
        assert shown.visits[:2] == pytest.approx([each.share for each in stopped.parts[:2]])


def test_a_leap_goes_to_the_next_change_of_strokes(view, window):
    run = view.player.run
    moved = [run.state(step + 1, 1) != run.state(step, 1) for step in range(200)]
    view.player.go_to(0, 1)
    window.transport.commands["leap"].trigger()
    assert (
        view.playhead.position
        == 1 + (moved & np.array(list(map(restructures, MOVES)))[run.steps["move"][1:, 1]]).argmax()
    )


def test_a_click_on_the_plot_or_a_tile_goes_there_and_the_cursor_follows(qtbot, view):
    plots, shown = view.player.traces.plots, view.player.map
    plots.grab()
    place = plots.trace.vb.mapViewToScene(QPointF(120, np.mean(plots.trace.viewRange()[1])))
    qtbot.mouseClick(plots.viewport(), LEFT, pos=plots.mapFromScene(place))
    assert view.playhead.position == pytest.approx(120, abs=1) and plots.cursor_line.value() == view.playhead.position
    qtbot.mouseClick(shown, LEFT, pos=shown.tiles[1].center().toPoint())
    assert view.playhead.position > 120 and shown.places[view.player.chain.currentIndex()] == 1


def test_a_trace_shows_means_of_blocks_and_single_steps_when_zoomed_in(view):
    plot, log_joints = view.player.traces.plots.trace, view.player.run.steps["log_joint"][:, 1]
    steps, means = plot.listDataItems()[1].getData()
    assert "means of 5 steps" in plot.titleLabel.text and len(steps) == 40
    assert (steps[-1], means[-1]) == pytest.approx((198, log_joints[196:].mean()))
    plot.setXRange(100, 130, padding=0)
    steps, values = plot.listDataItems()[1].getData()
    assert "means" not in plot.titleLabel.text and set(steps) >= set(range(100, 131))
    np.testing.assert_array_equal(values, log_joints[steps.astype(int)])


def test_the_run_in_view_is_of_the_posterior_that_the_cards_show(view, window, settle):
    tab, first = window.parse_tab, view.player.run
    view.settings.steps.setValue(20)
    for plain in (True, False):
        tab.plain.trigger()
        settle(window)
        assert [each.search_weight for each in view.diagnosis.parts][:2] == [
            p.weight for p in tab.shown.result.parts[:2]
        ]
        assert (view.player.run is first) != plain and len(tab.character.runs) == 2


def test_a_stopped_run_keeps_its_steps_and_can_be_extended(start, window, settle):
    view = start(MAX_STEPS)
    view.stop.trigger()
    settle(window)
    kept = view.player.run
    assert 0 < kept.length < MAX_STEPS and view.diagnosis
    view.settings.steps.setValue(30)
    view.settings.chains.setValue(2)
    view.extend.trigger()
    settle(window)
    assert view.player.run.steps.shape == (kept.length + 31, 4)
    assert view.player.run.steps[: kept.length + 1].tobytes() == kept.steps.tobytes()


def test_the_settings_reach_the_sampler(view, window, settle):
    view.settings.chains.setValue(2)
    view.settings.steps.setValue(20)
    for entry in view.settings.moves.values():
        entry.setChecked(False)
    view.run.trigger()
    assert "at least one move" in view.verdict.text() and view.player.run.length == 200
    view.settings.moves[Move.REGROW].setChecked(True)
    view.run.trigger()
    settle(window)
    assert view.player.run.outcomes()[MOVES.index(Move.REGROW)].sum() == 2 * 20


def test_drawing_again_in_the_middle_of_a_run_leaves_nothing_of_it(qtbot, start, window, settle):
    view = start(MAX_STEPS)
    view.settings.steps.setValue(20)
    window.parse_tab.new.trigger()
    draw(qtbot, window.parse_tab.source.canvas, BAR)
    window.parse_tab.views.setCurrentWidget(view)
    assert view.player.run is None and not view.verdict.text() and not pixels(view.player, 0).any()
    settle(window)
    assert view.player.run.length == 20 and len(view.diagnosis.programs[0].strokes) == 1


def test_other_tabs_work_during_a_run_and_closing_ends_it(qtbot, start, window):
    view, imagine = start(MAX_STEPS), window.imagine_tab
    window.tabs.setCurrentWidget(imagine)
    qtbot.waitUntil(lambda: bool(imagine.concepts.stories))
    first = imagine.concepts.stories[0]
    imagine.more.trigger()
    qtbot.waitUntil(lambda: imagine.concepts.stories[0] is not first)
    assert window.transport.caption.text().startswith("Concept 1") and not view.playhead.playing
    assert view.stop.isEnabled()
    window.shut_down(keep_unsaved=False)
    assert not window.engine.busy


def test_a_run_from_an_early_session_shows_its_visits_and_its_terms_within_todays(without_model, settle):
    window = without_model(Path(__file__).parents[1] / "io" / "sessions" / "formats" / "1.h5")
    window.document.show(window.document.keys[0])
    window.parse_tab.views.setCurrentWidget(view := window.parse_tab.chains)
    settle(window)
    view.runs.activated.emit(0)
    settle(window)
    view.player.go_to(40, 1)
    shown = [float(cell.text().replace("\N{MINUS SIGN}", "-")) for cell in view.player.panel.terms.values()]
    assert shown[1] == -2.0 and sum(shown[:-1]) == pytest.approx(shown[-1])
    assert shown[-1] == pytest.approx(sum(view.player.run.record(40, 1).ratio.values()), abs=0.051)
    assert view.player.map.visits[0] == view.diagnosis.programs[0].share and pixels(view.player.map, 0).any()
