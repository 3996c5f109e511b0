"""A background thread that runs jobs, the most urgent first, and owns the model."""

import logging
import threading
from collections import deque
from collections.abc import Callable, Generator, Iterator
from contextlib import AbstractContextManager
from dataclasses import dataclass, field
from enum import Enum, IntEnum, auto
from functools import partial
from typing import Any, TypeAlias

from gns_studio import api
from gns_studio.errors import GNSError, WeightsError

_Tell: TypeAlias = Callable[[str], object]


class Lane(IntEnum):
    """A lane holds one job, and a newer one replaces it. Lower lanes are more urgent."""

    OPEN = auto()
    PREVIEW = auto()
    SHOW = auto()
    BROWSE = auto()
    PROMPTS = auto()
    IMPORT = auto()
    LOAD = auto()
    """The lanes above need no model."""
    PARSE = auto()
    EDIT = auto()
    EXEMPLARS = auto()
    PIN = auto()
    SPLIT = auto()
    TORCH = auto()
    """The lanes above need no torch, unless the model has brought it."""
    CLASSIFY = auto()
    LINEUP = auto()
    INVENT = auto()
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
    ended: bool = field(default=False, init=False)


class Engine:
    """All methods are for the window's thread."""

    def __init__(self) -> None:
        self._lanes: dict[Lane, list[Job]] = {lane: [] for lane in Lane}
        """The first of each is under way, and stays there until its end has been delivered."""
        self._changed = threading.Condition()
        self._closing = False
        self._buffer: deque[tuple[Job, Callable[[], object]]] = deque()
        self._worker = threading.Thread(target=self._serve, name="gns-engine")
        self._worker.start()

    @property
    def busy(self) -> bool:
        return any(self._lanes.values())

    def paused(self) -> AbstractContextManager[object]:
        """The worker starts no step meanwhile. Two threads that trade the GIL at every call are both slow."""
        return self._changed

    def submit(self, lane: Lane, job: Job) -> None:
        self.cancel(lane)
        self.enqueue(lane, job)

    def enqueue(self, lane: Lane, job: Job) -> None:
        """For work that does not go stale: it waits for the lane's job instead of replacing it."""
        with self._changed:
            self._lanes[lane].append(job)
            self._changed.notify()

    def cancel(self, *lanes: Lane) -> None:
        """End their jobs now. Nothing more of them is delivered, though it may be waiting in the buffer."""
        for lane in lanes:
            with self._changed:
                jobs, self._lanes[lane] = self._lanes[lane], []
                for job in jobs:
                    job.cancelled = True
            for job in jobs:
                job.on_end(Outcome.CANCELLED, "")

    def deliver(self) -> None:
        """Pass on what the worker has produced. The window calls this from a timer."""
        while self._buffer:
            job, callback = self._buffer.popleft()
            if not job.cancelled:
                callback()

    def close(self) -> None:
        """Cancel everything, and wait for the worker to finish the step that it is in."""
        self.cancel(*Lane)
        with self._changed:
            self._closing = True
            self._changed.notify()
        self._worker.join()

    def _end(self, job: Job, outcome: Outcome, message: str) -> None:
        with self._changed:
            next(jobs for jobs in self._lanes.values() if job in jobs).remove(job)
            self._changed.notify()
        job.on_end(outcome, message)

    def _serve(self) -> None:
        bench = Workbench()
        running: dict[Job, Iterator[None]] = {}
        while not self._closing:
            with self._changed:
                self._changed.wait_for(lambda: self._closing or self._most_urgent() or running)
                urgent = self._most_urgent()
            # The generator of a cancelled job is dropped here, so that it tidies up at once and on this thread.
            for job in [job for job in running if job.cancelled or job.ended]:
                del running[job]
            if urgent and not urgent.cancelled:
                next(running.setdefault(urgent, self._steps(urgent, bench)), None)

    def _most_urgent(self) -> Job | None:
        return next((jobs[0] for jobs in self._lanes.values() if jobs and not jobs[0].ended), None)

    def _steps(self, job: Job, bench: Workbench) -> Iterator[None]:
        outcome, message = Outcome.DONE, ""
        try:
            for record in job.work(bench):
                if record is not None:
                    self._buffer.append((job, partial(job.on_record, record)))
                yield
        except GNSError as error:
            outcome, message = Outcome.FAILED, str(error)
        except Exception as error:  # A fault of ours must not take the user's drawing with it.
            logging.getLogger(__name__).exception("A job failed")
            outcome, message = Outcome.FAILED, f"Something went wrong inside GNS Studio ({error!r}). Please report it."
        job.ended = True
        self._buffer.append((job, partial(self._end, job, outcome, message)))


def once(work: Callable[[Workbench], object]) -> Callable[[Workbench], Generator[Any, None, None]]:
    """The work of a job that has one record."""
    return lambda bench: (work(bench) for _ in range(1))


def on_failure(tell: _Tell, say: _Tell | None = None) -> Callable[[Outcome, str], None]:
    """An `on_end` for a job whose only news, when it ends, is a failure. Whatever `say` has shown of it is cleared."""

    def on_end(outcome: Outcome, message: str) -> None:
        if say:
            say("")
        if outcome is Outcome.FAILED:
            tell(message)

    return on_end
