"""`evaluate sessions`."""

from pathlib import Path

import click

from gns_studio.cli.options import data_option, json_option, load, model_option, refuse, seed_option
from gns_studio.cli.output import report
from gns_studio.errors import DataError
from gns_studio.tasks.settings import MAX_STEPS


@click.command()
@data_option
@click.option("-n", type=click.IntRange(1), default=1000, help="Parsed characters in the smaller session.")
@click.option("--runs", type=click.IntRange(0), default=20, help="Runs of four chains in it.")
@click.option("--steps", type=click.IntRange(1, MAX_STEPS), default=1000, help="Steps of each chain.")
@seed_option
@model_option
@json_option
def sessions(root: Path, n: int, runs: int, steps: int, seed: int, model: Path | None, as_json: bool) -> None:
    """Time saving and opening a large session, and one ten times as large.

    Each character has its own picture and strokes from the background alphabets, with made-up times. Forty are parsed,
    and the smaller session's chains are run; every result saved is a copy of one of those with its numbers jittered.
    Times are medians of three, in the system's temporary folder.
    """
    from gns_studio.files.omniglot import Omniglot
    from gns_studio.lab.splits import subset
    from gns_studio.session.benchmark import FACTOR, evaluate_sessions

    if runs > n:
        raise click.UsageError("Each run needs a character of its own, so --runs can be at most -n.")
    if not runs:
        refuse("steps", because="is the length of a run, and --runs is 0")
    data = Omniglot(root, "background")
    chosen = subset(data.drawn_items(), FACTOR * n, seed)
    if len(chosen) < FACTOR * n:
        raise DataError(f"The larger session needs {FACTOR * n:,} drawings, and there are {len(chosen):,}. Lower -n.")
    report(evaluate_sessions(load(model), data, chosen, runs, steps, seed), as_json)
