import multiprocessing
import os
import pickle
import signal
import subprocess
import sys
import time
from contextlib import suppress
from functools import partial
from itertools import count, islice
from pathlib import Path

import numpy as np
import psutil
import pytest

from gns_studio import paths
from gns_studio.api.workers import executors, pool, resume as records
from gns_studio.api.workers.jobs import Failed
from gns_studio.api.workers.pool import Workers
from gns_studio.errors import WorkerError
from gns_studio.inference.move_kinds import ChainSettings
from tests import jobs
from tests.jobs import calls, until

linux_only = pytest.mark.skipif(sys.platform != "linux", reason="It uses XDG_CACHE_HOME, or file descriptors.")


@pytest.fixture(autouse=True)
def light(monkeypatch):
    monkeypatch.setattr(pool, "loader", jobs.loader)
    monkeypatch.setattr(pool, "usable_cores", lambda: 2)
    yield
    assert not multiprocessing.active_children()


@pytest.fixture
def act(tmp_path):
    return partial(jobs.act, str(tmp_path))


def interrupted(work, done, model=jobs.WORD, resume="a"):
    with suppress(KeyboardInterrupt), Workers(model, 1) as workers:
        list(workers.map(work, done, resume))
        raise KeyboardInterrupt


def completed(work, given, model=jobs.WORD, resume="a"):
    with Workers(model, 1) as workers:
        return list(workers.map(work, given, resume))


def test_a_worker_that_loads_a_large_library_is_not_restarted():
    processes = executors.Processes(pickle.dumps(jobs.loader(jobs.WORD)), 1)
    try:
        pids = [processes.result(processes.submit(pickle.dumps(jobs.pid), pickle.dumps(n))) for n in (400_000_000, 0)]
    finally:
        processes.close()
    assert pids[0] == pids[1] and isinstance(pickle.loads(pids[0]), int)


def test_results_keep_their_order_and_jobs_are_read_only_a_little_ahead(act, tmp_path):
    numbers = count()
    with Workers(jobs.WORD, 2) as workers:
        assert list(workers.map(act, ["after b", "a", "b"])) == ["word after b", "word a", "word b"]
        assert list(islice(workers.map(act, numbers), 100)) == [f"word {n}" for n in range(100)]
    assert next(numbers) <= 100 + 2 * pool.AHEAD
    assert len({os.getpid(), *calls(tmp_path, "after b"), *calls(tmp_path, "b")}) == 3


def test_a_bad_job_or_a_dead_worker_costs_no_other_job_its_result(act, tmp_path):
    with Workers(jobs.WORD, 2) as workers:
        died, refused, fault, *others = workers.map(act, ["die", "refuse", "fault", "unlucky", *range(20)])
    assert "ended its worker" in died.message and "ZeroDivisionError" in fault.message and refused == Failed("No ink.")
    assert others == [f"word {job}" for job in ("unlucky", *range(20))]
    # A death ends the other worker too, so each of the two can make another job start again.
    assert max(len(calls(tmp_path, job)) for job in range(20)) <= 3
    assert completed(act, ["refuse", "fault", 0]) == [refused, fault, "word 0"]


def test_workers_join_only_a_batch_that_proves_long(act, tmp_path, monkeypatch):
    monkeypatch.setattr(pool, "PATIENCE", 1000)
    with Workers(jobs.WORD) as workers:
        list(workers.map(act, "abc"))
        assert calls(tmp_path, "c") == [os.getpid()] and not multiprocessing.active_children()
        monkeypatch.setattr(pool, "PATIENCE", 0)
        results = enumerate(workers.map(act, count()))
        until(lambda: calls(tmp_path, next(results)[0]) != [os.getpid()])
        assert calls(tmp_path, 0) == [os.getpid()]
        assert all(result == f"word {number}" for number, result in islice(results, 50))


def test_two_slow_jobs_go_straight_to_workers_and_one_does_not(act, tmp_path):
    with Workers(jobs.WORD) as workers:
        list(workers.map(act, "a", slow=True))
        list(workers.map(act, ["after c", "c"], slow=True))
    assert calls(tmp_path, "a") == [os.getpid()] and os.getpid() not in calls(tmp_path, "after c")


def test_a_worker_that_cannot_start_is_not_blamed_on_a_job(act, monkeypatch):
    monkeypatch.setattr(pool, "loader", lambda model: partial(os._exit, 7))
    with pytest.raises(WorkerError, match="could not start"), Workers(jobs.WORD, 2) as workers:
        list(workers.map(act, "a"))


def start(folder, workers, *given):
    script = "import sys; from tests.jobs import command; command(*sys.argv[1:])"
    return subprocess.Popen(
        [sys.executable, "-c", script, folder, str(workers), *given],
        cwd=Path(jobs.__file__).parents[1],
        env=os.environ | {"XDG_CACHE_HOME": str(folder)},
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        text=True,
        start_new_session=True,
    )


