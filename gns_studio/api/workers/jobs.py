"""What a worker does with a job, wherever it is."""

import os
import pickle
import signal
import sys
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass
from functools import cache, lru_cache
from hashlib import sha256
from pathlib import Path
from typing import Any

import psutil
from threadpoolctl import ThreadpoolController

from gns_studio.errors import GNSError

_one_at_a_time = threading.Lock()


@dataclass(frozen=True)
class Failed:
    """Stands in for the result of a job that raised an error or killed its worker."""

    message: str


@contextmanager
def one_thread() -> Iterator[None]:
    """Our batches are too small to gain from more, and a sum that is shared between threads differs in its digits.

    Work that needs torch has imported it by now.
    """
    with ExitStack() as stack:
        if torch := sys.modules.get("torch"):
            stack.callback(torch.set_num_threads, torch.get_num_threads())
            torch.set_num_threads(1)
        stack.enter_context(_libraries().limit(limits=1, user_api="blas"))
        yield


_libraries = cache(ThreadpoolController)


def attempt(work: Callable[..., Any], *arguments: object) -> Any:
    try:
        return work(*arguments)
    except (GNSError, OSError) as error:
        return Failed(str(error))
    except MemoryError:
        return Failed("There is not enough memory for this.")
    except Exception as error:  # A fault of ours on one job must not stop the others.
        return Failed(f"GNS Studio failed on this ({type(error).__name__}: {error}).")


def run(load: bytes, work: bytes, job: bytes) -> bytes:
    """All are pickles, which go to our workers and never to a file. Threads take turns, as they share the model."""
    with _one_at_a_time:
        arguments = _work(work), _model(load), pickle.loads(job)
        with one_thread():
            return pickle.dumps(attempt(*arguments))


def end_with(parent: int) -> None:
    """Leave Ctrl+C to that process, and end when it does. One that is killed can tell nobody."""

    def watch() -> None:
        with suppress(psutil.Error):
            process = psutil.Process(parent)
            while process.is_running() and process.status() != psutil.STATUS_ZOMBIE:
                time.sleep(0.25)
        os._exit(1)

    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=watch, daemon=True).start()


@cache
def program_digest() -> str:
    """Of the source, because two checkouts with one version number can give different results."""
    sources = sorted(Path(__file__).parents[2].rglob("*.py"), key=Path.as_posix)
    return sha256(b"".join(path.read_bytes().replace(b"\r\n", b"\n") for path in sources)).hexdigest()


_work = lru_cache(maxsize=2)(pickle.loads)
_model = lru_cache(maxsize=2)(lambda load: pickle.loads(load)())
