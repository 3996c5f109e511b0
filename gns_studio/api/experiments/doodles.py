"""A model of doodles against people's sketches: its samples, its names for their parts, and its categories."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import partial
from itertools import islice
from pathlib import Path
from typing import NamedTuple

import numpy as np
from torch import Tensor

from gns_studio.api.experiments.statistics import bootstrapped, failures, fifths, rate
from gns_studio.api.workers.jobs import Failed
from gns_studio.api.workers.pool import Workers
from gns_studio.core.framing import frame_drawing
from gns_studio.core.geometry import Drawing, Points, length, resample
from gns_studio.core.parts import labels_of
from gns_studio.core.records import Group, Measurement, Record, Sheet, staged, tracked
from gns_studio.core.render import stack
from gns_studio.domains.doodles.gns import DoodlePrior
from gns_studio.domains.doodles.judge import blurred, picture_of, thumbnail, trained_judge
from gns_studio.domains.doodles.sketch import Sketch
from gns_studio.domains.doodles.subjects import plain
from gns_studio.domains.doodles.training.examples import strokes_under
from gns_studio.domains.doodles.training.sketch_sets import TEST, TRAIN, VALIDATION, split_of, words_of
from gns_studio.errors import DataError
from gns_studio.inference.matching.results import Glyph
from gns_studio.inference.matching.scores import Pair, hausdorff
from gns_studio.inference.parse import ParseResult
from gns_studio.inference.parsing import first_glyph, parse_in_steps
from gns_studio.inference.search import finish
from gns_studio.io.pictures.framing import frame_picture
from gns_studio.io.stroke_sets import read_strokes
from gns_studio.model.sampling import traces_in_steps
from gns_studio.model.weights import Model

_CLOSE, _SHOWN, _WAYS, _EACH_WORD = 5, 10, 5, 10
_ABUTTING = 3.0
"""A stroke that starts within so many pixels of the last one's end may be a piece of it, cut there to be named."""


class Drawn(NamedTuple):
    word: str
    paths: tuple[Points, ...]
    names: tuple[str, ...]


class Read(NamedTuple):
    """What the model made of one sketch."""

    category: str
    chance: float
    unknown: float
    named: float
    """The ink that the best parts name rightly, of all the `ink`."""
    ink: float
    weight: float
    exact: bool
    """Of the best parse; and whether it has the category, every name, and the grouping that training would give it."""


def run(
    model: Model, sketches: Path, n: int, temperature: float, validation: bool, seed: int, workers: Workers
) -> Iterator[Record]:
    assert isinstance(model.prior, DoodlePrior)
    found, splits = (yield from read_strokes(sketches, model.frame)), defaultdict(list)
    for word, drawing, names, folders in zip(words_of(found), found.drawings, found.names, found.folders, strict=True):
        split = split_of(folders) if word in model.prior.categories else "" if word in model.history["words"] else "new"
        splits[split].append(Drawn(word, drawing.paths, tuple(map(plain, names))))
    if not ((held_out := splits[wanted := VALIDATION if validation else TEST]) and splits[TRAIN]):
        raise DataError(f"{sketches} must have sketches of the model's categories in sub-folders {TRAIN} and {wanted}.")
    yield Measurement("sketches", "Held-out sketches", len(held_out))
    yield from _parsing(held_out, seed, workers)
    yield from _one_shot(model, splits["new"], seed, workers)
    yield from _samples(splits[TRAIN], held_out, n, temperature, seed, workers)


def _parsing(held_out: Sequence[Drawn], seed: int, workers: Workers) -> Iterator[Record]:
    for how, title in {
        "pen": "Pen",
        "rejoined": "Pen, pieces rejoined",
        "plain": "Pen, Bayes' rule alone",
        "picture": "Picture",
    }.items():
        results = yield from workers.all(title, partial(_read, how, seed), held_out)
        yield from failures(results)
        failed = (Read("", 0, 0, 0, sum(map(_ink, each.paths)), 0, False) for each in held_out)
        reads = [lost if isinstance(each, Failed) else each for each, lost in zip(results, failed, strict=True)]
        right = [read.category == each.word for read, each in zip(reads, held_out, strict=True)]
        yield rate(f"{how}.category", f"{title}: the category is right", right)
        if named := [read for read, each in zip(reads, held_out, strict=True) if each.names]:
            inks = np.array([(each.named, each.ink) for each in named]).T
            yield Measurement(
                f"{how}.names", f"{title}: ink named rightly", _share(*inks), "%", bootstrapped(_share, [*inks], seed)
            )
            yield rate(f"{how}.exact", f"{title}: the best parse is wholly right", [each.exact for each in named])
            gap = np.abs(np.diff(fifths([each.weight for each in named], [each.exact for each in named]))).max()
            yield Measurement(f"{how}.gap", f"{title}: its weight's worst gap from that, by fifths", float(gap), "%")
        gap = np.abs(np.diff(fifths([each.chance for each in reads], right))).max()
        yield Measurement(f"{how}.category_gap", f"{title}: the category's worst gap, by fifths", float(gap), "%")
        if how in ("pen", "picture"):
            yield rate(
                f"{how}.unknown", f"{title}: called of no known category", [each.unknown > 0.5 for each in reads]
            )


