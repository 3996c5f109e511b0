"""Worker processes on this machine.

A thread of an executor lends each job to one process and waits for it. A `ProcessPoolExecutor` would lose every job
when one process died, could not say whose it was, and cannot be stopped in the middle of a job.
"""

import math
import multiprocessing
import os
import pickle
import signal
import threading
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress
from multiprocessing import resource_tracker
from multiprocessing.connection import Connection, wait
from pathlib import Path
from queue import SimpleQueue
from typing import Any

import psutil

from gns_studio.errors import WorkerError
from gns_studio.tasks.workers.running import Died, Parcel, attempt

_WORKER_BYTES = 500_000_000
_CPU_QUOTA = Path("/sys/fs/cgroup/cpu.max")
_SPAWN = multiprocessing.get_context("spawn")  # A fork would copy the locks of torch's and Qt's threads.


def usable_cores() -> int:
    """Those that Slurm or a container allows us, as far as there is memory for a worker on each."""
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    with suppress(OSError, ValueError):
        quota, period = map(int, _CPU_QUOTA.read_text().split())
        cores = min(cores, math.ceil(quota / period))
    return max(1, min(cores, psutil.virtual_memory().available // _WORKER_BYTES))


class Processes:
    def __init__(self, load: Parcel, count: int) -> None:
        """`load` holds a function that gives the model."""
        self._load, self._count = load, count
        self._threads = ThreadPoolExecutor(count, "gns-worker")
        self._idle: SimpleQueue[_Worker | None] = SimpleQueue()
        self._living: set[_Worker] = set()
        self._lock = threading.Lock()
        self._ready = self._closed = False
        self._places = 0

    def size(self) -> int:
        return self._count

    def prepare(self, jobs: int) -> bool:
        while self._places < min(jobs, self._count):
            self._threads.submit(self._add)
            self._places += 1
        return self._ready

    def submit(self, work: Parcel, job: object) -> Future[Any]:
        return self._threads.submit(self._run, work, job)

    def result(self, future: Future[Any]) -> Any:
        return future.result()

    def close(self) -> None:
        with self._lock:
            self._closed = True
            for worker in self._living:
                worker.kill()
        self._threads.shutdown(cancel_futures=True)
        for worker in list(self._living):
            self._bury(worker)

    def _add(self) -> None:
        """None holds the place of a worker that is dead or did not start. The next job to draw it starts another."""
        worker = None
        try:
            worker = self._start()
        finally:
            self._idle.put(worker)

    def _start(self) -> "_Worker":
        try:
            with self._lock:
                if self._closed:
                    raise WorkerError("The workers have been stopped.")
                self._living.add(worker := _Worker())
            try:
                worker.load(self._load)
            except Died:
                self._bury(worker)
                raise
        except (Died, OSError) as error:
            raise WorkerError(f"A worker process could not start ({error}). Try fewer workers, or one.") from error
        self._ready = True
        return worker

    def _run(self, work: Parcel, job: object) -> Any:
        worker = self._idle.get()
        try:
            worker = worker or self._start()
            return worker.run(work, job)
        except Died:
            assert worker
            self._bury(worker)
            worker = None
            raise
        finally:
            self._idle.put(worker)

    def _bury(self, worker: "_Worker") -> None:
        with self._lock:
            self._living.remove(worker)
        worker.close()


class _Worker:
    def __init__(self) -> None:
        self._pipe, theirs = _SPAWN.Pipe()
        self._process = _SPAWN.Process(target=_serve, args=(theirs,), daemon=True)
        self._work = ""
        _block_ctrl_c()
        with theirs:
            self._process.start()

    def load(self, model: Parcel) -> None:
        """On Windows we hold its end of the pipe until it has started, so before it speaks its death breaks no pipe."""
        self._answer()
        self._ask(model.data)

    def run(self, work: Parcel, job: object) -> Any:
        request = (None if work.key == self._work else work.data, job)
        result = self._ask(request)
        self._work = work.key
        return result

    def kill(self) -> None:
        self._process.kill()

    def close(self) -> None:
        self._process.join()
        self._pipe.close()

    def _ask(self, request: object) -> Any:
        with suppress(OSError):  # It is dead, and the answer says how.
            self._pipe.send(request)
        return self._answer()

    def _answer(self) -> Any:
        with suppress(EOFError, OSError):
            if self._pipe in wait([self._pipe, self._process.sentinel]):
                return self._pipe.recv()
        self._process.join()
        code = self._process.exitcode or 0
        raise Died(signal.strsignal(-code) if code < 0 else f"exit status {code}")


def _block_ctrl_c() -> None:
    """For this thread, and so for a process that it starts, which has much to import before it can ignore a signal."""
    if os.name == "posix":
        resource_tracker.ensure_running()  # Starting it would unblock the signal.
        signal.pthread_sigmask(signal.SIG_BLOCK, {signal.SIGINT})


def _serve(pipe: Connection) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=_die_with_parent, daemon=True).start()
    with suppress(EOFError, ConnectionError):
        pipe.send(None)
        model = pickle.loads(pipe.recv())()
        pipe.send(None)
        while True:
            new_work, job = pipe.recv()
            if new_work:
                work = pickle.loads(new_work)
            pipe.send(attempt(work, model, job))


def _die_with_parent() -> None:
    parent = multiprocessing.parent_process()
    assert parent
    parent.join()
    os._exit(1)
