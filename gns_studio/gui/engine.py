"""The background thread that owns the model and runs jobs."""

import logging
import threading
from collections import defaultdict, deque
from collections.abc import Callable, Generator
from contextlib import AbstractContextManager
from dataclasses import dataclass, field
from enum import Enum, IntEnum, auto
from typing import Any

from gns_studio import api
from gns_studio.errors import GNSError, WeightsError

_log = logging.getLogger(__name__)


class Lane(IntEnum):
    """A lane holds one job, and a newer one replaces it. Lower lanes are more urgent."""

    OPEN = auto()
    PREVIEW = auto()
    SHOW = auto()
    BROWSE = auto()
    IMPORT = auto()
    LOAD = auto()
    """The lanes above need no model."""
    PARSE = auto()
    CLASSIFY = auto()
    EDIT = auto()
    EXEMPLARS = auto()
    TOKENS = auto()
    PIN = auto()
    SPLIT = auto()
    EXAMPLES = auto()
    SCORE = auto()
    FUTURES = auto()
    FINISH = auto()
    IMAGINE = auto()
    LIKE = auto()
    COMPARE = auto()
    GAME = auto()
    EXPORT = auto()
    CHAINS = auto()
    NEIGHBOURS = auto()
    WARM_UP = auto()
    BATCH = auto()


class Outcome(Enum):
    DONE = "done"
    FAILED = "failed"
    CANCELLED = "cancelled"


@dataclass
class Workbench:
    """What jobs share. Only the worker touches it."""

    loaded: "api.Model | None" = None

    @property
    def model(self) -> "api.Model":
        if self.loaded is None:
            raise WeightsError("No model is loaded. Choose File > Open Weights.")
        return self.loaded


@dataclass(eq=False)
class Job:
    """`work` runs on the worker and yields records, or None to give way. The callbacks run in `Engine.deliver`."""

    work: Callable[[Workbench], Generator[Any, None, None]]
    on_record: Callable[[Any], object]
    on_end: Callable[[Outcome, str], None]
    """Called exactly once, with a sentence for the user if the job failed."""
    cancelled: bool = field(default=False, init=False)


class Engine:
    """All methods are for the window's thread."""

    def __init__(self) -> None:
        self._lanes: dict[Lane, Job] = {}
        self._queued: dict[Lane, deque[Job]] = defaultdict(deque)
        self._changed = threading.Condition()
        self._closing = False
        self._buffer: deque[tuple[Job, Any]] = deque()
        self._worker = threading.Thread(target=self._serve, name="gns-engine")
        self._worker.start()

    @property
    def busy(self) -> bool:
        return bool(self._lanes)

    def paused(self) -> AbstractContextManager[object]:
        """The worker starts no step meanwhile. Two threads that trade the GIL at every call are both slow."""
        return self._changed

    def submit(self, lane: Lane, job: Job) -> None:
        self.cancel(lane)
        with self._changed:
            self._lanes[lane] = job
            self._changed.notify()

    def enqueue(self, lane: Lane, job: Job) -> None:
        """For work that does not go stale: it waits for the lane's job instead of replacing it."""
        if lane in self._lanes:
            self._queued[lane].append(job)
        else:
            self.submit(lane, job)

    def cancel(self, lane: Lane) -> None:
        """End the lane's jobs now. Nothing more of them is delivered, though it may be waiting in the buffer."""
        with self._changed:
            first = self._lanes.pop(lane, None)
        for job in filter(None, (first, *self._queued.pop(lane, ()))):
            job.cancelled = True
            job.on_end(Outcome.CANCELLED, "")

    def deliver(self) -> None:
        """Pass on what the worker has produced. The window calls this from a timer."""
        while self._buffer:
            job, item = self._buffer.popleft()
            if job.cancelled:
                continue
            if isinstance(item, _End):
                self._vacate(next(lane for lane, other in self._lanes.items() if other is job))
                job.on_end(item.outcome, item.message)
            else:
                job.on_record(item)

    def close(self) -> None:
        """Cancel everything, and wait for the worker to finish the step that it is in."""
        for lane in Lane:
            self.cancel(lane)
        with self._changed:
            self._closing = True
            self._changed.notify()
        self._worker.join()

    def _vacate(self, lane: Lane) -> None:
        with self._changed:
            del self._lanes[lane]
            if self._queued[lane]:
                self._lanes[lane] = self._queued[lane].popleft()
                self._changed.notify()

    def _serve(self) -> None:
        bench = Workbench()
        # A job whose generator is None has ended, and stays in its lane until that has been delivered.
        running: dict[Job, Generator[Any, None, None] | None] = {}
        while True:
            with self._changed:
                self._changed.wait_for(lambda: self._closing or self._next(running))
                job = self._next(running)
            if job is None:
                return
            steps = running[job] = running.get(job) or _guarded(job, bench)
            item = next(steps)
            if isinstance(item, _End):
                running[job] = None
            if item is not None:
                self._buffer.append((job, item))

    def _next(self, running: dict[Job, Generator[Any, None, None] | None]) -> Job | None:
        """The most urgent job with work left. Jobs that have left their lanes are dropped."""
        for job in running.keys() - self._lanes.values():
            del running[job]
        waiting = (self._lanes[lane] for lane in sorted(self._lanes))
        return next((job for job in waiting if running.get(job, True) is not None), None)


def once(work: Callable[[Workbench], object]) -> Callable[[Workbench], Generator[Any, None, None]]:
    """The work of a job that has one record."""
    return lambda bench: (work(bench) for _ in range(1))


def on_failure(tell: Callable[[str], object]) -> Callable[[Outcome, str], None]:
    """An `on_end` for a job whose only news, when it ends, is a failure."""

    def on_end(outcome: Outcome, message: str) -> None:
        if outcome is Outcome.FAILED:
            tell(message)

    return on_end


@dataclass(frozen=True)
class _End:
    outcome: Outcome
    message: str = ""


def _guarded(job: Job, bench: Workbench) -> Generator[Any, None, None]:
    try:
        yield from job.work(bench)
        end = _End(Outcome.DONE)
    except GNSError as error:
        end = _End(Outcome.FAILED, str(error))
    except Exception as error:  # A fault of ours must not take the user's drawing with it.
        _log.exception("A job failed")
        end = _End(Outcome.FAILED, f"Something went wrong inside GNS Studio ({error!r}). Please report it.")
    yield end