def _read(how: str, seed: int, model: Model, sketch: Drawn) -> Read:
    assert isinstance(model.prior, DoodlePrior)
    paths = _rejoined(sketch.paths) if how == "rejoined" else sketch.paths
    seen = frame_drawing(Drawing(paths, in_frame=True), model.frame)
    if how == "picture":
        seen = frame_picture(~seen.image, frame=model.frame)
    result = finish(parse_in_steps(seen, model, 1, seed, how == "plain"))
    assert result.categories
    strokes, to_model = result.parts[0].strokes, seen.to_source.inverse()
    curves = [resample(to_model(path)) for path in sketch.paths]
    names, real = [each.name for each in labels_of(strokes)], sketch.names or ("",) * len(curves)
    if len(paths) == len(curves) and how != "picture":
        hits = [float(name == own) for name, own in zip(names, real, strict=True)]
    else:  # Each point of the real ink has the name of the nearest stroke of the parse.
        under = (strokes_under(curve[:, None], [stroke.curve for stroke in strokes]) for curve in curves)
        hits = [float(np.mean(np.take(names, each) == own)) for each, own in zip(under, real, strict=True)]
    inks, best = list(map(_ink, sketch.paths)), result.categories.matches[0]
    truths = (
        real
        if len(real) == len(strokes) and how != "picture"
        else np.take(real, strokes_under([each.curve for each in strokes], curves))
    )
    exact = _is_exact(result, sketch.word, list(truths))
    return Read(
        best.label,
        best.probability,
        result.categories.unknown,
        np.dot(hits, inks),
        sum(inks),
        result.parses[0].weight,
        exact,
    )


def _is_exact(result: ParseResult, word: str, names: Sequence[str]) -> bool:
    labels = labels_of(strokes := result.parses[0].strokes)
    joins = Sketch(*stack([each.controls for each in strokes])).joins([names.index(each) for each in names])
    parts = ((~joins).cumsum() - 1).tolist()
    return [each[:3] for each in labels] == [(word, name, part) for name, part in zip(names, parts, strict=True)]


def _rejoined(paths: Sequence[Points]) -> list[Points]:
    joined = [paths[0]]
    for path in paths[1:]:
        joined += [np.vstack([joined.pop(), path]) if np.hypot(*(path[0] - joined[-1][-1])) <= _ABUTTING else path]
    return joined


def _ink(path: Points) -> float:
    """A dot counts as a pixel."""
    return max(length(path), 1.0)


def _share(named: np.ndarray, inks: np.ndarray) -> float:
    return float(100 * named.sum() / inks.sum())


