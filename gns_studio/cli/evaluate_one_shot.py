"""`evaluate one-shot`."""

from pathlib import Path

import click

from gns_studio.cli.batching import open_workers, worker_options
from gns_studio.cli.options import SCORE, data_option, held_out, json_option, model_option, seed_option
from gns_studio.cli.output import report
from gns_studio.tasks.settings import Score


@click.command("one-shot")
@data_option
@click.option("--episodes", type=click.IntRange(0, 10_000), default=48, help="Random episodes, of 20 trials each.")
@click.option(
    "--score",
    "names",
    type=SCORE,
    multiple=True,
    show_default="all",
    help="Only this score. May be repeated.",
)
@click.option("--validation", is_flag=True, help="Only episodes, of the model's validation alphabets, as tuning must.")
@worker_options
@seed_option
@model_option
@json_option
def one_shot(
    root: Path,
    episodes: int,
    names: tuple[str, ...],
    validation: bool,
    workers: int | None,
    scheduler: str | None,
    seed: int,
    model: Path | None,
    as_json: bool,
) -> None:
    """Classification from one example: the 400 official trials, and random episodes of the evaluation alphabets.

    The default score, learned, is not that of the GNS paper. Theirs is two-way, and both are reported.
    """
    if validation and not episodes:
        raise click.UsageError("--validation leaves the official trials out, so it needs --episodes above 0.")

    from gns_studio.files.runs import official_runs
    from gns_studio.lab.experiments.one_shot import evaluate_episodes, evaluate_official

    scores = [Score(name) for name in dict.fromkeys(names)] or list(Score)
    runs = [] if validation else official_runs(root)
    with open_workers(model, workers, scheduler) as opened:
        data, items = held_out(root, opened.model, validation, strokes=False) if episodes else (None, [])
        if runs:
            report(evaluate_official(opened, runs, scores, seed), as_json)
        if data:
            report(evaluate_episodes(opened, data, items, episodes, scores, seed), as_json)
