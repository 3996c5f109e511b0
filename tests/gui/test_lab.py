import shlex
import subprocess
import sys
from dataclasses import replace

import click
import psutil
import pytest
from PySide6.QtGui import QColor, QGuiApplication, QPalette

from gns_studio.cli.main import main
from gns_studio.figures.picture import stroke_colour
from gns_studio.gui.lab.settings_bar import SettingsBar
from gns_studio.gui.lab.specs import SPECS, Place
from gns_studio.gui.preferences import omniglot_folder
from gns_studio.lab.catalogue import TITLES
from gns_studio.session.items import Experiment
from tests.gui.support import answer, choose, names, screenshot
from tests.sessions import make_experiment
from tests.support import coloured


def parsed(name, arguments):
    command = main.commands["evaluate"].commands[name]
    return command.make_context(name, list(arguments), click.Context(main)).params


def test_each_page_starts_at_its_commands_defaults_and_takes_back_any_arguments(qtbot):
    assert [spec.command for spec in SPECS] == list(TITLES)
    for spec in SPECS:
        qtbot.addWidget(bar := SettingsBar(spec))
        assert parsed(spec.command, bar.arguments()) == parsed(spec.command, ())
        assert ("model" in parsed(spec.command, ())) == spec.uses_model
        places = [
            word for each in spec.settings if isinstance(each, Place) for word in (each.flag, "it's a\\b") if word
        ]
        seed = [] if spec.command == "likelihood" else ["--seed=7"]  # Scoring files draws nothing at random.
        typed = [*places, *seed, "--json"]
        bar.take(["--data", "elsewhere", *typed])
        assert parsed(spec.command, bar.arguments()) == parsed(spec.command, typed) and bar.more.text() == "--json"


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


def test_a_run_is_the_command_in_another_process_which_can_fail_or_be_stopped(qtbot, window, omniglot, items):
    lab, before = window.lab_tab, set(psutil.Process().children())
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
    assert not page.running and set(psutil.Process().children()) <= before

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


@pytest.mark.skipif(sys.platform == "win32", reason="It needs sleep")
def test_a_run_and_its_workers_end_when_the_window_dies():
    code = (
        "import subprocess, sys, types\n"
        "def work(*_, obj, **__):\n"
        "    child = subprocess.Popen(['sleep', '600'])\n"
        "    print(child.pid, file=sys.stderr, flush=True)\n"
        "    child.wait()\n"
        "sys.modules['gns_studio.cli.main'] = types.SimpleNamespace(main=types.SimpleNamespace(main=work))\n"
        "from gns_studio.cli.for_window import run\n"
        "run(int(sys.argv[1]), [])"
    )
    with subprocess.Popen(["sleep", "600"]) as window:
        run = subprocess.Popen([sys.executable, "-c", code, str(window.pid)], stderr=subprocess.PIPE)
        assert psutil.pid_exists(int(run.stderr.readline()))
        window.kill()
        run.communicate(timeout=120)  # The pipe stays open for as long as the worker lives.
