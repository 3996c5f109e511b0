"""Stream jobs through an executor, in order."""

import math
import pickle
import threading
import time
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import FIRST_COMPLETED, Future, wait
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass
from functools import cache, partial
from itertools import islice, tee
from typing import Any, Self, TypeAlias, TypeVar

import cloudpickle

from gns_studio.api.workers.executors import Cluster, Died, Executor, Processes, usable_cores
from gns_studio.api.workers.jobs import Failed, attempt, one_thread, program_digest
from gns_studio.api.workers.resume import MISSING, Finished, digest
from gns_studio.core.records import Work, tracked
from gns_studio.domains.models import AnyModel, build_model, model_of
from gns_studio.model import tensor_file
from gns_studio.model.weights import Model, contents_of
from gns_studio.settings import MAX_WORKERS, check_range

_Job = TypeVar("_Job")
_Owner = TypeVar("_Owner")
_Result = TypeVar("_Result")
_Work: TypeAlias = Callable[[Model, _Job], _Result]

PATIENCE = 3.0
"""Seconds of work after which a batch has proved long. A worker takes about as long to start."""
AHEAD = 8
"""Jobs in flight for each worker, so that one slow job does not leave the others idle."""
_DEADLY = "This ended its worker process twice. It may need more memory than there is."


@dataclass(eq=False)
class _Slot:
    job: object
    key: str = ""
    result: Any = MISSING


