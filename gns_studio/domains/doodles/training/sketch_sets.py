"""A user's sketches as lessons: which words are categories, which parts they have, and what is held out."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from gns_studio.core.records import Work, tracked
from gns_studio.domains.doodles.networks import UNNAMED, Architecture
from gns_studio.domains.doodles.subjects import plain
from gns_studio.domains.doodles.training.examples import NO_CATEGORY, Lesson
from gns_studio.errors import InputError
from gns_studio.io.stroke_sets import StrokeSet, fingerprint

TRAIN, VALIDATION, TEST = "train", "validation", "test"
"""Sub-folders of these names decide the split."""
FEWEST = 10
_CATEGORY = 100
"""Beside named sketches, a word without names is a category only with this many. Rarer ones are just learned from."""
_HELD_OUT, _MOST_HELD_OUT = 0.1, 1000
_NEW_WORDS = 8
"""One in so many of the rare words is held out whole, to fit what is said of objects of no known category."""


@dataclass(frozen=True, eq=False)
class Lessons:
    categories: dict[str, list[str]]
    training: list[Lesson]
    validation: list[Lesson]
    strangers: list[Lesson]
    """Of words that are not trained on."""
    words: list[str]
    """Those that are."""
    mark: str


def words_of(sketches: StrokeSet) -> list[str]:
    return [plain(word) or "doodle" for word in sketches.words]


def split_of(folders: Sequence[str]) -> str:
    return next((each for each in map(plain, folders[:0:-1]) if each in (TRAIN, VALIDATION, TEST)), "")


def lessons_of(sketches: StrokeSet, known: dict[str, list[str]], seed: int) -> Work[Lessons]:
    """The categories that are `known` already keep their names, and gain any new ones."""
    words, splits, rng = words_of(sketches), list(map(split_of, sketches.folders)), np.random.default_rng(seed)
    used = [index for index, split in enumerate(splits) if split != TEST]
    if len(used) < FEWEST:
        why = "".join(
            f" Skipped: {len(sketches.skipped):,}, such as {at}: {cause}" for at, cause in sketches.skipped[:1]
        )
        raise InputError(f"Training needs at least {FEWEST} sketches, and {sketches.name} has {len(used)}.{why}")
    named, counts = defaultdict[str, set[str]](set), Counter(words[index] for index in used)
    for index in (index for index in used if sketches.names[index]):
        named[words[index]].update(map(plain, sketches.names[index]))
    common = {word for word, count in counts.items() if count >= _CATEGORY or not named}
    categories = {
        word: sorted({*known.get(word, ()), *named.get(word, ())} or {UNNAMED}) for word in sorted({*named, *common})
    }
    new = set(sorted(counts.keys() - categories.keys())[_NEW_WORDS // 2 - 1 :: _NEW_WORDS])
    kinds, names = (
        {word: kind for kind, word in enumerate(dict.fromkeys([*categories, *counts]))},
        Architecture(categories).names,
    )

    def lesson(index: int) -> Lesson:
        word, paths = words[index], sketches.drawings[index].paths
        own = [plain(each) for each in sketches.names[index]] or [UNNAMED] * len(paths)
        category = kinds[word] if set(own) <= set(categories.get(word, ())) else NO_CATEGORY
        return Lesson.of(paths, np.array(list(map(names.index, own))), kinds[word], category, rng)

    lessons = dict(zip(used, (yield from tracked("Tracing the sketches", map(lesson, used), len(used))), strict=True))
    strangers = [lessons.pop(index) for index in used if words[index] in new]
    if not (held := [index for index in lessons if splits[index] == VALIDATION]) or len(held) == len(lessons):
        among = [index for index, each in lessons.items() if each.category != NO_CATEGORY] or list(lessons)
        held = rng.permutation(among)[: min(max(round(_HELD_OUT * len(among)), 1), _MOST_HELD_OUT)].tolist()
    validation, mark = list(map(lessons.pop, held)), fingerprint(sketches.drawings, words, sketches.names, splits)
    return Lessons(categories, list(lessons.values()), validation, strangers, sorted(counts.keys() - new), mark)