@linux_only
@pytest.mark.parametrize("ctrl_c", [False, True])
def test_a_killed_batch_leaves_no_process_and_resumes(tmp_path, ctrl_c):
    with start(tmp_path, 2, "a", "b", "after go") as first:
        assert [first.stdout.readline() for _ in "ab"] == ["word a\n", "word b\n"]
        until(lambda: calls(tmp_path, "after go"))
        busy = psutil.Process(*calls(tmp_path, "after go"))
        os.killpg(first.pid, signal.SIGINT) if ctrl_c else first.kill()
        errors = first.communicate(timeout=30)[1]  # The pipes close when the last worker has gone.
    assert errors.count("Traceback") == ctrl_c
    with suppress(psutil.NoSuchProcess):
        until(lambda: busy.status() == psutil.STATUS_ZOMBIE)
    (tmp_path / "go").touch()
    assert start(tmp_path, 1, "a", "b", "after go").communicate()[0] == "word a\nword b\nword after go\n"
    assert [len(calls(tmp_path, job)) for job in ("a", "b", "after go")] == [1, 1, 2]
    assert not list((tmp_path / "gns-studio" / "batches").iterdir())


@linux_only
def test_a_job_that_killed_the_command_itself_goes_to_a_worker_next_time(tmp_path):
    first, second = (start(tmp_path, 0, "a", "die", "b").communicate()[0].splitlines() for _ in range(2))
    assert first == ["word a"] and second[::2] == ["word a", "word b"] and "ended its worker" in second[1]


def test_only_the_same_job_of_the_same_batch_is_resumed(act, tmp_path, monkeypatch):
    interrupted(act, ["a", "b", "refuse"])
    (other := tmp_path / "other").mkdir()
    assert completed(act, "a", model=jobs.Word("new")) == ["new a"]
    completed(act, "a", resume="another")
    completed(partial(jobs.act, str(other)), "a")
    with monkeypatch.context() as patch:
        patch.setattr(pool, "program_digest", lambda: "edited")
        completed(act, "a")
    assert (len(calls(tmp_path, "a")), len(calls(other, "a"))) == (4, 1)
    assert completed(act, ["c", "b", "refuse"]) == ["word c", "word b", Failed("No ink.")]
    assert [len(calls(tmp_path, job)) for job in ("b", "refuse")] == [1, 2]
    completed(act, "b")
    assert len(calls(tmp_path, "b")) == 2


def test_the_same_batch_twice_at_once_gives_both_their_results(act, tmp_path):
    with suppress(KeyboardInterrupt), Workers(jobs.WORD, 1) as workers:
        results = workers.map(act, "ab", "a")
        next(results)
        assert completed(act, "ab") == ["word a", "word b"]
        next(results)
        raise KeyboardInterrupt
    assert completed(act, "ab") == ["word a", "word b"]


def test_a_damaged_old_or_unwritable_resume_file_costs_only_time(act, tmp_path):
    folder = paths.batches_folder()
    interrupted(act, "a")
    (batch,) = folder.iterdir()
    next(batch.iterdir()).write_bytes(b"damaged" * 1000)
    interrupted(act, "a")
    interrupted(act, "a")
    assert len(calls(tmp_path, "a")) == 2
    os.utime(batch, (time.time() - 40 * 86400,) * 2)
    completed(act, "b", resume="another")
    folder.rmdir()
    folder.write_text("not a folder")
    assert completed(act, "a") == ["word a"]


def test_records_come_back_as_they_were(items):
    plain = (None, True, 2**70, -0.1, "é\udcff\n", b"\n\0", [1], {(1, 2): frozenset({3})}, ChainSettings(beta=0.5))
    finished, character = records.Finished("batch"), next(item for item in items if getattr(item, "runs", ()))
    finished.put("job", (plain, character))
    same, again = finished.get("job")
    assert same == plain
    assert (again.picture, again.parsed.provenance) == (character.picture, character.parsed.provenance)
    assert again.parsed.result.parses[0].terms._asdict() == character.parsed.result.parses[0].terms._asdict()
    np.testing.assert_array_equal(again.runs[0].run.steps, character.runs[0].run.steps, strict=True)
    different = [1, 1.0, True, "1", b"1", (b"ab", b"c"), (b"a", b"bc"), np.zeros(2), np.zeros((1, 2)), np.zeros(2, int)]
    assert len(set(map(records.digest, different))) == len(different)


def test_a_record_cannot_name_code_to_run(tmp_path):
    finished = records.Finished("batch")
    finished.put("job", partial(jobs.act, str(tmp_path), "word", "a"))
    assert finished.get("job") is records.MISSING
    assert not calls(tmp_path, "a")


@linux_only
def test_workers_that_are_still_starting_are_stopped_at_once(act, tmp_path, monkeypatch):
    (tmp_path / "sitecustomize.py").write_text(
        "import sys, time\nif '--process-name' in sys.orig_argv: time.sleep(600)"
    )
    monkeypatch.setenv("PYTHONPATH", str(tmp_path))
    processes = executors.Processes(pickle.dumps(jobs.loader("word")), 1)
    job = processes.submit(pickle.dumps(act), pickle.dumps("a"))
    processes.close()
    assert job.exception(timeout=30) and not calls(tmp_path, "a")