def _one_shot(model: Model, new: Sequence[Drawn], seed: int, workers: Workers) -> Iterator[Record]:
    """Each sketch is a query, beside another of its word and one each of other words."""
    prior = model.prior
    assert isinstance(prior, DoodlePrior)
    words, rng = defaultdict[str, list[Drawn]](list), np.random.default_rng(seed)
    for each in new:
        words[each.word] += [each][: _EACH_WORD - len(words[each.word])]
    if len(kept := [own for own in words.values() if len(own) > 1]) < _WAYS:
        yield Measurement("one_shot", f"One-shot needs sketches of {_WAYS} words that were never trained on", None)
        return
    results = iter(
        (yield from workers.all("New objects", partial(_glyph, seed), [each for own in kept for each in own]))
    )
    parsed = [[each for each in islice(results, len(own)) if not isinstance(each, Failed)] for own in kept]
    yield rate("new.unknown", "New objects: called of no known category", [odd for own in parsed for _, odd in own])
    groups, weights = [[glyph for glyph, _ in own] for own in parsed if len(own) > 1], prior.networks.alike[:2].numpy()

    def trial(own: list[Glyph], query: Glyph) -> list[bool]:
        others = [each for each in groups if each is not own]
        classes = [
            [each for each in own if each is not query],
            *(others[n] for n in rng.permutation(len(others))[: _WAYS - 1]),
        ]
        examples = [each[rng.integers(len(each))] for each in classes]
        alike = prior.likenesses(examples, query)
        scores = np.column_stack([alike @ weights, alike, hausdorff([Pair(each, query, model) for each in examples])])
        return (scores[0] > scores[1:].max(0)).tolist()

    trials = yield from tracked("One-shot", (trial(own, each) for own in groups for each in own), sum(map(len, groups)))
    ways = {
        "": "the default",
        ".prior": "the prior alone",
        ".gist": "the namer alone",
        ".picture": "the nearest picture",
    }
    for (key, way), hits in zip(ways.items(), zip(*trials, strict=True), strict=True):
        yield rate(f"one_shot{key}", f"One-shot, {_WAYS} ways of {len(groups)} new words: {way}", hits)


def _glyph(seed: int, model: Model, sketch: Drawn) -> tuple[Glyph, bool]:
    result = finish(parse_in_steps(frame_drawing(Drawing(sketch.paths, in_frame=True), model.frame), model, 1, seed))
    return first_glyph(model, result), bool(result.categories and result.categories.unknown > 0.5)


def _samples(
    train: Sequence[Drawn], held_out: Sequence[Drawn], n: int, temperature: float, seed: int, workers: Workers
) -> Iterator[Record]:
    words, rng = sorted({each.word for each in train}), np.random.default_rng(seed)
    known = np.array(
        (yield from tracked("Inking the sketches", (picture_of(each.paths) for each in train), len(train)))
    )
    judge = yield from staged(
        "Training the judge", trained_judge(known, [words.index(each.word) for each in train], seed)
    )
    results = yield from workers.all("Sampling", partial(_drawn, n, temperature, seed), words)
    yield from failures(results)
    drawn = [own for own in results if not isinstance(own, Failed)]
    copies = [_warped(train[index], rng) for index in rng.permutation(len(train))[: len(held_out)]]
    rows = {
        "people": ("People", held_out),
        "samples": ("Samples", [each for own in drawn for each in own]),
        "copies": ("Warped copies (control)", copies),
    }
    vectors, close = (blurred(known), judge.look(known)[1]), dict[str, float]()
    for key, (title, sketches) in rows.items():
        verdicts, codes = judge.look(pictures := np.array([picture_of(each.paths) for each in sketches]))
        if key != "copies":
            hits = [words[verdict] == each.word for verdict, each in zip(verdicts, sketches, strict=True)]
            yield rate(f"{key}.recognised", f"{title}: the judge gives the category", hits)
        for by, own, others in zip(("pixels", "judge"), (blurred(pictures), codes), vectors, strict=True):
            nearness = _nearness(own, others)
            least = close.setdefault(by, float(np.percentile(nearness, 100 - _CLOSE)))
            if key != "people":
                label = f"{title}: nearer a training sketch than {100 - _CLOSE}% of people's, by {by}"
                yield rate(f"{key}.close.{by}", label, (nearness > least).tolist())
    groups = (Group(own[0].word, np.array([thumbnail(each.paths) for each in own[:_SHOWN]])) for own in drawn)
    yield Sheet("The first samples of each category", tuple(groups), _SHOWN // 2)


def _drawn(n: int, temperature: float, seed: int, model: Model, word: str) -> list[Drawn]:
    assert isinstance(model.prior, DoodlePrior)
    traces = (each for batch in traces_in_steps(model.prior.conditioned(word), n, temperature, seed) for each in batch)
    return [Drawn(word, tuple(stroke.curve for stroke in each.strokes), ()) for each in traces]


def _warped(sketch: Drawn, rng: np.random.Generator) -> Drawn:
    """What a prior that had memorised its lessons might draw."""
    linear = np.eye(2) + rng.normal(0, 0.03, (2, 2))
    return sketch._replace(paths=tuple(path @ linear for path in sketch.paths))


def _nearness(vectors: Tensor, others: Tensor) -> np.ndarray:
    return np.concatenate([(each @ others.T).amax(1).numpy() for each in vectors.split(200)])
