"""Run a procedure in a process of its own, at a low priority, for a caller that must not wait and may cancel it."""

import multiprocessing
import os
import sys
from collections.abc import Iterator, Sequence
from contextlib import suppress
from multiprocessing.connection import Connection
from pkgutil import resolve_name

import loky
import psutil

from gns_studio.api.catalogue import PROCEDURES
from gns_studio.api.workers.executors import SAFE_PATH, usable_cores
from gns_studio.api.workers.jobs import Failed, attempt, end_with

_NICENESS = 5


class Background:
    def __init__(self, command: str, words: Sequence[str]) -> None:
        self._pipe, theirs = multiprocessing.Pipe(duplex=False)
        threads = {"OMP_NUM_THREADS": str(max(usable_cores() - 1, 1))}  # The caller needs a core.
        arguments = (theirs, os.getpid(), command, words)
        self._process = loky.backend.get_context("loky").Process(target=_serve, args=arguments, env=SAFE_PATH | threads)
        with theirs:
            self._process.start()

    def news(self) -> Iterator[object]:
        """The records that have come. The last is the `Experiment`, or else a `Failed`."""
        alive = self._process.is_alive()
        with suppress(EOFError, OSError):
            while self._pipe.poll():
                yield self._pipe.recv()
        if not alive:
            yield Failed("The run was stopped from outside, perhaps for want of memory.")

    def cancel(self) -> None:
        """Its workers end with it. They keep what they have finished, so the same run later takes up from there."""
        with suppress(psutil.Error):
            if self._process.is_alive():
                psutil.Process(self._process.pid).kill()
        self._process.join()
        self._pipe.close()


def _serve(pipe: Connection, parent: int, command: str, words: Sequence[str]) -> None:
    def send_all() -> None:
        for record in resolve_name("gns_studio.api.running:run")(PROCEDURES[command], words):  # It brings torch.
            pipe.send(record)

    end_with(parent)
    if sys.platform != "win32":
        os.nice(_NICENESS)
    if failure := attempt(send_all):
        pipe.send(failure)
