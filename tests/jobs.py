"""Work for the tests of batches. Workers import this, and start quickly because it does without torch."""

import os
import signal
import time
from functools import partial
from pathlib import Path

from gns_studio.errors import InputError


class Word(str):
    """Stands in for a model."""

    sha256 = property(str)
    calibration = frame = None


WORD = Word("word")


def loader(model):
    return partial(str, str(model))


def act(folder, model, job):
    """Each call leaves a line in the file named for its job."""
    with Path(folder, str(job)).open("a") as log:
        log.write(f"{os.getpid()}\n")
    match str(job).split():
        case ["refuse"]:
            raise InputError("No ink.")
        case ["fault"]:
            return 1 / 0
        case ["die"]:
            os.kill(os.getpid(), signal.SIGKILL)
        case ["unlucky"] if len(calls(folder, job)) == 1:
            os.kill(os.getpid(), signal.SIGKILL)
        case ["after", other]:
            until(Path(folder, other).exists)
    return f"{model} {job}"


def pid(model, growth):
    Word.library = b"x" * growth
    time.sleep(1.1 * bool(growth))  # loky looks at a worker's memory once a second.
    return os.getpid()


def calls(folder, job):
    """The processes that began it."""
    path = Path(folder, str(job))
    return list(map(int, path.read_text().split())) if path.exists() else []


def until(condition):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.01)


def command(folder, count, *jobs):
    """A batch for a test to kill."""
    from gns_studio.api.workers import pool

    pool.loader = loader
    with pool.Workers(WORD, int(count) or None) as workers:
        for result in workers.map(partial(act, folder), jobs, resume=()):
            print(result, flush=True)
