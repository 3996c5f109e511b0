"""The Classify tab's work for the engine. The heavy imports happen here, on the worker."""

from collections import defaultdict
from collections.abc import Generator, Sequence
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from gns_studio.errors import DataError
from gns_studio.gui.engine import Workbench
from gns_studio.session import classifying
from gns_studio.session.items import Character, Classification, Specimen, as_name

if TYPE_CHECKING:
    from collections.abc import Callable

    from gns_studio.files.omniglot import Item, Omniglot
    from gns_studio.files.runs import Run

    Maker = Callable[[int], Classification]
    """Takes the number of examples for each class."""


def complete(item: Classification, first: int, bench: Workbench) -> Generator[Classification | None, None, None]:
    yield from classifying.completing(item, bench.model, first)


def read_classes(paths: Sequence[Path], bench: Workbench) -> Generator[list[Specimen], None, None]:
    """A folder by itself is one of classes; otherwise each path is a class."""
    from gns_studio.files.classes import classes_in, classes_of

    yield classifying.examples_in(classes_in(paths[0]) if len(paths) == 1 and paths[0].is_dir() else classes_of(paths))


def omniglot_choices(root: Path, bench: Workbench) -> Generator["dict[str, Maker] | None", None, None]:
    from gns_studio.files.omniglot import Omniglot, has_split
    from gns_studio.files.runs import has_runs, official_runs

    choices: dict[str, Maker] = {}
    for number, run in enumerate(official_runs(root) if has_runs(root) else (), 1):
        choices[f"Official run {number}"] = partial(_of_run, f"Official run {number}", run)
    for split in ("evaluation", "background"):
        yield None
        if has_split(root, split):
            data = Omniglot(root, split)
            for alphabet in dict.fromkeys(item.alphabet for item in data.items()):
                choices[f"{alphabet.replace('_', ' ')} ({split})"] = partial(_of_alphabet, data, alphabet)
    if not choices:
        raise DataError(f"Omniglot is no longer in {root}.")
    yield choices


def make(maker: "Maker", examples: int, bench: Workbench) -> Generator[Classification, None, None]:
    yield maker(examples)


def _of_run(name: str, run: "Run", examples: int) -> Classification:
    def specimen(own: str, png: bytes, label: str) -> Specimen:
        return Specimen(own, Character("", source=f"Omniglot, {run.name}: {own}", picture=png), label)

    classes = tuple(specimen(label, png, label) for label, png in run.examples.items())
    return Classification(name, classes, tuple(specimen(own, *query) for own, query in run.queries.items()))


def _of_alphabet(data: "Omniglot", alphabet: str, examples: int) -> Classification:
    """The first drawers give the examples, and the last one the queries."""

    def specimen(item: "Item") -> Specimen:
        source = f"Omniglot: {alphabet}, character {item.character}, drawer {item.drawer}"
        label = f"Character {item.character}"
        return Specimen(f"{label}, drawer {item.drawer}", Character("", source=source, picture=data.png(item)), label)

    characters: dict[int, list[Item]] = defaultdict(list)
    for item in data.items():
        if item.alphabet == alphabet:
            characters[item.character].append(item)
    classes = tuple(specimen(item) for items in characters.values() for item in (items[:-1] or items)[:examples])
    queries = tuple(specimen(items[-1]) for items in characters.values() if len(items) > 1)
    return Classification(as_name(alphabet.replace("_", " ")), classes, queries)
