import multiprocessing
import threading

from gns_studio.gui.session import crew
from gns_studio.session import parse_job
from gns_studio.session.items import Character
from tests.support import BAR, png


def test_spare_cores_parse_a_long_batch_survive_a_death_and_are_given_back(window, qtbot, model, monkeypatch):
    monkeypatch.setattr(crew, "usable_cores", lambda: 3)
    monkeypatch.setattr(crew, "MANY", 3)
    monkeypatch.setattr("gns_studio.gui.parse.jobs.parse_quietly", stalled)
    document = window.document
    keys = document.add("Add", [Character("a", picture=png(paths)) for paths in (BAR, BAR, BAR, [])], show=False)
    qtbot.waitUntil(lambda: bool(window.batch.crew.working))
    (worker,) = multiprocessing.active_children()
    worker.kill()
    qtbot.waitUntil(lambda: not any(document.character(key).waiting for key in keys[2:]))
    bar, blank = map(document.character, keys[2:])
    expected = parse_job.parse_character(model, bar).result.parses
    assert [each.weight for each in bar.parsed.result.parses] == [each.weight for each in expected]
    assert "no ink" in blank.error and multiprocessing.active_children()
    window.batch.pause.trigger()
    qtbot.waitUntil(lambda: not multiprocessing.active_children())


def stalled(character, bench):
    """Keeps the engine on one character, so that the others can only have been parsed by a worker."""
    while not threading.Event().wait(0.02):
        yield None
