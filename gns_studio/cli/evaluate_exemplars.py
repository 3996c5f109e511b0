"""`evaluate exemplars`."""

from pathlib import Path

import click

from gns_studio.cli.batching import open_workers, worker_options
from gns_studio.cli.options import (
    PATH,
    VARIABILITY,
    data_option,
    held_out,
    json_option,
    model_option,
    refuse,
    seed_option,
    validation_option,
)
from gns_studio.cli.output import report


@click.command()
@data_option
@click.option("-n", type=click.IntRange(0), default=200, help="Omniglot characters, chosen at random. 0 needs no data.")
@click.option(
    "--variability",
    "variabilities",
    type=VARIABILITY,
    multiple=True,
    default=(0.5, 1.0, 1.5, 2.0),
    help="Gives a row of ours. May be repeated.",
)
@click.option(
    "--compare", type=PATH, metavar="DIR", help="Also measure DIR/MODEL/NAME/*.png, and ours, on DIR/targets/NAME.png."
)
@click.option("--save", type=PATH, metavar="DIR", help="Write Omniglot's targets and drawings as --compare reads them.")
@validation_option
@click.option("--embedding", type=PATH, metavar="FILE", help="A classifier to use in place of the shipped one.")
@worker_options
@seed_option
@model_option
@json_option
def exemplars(
    root: Path,
    n: int,
    variabilities: tuple[float, ...],
    compare: Path | None,
    save: Path | None,
    validation: bool,
    embedding: Path | None,
    workers: int | None,
    scheduler: str | None,
    seed: int,
    model: Path | None,
    as_json: bool,
) -> None:
    """Recognisability, diversity and spread of exemplars, beside people's drawings of the evaluation alphabets."""
    if not n and (save or not compare):
        raise click.UsageError("-n 0 leaves Omniglot out, so it needs --compare and cannot have --save.")
    if not n:
        refuse("root", "validation", because="chooses Omniglot's drawings, which -n 0 leaves out")

    from gns_studio.files.comparisons import read_comparison, write_comparison
    from gns_studio.lab.embedding import load_embedding
    from gns_studio.lab.experiments.exemplars import evaluate_exemplars, omniglot_comparison

    judge, tables = load_embedding(embedding), {"Compared": read_comparison(compare)} if compare else {}
    with open_workers(model, workers, scheduler) as pool:
        if n:
            data, items = held_out(root, pool.model, validation, strokes=False)
            tables = {"Omniglot": omniglot_comparison(data, items, n, seed), **tables}
        if save:
            write_comparison(tables["Omniglot"], save)
        for title, given in tables.items():
            report(evaluate_exemplars(pool, judge, given, title, variabilities, seed), as_json)
