"""`parse`."""

from collections import deque
from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import chain, islice
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click
from click.core import ParameterSource

from gns_studio.cli.keeping import draw_figure, figure_option, keeping, session_option
from gns_studio.cli.options import PATH, chain_options, json_option, load, model_option, seed_option
from gns_studio.cli.output import print_json, print_line, progress_bar
from gns_studio.errors import InputError
from gns_studio.figures.products import Product
from gns_studio.inference.mcmc.kinds import Move
from gns_studio.ink.adjustment import SeveralCharacters
from gns_studio.session import making
from gns_studio.session.items import ChainRun, Character, Provenance
from gns_studio.tasks import settings

if TYPE_CHECKING:
    from gns_studio.files.inputs import Input
    from gns_studio.model.weights import Model

_MANY = (".ndjson", ".jsonl", ".json")
"""How many characters such a file holds is not known until it has been read."""


@click.command()
@click.argument("inputs", metavar="INPUT...", nargs=-1, required=True, type=PATH)
@click.option("-k", type=click.IntRange(1, settings.MAX_PARSES), default=settings.PARSES, help="Most parses to give.")
@click.option("--plain", is_flag=True, help="Weigh by the model's own posterior, without calibration.")
@click.option("--split", is_flag=True, help="Parse each character on a page of several.")
@chain_options
@figure_option("Draw the parses, or any chains, as PNG, SVG or PDF. Several characters give FILE-1, FILE-2...")
@session_option
@seed_option
@model_option
@json_option
@click.pass_context
def parse(
    context: click.Context,
    inputs: tuple[Path, ...],
    k: int,
    plain: bool,
    split: bool,
    chains: int,
    steps: int,
    beta: float | None,
    moves: frozenset[Move],
    figure: Path | None,
    session: Path | None,
    seed: int,
    model: Path | None,
    as_json: bool,
) -> None:
    """Find the likeliest ways to draw characters.

    An INPUT is an image, a file of strokes, or a folder of them. Any of --chains, --steps, --beta and --moves
    also runs Markov chains over its parses.
    """
    origins = {context.get_parameter_source(name) for name in ("chains", "steps", "beta", "moves")}
    chosen = settings.ChainSettings(chains, seed, beta, moves, plain) if origins != {ParameterSource.DEFAULT} else None

    from gns_studio.cli import parse_report
    from gns_studio.files.inputs import expand

    loaded, paths, failed = load(model), list(expand(inputs)), False
    if not (loaded.calibrated or plain):
        click.echo("Warning: this model's calibration is inherited. Run `gns-studio calibrate` on it.", err=True)
    total = None if split or any(path.suffix.lower() in _MANY for path in paths) else len(paths)
    characters = _characters(paths, split)
    opening = list(islice(characters, 2))
    with keeping(session) as keep, progress_bar("Parsing", total, unit=" characters") as bar:
        for number, (given, character) in enumerate(chain(opening, characters), 1):
            character = _parsed(character, loaded, k, seed, plain)
            if chosen and character.parsed:
                character = _with_chains(character, loaded, chosen, steps)
            keep(character)
            failed |= character.parsed is None
            fields = _origin(given, character) | parse_report.fields(character)
            if figure and character.parsed:
                path = figure.with_stem(f"{figure.stem}-{number}") if len(opening) > 1 else figure
                draw_figure(character, Product.TRACES if chosen else Product.PARSES, path)
                fields["figure"] = str(path)
            if as_json:
                print_json(fields)
            else:
                print_line(f"{_heading(character, given)}\n{parse_report.table(character)}")
            bar.update()
    if failed:
        raise click.exceptions.Exit(1)


def _characters(paths: Iterable[Path], split: bool) -> Iterator[tuple["Input", Character]]:
    from gns_studio.files.inputs import read_file

    for given in chain.from_iterable(map(read_file, paths)):
        found = [page := making.character_of(given)]
        try:
            if split and page.picture is not None and len(boxes := making.boxes_on(page)) > 1:
                found = making.split(page, boxes)
        except InputError as error:
            found = [replace(page, error=str(error))]
        yield from ((given, character) for character in found)


def _parsed(character: Character, model: "Model", k: int, seed: int, plain: bool) -> Character:
    if character.error:
        return character
    try:
        return replace(character, parsed=deque(making.parsing(making.frame(character), model, k, seed, plain), 1)[0])
    except SeveralCharacters as error:
        return replace(character, error=f"{error} On the command line, add --split.")
    except InputError as error:
        return replace(character, error=str(error))


def _with_chains(character: Character, model: "Model", chosen: settings.ChainSettings, steps: int) -> Character:
    from gns_studio.inference.mcmc.diagnostics import diagnosis_of
    from gns_studio.tasks.chains import chains_in_steps

    assert character.parsed
    result = character.parsed.result
    with progress_bar("Chains", steps, unit=" steps") as bar:
        for run in chains_in_steps(model, result, chosen, steps):
            bar.update(run.length - bar.n)
    chains = ChainRun(run, diagnosis_of(result, run), chosen, (), Provenance.of(model, chosen.seed))
    return replace(character, runs=(chains,))


def _origin(given: "Input", character: Character) -> dict[str, Any]:
    fields = {"source": given.source, "name": character.name, "line": given.line, "box": character.adjustment.crop}
    return {name: value for name, value in fields.items() if value is not None}


def _heading(character: Character, given: "Input") -> str:
    box = character.adjustment.crop
    place = ", box {},{} to {},{}".format(*box) if box else ""
    return character.source + place + (f": {character.name}" if box or given.line else "")
