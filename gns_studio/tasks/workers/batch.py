"""Stream jobs through workers."""

import time
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import FIRST_COMPLETED, Future, wait
from dataclasses import dataclass
from functools import cached_property, partial
from itertools import islice
from typing import TYPE_CHECKING, Any, Self, TypeVar

from threadpoolctl import threadpool_limits

from gns_studio import paths
from gns_studio.tasks.settings import MAX_WORKERS, check_range
from gns_studio.tasks.workers import records
from gns_studio.tasks.workers.cluster import Cluster
from gns_studio.tasks.workers.journal import MISSING, Journal
from gns_studio.tasks.workers.processes import Processes, usable_cores
from gns_studio.tasks.workers.running import DEADLY, Died, Failed, Parcel, Pool, attempt, program_digest

if TYPE_CHECKING:
    from gns_studio.model.weights import Model

_Job = TypeVar("_Job")
_Result = TypeVar("_Result")

PATIENCE = 3.0
"""Seconds of work after which a batch has proved long. A worker takes about as long to start."""
AHEAD = 8
"""Jobs in flight for each worker, so that one slow job does not leave the others idle."""


@dataclass(eq=False)
class _Slot:
    job: object
    key: bytes = b""
    result: Any = MISSING


class Workers:
    """A context manager that runs batches of jobs.

    By default, work starts in this process, and a worker for each core takes over if it proves long. A `count` of 1
    stays in this process, and a larger one gives every job to workers, up to that many. With `scheduler`, the
    address of a Dask cluster, all of it runs there.
    """

    def __init__(self, model: "Model", count: int | None = None, scheduler: str | None = None) -> None:
        if count is not None:
            check_range("The number of workers", count, 1, MAX_WORKERS)
        self.model = model
        self.resumed = 0
        """How many results have come from an earlier, interrupted run."""
        self._count, self._scheduler = count or usable_cores(), scheduler
        self._only_workers = scheduler is not None or (count or 1) > 1
        self._automatic = count is None
        self._seconds_here: float | None = None
        self._pool: Pool | None = None
        self._journals: dict[str, Journal] = {}

    def __enter__(self) -> Self:
        if self._scheduler is not None:
            self._started()  # A wrong address is refused before any work.
        # As in the workers: a sum that is shared between threads differs in its last digits.
        self._limits = threadpool_limits(1, "blas")
        return self

    def __exit__(self, kind: type[BaseException] | None, *_: object) -> None:
        self._limits.restore_original_limits()
        while self._journals:
            self._journals.popitem()[1].close(complete=kind is None)
        if self._pool:
            self._pool.close()
            self._pool = None

    def map(
        self, work: Callable[["Model", _Job], _Result], jobs: Iterable[_Job], resume: object = None, slow: bool = False
    ) -> Iterator[_Result | Failed]:
        """`work(model, job)` for each job, in order. `jobs` is read a bounded way ahead of the results.

        `work` is a module-level function or a `partial` of one, and is sent to each worker once. Its result must
        depend on its arguments alone: put seeds and contents in them, not generators or paths to read. A job should
        take ten milliseconds or more, so group smaller ones, in groups whose size is fixed. `slow`
        says that one job outlasts a worker's start, so that two are worth starting workers for.

        `resume` is any value that tells this batch from others with the same `work`, such as the command's inputs.
        Results are then kept until the `with` block ends without an exception, and a later batch with the same
        program, weights, `work` and `resume` takes them for jobs of the same content. It still yields every result.
        All these values and the results must be made of numbers, strings, bytes, None, paths, enums, numpy arrays,
        tuples, lists, sets, dicts, and module-level dataclasses and named tuples.
        """
        journal = None if resume is None else self._journal(work, resume)
        parcel, jobs = Parcel.of(work), iter(jobs)
        window: deque[_Slot] = deque()
        waiting: deque[_Slot] = deque()
        flying: dict[Future[Any], _Slot] = {}
        suspects: list[_Slot] = []

        def finish(slot: _Slot, result: object) -> None:
            slot.result = result
            if journal and not isinstance(result, Failed):
                journal.put(slot.key, result)

        while True:
            for job in islice(jobs, max(0, self._window() - len(window))):
                window.append(slot := self._slot(job, journal))
                if slot.result is MISSING:
                    waiting.append(slot)
            if not window:
                return
            if waiting and not suspects and (pool := self._pool_for(len(waiting) + len(flying), slow)):
                flying.update({pool.submit(parcel, slot.job): slot for slot in waiting})
                waiting.clear()
            if window[0].result is not MISSING:
                yield window.popleft().result
            elif flying:
                # Without a timeout, Windows would not hear Ctrl+C.
                for future in wait(flying, 1, FIRST_COMPLETED).done:
                    slot = flying.pop(future)
                    try:
                        finish(slot, self._started().result(future))
                    except Died:
                        suspects.append(slot)
            elif suspects:
                slot = suspects.pop()
                finish(slot, self._alone(parcel, slot.job))
            else:
                slot, start = waiting.popleft(), time.perf_counter()
                finish(slot, attempt(work, self.model, slot.job))
                # The first job loads the kernels, which says nothing of how long the batch is.
                earlier = self._seconds_here
                self._seconds_here = 0.0 if earlier is None else earlier + time.perf_counter() - start

    def _slot(self, job: object, journal: Journal | None) -> _Slot:
        if journal is None:
            return _Slot(job)
        key = records.digest(job)
        result = journal.get(key)
        self.resumed += result is not MISSING
        return _Slot(job, key, result)

    def _window(self) -> int:
        if self._pool:
            return AHEAD * self._pool.size()
        return 1 if self._count == 1 else AHEAD

    def _pool_for(self, jobs: int, slow: bool) -> Pool | None:
        """None while this process should do the next job, as it does until the first worker is ready."""
        spread = self._count > 1 and jobs > 1
        self._only_workers |= spread and slow
        long = self._seconds_here is not None and self._seconds_here >= PATIENCE
        if not (self._pool or self._only_workers or (spread and long)):
            return None
        pool = self._started()
        return pool if pool.prepare(jobs) or self._only_workers else None

    def _started(self) -> Pool:
        if self._pool is None:
            address = self._scheduler
            self._pool = Processes(self._load, self._count) if address is None else Cluster(self._load, address)
        return self._pool

    def _alone(self, work: Parcel, job: object) -> Any:
        """A job is blamed only if a worker dies again with no other job running, to crash it or take its memory."""
        pool = self._started()
        try:
            return pool.result(pool.submit(work, job))
        except Died as death:
            return Failed(DEADLY.format(death))

    def _journal(self, work: object, resume: object) -> Journal:
        name = records.digest((program_digest(), self._load.key, work, resume)).hex()[:32]
        if name not in self._journals:
            self._journals[name] = Journal(paths.journal_folder() / f"{name}.sqlite")
            # A job may have killed the last run before it had workers, and would kill this one too.
            self._only_workers |= self._automatic and self._journals[name].killed
        return self._journals[name]

    @cached_property
    def _load(self) -> Parcel:
        return Parcel.of(loader(self.model))


def loader(model: "Model") -> Callable[[], "Model"]:
    """A function that gives the model in another process, which may share no disk with this one."""
    from gns_studio.model.weights import model_bytes

    return partial(_loaded, model_bytes(model))


def _loaded(data: bytes) -> "Model":
    import torch

    from gns_studio.model.weights import model_from_bytes

    torch.set_num_threads(1)
    threadpool_limits(1, "blas")
    return model_from_bytes(data)
