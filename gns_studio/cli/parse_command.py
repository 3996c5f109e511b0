"""`parse`."""

from collections import deque
from collections.abc import Hashable, Iterable, Iterator
from dataclasses import replace
from functools import partial
from itertools import chain, islice
from multiprocessing import parent_process
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeAlias

import click
from click.core import ParameterSource

from gns_studio.cli.batching import open_workers, worker_options
from gns_studio.cli.keeping import draw_figure, figure_option, keeping, session_option
from gns_studio.cli.options import PATH, chain_options, json_option, model_option, seed_option
from gns_studio.cli.output import print_json, print_line, progress_bar
from gns_studio.errors import InputError
from gns_studio.figures.products import Product
from gns_studio.inference.mcmc.kinds import Move
from gns_studio.ink.adjustment import SeveralCharacters
from gns_studio.session import making
from gns_studio.session.items import ChainRun, Character, Item, Parsed, Provenance
from gns_studio.tasks import settings

if TYPE_CHECKING:
    from gns_studio.files.inputs import Input
    from gns_studio.model.weights import Model
    from gns_studio.tasks.workers import Workers

_Found: TypeAlias = tuple["Input", Character]
_Results: TypeAlias = tuple[Parsed, tuple[ChainRun, ...]]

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
@worker_options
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
    origins = {context.get_parameter_source(name) for name in ("chains", "steps", "beta", "moves")}
    chosen = settings.ChainSettings(chains, seed, beta, moves, plain) if origins != {ParameterSource.DEFAULT} else None

    from gns_studio.cli import parse_report
    from gns_studio.files.inputs import expand
    from gns_studio.tasks.chains import SLOW_STEPS

    paths, failed = list(expand(inputs)), False
    total = None if split or any(path.suffix.lower() in _MANY for path in paths) else len(paths)
    with (
        open_workers(model, workers, scheduler) as opened,
        keeping(session, _identity) as keep,
        progress_bar("Parsing", total, unit=" characters") as bar,
    ):
        if not (opened.model.calibrated or plain):
            click.echo("Warning: this model's calibration is inherited. Run `gns-studio calibrate` on it.", err=True)
        characters = _characters(paths, split)
        opening = list(islice(characters, 2))
        slow = chosen is not None and chains * steps >= SLOW_STEPS
        if slow and len(opening) > 1:
            bar.refresh()  # The first result is a long way off.
        work = partial(_results, k, seed, plain, chosen, steps)
        done = _through(opened, work, chain(opening, characters), [path.absolute() for path in inputs], slow)
        for number, (given, character) in enumerate(done, 1):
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


def _characters(paths: Iterable[Path], split: bool) -> Iterator[_Found]:
    from gns_studio.files.inputs import read_file

    for given in chain.from_iterable(map(read_file, paths)):
        found = [page := making.character_of(given)]
        try:
            if split and page.picture is not None and len(boxes := making.boxes_on(page)) > 1:
                found = making.split(page, boxes)
        except InputError as error:
            found = [replace(page, error=str(error))]
        yield from ((given, character) for character in found)


def _through(
    workers: "Workers", work: "partial[_Results]", characters: Iterable[_Found], batch: object, slow: bool
) -> Iterator[_Found]:
    """Only results come back, and not the picture, which may be a whole page."""
    from gns_studio.tasks.workers import Failed

    sent: deque[_Found] = deque()

    def jobs() -> Iterator[Character]:
        for given, character in characters:
            sent.append((given, character))
            yield character

    for result in workers.map(work, jobs(), resume=batch, slow=slow):
        given, character = sent.popleft()
        if isinstance(result, Failed):
            yield given, replace(character, error=result.message)
        else:
            yield given, replace(character, parsed=result[0], runs=result[1])


def _results(
    k: int,
    seed: int,
    plain: bool,
    chosen: settings.ChainSettings | None,
    steps: int,
    model: "Model",
    character: Character,
) -> _Results:
    if character.error:
        raise InputError(character.error)
    try:
        parsed = deque(making.parsing(making.frame(character), model, k, seed, plain), 1)[0]
    except SeveralCharacters as error:
        raise InputError(f"{error} On the command line, add --split.") from error
    assert parsed
    return parsed, (_chains(parsed, model, chosen, steps),) if chosen else ()


def _chains(parsed: Parsed, model: "Model", chosen: settings.ChainSettings, steps: int) -> ChainRun:
    from gns_studio.inference.mcmc.diagnostics import diagnosis_of
    from gns_studio.tasks.chains import chains_in_steps

    with progress_bar("Chains", steps, unit=" steps", disable=parent_process() is not None) as bar:
        for run in chains_in_steps(model, parsed.result, chosen, steps):
            bar.update(run.length - bar.n)
    return ChainRun(run, diagnosis_of(parsed.result, run), chosen, (), Provenance.of(model, chosen.seed))


def _identity(item: Item) -> Hashable:
    """The same for the same ink, parsed in the same way, whether or not it has been through a session file."""
    if not isinstance(item, Character):
        return None
    paths = tuple(path.astype("float32").tobytes() for path in item.drawing.paths) if item.drawing else ()
    parsed = item.parsed and (item.parsed.k, item.parsed.plain, item.parsed.provenance)
    runs = tuple((each.settings, each.run.length) for each in item.runs)
    return item.name, item.source, item.picture, item.adjustment, paths, item.error, parsed, runs


def _origin(given: "Input", character: Character) -> dict[str, Any]:
    fields = {"source": given.source, "name": character.name, "line": given.line, "box": character.adjustment.crop}
    return {name: value for name, value in fields.items() if value is not None}


def _heading(character: Character, given: "Input") -> str:
    box = character.adjustment.crop
    place = ", box {},{} to {},{}".format(*box) if box else ""
    return character.source + place + (f": {character.name}" if box or given.line else "")
