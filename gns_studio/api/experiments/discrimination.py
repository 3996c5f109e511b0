"""Perceptual discrimination: how alike the model finds each pair of some characters, beside how alike people do."""

from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import TypeAlias

import numpy as np

from gns_studio.api.experiments.one_shot import Named, image_of, scored
from gns_studio.api.experiments.statistics import correlations
from gns_studio.api.reading import character_of, framed
from gns_studio.api.workers.pool import Workers
from gns_studio.core.geometry import FRAME, Bitmap, Floats
from gns_studio.core.records import Group, HeatMap, Intervals, Measurement, Plot, Record, Series, Table
from gns_studio.domains.characters.episodes import Episode
from gns_studio.domains.characters.omniglot import Omniglot
from gns_studio.errors import DataError, InputError
from gns_studio.io.inputs import classes_among, read_file
from gns_studio.io.judgements import Judgements, listed, read_judgements
from gns_studio.settings import Score

MAX_CHARACTERS, MAX_DRAWINGS = 100, 5000
_PUBLISHED = {
    "Atemayar_Qelisayer": (6, 10, 23, 25),
    "Inuktitut_(Canadian_Aboriginal_Syllabics)": (1, 2, 3, 11),
    "Korean": (4, 28, 29, 39),
    "Burmese_(Myanmar)": (1, 25, 31, 32),
    "Sylheti": (17, 19, 20, 28),
    "Tagalog": (2, 5, 6, 10),
}
PUBLISHED = {
    f"{alphabet.partition('_(')[0].replace('_', ' ')} {number}": (alphabet, number)
    for alphabet, numbers in _PUBLISHED.items()
    for number in numbers
}
"""The 24 characters that Feinman and Lake compared with people's confusions, by the names that we give them."""
_SIMILARITY = "Similarity (log odds of being the same)"

Characters: TypeAlias = Mapping[str, Sequence[Bitmap]]
"""The drawings of each, in the model's frame. One that the data lacks has none."""


def run(
    workers: Workers,
    characters: Sequence[Path],
    data: Path,
    runs: int,
    score: str,
    human: Path | None,
    columns: tuple[str, str, str] | None,
    variable: str | None,
    seed: int,
) -> Iterator[Record]:
    drawings = read_characters(classes_among(characters)) if characters else published_characters(data)
    people = read_judgements(human, list(drawings), columns, variable) if human else None
    return evaluate_discrimination(workers, drawings, runs, Score(score), seed, people)


def published_characters(root: Path) -> Characters:
    found: dict[str, list[Bitmap]] = {name: [] for name in PUBLISHED}
    names = {place: name for name, place in PUBLISHED.items()}
    for data in (Omniglot(root, "background"), Omniglot(root, "evaluation")):
        for item in data.items():
            if name := names.get((item.alphabet, item.character)):
                found[name].append(image_of(data.png(item)))
    if (count := sum(map(bool, found.values()))) < 2:
        raise DataError(f"{root} has {count} of the published 24 characters. Run `gns-studio data`, or give your own.")
    return found


def read_characters(files: Mapping[str, Sequence[Path]]) -> Characters:
    if not 2 <= len(files) <= MAX_CHARACTERS:
        raise InputError(
            f"This needs from 2 to {MAX_CHARACTERS} characters, a file or a folder for each, and has {len(files):,}."
        )
    inputs = []
    for name, given in ((name, each) for name, paths in files.items() for path in paths for each in read_file(path)):
        inputs.append((name, given))
        if len(inputs) > MAX_DRAWINGS:
            raise InputError(f"The characters can have at most {MAX_DRAWINGS:,} drawings in all.")
    found: dict[str, list[Bitmap]] = {name: [] for name in files}
    for name, given in inputs:
        try:
            found[name].append(framed(character_of(given), FRAME).image)
        except InputError as error:
            raise InputError(f"{given.place}: {error}") from error
    return found


def evaluate_discrimination(
    workers: Workers, characters: Characters, runs: int, score: Score, seed: int, people: Judgements | None = None
) -> Iterator[Record]:
    """`people` is in the order of `characters`.

    A run has two drawings of each character, an example and a query, and scores every query against every example.
    """
    held = [bool(drawings) for drawings in characters.values()]
    names, drawings = [name for name in characters if characters[name]], list(filter(None, characters.values()))
    yield Measurement("characters", "Characters", len(names))
    if lacking := [name for name in characters if name not in names]:
        yield Measurement("lacking", f"Left out, as the data lacks them: {', '.join(lacking)}", len(lacking))
    if single := sum(len(each) == 1 for each in drawings):
        yield Measurement("single", "With one drawing, whose diagonal cell compares it with itself", single)
    if people and people.others:
        yield Measurement("others", f"Left out of people's data: {listed(people.others)}", len(people.others))
    runs, rng = 1 if single == len(names) else runs, np.random.default_rng(seed)
    episodes = [_episode(characters, rng) for _ in range(runs)]
    scores, _ = yield from scored(workers, episodes, [score], seed, "One-shot runs")
    odds = workers.model.matcher.odds[score.value]
    found = odds.scale * scores[score] + odds.offset
    yield Measurement("runs", f"{len(names)}-way one-shot runs", runs)
    chosen = np.eye(len(names), dtype=int)[np.argmax(found, axis=2)].sum(0)
    error = 100 - 100 * float(np.trace(chosen)) / chosen.sum()
    yield Measurement("error", "Queries taken for another character", float(error), "%")
    similarity = (found.mean(0) + found.mean(0).T) / 2
    group = Group("Characters", np.array([each[0] for each in drawings]), tuple(names))
    yield HeatMap("The model's similarities", _SIMILARITY, group, similarity)
    judged = np.full_like(similarity, np.nan) if people is None else people.similarity[np.ix_(held, held)]
    if people is not None:
        yield from _against_people(group, similarity, judged, seed)
    cells = (
        (first, second, similarity.item(i, j), chosen.item(i, j), None if np.isnan(judged[i, j]) else judged.item(i, j))
        for i, first in enumerate(names)
        for j, second in enumerate(names)
    )
    yield Table("Pairs", ("query", "example", "similarity", "times_chosen", "people"), tuple(cells))


def _episode(characters: Characters, rng: np.random.Generator) -> Episode[Named]:
    pairs = [[(name, own[at]) for at in rng.permutation(len(own))[:2]] for name, own in characters.items() if own]
    return Episode([pair[0] for pair in pairs], [pair[-1] for pair in pairs])


def _against_people(group: Group, model: Floats, people: Floats, seed: int) -> Iterator[Record]:
    known = ~np.isnan(people)
    yield Measurement("cells", f"Cells with people's judgements, of {people.size:,}", int(known.sum()))
    rows = tuple(correlations(model, people, seed))
    yield from rows
    parts = {"Two characters": np.triu(known, 1), "One character": np.diag(known.diagonal())}
    series = (Series(label, np.column_stack([model[own], people[own]])) for label, own in parts.items() if own.any())
    yield Plot("The model against people", f"The model's {_SIMILARITY.lower()}", "People's similarity", tuple(series))
    yield Intervals("Correlation with people", "Correlation, with its 95% interval", rows, 0.0)
    yield HeatMap("People's similarities", "As given, with both orders pooled", group, people)
