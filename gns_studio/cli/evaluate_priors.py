"""`evaluate likelihood`, `evaluate replication` and `evaluate alphabets`."""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from gns_studio.cli.batching import open_workers, worker_options
from gns_studio.cli.experiments import record_priors, recorded_priors
from gns_studio.cli.options import (
    PATH,
    data_option,
    held_out,
    json_option,
    load,
    model_option,
    priors_option,
    refuse,
    seed_option,
    validation_option,
)
from gns_studio.cli.output import print_json, print_line, report
from gns_studio.errors import InputError
from gns_studio.lab.records import Measurement, Table
from gns_studio.model.kinds import ALPHABETS, NETWORKS

if TYPE_CHECKING:
    from gns_studio.model.priors import NamedPrior


@click.command()
@click.argument("files", metavar="[FILE]...", nargs=-1, type=PATH)
@data_option
@priors_option(NETWORKS)
@click.option("-n", type=click.IntRange(1), show_default="all", help="Drawings to score, chosen at random.")
@validation_option
@seed_option
@model_option
@json_option
def likelihood(
    files: tuple[Path, ...],
    root: Path,
    priors: tuple[str, ...],
    n: int | None,
    validation: bool,
    seed: int,
    model: Path | None,
    as_json: bool,
) -> None:
    """The loss of each prior on the evaluation alphabets, in nats a drawing, and its excess over the first prior's.

    Given stroke files or folders, it scores those, one by one.
    """
    from gns_studio.lab.experiments.likelihood import evaluate_likelihood
    from gns_studio.lab.splits import subset

    if files:
        refuse("root", "n", "validation", "seed", because="chooses among Omniglot's drawings, and FILEs are given")
    if "gns" not in priors and not validation:
        refuse("model", because="gives the prior gns, which is not among those of --prior")
    loaded = load(model)
    named = recorded_priors(priors, loaded)
    if files:
        _score_files(files, named, as_json)
        return
    data, items = held_out(root, loaded, validation)
    found: dict[str, Measurement] = {}

    def keep(measurement: Measurement) -> None:
        found[measurement.measure] = measurement

    report(evaluate_likelihood(named, data, sorted(subset(items, n or len(items), seed))), as_json, keep)
    for each in named if as_json else ():
        loss, excess = found[f"loss.{each.name}"], found.get(f"excess.{each.name}")
        fields = {"prior": each.name, "weights": each.sha256, "loss": loss.value, "interval": loss.interval}
        paired = {"excess": excess and excess.value, "excess_interval": excess and excess.interval}
        print_json({**fields, **paired, "drawings": found["drawings"].value})


@click.command()
@data_option
@click.option("--epochs", type=click.IntRange(1), default=4, help="For each of the nine networks.")
@worker_options
@seed_option
@json_option
def replication(root: Path, epochs: int, workers: int | None, scheduler: str | None, seed: int, as_json: bool) -> None:
    """Retrain GNS, the H-LSTM and the Baseline on three splits of the background alphabets.

    This takes about ten minutes. If it is stopped, the same command resumes.
    """
    from gns_studio.files.omniglot import Omniglot
    from gns_studio.lab.experiments.replication import evaluate_replication

    data = Omniglot(root, "background")
    with open_workers(None, workers, scheduler) as opened:
        report(evaluate_replication(opened, data, epochs, seed), as_json)


@click.command()
@data_option
@click.option("--rounds", type=click.IntRange(1, 1000), default=5, help="Episodes of each alphabet.")
@click.option("--prior", type=PATH, metavar="FILE", help="Weights from `fit alphabets`, in place of the shipped ones.")
@validation_option
@seed_option
@model_option
@json_option
def alphabets(
    root: Path, rounds: int, prior: Path | None, validation: bool, seed: int, model: Path | None, as_json: bool
) -> None:
    """Whether ten examples help to predict an alphabet's other characters, and new concepts follow them."""
    from gns_studio.lab.embedding import load_embedding
    from gns_studio.lab.experiments.alphabets import evaluate_alphabets
    from gns_studio.model.alphabets import load_alphabets

    loaded, weights = load(model), load_alphabets(prior)
    record_priors([(prior.name if prior else ALPHABETS, weights.sha256)])
    data, items = held_out(root, loaded, validation)
    report(evaluate_alphabets(loaded, weights, load_embedding(), data, items, rounds, seed), as_json)


def _score_files(files: Sequence[Path], priors: Sequence["NamedPrior"], as_json: bool) -> None:
    from gns_studio.files.inputs import expand, read_file
    from gns_studio.ink.spline import as_type
    from gns_studio.lab.experiments.likelihood import summary
    from gns_studio.model.prior import scores_of
    from gns_studio.tasks.likelihood import strokes_in

    rows: list[tuple[Any, ...]] = []
    failed = False
    for given in (each for path in expand(files) for each in read_file(path)):
        origin: dict[str, Any] = {"source": given.source, "name": given.name}
        heading = given.source + (f": {given.name}" if given.line else "")
        try:
            concept = as_type(strokes_in(given))
            losses = {named: -float(scores_of(named.prior, [concept])[0]) for named in priors}
        except InputError as error:
            failed = True
            print_json({**origin, "error": str(error)}) if as_json else click.echo(f"{heading}: {error}", err=True)
            continue
        rows.append((given.source, given.name, *losses.values()))
        for named, loss in losses.items() if as_json else ():
            print_json({**origin, "prior": named.name, "weights": named.sha256, "loss": loss})
        if not as_json:
            print_line(
                f"{heading}: loss of " + ", ".join(f"{named.title} {loss:.2f}" for named, loss in losses.items())
            )
    table = Table("Loss of each drawing", ("source", "name", *(f"loss.{each.name}" for each in priors)), tuple(rows))
    report([table, *summary(priors, [row[2:] for row in rows])], as_json, lambda _: None)
    if failed:
        raise click.exceptions.Exit(1)
