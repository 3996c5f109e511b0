"""Omniglot: download it, browse it, and make items of its drawings."""

from collections.abc import Callable, Generator, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import groupby
from operator import attrgetter
from os import PathLike
from pathlib import Path

from gns_studio.api.progress import progress_bar
from gns_studio.api.specimens import specimen_of
from gns_studio.domains.characters import download as downloading
from gns_studio.domains.characters.episodes import Run, has_runs, official_runs
from gns_studio.domains.characters.omniglot import Item, Omniglot, by_character, has_split
from gns_studio.errors import DataError
from gns_studio.io.outputs import NameTaken
from gns_studio.io.sessions.items import Character, Classification, Specimen, as_name
from gns_studio.paths import omniglot_cache
from gns_studio.settings import MAX_LIKE


@dataclass(frozen=True, eq=False)
class Alphabet:
    split: str
    data: Omniglot
    characters: list[list[Item]]
    """The drawings of each."""

    @property
    def name(self) -> str:
        return self.characters[0][0].alphabet.replace("_", " ")

    @property
    def title(self) -> str:
        return f"{self.name} ({self.split})"

    def source(self, item: Item) -> str:
        return f"Omniglot ({self.split}): {item.alphabet}, character {item.character}, drawer {item.drawer}"

    def character(self, item: Item, strokes: bool = False) -> Character:
        name = as_name(f"{self.name} {item.character}, drawer {item.drawer}")
        drawing = self.data.drawing(item) if strokes and self.data.has_strokes(item) else None
        return Character(name, source=self.source(item), picture=self.data.png(item), drawing=drawing)

    def examples(self) -> list[Character]:
        """One person's, from all over the alphabet: neighbours in it are often alike."""
        return [
            self.character(own[0]) for own in self.characters[:: max(len(self.characters) // MAX_LIKE, 1)][:MAX_LIKE]
        ]

    def classification(self, examples: int) -> Classification:
        """The first drawers give the examples, and the last one the queries."""

        def specimen(item: Item) -> Specimen:
            return specimen_of(self.character(item), f"Character {item.character}")

        classes = (specimen(item) for own in self.characters for item in (own[:-1] or own)[:examples])
        queries = (specimen(own[-1]) for own in self.characters if len(own) > 1)
        return Classification(as_name(self.name), tuple(classes), tuple(queries))


def download(folder: str | PathLike[str] | None = None, url: str | None = None) -> Path:
    """Fetch Omniglot's archives, by default into the cache where experiments look for them, and check their hashes.

    `url` is a mirror of the official `python` folder.
    """
    root = Path(folder or omniglot_cache())
    for name, blocks in groupby(fetching(root, url), attrgetter("name")):
        with progress_bar(name, None, unit="B", unit_scale=True) as bar:
            for block in blocks:
                bar.total = block.total
                bar.update(block.done - bar.n)
    return root


def fetching(root: Path, url: str | None = None) -> Iterator[downloading.Received]:
    targets = {root / Path(name).name: expected for name, expected in downloading.ARCHIVES.items()}
    others = [
        path for path, own in targets.items() if path.exists() and downloading.blob_hash(path.read_bytes()) != own
    ]
    if others and root.resolve() != omniglot_cache().resolve():  # In our cache, they can only be damaged copies.
        raise NameTaken(others)
    return downloading.download(root, url or downloading.OFFICIAL_URL, downloading.ARCHIVES)


def alphabets_in(root: Path, splits: Sequence[str]) -> Generator[list[Alphabet] | None, None, None]:
    """None wherever the work may be paused, and then all of them."""
    alphabets = []
    for split in (each for each in splits if has_split(root, each)):
        data = Omniglot(root, split)
        yield None
        characters = by_character(data.items())
        alphabets += [Alphabet(split, data, list(own)) for _, own in groupby(characters, lambda each: each[0].alphabet)]
        data.has_strokes(characters[0][0])  # This reads the archive of strokes, which the first click would wait for.
        yield None
    if not alphabets:
        raise DataError(f"Omniglot is no longer in {root}.")
    yield alphabets


def classifications_in(root: Path) -> Generator[dict[str, Callable[[int], Classification]] | None, None, None]:
    """The official runs and the alphabets, by title. Each takes the number of examples for a class."""
    runs = {
        f"Official run {number}": run for number, run in enumerate(official_runs(root) if has_runs(root) else (), 1)
    }
    for found in alphabets_in(root, ("evaluation", "background")):
        if found is None:
            yield None
    official = {name: partial(_of_run, name, run) for name, run in runs.items()}
    yield {**official, **{each.title: each.classification for each in found or ()}}


def _of_run(name: str, run: Run, examples: int) -> Classification:
    def specimen(own: str, png: bytes, label: str) -> Specimen:
        return Specimen(own, Character("", source=f"Omniglot, {run.name}: {own}", picture=png), label)

    classes = tuple(specimen(label, png, label) for label, png in run.examples.items())
    return Classification(name, classes, tuple(specimen(own, *query) for own, query in run.queries.items()))
