"""Progress goes to standard error, in a terminal and in a notebook alike."""

import sys
from collections.abc import Iterable, Iterator
from itertools import groupby
from typing import Any, TypeVar

from tqdm import tqdm

from gns_studio.core.records import Progress

_Record = TypeVar("_Record")


def progress_bar(description: str, total: float | None, **options: Any) -> Any:
    """Quick work shows no bar, and a log file gets a line every ten seconds."""
    interval = 0.1 if sys.stderr.isatty() else 10
    return tqdm(desc=description, total=total, leave=False, delay=1, mininterval=interval, **options)


def shown(records: Iterable[_Record]) -> Iterator[_Record]:
    """The records, less those of progress, which become a bar for each stage."""
    for stage, group in groupby(records, lambda record: record.stage if isinstance(record, Progress) else None):
        with progress_bar(stage or "", 1, disable=not stage, bar_format="{l_bar}{bar}| {elapsed}<{remaining}") as bar:
            for record in group:
                if isinstance(record, Progress):
                    bar.update(record.share - bar.n)
                else:
                    yield record
