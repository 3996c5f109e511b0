"""`--workers` and `--scheduler`: where a command's batch runs."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

import click

from gns_studio.cli.options import load, together
from gns_studio.tasks.settings import MAX_WORKERS

if TYPE_CHECKING:
    from gns_studio.tasks.workers import Workers

worker_options = together(
    click.option(
        "--workers",
        type=click.IntRange(1, MAX_WORKERS),
        metavar="N",
        show_default="every core, once the batch proves long",
        help="Processes to work in.",
    ),
    click.option("--scheduler", metavar="ADDRESS", help="Work on this Dask cluster instead."),
)


@contextmanager
def open_workers(
    model: Path | None, workers: int | None, scheduler: str | None, plain: bool = False
) -> Iterator["Workers"]:
    """Load the model, which is then their `.model`. An exception in the block, even `Exit`, leaves work to resume."""
    if workers is not None and scheduler is not None:
        raise click.UsageError("Give --workers or --scheduler, not both: a cluster has its own workers.")
    from gns_studio.tasks.workers import Workers

    loaded = load(model)
    with Workers(replace(loaded, calibration=loaded.weighing(plain)), workers, scheduler) as opened:
        yield opened
