"""`parse`."""

from functools import partial
from itertools import chain, islice
from pathlib import Path

import click

from gns_studio.cli.batching import open_workers, worker_options
from gns_studio.cli.characters import (
    characters_in,
    count_of,
    heading,
    identity,
    origin,
    results_of,
    split_option,
    through,
)
from gns_studio.cli.keeping import draw_figure, figure_option, keeping, numbered, session_option
from gns_studio.cli.options import PATH, chain_options, is_given, json_option, model_option, plain_option, seed_option
from gns_studio.cli.output import print_json, print_line, progress_bar
from gns_studio.figures.products import Product
from gns_studio.inference.mcmc.kinds import Move
from gns_studio.tasks import settings


@click.command()
@click.argument("inputs", metavar="INPUT...", nargs=-1, required=True, type=PATH)
@click.option("-k", type=click.IntRange(1, settings.MAX_PARSES), default=settings.PARSES, help="Most parses to give.")
@plain_option
@split_option
@chain_options
@figure_option("Draw the parses, or any chains, as PNG, SVG or PDF. Several characters give FILE-1, FILE-2...")
@session_option
@worker_options
@seed_option
@model_option
@json_option
def parse(
    inputs: tuple[Path, ...],
    k: int,
    plain: bool,
    split: bool | None,
    chains: int,
    steps: int,
    beta: float | None,
    moves: frozenset[Move],
    figure: Path | None,
    session: Path | None,
    workers: int | None,
    scheduler: str | None,
    seed: int,
    model: Path | None,
    as_json: bool,
) -> None:
    """Find the likeliest ways to draw characters.

    An INPUT is an image, a file of strokes, or a folder of them. Any of --chains, --steps, --beta and --moves
    also runs Markov chains over its parses. If it is interrupted, the same command resumes.
    """
    wanted = any(map(is_given, ("chains", "steps", "beta", "moves")))
    chosen = settings.ChainSettings(chains, seed, beta, moves, plain) if wanted else None

    from gns_studio.cli import parse_report
    from gns_studio.files.inputs import expand
    from gns_studio.tasks.chains import SLOW_STEPS

    paths, failed = list(expand(inputs)), False
    with (
        open_workers(model, workers, scheduler) as opened,
        keeping(session, identity) as keep,
        progress_bar("Parsing", count_of(paths, split), unit=" characters") as bar,
    ):
        if not (opened.model.calibrated or plain):
            click.echo("Warning: this model's calibration is inherited. Run `gns-studio calibrate` on it.", err=True)
        characters = characters_in(paths, split)
        opening = list(islice(characters, 2))
        slow = chosen is not None and chains * steps >= SLOW_STEPS
        if slow and len(opening) > 1:
            bar.refresh()  # The first result is a long way off.
        work = partial(results_of, k, seed, plain, chosen, steps)
        done = through(opened, work, chain(opening, characters), [path.absolute() for path in inputs], slow)
        for number, (given, character) in enumerate(done, 1):
            keep(character)
            failed |= character.parsed is None
            fields = origin(given, character) | parse_report.fields(character)
            if figure and character.parsed:
                path = numbered(figure, number, len(opening) > 1)
                draw_figure(character, Product.TRACES if chosen else Product.PARSES, path)
                fields["figure"] = str(path)
            if as_json:
                print_json(fields)
            else:
                print_line(f"{heading(character, given)}\n{parse_report.table(character)}")
            bar.update()
    if failed:
        raise click.exceptions.Exit(1)