class Workers:
    """A context manager that runs batches of jobs.

    A `count` of 1 stays in this process, a larger one is that many processes, and a string is the address of a Dask
    scheduler. With None, work starts here, and a process for each core takes over if it proves long.
    """

    def __init__(self, model: Model, count: int | str | None = None, stopped: threading.Event | None = None) -> None:
        """With `stopped`, no job runs in this process, and a batch ends early once another thread has set it."""
        if not isinstance(count, str | None):
            check_range("The number of workers", count, 1, MAX_WORKERS)
        self.model, self.resumed = model, 0
        """How many results have come from an earlier, interrupted run."""
        self._count, self._automatic = count or usable_cores(), count is None
        self._here, self._stopped = count in (None, 1) and not stopped, stopped or threading.Event()
        self._seconds_here = -math.inf
        self._executor: Executor | None = None
        self._finished: dict[str, Finished] = {}

    def __enter__(self) -> Self:
        if isinstance(self._count, str):
            self._started()  # A wrong address is refused before any work.
        return self

    def __exit__(self, kind: type[BaseException] | None, *_: object) -> None:
        for finished in self._finished.values() if kind is None else ():
            finished.remove()
        if self._executor:
            self._executor.close()

    def map(
        self, work: _Work[_Job, _Result], jobs: Iterable[_Job], resume: object = None, slow: bool = False
    ) -> Iterator[_Result | Failed]:
        """`work(model, job)` for each job, in order. `jobs` is read a bounded way ahead of the results.

        `work` is a module-level function or a `partial` of one. Its result must depend on its arguments alone: put
        seeds and contents in them, not generators or paths to read. A job should take ten milliseconds or more, so
        group smaller ones, in groups whose size is fixed. `slow` says that two jobs are worth starting workers for.

        `resume` is any value that tells this batch from others with the same `work`, such as the command's inputs.
        Results are then kept until the `with` block ends without an exception, and a later batch with the same
        program, weights, `work` and `resume` takes them for jobs of the same content. All these must be made of
        numbers, strings, bytes, None, enums, arrays, tuples, lists, dicts, and module-level dataclasses.
        """
        finished = None if resume is None else self._finished_of(partial(work), resume)
        sent, jobs = cache(partial(cloudpickle.dumps, work)), iter(jobs)
        window, waiting, suspects = deque[_Slot](), deque[_Slot](), deque[_Slot]()
        flying: dict[Future[Any], _Slot] = {}

        def finish(slot: _Slot, result: object) -> None:
            slot.result = result
            if finished and not isinstance(result, Failed):
                finished.put(slot.key, result)

        while not self._stopped.is_set():
            ahead = AHEAD * self._executor.size if self._executor else 1 if self._count == 1 else AHEAD
            for job in islice(jobs, max(ahead - len(window), 0)):
                key = digest(job) if finished else ""
                window.append(slot := _Slot(job, key, finished.get(key) if finished else MISSING))
                self.resumed += slot.result is not MISSING
                waiting.extend([slot] * (slot.result is MISSING))
            if not window:
                return
            if waiting and not suspects and (executor := self._executor_for(len(waiting) + len(flying), slow)):
                flying |= {executor.submit(sent(), pickle.dumps(slot.job)): slot for slot in waiting}
                waiting.clear()
            if window[0].result is not MISSING:
                yield window.popleft().result
            elif flying:
                wait(flying, 1, FIRST_COMPLETED)  # Without a timeout, Windows would not hear Ctrl+C.
                for future in list(filter(Future.done, flying)):
                    try:
                        finish(slot := flying.pop(future), pickle.loads(self._started().result(future)))
                    except Died:  # Only the earliest can have begun.
                        (suspects if len(suspects) < self._started().size else waiting).append(slot)
            elif suspects:
                finish(slot := suspects.popleft(), self._alone(sent(), slot.job))
            else:
                start = time.perf_counter()
                with one_thread():
                    finish(slot := waiting.popleft(), attempt(work, self.model, slot.job))
                # The first job loads the kernels, which says nothing of how long the batch is.
                self._seconds_here = max(self._seconds_here + time.perf_counter() - start, 0)

    def beside(
        self, work: _Work[_Job, _Result], pairs: Iterable[tuple[_Owner, _Job]], resume: object, slow: bool = False
    ) -> Iterator[tuple[_Owner, _Result | Failed]]:
        """As `map`, with each result beside the owner of its job, which is not sent."""
        sent, kept = tee(pairs)
        for result, (owner, _) in zip(self.map(work, (job for _, job in sent), resume, slow), kept, strict=False):
            yield owner, result

    def all(
        self, stage: str, work: _Work[_Job, _Result], jobs: Sequence[_Job], resume: bool = True, slow: bool = False
    ) -> Work[list[_Result | Failed]]:
        """As `map`, for a stage of an experiment."""
        return tracked(stage, self.map(work, jobs, stage if resume else None, slow), len(jobs))

    def _executor_for(self, jobs: int, slow: bool) -> Executor | None:
        """None while this process should do the next job, as it does until the first worker is ready."""
        spread = self._count != 1 and jobs > 1
        self._here &= not (spread and slow)
        if self._here and not (self._executor or (spread and self._seconds_here >= PATIENCE)):
            return None
        return self._executor if self._started().is_ready() or not self._here else None

    def _started(self) -> Executor:
        if self._executor is None:
            load, count = pickle.dumps(loader(self.model)), self._count
            self._executor = Cluster(load, count) if isinstance(count, str) else Processes(load, count)
        return self._executor

    def _alone(self, work: bytes, job: object) -> Any:
        """A job is blamed only if a worker dies again with no other job running, to crash it or take its memory."""
        try:
            return pickle.loads(self._started().result(self._started().submit(work, pickle.dumps(job))))
        except Died:
            return Failed(_DEADLY)

    def _finished_of(self, work: object, resume: object) -> Finished:
        model = self.model
        name = digest((program_digest(), model.sha256, model.calibration, model.frame, work, resume))
        if name not in self._finished:
            self._finished[name] = Finished(name)
            # A job may have killed the last run before it had workers, and would kill this one too.
            self._here &= not (self._automatic and self._finished[name].was_begun)
        return self._finished[name]


AnyWorkers: TypeAlias = int | str | Workers | None


def open_workers(model: AnyModel, workers: AnyWorkers) -> AbstractContextManager[Workers]:
    """Those that are open already bring their own model."""
    return nullcontext(workers) if isinstance(workers, Workers) else Workers(model_of(model), workers)


def loader(model: Model) -> Callable[[], Model]:
    """A function that gives the model in another process, which may share no disk with this one."""
    return partial(_loaded, tensor_file.encode(*contents_of(model)))


def _loaded(data: bytes) -> Model:
    return build_model(*tensor_file.decode(data))
