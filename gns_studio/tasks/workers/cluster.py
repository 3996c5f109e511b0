"""Workers on a Dask cluster. They need share no disk with us, and the scheduler need not have GNS Studio."""

import inspect
import logging
import math
import pickle
import threading
import time
from concurrent.futures import CancelledError, Future
from contextlib import suppress
from functools import lru_cache
from importlib.metadata import version
from typing import Any

from gns_studio.errors import WorkerError
from gns_studio.tasks.workers.running import Died, Parcel, attempt, program_digest

CONNECT_SECONDS = 10.0
_RECOUNT_SECONDS = 5.0
_one_at_a_time = threading.Lock()


class Cluster:
    def __init__(self, load: Parcel, address: str) -> None:
        """`load` holds a function that gives the model."""
        try:
            from distributed import Client
        except ImportError as error:
            raise WorkerError(
                "A scheduler needs Dask. Install GNS Studio's `dask` extra, or run: pip install 'dask[distributed]'"
            ) from error
        try:
            self._client = Client(address, timeout=CONNECT_SECONDS, set_as_default=False)
        except (OSError, ValueError, TypeError) as error:
            raise WorkerError(
                f"No Dask scheduler answers at {address!r} ({error}). Give its address, such as tcp://HOST:8786."
            ) from error
        self._address, self._load = address, load
        self._executor = self._client.get_executor(pure=False)
        self._program = program_digest(), version("gns-studio")
        self._sent: dict[str, Any] = {}
        self._size, self._counted = 0, -math.inf
        self.size()
        if not self._size:
            logging.getLogger(__name__).warning("The cluster has no workers yet. Waiting for one.")

    def size(self) -> int:
        if time.monotonic() > self._counted + _RECOUNT_SECONDS:
            try:
                self._size, self._counted = len(self._client.nthreads()), time.monotonic()
            except (OSError, RuntimeError, AttributeError, CancelledError) as error:
                raise self._lost() from error
        return max(1, self._size)

    def prepare(self, jobs: int) -> bool:
        return True

    def submit(self, work: Parcel, job: object) -> Future[Any]:
        if self._client.status != "running":
            raise self._lost()
        given = [*self._program, self._shared(self._load), self._shared(work), pickle.dumps(job)]
        return self._executor.submit(eval, "exec(source) or _job(*given)", {"source": _JOB_SOURCE, "given": given})

    def result(self, future: Future[Any]) -> Any:
        from distributed import KilledWorker

        try:
            answer = future.result()
        except KilledWorker as error:
            raise Died("Dask gave up on it") from error
        except (OSError, CancelledError) as error:
            raise self._lost() from error
        if isinstance(answer, str):
            raise WorkerError(answer)
        return pickle.loads(answer)

    def close(self) -> None:
        logging.disable(logging.ERROR)  # A client that has lost its scheduler logs a traceback as it closes.
        try:
            with suppress(OSError):
                self._client.close()
        finally:
            logging.disable(logging.NOTSET)

    def _shared(self, parcel: Parcel) -> Any:
        """A task, unlike scattered data, can wait for the first worker and outlives the last."""
        if parcel.key not in self._sent:
            self._sent[parcel.key] = self._client.submit(bytes, parcel.data, key=f"gns-studio-{parcel.key}")
        return self._sent[parcel.key]

    def _lost(self) -> WorkerError:
        return WorkerError(f"The Dask scheduler at {self._address} has gone. Run the command again to resume.")


def _job(digest: str, our_version: str, load: bytes, work: bytes, job: bytes) -> bytes | str:
    """It travels whole, so a worker without GNS Studio can say so, even one that joins late."""
    import socket

    where, remedy = f"A Dask worker on {socket.gethostname()}", f"Install this copy of {our_version} there."
    try:
        from gns_studio.tasks.workers import cluster, running
    except ImportError as error:
        return f"{where} cannot import GNS Studio ({error}). {remedy}"
    if running.program_digest() != digest:
        return f"{where} has another version of GNS Studio. {remedy} Then restart the workers."
    return cluster.run(load, work, job)


_JOB_SOURCE = inspect.getsource(_job)
"""Dask would send the function as bytecode, which crashes any other minor version of Python."""


def run(load: bytes, work: bytes, job: bytes) -> bytes:
    """On a worker. Its threads take turns, because they share the model and torch's global state."""
    with _one_at_a_time:
        return pickle.dumps(attempt(_work(work), _model(load), pickle.loads(job)))


@lru_cache(maxsize=2)
def _model(load: bytes) -> object:
    return pickle.loads(load)()


@lru_cache(maxsize=2)
def _work(work: bytes) -> Any:
    return pickle.loads(work)
