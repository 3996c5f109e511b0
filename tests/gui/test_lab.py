import multiprocessing
import shlex
import subprocess
import sys
from contextlib import suppress
from dataclasses import replace

import click
import psutil
import pytest
from PySide6.QtCore import Qt
from PySide6.QtGui import QColor, QGuiApplication, QPalette

from gns_studio.api.catalogue import EXPERIMENTS
from gns_studio.api.procedure import Control
from gns_studio.gui.lab.settings_bar import SettingsBar
from gns_studio.gui.preferences import omniglot_folder
from gns_studio.io.sessions.items import Experiment
from gns_studio.plot.picture import stroke_colour
from tests.gui.support import answer, choose, names, screenshot
from tests.jobs import until
from tests.sessions import make_experiment
from tests.support import coloured


@pytest.mark.parametrize("experiment", EXPERIMENTS, ids=lambda each: each.name)
def test_each_page_starts_at_its_commands_defaults_and_takes_back_any_arguments(qtbot, tmp_path, experiment):
    qtbot.addWidget(bar := SettingsBar(experiment))
    needed = [str(tmp_path)] * (experiment.name == "doodles")
    assert experiment.read([*bar.arguments(), *needed]) == experiment.read(needed)
    (folder := tmp_path / "it's a\\b").mkdir()
    controls = [each for each in experiment.declared if isinstance(each, Control)]
    places = [each for each in controls if isinstance(each.option.type, click.Path)]
    typed = [word for each in places for word in (each.flag, str(folder)) if word]
    typed += [] if experiment.name == "likelihood" else ["--seed=7"]  # Scoring files draws nothing at random.
    more = ["--workers", "3"] * ("workers" in experiment.options)
    bar.take([*["--data", "elsewhere"] * ("data" in experiment.options), *typed, *more])
    assert experiment.read(bar.arguments()) == experiment.read([*typed, *more]) and bar.more.text().split() == more


def test_an_item_brings_up_its_page_and_is_drawn_copied_and_exported(qtbot, without_model, settle, items, tmp_path):
    window, experiment = without_model(), make_experiment(items[0].parsed.provenance)
    lab, document = window.lab_tab, window.document
    page = lab.experiments["one-shot"]
    first, other = document.add("Add", [experiment, replace(experiment, name="Timed", page="speed")])
    assert window.tabs.currentWidget() is lab and lab.front is page and lab.offer.isVisible()
    assert page.command.text() == "gns-studio evaluate one-shot --episodes 2 --seed 0"
    view = page.results.chart
    view.setPalette(QPalette(QColor("#202020"), QColor("#202020")))
    qtbot.waitUntil(lambda: not view.picture.pixmap().isNull())
    assert coloured(screenshot(view), stroke_colour(0)).sum() > 50 < coloured(screenshot(view), "#f0f0f0", 30).sum()
    page.results.tabs.setCurrentIndex(3)
    window.exporting.copy.trigger()
    settle(window)
    assert QGuiApplication.clipboard().image().width() > 100
    page.results.tabs.setCurrentIndex(4)
    assert page.results.table.model().index(1, 3).data() == "8.2 to 17.0"
    lab.export.trigger()
    choose(qtbot, window, tmp_path / "a.csv")
    settle(window)
    assert '"Error, ours",12.5' in (tmp_path / "a.csv").read_text("utf-8")

    document.show(other)
    assert lab.front is lab.other and not lab.run.isEnabled()
    lab.show_page(page)
    assert document.current == first
    document.remove([first])
    assert page.key is None and page.results.tabs.count() == 0
    document.undo()
    assert lab.front is page and page.key == first


def test_the_keys_reach_every_page_and_pass_over_the_headings(qtbot, without_model):
    lab, reached = without_model().lab_tab, []
    for _ in lab.titles:
        reached.append(lab.front)
        qtbot.keyClick(lab.list, Qt.Key.Key_Down)
    assert reached == list(lab.titles) and lab.front is lab.training
    qtbot.keyClick(lab.list, Qt.Key.Key_Home)
    assert lab.front is reached[0] and lab.list.currentItem().text(0) == "Likelihood"


def test_a_run_is_the_command_in_another_process_which_can_fail_or_be_stopped(qtbot, window, omniglot, items):
    lab = window.lab_tab
    page = lab.experiments["likelihood"]
    window.tabs.setCurrentWidget(lab)
    window.omniglot.choose.trigger()
    choose(qtbot, window, omniglot)
    assert shlex.split(page.command.text())[3:5] == ["--data", str(omniglot_folder())]

    def run(more):
        page.settings.take(["--prior", "gns", *more])
        lab.run.trigger()
        assert page.running and lab.cancel.isEnabled()

    run(["-n", "none"])
    qtbot.waitUntil(lambda: not page.running)
    assert "'none' is not a valid integer" in page.problem.words.text()
    run([])
    window.close()
    assert "Likelihood is still running" in answer(qtbot, window, "Wait")
    lab.cancel.trigger()
    assert not page.running and not multiprocessing.active_children()

    run(["-n", "3"])
    window.tabs.setCurrentIndex(0)
    qtbot.waitUntil(lambda: not page.running)
    item = window.document.get(page.key)
    assert isinstance(item, Experiment) and item.measurements[0].value == 3 and names(window)[-1] == "Likelihood"
    assert window.tabs.currentIndex() == 0 and "Likelihood has finished" in window.status.text()

    foreign = replace(item.provenance, weights="other")
    for shown, warned in (
        (item, False),
        (replace(item, provenance=foreign), True),
        (replace(item, page="replication", provenance=replace(foreign, weights="")), False),
        (replace(items[3], provenance=foreign), True),
        (replace(items[3], provenance=foreign, prior="bpl"), False),
    ):
        window.document.add("Add", [shown])
        assert window.foreign.isVisible() == warned


def has_workers(window):
    with suppress(psutil.NoSuchProcess):  # Libraries start short-lived processes of their own.
        return any("--process-name" in each.cmdline() for run in window.children() for each in run.children())


def test_a_run_and_its_workers_end_when_the_window_dies(omniglot):
    code = (
        "import sys, time\n"
        "from gns_studio.api.background import Background\n"
        "run = Background('evaluate chains', ['--data', sys.argv[1], '--steps', '100000', '--workers', '2'])\n"
        "time.sleep(600)"
    )
    with subprocess.Popen([sys.executable, "-c", code, omniglot], stderr=subprocess.PIPE) as window:
        until(lambda: has_workers(psutil.Process(window.pid)))
        window.kill()
        assert b"Traceback" not in window.communicate(timeout=60)[1]  # The pipe closes when the last has gone.
