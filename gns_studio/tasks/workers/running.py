"""What a worker does with a job, wherever it is, and what a batch asks of a pool of them."""

import hashlib
import pickle
from collections.abc import Callable
from concurrent.futures import Future
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any, Protocol

import gns_studio
from gns_studio.errors import GNSError

DEADLY = "This ended its worker process twice ({}). It may need more memory than there is."


@dataclass(frozen=True)
class Failed:
    """Stands in for the result of a job that raised an error or killed its worker."""

    message: str


class Died(Exception):
    """A worker ended while it held this job, which may not be to blame."""


@dataclass(frozen=True)
class Parcel:
    """Something that many jobs share, so it is sent and opened once. Pickles go to our workers, and never to a file."""

    key: str
    data: bytes

    @classmethod
    def of(cls, value: object) -> "Parcel":
        data = pickle.dumps(value)
        return cls(hashlib.sha256(data).hexdigest(), data)


class Pool(Protocol):
    def size(self) -> int:
        """How many jobs it can run at once."""

    def prepare(self, jobs: int) -> bool:
        """Start workers for this many jobs, and say whether any is ready."""

    def submit(self, work: Parcel, job: object) -> Future[Any]: ...

    def result(self, future: Future[Any]) -> Any:
        """Raises `Died`, or a `WorkerError` if no job could be run."""

    def close(self) -> None:
        """Drop whatever is unfinished."""


def attempt(work: Callable[[Any, Any], Any], model: object, job: object) -> Any:
    try:
        return work(model, job)
    except GNSError as error:
        return Failed(str(error))
    except MemoryError:
        return Failed("There is not enough memory for this.")
    except Exception as error:  # A fault of ours on one job must not stop the others.
        return Failed(f"GNS Studio failed on this ({type(error).__name__}: {error}).")


@cache
def program_digest() -> str:
    """Of the source, because two checkouts with one version number can give different results."""
    package, digest = Path(gns_studio.__file__).parent, hashlib.sha256()
    for path in sorted(package.rglob("*.py"), key=Path.as_posix):
        digest.update(path.read_bytes().replace(b"\r\n", b"\n"))
    return digest.hexdigest()
