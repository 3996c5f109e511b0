"""`evaluate discrimination`."""

from pathlib import Path

import click

from gns_studio.cli.batching import open_workers, worker_options
from gns_studio.cli.options import PATH, SCORE, data_option, json_option, model_option, refuse, seed_option
from gns_studio.cli.output import report
from gns_studio.tasks.settings import Score


@click.command()
@click.argument("paths", metavar="[CHARACTERS]...", nargs=-1, type=PATH)
@data_option
@click.option("--runs", type=click.IntRange(1, 1000), default=20, help="One-shot runs, each with other drawings.")
@click.option(
    "--score",
    type=SCORE,
    default=Score.LEARNED.value,
    help="As for `classify`. That of the GNS paper is two-way.",
)
@click.option("--human", type=PATH, metavar="FILE", help="People's similarities: a matrix as CSV or MAT, or trials.")
@click.option(
    "--columns",
    nargs=3,
    metavar="FIRST SECOND ANSWER",
    help="FILE is a CSV of same/different trials, with the two characters and the answer in these columns.",
)
@click.option("--variable", metavar="NAME", help="The matrix to use, in a MAT file that has several.")
@worker_options
@seed_option
@model_option
@json_option
def discrimination(
    paths: tuple[Path, ...],
    root: Path,
    runs: int,
    score: str,
    human: Path | None,
    columns: tuple[str, str, str] | None,
    variable: str | None,
    workers: int | None,
    scheduler: str | None,
    seed: int,
    model: Path | None,
    as_json: bool,
) -> None:
    """How alike the model finds each pair of some characters, and how that agrees with people.

    CHARACTERS is a file or a folder of drawings for each character, or one folder that holds those. The default is the
    published 24 of Omniglot. A matrix without names must be in the order of the heat map.
    """
    if not human:
        refuse("columns", "variable", because="describes people's data. Add --human FILE")
    if paths:
        refuse("root", because="gives the published characters, and others are given")

    from gns_studio.files.classes import classes_in, classes_of
    from gns_studio.files.judgements import read_judgements
    from gns_studio.lab.experiments.discrimination import evaluate_discrimination, published_characters, read_characters

    if paths:
        characters = read_characters(
            classes_in(paths[0]) if len(paths) == 1 and not paths[0].is_file() else classes_of(paths)
        )
    else:
        characters = published_characters(root)
    people = read_judgements(human, list(characters), columns, variable) if human else None
    with open_workers(model, workers, scheduler) as opened:
        report(evaluate_discrimination(opened, characters, runs, Score(score), seed, people), as_json)
