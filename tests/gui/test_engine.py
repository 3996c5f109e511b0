import threading

import pytest

from gns_studio.errors import InputError
from gns_studio.gui.engine import Engine, Job, Lane, Outcome


@pytest.fixture
def engine():
    engine = Engine()
    yield engine
    engine.close()


def submit(engine, lane, work):
    log = []
    engine.submit(lane, Job(work, log.append, lambda *end: log.append(end)))
    return log


def deliver_until(qtbot, engine, condition):
    qtbot.waitUntil(lambda: (engine.deliver(), bool(condition()))[1])


def endless(bench):
    while True:
        yield "old"
        threading.Event().wait(0.001)


def test_a_job_runs_on_the_worker_and_ends_once(qtbot, engine):
    log = submit(engine, Lane.PARSE, lambda bench: (each for each in [None, threading.current_thread().name]))
    deliver_until(qtbot, engine, lambda: not engine.busy)
    engine.close()
    assert log == ["gns-engine", (Outcome.DONE, "")]


@pytest.mark.parametrize(("error", "words"), [(InputError("Draw more."), "Draw more."), (KeyError(3), "KeyError(3)")])
def test_a_failure_is_a_sentence_and_the_engine_goes_on(qtbot, engine, error, words):
    def failing(bench):
        yield
        raise error

    failed, after = submit(engine, Lane.PARSE, failing), submit(engine, Lane.IMAGINE, lambda bench: (n for n in [1]))
    deliver_until(qtbot, engine, lambda: not engine.busy)
    ((outcome, message),) = failed
    assert outcome is Outcome.FAILED and words in message and after == [1, (Outcome.DONE, "")]


def test_nothing_of_a_replaced_job_is_delivered_even_if_it_had_finished(qtbot, engine):
    finished = threading.Event()

    def quick(bench):
        yield "old"
        finished.set()

    old = submit(engine, Lane.PARSE, quick)
    assert finished.wait(60)
    new = submit(engine, Lane.PARSE, lambda bench: (each for each in ["new"]))
    deliver_until(qtbot, engine, lambda: not engine.busy)
    assert old == [(Outcome.CANCELLED, "")] and new == ["new", (Outcome.DONE, "")]


def test_queued_jobs_run_in_turn_and_are_cancelled_together(qtbot, engine):
    log = []
    for work in (lambda bench: (n for n in [1, 2]), lambda bench: (n for n in [3]), endless, endless):
        engine.enqueue(Lane.EXPORT, Job(work, log.append, lambda outcome, _: log.append(outcome)))
    deliver_until(qtbot, engine, lambda: "old" in log)
    engine.cancel(Lane.EXPORT)
    assert [each for each in log if each != "old"] == [1, 2, Outcome.DONE, 3, Outcome.DONE, *[Outcome.CANCELLED] * 2]
    assert not engine.busy


def test_the_worker_starts_no_step_while_it_is_paused(engine):
    started = threading.Event()
    with engine.paused():
        submit(engine, Lane.PARSE, lambda bench: (started.set() for _ in [0]))
        assert not started.wait(0.1)
    assert started.wait(60)


def test_an_urgent_job_overtakes_and_closing_cancels_the_rest(qtbot, engine):
    slow = submit(engine, Lane.IMAGINE, endless)
    deliver_until(qtbot, engine, lambda: slow)
    urgent = submit(engine, Lane.PARSE, lambda bench: (n for n in range(3)))
    deliver_until(qtbot, engine, lambda: len(urgent) == 4)
    before = len(slow)
    deliver_until(qtbot, engine, lambda: len(slow) > before)
    engine.close()
    assert [each for each in slow if each != "old"] == [(Outcome.CANCELLED, "")]


def test_a_cancelled_job_tidies_up_on_the_worker_though_no_other_follows(qtbot, engine):
    tidied = []

    def work(bench):
        try:
            yield from endless(bench)
        finally:
            tidied.append(threading.current_thread().name)

    log = submit(engine, Lane.PARSE, work)
    deliver_until(qtbot, engine, lambda: log)
    engine.cancel(Lane.PARSE)
    qtbot.waitUntil(lambda: tidied == ["gns-engine"])
