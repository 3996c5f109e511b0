import multiprocessing
import threading

import psutil

import gns_studio as gns
from gns_studio.core.render import bitmap
from gns_studio.io.sessions.items import Character
from tests.support import BAR, png


def test_spare_cores_parse_a_long_batch_survive_a_death_and_are_given_back(window, qtbot, monkeypatch):
    monkeypatch.setattr("gns_studio.api.workers.executors.usable_cores", lambda: 3)
    monkeypatch.setattr("gns_studio.gui.session.batch.MANY", 3)
    monkeypatch.setattr("gns_studio.gui.session.batch._parse", stalled)
    document = window.document
    keys = document.add("Add", [Character("a", picture=png(paths)) for paths in (BAR, BAR, BAR, [])], show=False)
    qtbot.waitUntil(lambda: bool(multiprocessing.active_children()))
    (worker,) = multiprocessing.active_children()
    psutil.Process(worker.pid).kill()
    qtbot.waitUntil(lambda: not any(document.character(key).waiting for key in keys[2:]))
    bar, blank = map(document.character, keys[2:])
    expected = gns.parse(~bitmap(BAR)).parses
    assert [each.weight for each in bar.parsed.result.parses] == [each.weight for each in expected]
    assert "no ink" in blank.error
    window.batch.pause.trigger()
    qtbot.waitUntil(lambda: not multiprocessing.active_children())


def stalled(character, bench):
    """Keeps the engine on one character, so that the others can only have been parsed by a worker."""
    while not threading.Event().wait(0.02):
        yield None
