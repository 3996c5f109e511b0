"""Read a command's INPUTs as characters, and parse them on workers."""

from collections import deque
from collections.abc import Hashable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from functools import partial
from itertools import chain
from multiprocessing import parent_process
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeAlias

import click

from gns_studio.cli.output import progress_bar
from gns_studio.errors import InputError
from gns_studio.ink.adjustment import Adjustment, SeveralCharacters
from gns_studio.session import making
from gns_studio.session.items import ChainRun, Character, Item, Parsed, Provenance
from gns_studio.tasks import settings

if TYPE_CHECKING:
    from gns_studio.files.inputs import Input
    from gns_studio.model.weights import Model
    from gns_studio.tasks.workers import Workers

Found: TypeAlias = tuple["Input", Character]
_Results: TypeAlias = tuple[Parsed, tuple[ChainRun, ...]]

_MANY = (".ndjson", ".jsonl", ".json")
"""How many characters such a file holds is not known until it has been read."""


split_option = click.option(
    "--split/--whole",
    default=None,
    show_default="refuse it",
    help="Of what looks like a page: take each character on it, or all its ink as one.",
)


def count_of(paths: Sequence[Path], split: bool | None) -> int | None:
    """How many characters there are, if that is known before they are read."""
    return None if split or any(path.suffix.lower() in _MANY for path in paths) else len(paths)


def characters_in(paths: Iterable[Path], split: bool | None) -> Iterator[Found]:
    from gns_studio.files.inputs import read_file

    for given in chain.from_iterable(map(read_file, paths)):
        yield from ((given, character) for character in characters_on(making.character_of(given), split))


def characters_on(page: Character, split: bool | None) -> list[Character]:
    if split is False and page.drawing:
        return [replace(page, picture=None)]
    try:
        boxes = [] if split is None or page.picture is None else making.boxes_on(page)
    except InputError as error:
        return [replace(page, error=str(error))]
    if len(boxes) < 2:
        return [page]
    return making.split(page, boxes) if split else [replace(page, adjustment=Adjustment(making.joined(boxes)))]


@contextmanager
def advising_on_pages() -> Iterator[None]:
    try:
        yield
    except SeveralCharacters as error:
        raise InputError(f"{error} On the command line, add --split, or --whole if it is one character.") from error


def through(
    workers: "Workers", work: "partial[_Results]", characters: Iterable[Found], batch: object, slow: bool
) -> Iterator[Found]:
    """Only results come back, and not the picture, which may be a whole page."""
    from gns_studio.tasks.workers import Failed

    sent: deque[Found] = deque()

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


def results_of(
    k: int,
    seed: int,
    plain: bool,
    chosen: settings.ChainSettings | None,
    steps: int,
    model: "Model",
    character: Character,
) -> _Results:
    from gns_studio.inference.search import finish

    if character.error:
        raise InputError(character.error)
    with advising_on_pages():
        parsed = finish(making.parsing(making.frame(character), model, k, seed, plain))
    return parsed, (_chains(parsed, model, chosen, steps),) if chosen else ()


def _chains(parsed: Parsed, model: "Model", chosen: settings.ChainSettings, steps: int) -> ChainRun:
    from gns_studio.inference.mcmc.diagnostics import diagnosis_of
    from gns_studio.tasks.chains import chains_in_steps

    with progress_bar("Chains", steps, unit=" steps", disable=parent_process() is not None) as bar:
        for run in chains_in_steps(model, parsed.result, chosen, steps):
            bar.update(run.length - bar.n)
    return ChainRun(run, diagnosis_of(parsed.result, run), chosen, (), Provenance.of(model, chosen.seed))


def identity(item: Item) -> Hashable:
    """The same for the same ink, parsed in the same way, whether or not it has been through a session file."""
    if not isinstance(item, Character):
        return None
    paths = tuple(path.astype("float32").tobytes() for path in item.drawing.paths) if item.drawing else ()
    parsed = item.parsed and (item.parsed.k, item.parsed.plain, item.parsed.provenance)
    runs = tuple((each.settings, each.run.length) for each in item.runs)
    return item.name, item.source, item.picture, item.adjustment, paths, item.error, parsed, runs


def origin(given: "Input", character: Character) -> dict[str, Any]:
    fields = {"source": given.source, "name": character.name, "line": given.line, "box": character.adjustment.crop}
    return {name: value for name, value in fields.items() if value is not None}


def heading(character: Character, given: "Input") -> str:
    box = character.adjustment.crop
    place = ", box {},{} to {},{}".format(*box) if box else ""
    return character.source + place + (f": {character.name}" if box or given.line else "")
