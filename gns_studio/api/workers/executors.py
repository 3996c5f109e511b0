"""The two places where jobs can run besides this process: loky's processes, and a Dask cluster."""

import inspect
import logging
import math
import os
import pickle
import time
from concurrent.futures import BrokenExecutor, CancelledError, Future
from contextlib import suppress
from functools import cache, partial
from hashlib import sha256
from importlib.metadata import version
from operator import is_
from typing import Any, Protocol

import loky
import psutil

from gns_studio.api.workers import jobs
from gns_studio.errors import WorkerError

CONNECT_SECONDS = 10.0
SAFE_PATH = {"PYTHONSAFEPATH": "1"}
"""Keeps the user's folder, which may have a random.py, out of the way of a new process's imports."""
_WORKERS = SAFE_PATH | {"LOKY_MAX_MEMORY_LEAK_SIZE": "1e9"}
"""A worker loads torch with the first job that needs it. By default loky would take that for a leak, and restart it."""
_WORKER_BYTES = 500_000_000
_NOTHING = pickle.dumps(is_), pickle.dumps(None)
"""A work and a job that only make a worker load the model."""
_load = b""


class Died(Exception):
    """A worker ended while this job was under way, which may not be to blame."""


class Executor(Protocol):
    size: int
    """How many jobs it can run at once."""

    def is_ready(self) -> bool: ...

    def submit(self, work: bytes, job: bytes) -> Future[Any]: ...

    def result(self, future: Future[Any]) -> bytes:
        """Raises `Died`, or a `WorkerError` if no job could be run."""

    def close(self) -> None:
        """Drop whatever is unfinished."""


def usable_cores() -> int:
    """Those that Slurm or a container allows us, as far as there is memory for a worker on each."""
    return max(1, min(loky.cpu_count(), psutil.virtual_memory().available // _WORKER_BYTES))


class Processes:
    def __init__(self, load: bytes, size: int) -> None:
        """`load` is a function that gives the model. A worker calls it with its first job, and is small until then."""
        self.size, initargs = size, (load, os.getpid())
        self._start = partial(loky.ProcessPoolExecutor, size, initializer=_begin, initargs=initargs, env=_WORKERS)
        self._pool = self._start()
        self._first = self.submit(*_NOTHING)

    def is_ready(self) -> bool:
        return self._first.done()

    def submit(self, work: bytes, job: bytes) -> Future[Any]:
        try:
            return self._pool.submit(_run_here, work, job)
        except BrokenExecutor:  # One death ends all of loky's workers.
            self.close()
            self._pool = self._start()
            return self._pool.submit(_run_here, work, job)

    def result(self, future: Future[Any]) -> bytes:
        try:
            return future.result()
        except BrokenExecutor as error:
            if self._first.exception():  # It may have fallen with another job, so it is tried alone.
                self._first = self.submit(*_NOTHING)
            if self._first.exception():
                raise WorkerError("A worker process could not start. Try fewer workers, or one.") from error
            raise Died from error

    def close(self) -> None:
        self._pool.shutdown(kill_workers=True)


def _begin(load: bytes, parent: int) -> None:
    global _load
    _load = load
    jobs.end_with(parent)


def _run_here(work: bytes, job: bytes) -> bytes:
    return jobs.run(_load, work, job)


class Cluster:
    """Its workers need share no disk with us, and its scheduler need not have GNS Studio."""

    def __init__(self, load: bytes, address: str) -> None:
        try:
            import distributed
        except ImportError as error:
            advice = "Install GNS Studio's `dask` extra, or run: pip install 'dask[distributed]'"
            raise WorkerError(f"A scheduler needs Dask. {advice}") from error
        try:
            self._client = distributed.Client(address, timeout=CONNECT_SECONDS, set_as_default=False)
        except (OSError, ValueError, TypeError) as error:
            advice = "Give its address, such as tcp://HOST:8786."
            raise WorkerError(f"No Dask scheduler answers at {address!r} ({error}). {advice}") from error
        self._killed, self._pool = distributed.KilledWorker, self._client.get_executor(pure=False)
        self._lost = WorkerError(f"The Dask scheduler at {address} has gone. Run the command again to resume.")
        # A task, unlike scattered data, can wait for the first worker and outlives the last.
        self._shared = cache(lambda data: self._client.submit(bytes, data, key=f"gns-{sha256(data).hexdigest()}"))
        self._given = [jobs.program_digest(), version("gns-studio"), self._shared(load)]
        self._counted = -math.inf
        if not self.is_ready():
            logging.getLogger(__name__).warning("The cluster has no workers yet. Waiting for one.")

    def is_ready(self) -> bool:
        """It also counts the workers, which come and go."""
        if time.monotonic() > self._counted + 5:
            try:
                self._count, self._counted = len(self._client.nthreads()), time.monotonic()
            except (OSError, RuntimeError, AttributeError, CancelledError) as error:
                raise self._lost from error
        self.size = max(self._count, 1)
        return bool(self._count)

    def submit(self, work: bytes, job: bytes) -> Future[Any]:
        if self._client.status != "running":
            raise self._lost
        # Dask would send a function as bytecode, which crashes any other minor version of Python.
        names = {"source": _SOURCE, "given": [*self._given, self._shared(work), job]}
        return self._pool.submit(eval, "exec(source) or _run_there(*given)", names)

    def result(self, future: Future[Any]) -> bytes:
        try:
            answer = future.result()
        except self._killed as error:
            raise Died from error
        except (OSError, CancelledError) as error:
            raise self._lost from error
        if isinstance(answer, str):
            raise WorkerError(answer)
        return answer

    def close(self) -> None:
        logging.disable(logging.ERROR)  # A client that has lost its scheduler logs a traceback as it closes.
        with suppress(OSError):
            self._client.close()
        logging.disable(logging.NOTSET)


def _run_there(digest: str, our_version: str, load: bytes, work: bytes, job: bytes) -> bytes | str:
    """It travels whole, so a worker without GNS Studio can say so, even one that joins late."""
    import socket

    where, remedy = f"A Dask worker on {socket.gethostname()}", f"Install this copy of {our_version} there."
    try:
        from gns_studio.api.workers import jobs
    except ImportError as error:
        return f"{where} cannot import GNS Studio ({error}). {remedy}"
    if jobs.program_digest() != digest:
        return f"{where} has another version of GNS Studio. {remedy} Then restart the workers."
    return jobs.run(load, work, job)


_SOURCE = inspect.getsource(_run_there)
